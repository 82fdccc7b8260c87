-- What every step of one batch shares: the calling node, its settings, and the clock.
--
-- All the files are joined into one script, so a `local` under lib/ is seen by the files after it.
-- Lua keeps only 14 digits when it turns a number into text, so every number goes through `decimal`.

-- A local is found at once, and a global only by two lookups. On a message's way, even a call is worth saving.
local call, byte, find, format, match = redis.call, string.byte, string.find, string.format, string.match
local ipairs, pcall, rawget, tonumber, unpack = ipairs, pcall, rawget, tonumber, unpack

local batch = {
  node = ARGV[1],
  generation = ARGV[2],
  -- 'room', 'full', or 'measure' when the node wants it looked up again.
  memory = ARGV[3],
  -- What the time is at least, in µs, by the clocks of the stores that the node has used.
  clock = tonumber(ARGV[4]),
  mailbox_limit = tonumber(ARGV[5]),
  mailbox_bytes = tonumber(ARGV[6]),
  users_may_talk = find(ARGV[7], 'u'),
  pushes = find(ARGV[7], 'p'),
  pushes_to_connected = find(ARGV[7], 'c'),
  announces_engineers = find(ARGV[7], 'a'),
  msg_record = find(ARGV[7], 'r'),
  direct_messages = find(ARGV[7], 'd'),
  history = find(ARGV[7], 'h'),
  events = find(ARGV[7], 'e'),
  -- A call of the node's has failed, and it has yet to rejoin.
  in_doubt = ARGV[8] == '1',
}

local CLASSES = { '0', '1', '2' }

-- A hash of single facts about the store, such as the version of its format.
local META = 'deskwire:meta'

-- Lua cannot unpack more than 7,999 values. This is even, so that it never parts a field from its value.
local MOST_ARGUMENTS = 4000

-- Such as RPUSH, with a list of any length.
local function call_with_all(command, key, values)
  for first = 1, #values, MOST_ARGUMENTS do
    call(command, key, unpack(values, first, math.min(first + MOST_ARGUMENTS - 1, #values)))
  end
end

-- Fields of a key that a backend or an operator named. Nil if it holds something other than a hash.
local function read_if_hash(key, ...)
  local values = redis.pcall('HMGET', key, ...)
  if values.err and not find(values.err, 'WRONGTYPE', 1, true) then
    error(values.err, 0)
  end
  return not values.err and values or nil
end

-- Replaces each entry of a list with what `change` gives for it, or leaves it out for nil.
local function rewrite_list(key, change)
  local kept, differs = {}, false
  for _, entry in ipairs(call('LRANGE', key, '0', '-1')) do
    local changed = change(entry)
    kept[#kept + 1], differs = changed, differs or changed ~= entry
  end
  if differs then
    call('DEL', key)
    call_with_all('RPUSH', key, kept)
  end
end

-- Goes through a list from index `first`, in growing chunks: most callers want few entries, and one may be 64 KiB.
local function entries(key, first)
  local chunk, taken, size = {}, 0, 2
  return function()
    if not chunk[taken + 1] then
      size = math.min(size * 2, 64)
      chunk, taken = call('LRANGE', key, format('%d', first), format('%d', first + size - 1)), 0
      first = first + #chunk
    end
    taken = taken + 1
    return chunk[taken]
  end
end

local time = call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now_ms = math.floor(now_us / 1000)
local now_text = format('%d', now_ms)

local function decimal(number)
  return format('%d', number)
end

-- Numbers follow the clock, so that they are above any that a store brought back from older data has forgotten.
-- While this store's clock is behind an earlier one's, they follow that, and the last is kept so that none repeats.
local function last_number_kept()
  return tonumber(call('HGET', META, 'last-number') or '0')
end
local clock_is_behind = batch.clock > now_us
local last_stamp = clock_is_behind and math.max(batch.clock, last_number_kept()) or now_us

-- A number above `previous` and every earlier one of this batch.
local function stamp(previous)
  last_stamp = last_stamp + 1
  return last_stamp > previous and last_stamp or previous + 1
end

local function refuse(code, message)
  return 'refused ' .. code .. ' ' .. message
end
