-- Changes the status of one device.

function steps.set_status(uid, class, badge, status)
  local account, ended = sessions.verify(uid, class, badge)
  if not account then
    return ended
  end
  sessions.seat(account, class, badge, status, sessions.instance(account, class))
  engineers.announce(account)
  return 'ok'
end
