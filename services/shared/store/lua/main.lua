-- Runs the batch. Each step is its name, the count of its arguments in base 36, and those.
-- The reply is the state of memory and then each step's own: a line of words, or a list of that and binary values.

-- Sends stop at nine tenths, which leaves the rest for logins, and for the acks that make room.
local function measure_memory()
  local info = redis.pcall('INFO', 'memory')
  local function figure(name)
    return tonumber(type(info) == 'string' and match(info, '\n' .. name .. ':(%d+)') or '0')
  end
  local limit, used = figure('maxmemory'), figure('used_memory') - figure('mem_not_counted_for_evict')
  return limit > 0 and used >= limit * 0.9 and 'full' or 'room'
end

if batch.memory == 'measure' then
  batch.memory = measure_memory()
end

local replies, at = { batch.memory }, FIRST_STEP
local fenced = not leases.holds(batch.node, batch.generation)
while ARGV[at] do
  local name, last = ARGV[at], at + 1 + tonumber(ARGV[at + 1], 36)
  if fenced and name ~= 'claim' then
    replies[#replies + 1] = 'fenced'
  else
    -- One step's fault must not cost the others their replies.
    local ran, reply = pcall(steps[name], unpack(ARGV, at + 2, last))
    replies[#replies + 1] = ran and reply or 'failed ' .. name .. ': ' .. tostring(type(reply) == 'table' and reply.err or reply)
  end
  at = last + 1
end

accounts.save()
notes.save()
if presence.written then
  presence.expire_with_lease()
end
return replies
