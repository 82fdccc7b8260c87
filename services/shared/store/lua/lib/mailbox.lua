-- Messages that no device has acked yet.
--
-- off:<uid>   list of "<number, 16 digits><protobuf Message>", oldest first

local mailbox = { PAGE_BYTES = 128 * 1024 }

-- What the pages of one batch may add up to. Sessions that get none are told that there is more, and ask again.
local page_bytes_left = 4 * 1024 * 1024

local function number_of(entry)
  return tonumber(entry:sub(1, 16))
end

-- How many entries are numbered `seq` or lower.
local function count_through(key, seq)
  local low, high = 0, call('LLEN', key)
  while low < high do
    local middle = math.floor((low + high) / 2)
    if number_of(call('LINDEX', key, decimal(middle))) <= seq then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

function mailbox.has_room(account, body)
  if account.count < batch.mailbox_limit and account.bytes + #body <= batch.mailbox_bytes then
    return true
  end
  -- An operator may have deleted the key, which our counts know nothing of.
  return #body <= batch.mailbox_bytes and call('LLEN', 'off:' .. account.uid) == 0
end

function mailbox.next_number(account)
  return format('%016d', stamp(tonumber(account.newest)))
end

function mailbox.append(account, seq, body)
  account.count = call('RPUSH', 'off:' .. account.uid, seq .. body)
  account.bytes = (account.count == 1 and 0 or account.bytes) + #body
  account.newest = seq
  accounts.touch(account)
end

-- `seq` is text, since it nearly always equals the newest number, and then need not be parsed.
function mailbox.remove_through(account, seq)
  if account.count == 0 then
    return
  end
  local key, removed = 'off:' .. account.uid, 0
  if seq == account.newest or tonumber(seq) >= tonumber(account.newest) then
    call('LTRIM', key, '1', '0')
    account.acked, account.count, account.bytes = account.newest, 0, 0
  elseif tonumber(seq) <= tonumber(account.acked) then
    return
  else
    seq = tonumber(seq)
    for entry in entries(key, 0) do
      local number = entry:sub(1, 16)
      if tonumber(number) > seq then
        break
      end
      removed, account.acked, account.bytes = removed + 1, number, math.max(account.bytes - #entry + 16, 0)
    end
    call('LTRIM', key, decimal(removed), '-1')
    account.count = math.max(account.count - removed, 0)
  end
  accounts.touch(account)
end

-- Removes one message, wherever it stands.
function mailbox.remove(account, seq)
  local key = 'off:' .. account.uid
  local entry = call('LINDEX', key, decimal(count_through(key, seq - 1)))
  if entry and number_of(entry) == seq then
    call('LREM', key, '1', entry)
    account.count, account.bytes = math.max(account.count - 1, 0), math.max(account.bytes - #entry + 16, 0)
    accounts.touch(account)
  end
end

-- Takes out the messages that are `wanted`, and gives them without their numbers.
function mailbox.extract(account, wanted)
  local taken = {}
  rewrite_list('off:' .. account.uid, function(entry)
    if not wanted(entry:sub(17)) then
      return entry
    end
    taken[#taken + 1] = entry:sub(17)
    account.count, account.bytes = math.max(account.count - 1, 0), math.max(account.bytes - #entry + 16, 0)
    accounts.touch(account)
  end)
  return taken
end

-- A session's reply: "ok <newest> <acked> <more: 0 or 1><suffix>", `ticket`, and the next entries above `cursor`.
function mailbox.page(account, cursor, budget, suffix, ticket)
  local key, reply, bytes, more = 'off:' .. account.uid, { '', ticket }, 0, '0'
  budget = math.min(budget, page_bytes_left)
  local is_behind = account.count > 0 and cursor < tonumber(account.newest)
  if is_behind and budget <= 0 then
    more = '1'
  elseif is_behind then
    for entry in entries(key, cursor == 0 and 0 or count_through(key, cursor)) do
      if bytes >= budget then
        more = '1'
        break
      end
      reply[#reply + 1], bytes = entry, bytes + #entry
    end
  end
  page_bytes_left = page_bytes_left - bytes
  reply[1] = 'ok ' .. account.newest .. ' ' .. account.acked .. ' ' .. more .. suffix
  return reply
end
