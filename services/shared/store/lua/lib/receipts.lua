-- The receipts of recent sends, so that a repeat makes no second message.
--
-- deskwire:receipts:<from>:<to>       hash: client id -> message id, and "" -> "<count> <has an :old> <expiry, ms>"
-- deskwire:receipts:<from>:<to>:old   the same, for the 1,000 sends before those
--
-- Swapping two hashes bounds them at no cost per send.

local receipts = { KEPT = 1000, DAY_MS = 24 * 3600 * 1000, SLACK_MS = 3600 * 1000 }

-- The first send's message id; or nil, and what `remember` needs.
function receipts.find(from, to, client_id)
  local key = 'deskwire:receipts:' .. from .. ':' .. to
  local found = call('HMGET', key, client_id, '')
  if found[1] then
    return found[1]
  end
  local count, has_old, expires = match(found[2] or '0 0 0', '^(%d+) (%d) (%d+)')
  return has_old == '1' and call('HGET', key .. ':old', client_id) or nil, key, count + 0, has_old, expires
end

function receipts.remember(client_id, message_id, key, count, has_old, expires)
  if count >= receipts.KEPT then
    call('RENAME', key, key .. ':old')
    count, has_old, expires = 0, '1', '0'
  end
  -- The slack saves moving the expiry at every send.
  local expires_soon = tonumber(expires) < now_ms + receipts.DAY_MS
  if expires_soon then
    expires = decimal(now_ms + receipts.DAY_MS + receipts.SLACK_MS)
  end
  call('HSET', key, client_id, message_id, '', format('%d %s %s', count + 1, has_old, expires))
  if expires_soon then
    call('PEXPIREAT', key, expires)
  end
end
