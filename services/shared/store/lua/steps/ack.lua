-- Removes the messages up to `seq`. The node has already lowered it to what the session was sent.

function steps.ack(uid, badge, seq)
  local account, ended = sessions.verify(uid, badge)
  if not account then
    return ended
  end
  mailbox.remove_through(account, seq)
  return 'ok'
end
