-- Says where an account's devices are, for a signal. Without `to`, that is the engineer of the sender's ticket.

steps.locate = sessions.step(function(sender, _, to)
  local engineer = tickets.engineer(sender)
  if to == '' or engineer and to == engineer.uid then
    return tickets.forbid_unaddressed(sender) or 'ok' .. (engineer and sessions.live(engineer).routes or '')
  end
  local recipient = accounts.of[to]
  return tickets.forbid_direct(recipient) or logins.refuse_unknown(to, sessions.live(recipient))
    or 'ok' .. sessions.live(recipient).routes
end)
