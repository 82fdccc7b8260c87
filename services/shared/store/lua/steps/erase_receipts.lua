-- Removes an account's receipts from the next stretch of keys, and gives the cursor to go on with, or 0.

function steps.erase_receipts(uid, cursor)
  local found = call('SCAN', cursor, 'MATCH', receipts.PREFIX .. '*', 'COUNT', '2000')
  for _, key in ipairs(found[2]) do
    local from, to = match(key, '^([^:]*):(.*)', #receipts.PREFIX + 1)
    if from == uid or to == uid then
      receipts.erase(key)
    end
  end
  return 'ok ' .. found[1]
end
