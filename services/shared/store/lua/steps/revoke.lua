-- Removes an account's tokens and push ids, ends its sessions, and says where they were.

function steps.revoke(uid)
  local account = accounts.read(uid)
  local routes = sessions.live(account).routes
  for _, class in ipairs(CLASSES) do
    if sessions.slot(account, class) then
      sessions.evict(account, class, 'revoked')
    end
    logins.set_push_id(uid, class, '')
    call('HDEL', logins.EXPIRIES, uid .. ':' .. class)
  end
  if logins.exists(uid) then
    call('HDEL', uid, 'token', 'token:0', 'token:1', 'token:2')
  end
  return 'ok' .. routes
end
