-- The receipts of recent sends, so that a repeat makes no second message.
--
-- deskwire:receipts:<from>:<to>   hash: client id -> "<message id, 26 characters><number>". It expires a day after
--                                 its last send, and is cut back to the newest 1,000 when it has twice that.

local receipts = { PREFIX = 'deskwire:receipts:', KEPT = 1000 }

-- A node asks for a key's life to be renewed only now and then, and no less often than this.
local RENEWAL_MS = 15 * 60 * 1000
local LIFE_MS = decimal(24 * 3600 * 1000 + RENEWAL_MS)
local may_have_lost_keys

-- A key that was lost since its renewal, by a fault or an erasure, would otherwise come back to live for ever.
local function must_renew_all()
  if may_have_lost_keys == nil then
    local lease, erased_at = leases.read(batch.node), call('HGET', META, 'receipts-erased-at') or 0
    local rejoined_at = lease.generation == lease.first and 0 or lease.generation / 1000
    may_have_lost_keys = batch.in_doubt or now_ms < math.max(rejoined_at, erased_at + 0) + RENEWAL_MS
  end
  return may_have_lost_keys
end

function receipts.erase(key)
  call('DEL', key)
  call('HSET', META, 'receipts-erased-at', now_text)
  may_have_lost_keys = true
end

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
function receipts.add(from, to, client_id, message_id, seq, renews)
  if client_id == '' then
    return true
  end
  local key = receipts.PREFIX .. from .. ':' .. to
  if call('HSETNX', key, client_id, message_id .. seq) == 0 then
    return false
  end
  if renews or may_have_lost_keys ~= false and must_renew_all() then
    call('PEXPIRE', key, LIFE_MS)
  end
  -- Looking costs a command, so only one send in 32 does: a message id ends in a random character of that many.
  if byte(message_id, 26) == 48 and call('HLEN', key) >= 2 * receipts.KEPT then
    prune(key)
  end
  return true
end
