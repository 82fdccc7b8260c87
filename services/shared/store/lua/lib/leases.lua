-- Who owns each server id, and the ServiceCenter's seat.
--
-- deskwire:leases   hash: name -> "<generation> <expiry, ms> <role> <holder> <the holder's first generation>"
--
-- A record outlives its lease, so that a frozen node can tell that it was replaced meanwhile.

local leases = { KEY = 'deskwire:leases', SEAT = ':service-center', DURATION_MS = 5000, cache = {} }

function leases.parse(name, record)
  local generation, expires, role, holder, first = match(record, '^(%d+) (%d+) (%a) (%S+) (%d+)')
  expires = tonumber(expires)
  return {
    name = name,
    generation = generation,
    expires = expires,
    role = role,
    holder = holder,
    first = first,
    -- One that would last too long was written by a clock that was ahead, and its holder may be long dead.
    live = expires > now_ms and expires < now_ms + 2 * leases.DURATION_MS,
    route = ':' .. role .. ':' .. name,
  }
end

function leases.read(name)
  local lease = leases.cache[name]
  if lease == nil then
    local record = call('HGET', leases.KEY, name)
    lease = record and leases.parse(name, record)
    leases.cache[name] = lease
  end
  return lease
end

-- 'u' for a UserCenter and 'e' for the ServiceCenter. A node that has no lease yet runs no step that asks.
batch.role = (leases.read(batch.node) or {}).role

function leases.holds(name, generation)
  local lease = leases.read(name)
  return lease and lease.live and lease.generation == generation
end

local function has_just_rejoined(lease)
  return lease.live and lease.generation ~= lease.first and last_stamp - lease.generation < 4000000
end

-- Whether the process that had `generation` of this lease is likely to put its sessions back in a moment: it has just
-- rejoined, or the calling node has, and so the store was probably away for both.
function leases.may_restore(lease, generation)
  local same_process = lease.expires > 0 and tonumber(generation) >= tonumber(lease.first)
  return same_process and has_just_rejoined(lease.live and lease or leases.read(batch.node))
end

-- Writes the calling node's lease. A ServiceCenter's seat always begins and ends with it.
function leases.write(lease, expires)
  local record = format('%s %d %s %s %s', lease.generation, expires, lease.role, lease.holder, lease.first)
  call('HSET', leases.KEY, batch.node, record)
  if lease.role == 'e' then
    call('HSET', leases.KEY, leases.SEAT, record)
  end
  leases.cache, batch.role = {}, lease.role
end
