-- Push jobs. A payload is "<from> <to> <class> <connected> <unattended> <seq> <message id> <protobuf Message>".
-- `unattended` says that the recipient had no session at all when the message was accepted.
--
-- A job waits in the list, which is cheap to add to. Once a worker has taken it, it has a time of its own:
-- deskwire:outbox:push:taken   hash: id -> payload
-- deskwire:outbox:push:due     sorted set of ids, by the time in ms when a worker may next take each

local pushes = { NEW = outbox.key('push'), TAKEN = outbox.key('push:taken'), DUE = outbox.key('push:due') }

-- A push server that is down must not fill the store. Beyond these, pushes are dropped and counted.
local MOST_PUSHES, MOST_PUSH_BYTES = 100000, 256 * 1024 * 1024

local new_pushes = {}

function pushes.count()
  return call('LLEN', pushes.NEW) + call('ZCARD', pushes.DUE)
end

-- A push never takes the place of a message that `must_stay`.
function pushes.add(from, recipient, seq, message_id, body, must_stay)
  local to, live = recipient.uid, sessions.live(recipient)
  local classes = logins.pushable_classes(to)
  for i = 1, #classes do
    local class = classes:sub(i, i)
    local session = sessions.of(recipient, class)
    local connected = session and not sessions.is_paused(session)
    if batch.pushes_to_connected or not connected then
      local flags = connected and ' 1 0 ' or (live[1] or live.in_doubt or must_stay) and ' 0 0 ' or ' 0 1 '
      local id = format('%016d', stamp(0))
      new_pushes[#new_pushes + 1] =
        id .. from .. ' ' .. to .. ' ' .. class .. flags .. seq .. ' ' .. message_id .. ' ' .. body
    end
  end
end

function pushes.save()
  if new_pushes[1] then
    outbox.append_within('push', new_pushes, pushes.count(), MOST_PUSHES, MOST_PUSH_BYTES)
    new_pushes = {}
  end
end

-- The ids of up to `limit` jobs to attempt. Retries get at most half, so that they cannot starve new jobs.
function pushes.take(limit)
  local ids = call('ZRANGEBYSCORE', pushes.DUE, '0', now_text, 'LIMIT', '0', decimal(math.ceil(limit / 2)))
  local entries = #ids < limit and call('LRANGE', pushes.NEW, '0', decimal(limit - #ids - 1)) or {}
  for _, entry in ipairs(entries) do
    ids[#ids + 1] = entry:sub(1, 16)
    call('HSET', pushes.TAKEN, ids[#ids], entry:sub(17))
  end
  if entries[1] then
    call('LTRIM', pushes.NEW, decimal(#entries), '-1')
  end
  return ids
end

function pushes.read(id)
  local payload = call('HGET', pushes.TAKEN, id)
  if payload then
    local job, body_at = { size = #id + #payload }, nil
    job.from, job.to, job.class, job.connected, job.unattended, job.seq, job.message_id, body_at =
      match(payload, '^([^ ]+) ([^ ]+) (%d) (%d) (%d) (%d+) (%w+) ()')
    job.body = payload:sub(body_at)
    return job
  end
end

function pushes.remove(id, job)
  call('ZREM', pushes.DUE, id)
  if job then
    call('HDEL', pushes.TAKEN, id)
    call('HINCRBY', META, 'push-bytes', decimal(-job.size))
  end
end
