-- Removes an account's tokens and push ids, ends its sessions, and says where they were.

function steps.revoke(uid)
  local account = accounts.read(uid)
  local routes = sessions.live(account).routes
  for _, class in ipairs(CLASSES) do
    if account[class] then
      sessions.evict(account, class, 'revoked')
    end
    logins.set_push_id(uid, class, '')
  end
  if logins.exists(uid) then
    call('HDEL', uid, 'token', 'token:0', 'token:1', 'token:2')
  end
  call('HDEL', account.key, 'expiry:0', 'expiry:1', 'expiry:2')
  return 'ok' .. routes
end
