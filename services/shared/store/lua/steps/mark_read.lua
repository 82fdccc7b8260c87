-- Queues a read marker for SQL. The reply is the marker's time, and where the other devices of both sides are.

-- A message's time is its node's, which may be a little ahead of the store's.
local LEEWAY_MS = 5000

steps.mark_read = sessions.step(function(reader, badge, uid, sent_at)
  local is_user = not sessions.is_engineer(reader)
  local partner = uid == '' and tickets.engineer(reader) or uid ~= '' and accounts.of[uid]
  local refusal = uid == '' and not is_user and refuse('bad_request', '`uid` must name the other side')
    or partner and sessions.forbid(partner)
    or refusal_if_full
  if refusal then
    return refusal
  end
  local way = is_user and 'u' or sessions.is_user(partner) and 'r' or 'p'
  if way == 'p' and sessions.was_erased(partner) and not logins.is_engineer(uid) then
    return refuse('unknown_recipient', 'no account has that uid')
  end
  local at = decimal(math.min(tonumber(sent_at), now_ms + LEEWAY_MS))
  records.add(nil, 'm', table.concat({ way, reader.uid, uid, at }, ' '), true)
  local others = partner and partner ~= reader and sessions.live(partner).routes or ''
  return 'ok ' .. at .. sessions.routes_besides(reader, badge) .. others
end)
