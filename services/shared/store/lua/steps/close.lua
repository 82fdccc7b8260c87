-- Ends a session, unless a later one has its class. It may be repeated.

function steps.close(uid, badge, acked, logout, log_record)
  local account, class = accounts.of[uid], sessions.class(badge)
  if not sessions.why_ended(account, badge) then
    mailbox.remove_through(account, acked)
    sessions.vacate(account, class, 'closed', sessions.since(badge))
    if logout == '1' then
      logins.set_push_id(uid, class, '')
    end
  end
  if log_record ~= '' and not sessions.was_erased(account, badge) then
    engineers.log(log_record)
  end
  engineers.announce(account)
  return 'ok'
end
