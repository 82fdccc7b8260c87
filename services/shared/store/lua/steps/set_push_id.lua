-- Changes the push id of one device.

steps.set_push_id = sessions.step(function(account, badge, push_id)
  logins.set_push_id(account.uid, sessions.class(badge), push_id)
  return 'ok'
end)
