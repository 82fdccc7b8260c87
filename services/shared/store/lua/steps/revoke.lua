-- Removes an account's tokens and push ids, ends its sessions, and says where they were.

function steps.revoke(uid)
  return 'ok' .. sessions.revoke(accounts.of[uid])
end
