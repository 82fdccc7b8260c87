-- Removes the messages up to `seq`. The node has already lowered it to what the session was sent.

steps.ack = sessions.step(function(account, _, seq)
  mailbox.remove_through(account, seq)
  return 'ok'
end)
