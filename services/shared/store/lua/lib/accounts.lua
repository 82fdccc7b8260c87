-- Our own state of each account. It is all in one hash, so that one command reads a batch's accounts and one writes them.
--
-- deskwire:accounts   hash: uid -> "<newest number> <newest number acked> <messages waiting> <their bytes><slots>"

local accounts = { KEY = 'deskwire:accounts', cache = {}, changed = {} }

-- Lua cannot unpack more than 7,999 values. This is even, so that it never parts a field from its value.
local MOST_ARGUMENTS = 4000

function accounts.load(uids)
  local cache = accounts.cache
  for first = 1, #uids, MOST_ARGUMENTS do
    local records = call('HMGET', accounts.KEY, unpack(uids, first, math.min(first + MOST_ARGUMENTS - 1, #uids)))
    for i = 1, #records do
      local uid = uids[first + i - 1]
      if not cache[uid] then
        local newest, acked, count, bytes, slots = match(records[i] or '0 0 0 0', '^(%d+) (%d+) (%d+) (%d+)(.*)')
        -- The two numbers stay text, because they are passed on more often than compared.
        cache[uid] = { uid = uid, newest = newest, acked = acked, count = count + 0, bytes = bytes + 0, slots = slots, live = false }
      end
    end
  end
end

function accounts.read(uid)
  if not accounts.cache[uid] then
    accounts.load({ uid })
  end
  return accounts.cache[uid]
end

function accounts.touch(account)
  accounts.changed[account.uid] = account
end

function accounts.save()
  local fields, count = {}, 0
  for uid, account in pairs(accounts.changed) do
    local waiting = account.count == 0 and ' 0 0' or format(' %d %d', account.count, account.bytes)
    fields[count + 1], fields[count + 2] = uid, account.newest .. ' ' .. account.acked .. waiting .. account.slots
    count = count + 2
  end
  for first = 1, count, MOST_ARGUMENTS do
    call('HSET', accounts.KEY, unpack(fields, first, math.min(first + MOST_ARGUMENTS - 1, count)))
  end
end
