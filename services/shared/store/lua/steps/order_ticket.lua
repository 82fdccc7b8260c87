-- Carries out one of the ServiceCenter's orders, unless the ticket has changed since it decided.
-- `detail` is the engineer to assign it to, or the silence in ms that closes it. The reply is 0, or in how many ms the
-- order is worth giving again.

function steps.order_ticket(id, version, order, detail)
  local ticket = tickets.find_unchanged(id, version)
  if ticket and order == 'assign' then
    -- The roster hears a moment later than the store that an engineer was revoked or erased.
    if not sessions.live(accounts.of[detail])[1] then
      return 'ok 1'
    end
    tickets.assign(ticket, detail, 'assigned')
  elseif ticket and order == 'requeue' then
    tickets.enqueue(ticket, ticket.queue, 'requeued')
  elseif ticket then
    local left = select(2, tickets.route(accounts.of[ticket.uid])) + detail - now_ms
    if left > 0 then
      return 'ok ' .. decimal(left)
    end
    tickets.close(ticket, 'idle')
  end
  return 'ok 0'
end
