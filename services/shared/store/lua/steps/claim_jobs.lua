-- Gives a worker its next jobs: "ok <store time, µs> <jobs in the queue> <jobs dropped since the last claim>", then
-- each job's id and payload. An ordered queue has one worker, the ServiceCenter's, so its jobs are only looked at.

-- If its worker dies or never hears of it, a push is due again after this: longer than an attempt's 10 s, and short
-- enough for the outbox to drain within 15 s of a fault.
local PUSH_CLAIM_MS = 11000
local CLAIMED_BYTES, FETCHED_BYTES = 1024 * 1024, 8 * 1024 * 1024

-- A line of ProtoJSON with the device as it is now, and then the message. Nil if it has no push id any more.
local function describe_push(job)
  local device = logins.device(job.to, job.class)
  if device and device.push_id ~= '' then
    local push = {
      uid = job.to,
      push_id = device.push_id,
      platform = tonumber(match(tostring(device.platform), '^[1-7]$') or '0'),
      channel_id = type(device.channel_id) == 'string' and device.channel_id or '',
      connected = job.connected == '1',
      message = { seq = job.seq },
    }
    return cjson.encode(push) .. '\n' .. job.body
  end
end

local function claim_pushes(limit)
  local reply = { '' }
  for _, id in ipairs(pushes.take(tonumber(limit))) do
    local job = pushes.read(id)
    local push = job and describe_push(job)
    if push then
      call('ZADD', pushes.DUE, decimal(now_ms + PUSH_CLAIM_MS), id)
      reply[#reply + 1] = id .. push
    else
      pushes.remove(id, job)
    end
  end
  return reply, pushes.count()
end

-- Lua hashes each byte that it is given. So a long history is left for the node to fetch, if all of it is small enough.
local function is_worth_fetching(key, depth)
  local size = depth > 64 and depth < 50000 and redis.pcall('MEMORY', 'USAGE', key, 'SAMPLES', '0')
  return type(size) == 'number' and size <= FETCHED_BYTES
end

local function claim_in_order(key, limit)
  local reply, count, bytes, depth = { '' }, 0, 0, call('LLEN', key)
  local is_history = key == records.HISTORY
  if is_history and is_worth_fetching(key, depth) then
    return { '', { 'LRANGE', key, '0', decimal(math.min(limit, depth) - 1) } }, depth
  end
  for job in entries(key, 0) do
    count, bytes = count + 1, bytes + #job
    reply[count + 1] = job
    if count == limit or bytes >= (is_history and FETCHED_BYTES / 2 or CLAIMED_BYTES) then
      break
    end
  end
  return reply, depth
end

function steps.claim_jobs(queue, limit)
  local reply, depth
  if queue == 'push' then
    reply, depth = claim_pushes(limit)
  else
    reply, depth = claim_in_order(outbox.key(queue), tonumber(limit))
  end
  local dropped = call('HGET', META, queue .. '-dropped')
  if dropped then
    call('HDEL', META, queue .. '-dropped')
  end
  reply[1] = format('ok %d %d %s', last_stamp, depth, dropped or '0')
  return reply
end
