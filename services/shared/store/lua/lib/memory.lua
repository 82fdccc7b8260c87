-- Whether the store has room.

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

-- Whatever only adds to the store stops here, which leaves room for logins, and for the acks that make more.
local refusal_if_full = batch.memory == 'full'
  and refuse('unavailable', 'the store is nearly out of memory or disk space')
