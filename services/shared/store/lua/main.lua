-- Runs the batch. The reply is the state of memory and then each step's own: a line of words, or a list of that and
-- binary values.

-- The store counts as full at nine tenths.
local function measure_memory()
  local info = call('INFO', 'memory') or ''
  local function figure(name)
    return tonumber(match(info, '\n' .. name .. ':(%d+)') or '0')
  end
  local limit, used = figure('maxmemory'), figure('used_memory') - figure('mem_not_counted_for_evict')
  return limit > 0 and used >= limit * 0.9 and 'full' or 'room'
end

if batch.memory == 'measure' then
  batch.memory = measure_memory()
end

-- Most steps begin with a uid, and `accept` has its recipient's after the badge. Other steps read what they need.
local ACCOUNT_FIRST = { accept = true, ack = true, login = true, reconcile = true, close = true, locate = true }
local argv, at = ARGV, FIRST_STEP
while argv[at] do
  if ACCOUNT_FIRST[argv[at]] then
    accounts.want(argv[at + 2])
  end
  if argv[at] == 'accept' then
    accounts.want(argv[at + 4])
  end
  at = at + 2 + byte(argv[at + 1]) - 48
end
accounts.load()

local replies = { batch.memory }
local fenced = not leases.holds(batch.node, batch.generation)
at = FIRST_STEP
while argv[at] do
  local name, last = argv[at], at + 1 + byte(argv[at + 1]) - 48
  if fenced and name ~= 'claim' then
    replies[#replies + 1] = 'fenced'
  else
    -- One step's fault must not cost the others their replies.
    local ran, reply = pcall(steps[name], unpack(argv, at + 2, last))
    replies[#replies + 1] = ran and reply or 'failed ' .. tostring(type(reply) == 'table' and reply.err or reply)
  end
  at = last + 1
end

accounts.save()
notes.save()
pushes.save()
records.save()
if clock_is_behind then
  call('HSET', META, 'last-number', decimal(last_stamp))
end
if presence.written then
  presence.expire_with_lease()
end
return replies
