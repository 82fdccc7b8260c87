-- Hands a ticket to an engineer, whatever they hold already, or puts it in a queue.

steps.transfer = sessions.step(function(actor, _, id, to, queue, note)
  local ticket, refusal = tickets.find(id, actor)
  if not ticket then
    return refusal
  elseif actor and actor.uid == ticket.uid then
    return refuse('forbidden', 'only its engineer can transfer a ticket')
  elseif to == '' then
    ticket.note = note
    return tickets.enqueue(ticket, queue, 'transferred')
  elseif to == ticket.engineer then
    return { 'ok', tickets.show(ticket) }
  elseif not logins.is_engineer(to) then
    return refuse('unknown_recipient', 'no engineer has that uid')
  elseif not sessions.live(accounts.of[to])[1] then
    return refuse('recipient_offline', 'that engineer is not connected')
  end
  ticket.note = note
  return tickets.assign(ticket, to, 'transferred')
end)
