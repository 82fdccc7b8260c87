-- Closes a ticket, for its user, its engineer or a backend.

steps.close_ticket = sessions.step(function(actor, _, id)
  local ticket, refusal = tickets.find(id, actor)
  return refusal or tickets.close(ticket, not actor and 'backend' or actor.uid == ticket.uid and 'user' or 'engineer')
end)
