-- Gives an attachment, its mark and the key for its links, to an engineer, a backend or one of its message's two sides.

steps.find_attachment = sessions.step(function(actor, _, id, proposed_key)
  local file = attachments.read(id)
  if not file or file.state == 'gone' then
    return refuse('not_found', 'no such attachment')
  elseif actor and actor.uid ~= file.from and actor.uid ~= file.to then
    if not sessions.is_engineer(actor) or logins.is_engineer(file.account) then
      return refuse('forbidden', 'that attachment is not yours')
    end
  end
  local words = { 'ok', attachments.link_key(proposed_key), file.account, file.mark }
  return { table.concat(words, ' '), cjson.encode(file) }
end)
