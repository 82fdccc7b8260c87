-- Sets the token of the given classes, and the role of a new account. A `ttl_ms` of 0 is for ever.
-- An empty `profile` or `queues` changes nothing. Otherwise `queues` is "*" for all, or "=" and their names.

-- A revoked user may have no login left, but an engineer of that name would inherit their mailbox or ticket.
local function has_user_data(uid)
  local account = accounts.of[uid]
  return account.count > 0 or account.ticket ~= ''
end

function steps.issue_token(uid, engineer, classes, token, ttl_ms, profile, queues)
  local lease, is_engineer = leases.read(uid), logins.is_engineer(uid)
  if lease or not read_if_hash(uid, 'token') then
    return refuse('conflict', 'that uid is the name of a node, or of a key that is not an account')
  elseif is_engineer ~= (engineer == '1') and (is_engineer or logins.exists(uid) or has_user_data(uid)) then
    return refuse('conflict', 'that uid is ' .. (is_engineer and 'an engineer, so `engineer` must be set' or 'a user'))
  end
  if engineer == '1' then
    call('SADD', logins.ENGINEERS, uid)
  end
  if profile ~= '' then
    call('HSET', logins.PROFILES, uid, profile)
  end
  if queues == '*' then
    call('HDEL', logins.QUEUES, uid)
  elseif queues ~= '' then
    call('HSET', logins.QUEUES, uid, queues:sub(2))
  end
  if queues ~= '' then
    tickets.tell_service_center('queues')
  end
  for class in classes:gmatch('%d') do
    call('HSET', uid, 'token:' .. class, token)
    if ttl_ms == '0' then
      call('HDEL', logins.EXPIRIES, uid .. ':' .. class)
    else
      call('HSET', logins.EXPIRIES, uid .. ':' .. class, format('%d %s', now_ms + ttl_ms, token))
    end
  end
  return 'ok'
end
