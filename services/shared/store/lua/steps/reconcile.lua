-- Brings the store and one session into line: ends the session or restores it, repeats its ack, and reads on.

function steps.reconcile(uid, badge, status, instance, acked, cursor, wants_messages, has_ticket, log_record)
  local account, class = accounts.of[uid], sessions.class(badge)
  local holds, session = find(account.slots, badge, 1, true), sessions.of(account, class)
  local ended = not holds and sessions.why_ended(account, badge)
  if ended then
    return ended
  end
  if not holds and session then
    sessions.evict(account, class, 'kicked')
  end
  if not (holds and session) then
    sessions.seat(account, badge, status, instance)
    engineers.log(log_record)
    engineers.announce_return(account)
  elseif session.status ~= status then
    sessions.seat(account, badge, status, instance)
    engineers.announce(account)
  end
  mailbox.remove_through(account, acked)
  -- Holds even if the store lost writes and its clock went back.
  if tonumber(cursor) > tonumber(account.newest) then
    account.newest = cursor
    accounts.changed[account] = true
  end
  local budget = wants_messages == '1' and mailbox.PAGE_BYTES or 0
  return mailbox.page(account, tonumber(cursor), budget, '', tickets.show_latest(account, has_ticket == '1'))
end
