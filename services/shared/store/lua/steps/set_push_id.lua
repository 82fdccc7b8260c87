-- Changes the push id of one device.

function steps.set_push_id(uid, badge, push_id)
  local account, ended = sessions.verify(uid, badge)
  if not account then
    return ended
  end
  logins.set_push_id(uid, sessions.class(badge), push_id)
  return 'ok'
end
