-- Says where an account's devices are, for a signal.

function steps.locate(uid, badge, to)
  local sender, ended = sessions.verify(uid, badge)
  if not sender then
    return ended
  end
  local recipient = accounts.read(to)
  local forbidden, live = sessions.forbid(recipient), sessions.live(recipient)
  if forbidden then
    return forbidden
  elseif not live[1] and not logins.is_engineer(to) and not logins.exists(to) then
    return refuse('unknown_recipient', 'no account has that uid')
  end
  return 'ok' .. live.routes
end
