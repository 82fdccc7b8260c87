-- Checks the token, replaces the class's session, and reads the first page of the mailbox.
-- The reply ends with the number of the login, the replaced session's id or "-", and where the earlier sessions are.

local function token_works(uid, class, token, stored)
  if token == '' or token ~= stored then
    return false
  end
  -- An expiry belongs to one token, and not to the one that a backend may have written over it since.
  local expires, expiring = match(call('HGET', logins.EXPIRIES, uid .. ':' .. class) or '', '^(%d+) (.*)')
  return expiring ~= token or tonumber(expires) > now_ms
end

function steps.login(uid, class, id, token, status, instance, resume, record, push_id, log_record)
  local stored = logins.read(uid, 'token:' .. class, 'token', 'device:' .. class)
  if not token_works(uid, class, token, stored[1] or stored[2]) then
    return refuse('unauthorized', 'wrong uid or token')
  end
  local is_engineer = logins.is_engineer(uid)
  if is_engineer ~= (batch.role == 'e') then
    return refuse('forbidden', is_engineer and 'engineers log in on the ServiceCenter' or 'only engineers log in here')
  end
  local account = accounts.of[uid]
  local routes, earlier = sessions.live(account).routes, sessions.of(account, class)
  local slot = sessions.slot(account, class)
  local is_foreign = slot and not sessions.has_ended(slot) and (instance == '' or sessions.instance(slot) ~= instance)
  if resume == '1' and is_foreign then
    if earlier then
      return refuse('kicked', 'another device has taken this session')
    elseif sessions.live(account).in_doubt then
      return refuse('unavailable', 'another device may hold this session')
    end
  end

  local since = format('%016d', stamp(sessions.since(slot)))
  if earlier then
    sessions.evict(account, class, 'kicked')
  end
  sessions.seat(account, class .. id .. since, status, instance)
  engineers.log(log_record)
  engineers.announce(account)

  -- An app may learn its push id only after it has logged in, so the same platform keeps the one it had.
  local old = logins.parse_device(stored[3]) or { push_id = '' }
  local device = push_id == '' and old.push_id ~= '' and cjson.decode(record)
  if device and device.platform == old.platform then
    device.push_id, push_id = old.push_id, old.push_id
    record = cjson.encode(device)
  end
  call('HSET', uid, 'device:' .. class, record)
  logins.move_push_id(uid, class, old.push_id, push_id)

  local replaced = earlier and earlier.id or '-'
  return mailbox.page(account, 0, mailbox.PAGE_BYTES, ' ' .. since .. ' ' .. replaced .. routes, tickets.show_latest(account))
end
