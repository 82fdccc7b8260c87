-- Changes the status of one device.

steps.set_status = sessions.step(function(account, badge, status)
  local class = sessions.class(badge)
  if not sessions.of(account, class) then
    return sessions.RESTORING
  end
  sessions.seat(account, badge, status, sessions.instance(sessions.slot(account, class)))
  engineers.announce(account)
  return 'ok'
end)
