-- Sets the stars of a user's open ticket, or of their last closed one.

steps.rate_ticket = sessions.step(function(actor, _, id, stars)
  local ticket, refusal = tickets.find(id, actor, true)
  if not ticket then
    return refusal
  elseif actor.uid ~= ticket.uid then
    return refuse('forbidden', 'only its user can rate a ticket')
  elseif ticket.state == QUEUED then
    return refuse('bad_request', 'a ticket cannot be rated while it waits')
  elseif ticket.stars == tonumber(stars) then
    return { 'ok', tickets.show(ticket) }
  end
  ticket.stars = tonumber(stars)
  return refusal_if_full or tickets.save(ticket, 'rated')
end)
