-- Gives "<id> <mark>" of up to 100 attachments whose files are to be deleted, after the first `passed_over`.
-- A `retention_ms` of 0 is for ever.

function steps.due_attachments(retention_ms, passed_over)
  local sent_before = retention_ms == '0' and '0' or decimal(now_ms - retention_ms)
  for _, id in ipairs(call('ZRANGEBYSCORE', attachments.SENT, '0', sent_before, 'LIMIT', '0', '100')) do
    attachments.set_state(attachments.read(id), 'gone')
  end
  local ids = call('ZRANGEBYSCORE', attachments.DUE, '0', now_text, 'LIMIT', '0', decimal(passed_over + 100))
  local reply = { 'ok' }
  for i = passed_over + 1, #ids do
    local file = attachments.read(ids[i])
    if file.state ~= 'gone' then
      attachments.set_state(file, 'gone')
    end
    reply[#reply + 1] = ids[i] .. ' ' .. (file.mark or '')
  end
  return reply
end
