-- Our own state of an account, read once and written once in a batch.
--
-- deskwire:account:<uid>   hash
--   mail              "<newest number> <newest number acked> <messages waiting> <their bytes>"
--   0, 1, 2           the session slot of each device class
--   expiry:<class>    "<ms> <token>": when that token stops working

local accounts = { cache = {}, changed = {} }

function accounts.read(uid)
  local account = accounts.cache[uid]
  if not account then
    local key = 'deskwire:account:' .. uid
    local fields = call('HMGET', key, 'mail', '0', '1', '2')
    local newest, acked, count, bytes = match(fields[1] or '0 0 0 0', '^(%d+) (%d+) (%d+) (%d+)')
    account = {
      uid = uid,
      key = key,
      -- These two stay text, because they are passed on more often than compared.
      newest = newest,
      acked = acked,
      count = count + 0,
      bytes = bytes + 0,
      ['0'] = fields[2],
      ['1'] = fields[3],
      ['2'] = fields[4],
    }
    accounts.cache[uid] = account
  end
  return account
end

function accounts.touch(account)
  accounts.changed[account.uid] = account
end

function accounts.save()
  for _, account in pairs(accounts.changed) do
    call('HSET', account.key, 'mail', format('%s %s %d %d', account.newest, account.acked, account.count, account.bytes))
  end
end
