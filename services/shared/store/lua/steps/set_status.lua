-- Changes the status of one device.

function steps.set_status(uid, badge, status)
  local account, ended = sessions.verify(uid, badge)
  if not account then
    return ended
  end
  local class = sessions.class(badge)
  if not sessions.of(account, class) then
    return sessions.RESTORING
  end
  sessions.seat(account, badge, status, sessions.instance(sessions.slot(account, class)))
  engineers.announce(account)
  return 'ok'
end
