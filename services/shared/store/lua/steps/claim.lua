-- Takes a new generation of the node's lease, with an empty presence key. The only step that needs no lease.
--
-- `held` is the generation that this process had before, or 0. `manner` is 'patient' (leave a seat that lapsed to its
-- last holder), 'plain', or 'alone' (no other process can be using this store).

local FORMAT = 1

local function forget_old_nodes()
  local records = call('HGETALL', leases.KEY)
  for i = 1, #records, 2 do
    local name, lease = records[i], leases.parse(records[i], records[i + 1])
    if name ~= leases.SEAT and math.max(lease.expires, lease.generation / 1000) < now_ms - 7 * 24 * 3600 * 1000 then
      call('HDEL', leases.KEY, name)
      call('HDEL', presence.COUNTS, name)
      call('DEL', notes.key(name))
    end
  end
end

function steps.claim(holder, role, held, manner)
  local stored_format = tonumber(call('HGET', META, 'format') or FORMAT)
  if stored_format > FORMAT then
    return 'ok newer-format'
  end
  held = tonumber(held)
  local newest = math.max(held, last_number_kept())
  for _, name in ipairs(role == 'e' and { leases.SEAT, batch.node } or { batch.node }) do
    local lease = leases.read(name)
    local foreign = lease and lease.holder ~= holder
    if foreign and held > 0 and tonumber(lease.generation) > held then
      return 'ok deposed'
    elseif foreign and held == 0 and lease.live and manner ~= 'alone' then
      return name == leases.SEAT and 'ok seat-held' or 'ok id-held'
    elseif name == leases.SEAT and manner == 'patient' and not (lease and lease.expires == 0) then
      return 'ok seat-lapsed'
    end
    newest = math.max(newest, lease and tonumber(lease.generation) or 0)
  end
  if held == 0 then
    local account = presence.account_fields()
    if not account or #account > 0 or logins.is_engineer(batch.node) then
      return 'ok id-is-account'
    end
    forget_old_nodes()
  end
  local generation = decimal(stamp(newest))
  call('HSET', META, 'format', decimal(FORMAT))
  local seat = role == 'e' and leases.read(leases.SEAT)
  if seat and seat.expires > 0 then
    call('HSET', META, 'seat-last-seen', decimal(seat.expires - leases.DURATION_MS))
  end
  presence.wipe()
  local own = leases.read(batch.node)
  local first = own and own.holder == holder and own.first or held > 0 and decimal(held) or generation
  leases.write({ generation = generation, role = role, holder = holder, first = first }, now_ms + leases.DURATION_MS)
  return 'ok granted ' .. generation
end
