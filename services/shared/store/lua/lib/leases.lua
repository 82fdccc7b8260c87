-- Who owns each server id, and the ServiceCenter's seat.
--
-- deskwire:leases   hash: name -> "<generation> <expiry, ms> <role> <holder>"
--
-- A record outlives its lease, so that a frozen node can tell that it was replaced meanwhile.

local leases = { KEY = 'deskwire:leases', SEAT = ':service-center', DURATION_MS = 5000, cache = {} }

function leases.parse(record)
  local generation, expires, role, holder = match(record, '^(%d+) (%d+) (%a) (%S+)')
  expires = tonumber(expires)
  return { generation = generation, expires = expires, role = role, holder = holder, live = expires > now_ms }
end

function leases.read(name)
  local lease = leases.cache[name]
  if lease == nil then
    local record = call('HGET', leases.KEY, name)
    lease = record and leases.parse(record)
    leases.cache[name] = lease
  end
  return lease
end

function leases.holds(name, generation)
  local lease = leases.read(name)
  return lease and lease.live and lease.generation == generation
end

-- Writes the calling node's lease. A ServiceCenter's seat always begins and ends with it.
function leases.write(generation, expires, role, holder)
  local record = format('%s %d %s %s', generation, expires, role, holder)
  call('HSET', leases.KEY, batch.node, record)
  if role == 'e' then
    call('HSET', leases.KEY, leases.SEAT, record)
  end
  leases.cache = {}
end
