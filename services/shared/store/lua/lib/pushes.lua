-- Push jobs. A payload is "<from> <to> <class> <connected> <unattended> <seq> <message id> <protobuf Message>".
-- `unattended` says that the recipient had no session at all when the message was accepted.

-- A push server that is down must not fill the store. Beyond LIMIT, pushes are dropped and counted.
local pushes = { LIMIT = 100000, BYTES = 256 * 1024 * 1024 }

local function has_room_for(body)
  pushes.count = pushes.count or call('ZCARD', outbox.PUSHES_DUE)
  pushes.bytes = pushes.bytes or tonumber(call('HGET', META, 'push-bytes') or '0')
  return pushes.count < pushes.LIMIT and pushes.bytes + #body <= pushes.BYTES
end

local function schedule(from, to, class, flags, seq, message_id, body)
  if not has_room_for(body) then
    return call('HINCRBY', META, 'pushes-dropped', '1')
  end
  local id, payload = format('%016d', stamp(0)), table.concat({ from, to, class, flags, seq, message_id, body }, ' ')
  call('HSET', outbox.PUSHES, id, payload)
  call('ZADD', outbox.PUSHES_DUE, decimal(now_ms), id)
  pushes.count, pushes.bytes = pushes.count + 1, call('HINCRBY', META, 'push-bytes', decimal(#payload))
end

function pushes.add(from, recipient, seq, message_id, body)
  local live = sessions.live(recipient)
  local records = redis.pcall('HMGET', recipient.uid, 'device:0', 'device:1', 'device:2')
  for i, class in ipairs(CLASSES) do
    if logins.has_push_id(records[i]) then
      local session = sessions.of(recipient, class)
      local connected = session and not sessions.is_paused(session)
      if batch.push == 'all' or not connected then
        local flags = (connected and '1 ' or '0 ') .. ((live[1] or live.in_doubt) and '0' or '1')
        schedule(from, recipient.uid, class, flags, seq, message_id, body)
      end
    end
  end
end

function pushes.read(id)
  local payload = call('HGET', outbox.PUSHES, id)
  if payload then
    local job, body_at = { size = #payload }, nil
    job.from, job.to, job.class, job.connected, job.unattended, job.seq, job.message_id, body_at =
      match(payload, '^([^ ]+) ([^ ]+) (%d) (%d) (%d) (%d+) (%w+) ()')
    job.body = payload:sub(body_at)
    return job
  end
end

function pushes.remove(id, job)
  call('ZREM', outbox.PUSHES_DUE, id)
  if job then
    call('HDEL', outbox.PUSHES, id)
    call('HINCRBY', META, 'push-bytes', decimal(-job.size))
  end
  pushes.count, pushes.bytes = nil, nil
end
