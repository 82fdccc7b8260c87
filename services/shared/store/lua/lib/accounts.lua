-- Our own state of each account. All share one hash, so that a batch needs one read and one write.
--
-- deskwire:accounts   hash: uid -> "<newest number> <newest number acked> <messages waiting> <their bytes>"
--                     and behind that its ticket (see tickets.lua) and its slots (see sessions.lua)

local accounts = { KEY = 'deskwire:accounts' }
local BLANK = '0 0 0 0'
local cache, wanted, changed = {}, {}, {}

-- Marks an account for the next `load`.
function accounts.want(uid)
  if cache[uid] == nil then
    cache[uid], wanted[#wanted + 1] = false, uid
  end
end

function accounts.load()
  for first = 1, #wanted, MOST_ARGUMENTS do
    local records = call('HMGET', accounts.KEY, unpack(wanted, first, math.min(first + MOST_ARGUMENTS - 1, #wanted)))
    for i = 1, #records do
      local uid = wanted[first + i - 1]
      local newest, acked, count, bytes, ticket, slots = match(records[i] or BLANK, '^(%d+) (%d+) (%d+) (%d+)([^;]*)(.*)')
      -- The two numbers stay text, because they are passed on more often than compared. Every field is named here,
      -- because adding one later makes Lua rebuild the table.
      cache[uid] = {
        uid = uid, newest = newest, acked = acked, count = count + 0, bytes = bytes + 0, ticket = ticket,
        slots = slots, live = false,
      }
    end
  end
  wanted = {}
end

function accounts.read(uid)
  if not cache[uid] then
    accounts.want(uid)
    accounts.load()
  end
  return cache[uid]
end

function accounts.touch(account)
  changed[account] = true
end

function accounts.forget(account)
  cache[account.uid], changed[account] = nil, nil
  call('HDEL', accounts.KEY, account.uid)
end

function accounts.save()
  local fields, count = {}, 0
  for account in pairs(changed) do
    local waiting = account.count == 0 and ' 0 0' or format(' %d %d', account.count, account.bytes)
    fields[count + 1] = account.uid
    fields[count + 2] = account.newest .. ' ' .. account.acked .. waiting .. account.ticket .. account.slots
    count = count + 2
  end
  call_with_all('HSET', accounts.KEY, fields)
end
