-- The presence keys that backends read, and the notes that tell a node which sessions to look at.
--
-- <server_id>                hash: "<uid>:<class>" -> status. It expires with the node's lease.
-- deskwire:presence-counts   hash: server id -> how many fields that key should have
-- deskwire:notes:<server_id> list of "<session id><newest number, or zeros>...", emptied every second

local presence = { COUNTS = 'deskwire:presence-counts', written = false }
local notes = { pending = {} }

local LOGIN_FIELDS = { 'token', 'token:0', 'token:1', 'token:2', 'device:0', 'device:1', 'device:2' }

function presence.set(uid, class, status)
  if call('HSET', batch.node, uid .. ':' .. class, status) == 1 then
    call('HINCRBY', presence.COUNTS, batch.node, '1')
  end
  presence.written = true
end

function presence.clear(node, uid, class)
  if call('HDEL', node, uid .. ':' .. class) == 1 then
    call('HINCRBY', presence.COUNTS, node, '-1')
  end
end

function presence.expire_with_lease()
  call('PEXPIREAT', batch.node, decimal(leases.read(batch.node).expires))
end

-- The fields and values of an account whose uid equals this node's id; nil if the key is no hash.
-- Users named "token" or "device" have presence fields of the same names, but those hold a status.
function presence.account_fields()
  local values, found = read_if_hash(batch.node, unpack(LOGIN_FIELDS)), {}
  if not values then
    return nil
  end
  for i, field in ipairs(LOGIN_FIELDS) do
    if values[i] and (i == 1 or not match(values[i], '^[0-4]$')) then
      found[#found + 1] = field
      found[#found + 1] = values[i]
    end
  end
  return found
end

function presence.is_whole()
  local expected, actual = tonumber(call('HGET', presence.COUNTS, batch.node) or '0'), call('HLEN', batch.node)
  return actual == expected or actual == expected + #presence.account_fields() / 2
end

function notes.key(node)
  return 'deskwire:notes:' .. node
end

-- Empties this node's key, but for an account that a backend wrote there while the node ran.
function presence.wipe()
  local account = presence.account_fields() or {}
  call('DEL', batch.node, notes.key(batch.node))
  call('HDEL', presence.COUNTS, batch.node)
  if #account > 0 then
    call('HSET', batch.node, unpack(account))
  end
end

-- Asks the session's node to see that it has had message `seq`, or without one that it still stands.
function notes.add(session, seq)
  local pending = notes.pending[session.lease.name]
  if not pending then
    pending = { count = 0 }
    notes.pending[session.lease.name] = pending
  end
  local count = pending.count + 2
  pending[count - 1], pending[count], pending.count = session.id, seq or '0000000000000000', count
end

function notes.save()
  for node, pending in pairs(notes.pending) do
    call('RPUSH', notes.key(node), table.concat(pending))
  end
  notes.pending = {}
end
