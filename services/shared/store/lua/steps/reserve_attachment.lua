-- Makes room for a file, and gives the key for its link. `described` is an Attachment as ProtoJSON.
-- It counts against the user of the conversation, or if there is no such one against its sender.

-- Keeps adding up an account's files cheap.
local MOST_FILES = 2000

steps.reserve_attachment = sessions.step(function(sender, _, to, described, size, quota, proposed_key)
  local recipient = to ~= '' and accounts.of[to]
  local refusal = not recipient and tickets.forbid_unaddressed(sender)
    or recipient and (tickets.forbid_direct(recipient) or logins.refuse_unknown(to, sessions.live(recipient)))
    or refusal_if_full
  if refusal then
    return refusal
  end
  local file = cjson.decode(described)
  file.from, file.to = sender.uid, to
  file.account = sessions.is_engineer(sender) and not sessions.is_engineer(recipient) and to or sender.uid
  local sizes, total = call('HGETALL', attachments.OF .. file.account), tonumber(size)
  for i = 2, #sizes, 2 do
    total = total + sizes[i]
  end
  if total > tonumber(quota) or #sizes / 2 >= MOST_FILES then
    return refuse('too_large', format('the quota for attachments, %s bytes in %d files, is used up', quota, MOST_FILES))
  end
  call('HSET', attachments.OF .. file.account, file.attachment_id, size)
  attachments.set_state(file, 'expected')
  return { 'ok ' .. attachments.link_key(proposed_key) .. ' ' .. file.account, described }
end)
