-- What erasing an account and a guest's expiry have in common.

-- Ends the account's sessions and its ticket, and removes its own keys and fields. Gives where the sessions were.
local function remove_account(uid)
  local account = accounts.of[uid]
  local routes, open = sessions.revoke(account), tickets.read(tickets.OPEN, uid)
  if open then
    tickets.close(open, 'backend')
  end
  local closed = tickets.read(tickets.CLOSED, uid)
  if closed then
    call('HDEL', tickets.OWNERS, closed.ticket_id)
    call('HDEL', tickets.CLOSED, uid)
  end
  if logins.exists(uid) then
    call('HDEL', uid, unpack(LOGIN_FIELDS))
  end
  call('DEL', mailbox.key(account))
  call('SREM', logins.ENGINEERS, uid)
  call('ZREM', logins.GUESTS, uid)
  call('HDEL', logins.PROFILES, uid)
  call('HDEL', logins.QUEUES, uid)
  accounts.forget(account)
  return routes
end
