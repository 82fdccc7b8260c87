-- The keys that backends write: tokens and roles, with the device records beside them.
--
-- <uid>                  hash: token, token:<class>, device:<class> (JSON)
-- deskwire:engineers     set of uids
-- deskwire:push-owners   hash: push id -> "<uid>:<class>"
-- deskwire:expiries      hash: "<uid>:<class>" -> "<ms> <token>", when that token stops working
-- deskwire:guests        sorted set of the guests' uids, by the time in ms when each may have expired
-- deskwire:profiles      hash: uid -> JSON
-- deskwire:queues        hash: uid -> the queues that an engineer serves, with spaces between them; absent is all

local logins = {
  ENGINEERS = 'deskwire:engineers',
  PUSH_OWNERS = 'deskwire:push-owners',
  EXPIRIES = 'deskwire:expiries',
  GUESTS = 'deskwire:guests',
  PROFILES = 'deskwire:profiles',
  QUEUES = 'deskwire:queues',
}

function logins.is_engineer(uid)
  return call('SISMEMBER', logins.ENGINEERS, uid) == 1
end

-- Any key can be named as a uid. Another program's key, or a node's presence key, reads as no account.
function logins.read(uid, ...)
  local lease = leases.read(uid)
  return not (lease and lease.live) and read_if_hash(uid, ...) or {}
end

function logins.exists(uid)
  for _, value in ipairs(logins.read(uid, unpack(LOGIN_FIELDS))) do
    if value then
      return true
    end
  end
  return false
end

-- The refusal, if there is no such account. One with a `live` session needs no looking up.
function logins.refuse_unknown(uid, live)
  if not live[1] and not logins.is_engineer(uid) and not logins.exists(uid) then
    return refuse('unknown_recipient', 'no account has that uid')
  end
end

-- Backends may write device records too, so one that cannot be read counts as none.
function logins.parse_device(record)
  local parsed, device = pcall(cjson.decode, record or 'false')
  if parsed and type(device) == 'table' then
    device.push_id = type(device.push_id) == 'string' and device.push_id or ''
    return device
  end
end

-- What `pushable_classes` has found, until a push id changes.
local pushable = {}

-- Inside a JSON string the quotes would be escaped, so only the field itself matches.
local function has_push_id(record)
  return record and find(record, '"push_id"%s*:%s*"[^"]', find(record, '"push_id"', 1, true) or #record)
end

-- The classes that have a push id, as digits. Not through `logins.read`: a presence key holds no device record.
function logins.pushable_classes(uid)
  if not pushable[uid] then
    local records = read_if_hash(uid, 'device:0', 'device:1', 'device:2') or {}
    pushable[uid] = (has_push_id(records[1]) and '0' or '')
      .. (has_push_id(records[2]) and '1' or '')
      .. (has_push_id(records[3]) and '2' or '')
  end
  return pushable[uid]
end

function logins.device(uid, class)
  return logins.parse_device(logins.read(uid, 'device:' .. class)[1])
end

-- A push id names one phone, so it is taken from whoever had it before.
function logins.move_push_id(uid, class, old, new)
  local owner = uid .. ':' .. class
  pushable[uid] = nil
  if old ~= '' and old ~= new and call('HGET', logins.PUSH_OWNERS, old) == owner then
    call('HDEL', logins.PUSH_OWNERS, old)
  end
  local previous = new ~= '' and call('HGET', logins.PUSH_OWNERS, new)
  if previous and previous ~= owner then
    local other_uid, other_class = match(previous, '^(.*):(%d)$')
    logins.set_push_id(other_uid, other_class, '', new)
  end
  if new ~= '' and previous ~= owner then
    call('HSET', logins.PUSH_OWNERS, new, owner)
  end
end

-- With `only_if`, changes nothing unless that is the device's push id now.
function logins.set_push_id(uid, class, push_id, only_if)
  local device = logins.device(uid, class)
  if device and device.push_id ~= push_id and (only_if or device.push_id) == device.push_id then
    logins.move_push_id(uid, class, device.push_id, push_id)
    device.push_id = push_id
    call('HSET', uid, 'device:' .. class, cjson.encode(device))
  end
end
