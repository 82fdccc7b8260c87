-- Messages that no device has acked yet.
--
-- off:<uid>   list of "<number, 16 digits><protobuf Message>", oldest first

local mailbox = { PAGE_BYTES = 128 * 1024 }

-- What the pages of one batch may add up to. Sessions that get none are told that there is more, and ask again.
local page_bytes_left = 4 * 1024 * 1024

-- Commands cost more than their arguments, so two kinds wait for the end of the batch. `unwritten` has each account
-- that has had mail, with its entries after the first, or false. `emptied` has those whose lists are to be deleted.
local unwritten, emptied = {}, {}

-- The account's list, brought up to date.
function mailbox.key(account)
  local key, late = 'off:' .. account.uid, unwritten[account]
  if late then
    call_with_all('RPUSH', key, late)
    unwritten[account] = false
  elseif emptied[account] then
    call('UNLINK', key)
    emptied[account] = nil
  end
  return key
end

-- Does what has waited. Then has each live session's node see that it has had the newest message.
function mailbox.save()
  local keys, count = {}, 0
  for account in pairs(emptied) do
    count = count + 1
    keys[count] = 'off:' .. account.uid
  end
  for first = 1, count, MOST_ARGUMENTS do
    call('UNLINK', unpack(keys, first, math.min(first + MOST_ARGUMENTS - 1, count)))
  end
  for account, late in pairs(unwritten) do
    if late then
      mailbox.key(account)
    end
  end
  for account in pairs(unwritten) do
    local live = account.live or sessions.live(account)
    for i = 1, #live do
      notes.add(live[i], account.newest)
    end
  end
end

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
  return #body <= batch.mailbox_bytes and call('LLEN', mailbox.key(account)) == 0
end

function mailbox.next_number(account)
  -- Comparing the texts spares parsing one.
  local seq = format('%016d', stamp(0))
  return seq > account.newest and seq or format('%016d', stamp(tonumber(account.newest)))
end

-- A batch's first is written at once, which shows that the list takes it, and how long that really is.
function mailbox.append(account, seq, body)
  local late = unwritten[account]
  if late == nil or emptied[account] then
    account.count, unwritten[account] = call('RPUSH', mailbox.key(account), seq .. body), false
  elseif late then
    account.count, late[#late + 1] = account.count + 1, seq .. body
  else
    account.count, unwritten[account] = account.count + 1, { seq .. body }
  end
  account.bytes = (account.count == 1 and 0 or account.bytes) + #body
  account.newest = seq
  accounts.changed[account] = true
end

-- `seq` is text, since it nearly always equals the newest number, and then need not be parsed.
function mailbox.remove_through(account, seq)
  if account.count == 0 then
    return
  end
  if seq == account.newest or tonumber(seq) >= tonumber(account.newest) then
    if unwritten[account] then
      unwritten[account] = false
    end
    emptied[account] = true
    account.acked, account.count, account.bytes = account.newest, 0, 0
  elseif tonumber(seq) <= tonumber(account.acked) then
    return
  else
    local key, last, removed, bytes = mailbox.key(account), format('%016d', seq), 0, account.bytes
    for entry in entries(key, 0) do
      local number = entry:sub(1, 16)
      if number > last then
        break
      end
      removed, account.acked, bytes = removed + 1, number, bytes - #entry + 16
    end
    account.bytes = math.max(bytes, 0)
    call('LTRIM', key, decimal(removed), '-1')
    account.count = math.max(account.count - removed, 0)
  end
  accounts.changed[account] = true
end

-- Removes one message, wherever it stands.
function mailbox.remove(account, seq)
  local key = mailbox.key(account)
  local entry = call('LINDEX', key, decimal(count_through(key, seq - 1)))
  if entry and number_of(entry) == seq then
    call('LREM', key, '1', entry)
    account.count, account.bytes = math.max(account.count - 1, 0), math.max(account.bytes - #entry + 16, 0)
    accounts.changed[account] = true
  end
end

-- Takes out the messages that are `wanted`, and gives them without their numbers.
function mailbox.extract(account, wanted)
  local taken = {}
  rewrite_list(mailbox.key(account), function(entry)
    if not wanted(entry:sub(17)) then
      return entry
    end
    taken[#taken + 1] = entry:sub(17)
    account.count, account.bytes = math.max(account.count - 1, 0), math.max(account.bytes - #entry + 16, 0)
    accounts.changed[account] = true
  end)
  return taken
end

-- A session's reply: "ok <newest> <acked> <more: 0 or 1><suffix>", `ticket`, and the next entries above `cursor`.
function mailbox.page(account, cursor, budget, suffix, ticket)
  local key, reply, bytes, more = mailbox.key(account), { '', ticket }, 0, '0'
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
