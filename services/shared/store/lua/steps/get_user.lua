-- Describes an account: "ok <engineer: 0 or 1>" and each class's "<status> <login number>"; then its profile, "=" and
-- its queues, its latest ticket, and each class's device record. Any of those may be "".

steps.get_user = sessions.step(function(actor, _, uid)
  local account = accounts.of[uid]
  if actor and actor ~= account and not sessions.is_engineer(actor) then
    return refuse('forbidden', 'a user can ask only about themselves')
  elseif logins.refuse_unknown(uid, sessions.live(account)) and account.slots == '' then
    return refuse('not_found', 'no account has that uid')
  end
  local queues = call('HGET', logins.QUEUES, uid)
  local reply = {
    logins.is_engineer(uid) and 'ok 1' or 'ok 0',
    call('HGET', logins.PROFILES, uid) or '',
    queues and '=' .. queues or '',
    tickets.show_latest(account, true),
  }
  for _, class in ipairs(CLASSES) do
    local session, since = sessions.of(account, class), sessions.since(sessions.slot(account, class))
    reply[1] = format('%s %s %d', reply[1], session and session.status:sub(1, 1) or '0', since)
    reply[#reply + 1] = logins.read(uid, 'device:' .. class)[1] or ''
  end
  return reply
end)
