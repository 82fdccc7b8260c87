-- Our own state of each account. All share one hash, so that a batch needs one read and one write.
--
-- deskwire:accounts   hash: uid -> "<newest number> <newest number acked> <messages waiting> <their bytes>"
--                     and behind that its ticket (see tickets.lua) and its slots (see sessions.lua)

-- `of` has the account of any uid, and reads it if need be. A step adds each that it alters to the set `changed`.
local accounts = { KEY = 'deskwire:accounts', of = {}, changed = {} }
local RECORD, BLANK = '^(%d+) (%d+) (%d+) (%d+)([^;]*)(.*)', '0 0 0 0'

-- One that was read before stays as it is.
function accounts.load(uids)
  local of = accounts.of
  for first = 1, #uids, MOST_ARGUMENTS do
    local records = call('HMGET', accounts.KEY, unpack(uids, first, math.min(first + MOST_ARGUMENTS - 1, #uids)))
    for i = 1, #records do
      local uid = uids[first + i - 1]
      local newest, acked, count, bytes, ticket, slots = match(records[i] or BLANK, RECORD)
      -- The two numbers stay text, because they are passed on more often than compared. Every field is named here,
      -- because adding one later makes Lua rebuild the table.
      of[uid] = rawget(of, uid) or {
        uid = uid, newest = newest, acked = acked, count = count + 0, bytes = bytes + 0, ticket = ticket,
        slots = slots, live = false,
      }
    end
  end
end

setmetatable(accounts.of, {
  __index = function(of, uid)
    accounts.load({ uid })
    return of[uid]
  end,
})

function accounts.forget(account)
  accounts.of[account.uid], accounts.changed[account] = nil, nil
  call('HDEL', accounts.KEY, account.uid)
end

function accounts.save()
  local fields, count = {}, 0
  for account in pairs(accounts.changed) do
    local waiting = account.count == 0 and ' 0 0' or format(' %d %d', account.count, account.bytes)
    fields[count + 1] = account.uid
    fields[count + 2] = account.newest .. ' ' .. account.acked .. waiting .. account.ticket .. account.slots
    count = count + 2
  end
  call_with_all('HSET', accounts.KEY, fields)
end
