-- Opens a ticket for `uid`, or gives the one that is open.

steps.request_help = sessions.step(function(_, _, uid, queue, topic)
  local user = accounts.of[uid]
  if user.ticket ~= '' then
    return { 'ok', tickets.show_latest(user) }
  elseif sessions.is_engineer(user) then
    return refuse('forbidden', 'only a user can have a ticket')
  end
  return logins.refuse_unknown(uid, sessions.live(user)) or refusal_if_full or tickets.open(uid, queue, topic)
end)
