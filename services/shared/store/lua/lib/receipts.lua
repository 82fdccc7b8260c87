-- The receipts of recent sends, so that a repeat makes no second message.
--
-- deskwire:receipts:<from>:<to>       hash: client id -> message id, and "" -> <hour of expiry> * 10,000 + <count>
-- deskwire:receipts:<from>:<to>:old   the same, for the 1,000 sends before those
--
-- Swapping two hashes bounds them at no cost per send. The count goes from 1,001 to 2,000 once there is an old one.

local receipts = { KEPT = 1000 }

local HOUR_MS = 3600 * 1000
-- Expiries fall on whole hours, which saves moving one at every send.
local EXPIRY_HOUR = math.floor(now_ms / HOUR_MS) + 25

-- The first send's message id; or nil, and what `remember` needs.
function receipts.find(from, to, client_id)
  local key = 'deskwire:receipts:' .. from .. ':' .. to
  local found = call('HMGET', key, client_id, '')
  local state = tonumber(found[2] or 0)
  return found[1] or state % 10000 > receipts.KEPT and call('HGET', key .. ':old', client_id) or nil, key, state
end

function receipts.remember(client_id, message_id, key, state)
  local count = state % 10000
  local hour = (state - count) / 10000
  if count > 0 and count % receipts.KEPT == 0 then
    call('RENAME', key, key .. ':old')
    count, hour = receipts.KEPT, 0
  end
  call('HSET', key, client_id, message_id, '', decimal(EXPIRY_HOUR * 10000 + count + 1))
  if hour ~= EXPIRY_HOUR then
    call('PEXPIREAT', key, decimal(EXPIRY_HOUR * HOUR_MS))
  end
end
