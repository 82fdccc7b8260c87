-- The receipts of recent sends, so that a repeat makes no second message.
--
-- deskwire:receipts:<from>:<to>   hash: client id -> "<message id, 26 characters><number>". It expires a day after
--                                 its last send, and is cut back to the newest 1,000 when it has twice that.

local receipts = { PREFIX = 'deskwire:receipts:', KEPT = 1000, LIFE_MS = '86400000' }

local function prune(key)
  local fields, numbers = call('HGETALL', key), {}
  for i = 1, #fields / 2 do
    numbers[i] = tonumber(fields[2 * i]:sub(27))
  end
  local sorted, old = { unpack(numbers) }, {}
  table.sort(sorted)
  for i, number in ipairs(numbers) do
    if number < sorted[#sorted - receipts.KEPT + 1] then
      old[#old + 1] = fields[2 * i - 1]
    end
  end
  call_with_all('HDEL', key, old)
end

-- The first send's message id, if this is a repeat.
function receipts.find(from, to, client_id)
  local first = client_id ~= '' and call('HGET', receipts.PREFIX .. from .. ':' .. to, client_id)
  return first and first:sub(1, 26)
end

-- False for a repeat.
function receipts.add(from, to, client_id, message_id, seq)
  if client_id == '' then
    return true
  end
  local key = receipts.PREFIX .. from .. ':' .. to
  if call('HSETNX', key, client_id, message_id .. seq) == 0 then
    return false
  end
  call('PEXPIRE', key, receipts.LIFE_MS)
  -- Looking costs a command, so only one send in 32 does: a message id ends in a random character of that many.
  if byte(message_id, 26) == 48 and call('HLEN', key) >= 2 * receipts.KEPT then
    prune(key)
  end
  return true
end
