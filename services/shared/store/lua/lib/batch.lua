-- What every step of one batch shares: the calling node, its settings, and the clock.
--
-- The files under lib/ and steps/ are joined into one script, so a `local` here is seen by the files after it.
-- Lua keeps only 14 digits when it turns a number into text, so every number goes through `decimal`.

-- A local is found at once, and a global only by two lookups.
local call, byte, find, format, match = redis.call, string.byte, string.find, string.format, string.match
local ipairs, pcall, tonumber, unpack = ipairs, pcall, tonumber, unpack

local batch = {
  node = ARGV[1],
  generation = ARGV[2],
  -- 'room', 'full', or 'measure' when the node wants it looked up again.
  memory = ARGV[3],
  -- What the time is at least, in µs, by the clocks of the stores that the node has used.
  clock = tonumber(ARGV[4]),
  users_may_talk = ARGV[5] == '1',
  mailbox_limit = tonumber(ARGV[6]),
  mailbox_bytes = tonumber(ARGV[7]),
  -- Which devices are pushed to: 'none', 'absent' or 'all'.
  push = ARGV[8],
  announces_engineers = ARGV[9] == '1',
  msg_record = ARGV[10] == '1',
}
local FIRST_STEP = 11

local CLASSES = { '0', '1', '2' }

-- A hash of single facts about the store, such as the version of its format.
local META = 'deskwire:meta'

-- Lua cannot unpack more than 7,999 values. This is even, so that it never parts a field from its value.
local MOST_ARGUMENTS = 4000

local steps = {}

local time = call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now_ms = math.floor(now_us / 1000)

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
