-- Carries out one of the ServiceCenter's orders, unless the ticket has changed since it decided.
-- For 'close-if-idle', `detail` is the silence in ms that closes it, and the reply says how much of that is left.

function steps.order_ticket(id, version, order, detail)
  local ticket = tickets.find_unchanged(id, version)
  if ticket and order == 'assign' then
    tickets.assign(ticket, detail, 'assigned')
  elseif ticket and order == 'requeue' then
    tickets.enqueue(ticket, ticket.queue, 'requeued')
  elseif ticket then
    local left = select(2, tickets.route(accounts.read(ticket.uid))) + detail - now_ms
    if left > 0 then
      return 'ok ' .. decimal(left)
    end
    tickets.close(ticket, 'idle')
  end
  return 'ok 0'
end
