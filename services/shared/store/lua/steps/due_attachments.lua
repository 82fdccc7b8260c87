-- Gives the ids of up to 100 attachments whose files are to be deleted. A `retention_ms` of 0 is for ever.

function steps.due_attachments(retention_ms)
  local sent_before = retention_ms == '0' and '0' or decimal(now_ms - retention_ms)
  for _, id in ipairs(call('ZRANGEBYSCORE', attachments.SENT, '0', sent_before, 'LIMIT', '0', '100')) do
    attachments.set_state(attachments.read(id), 'gone')
  end
  local ids = call('ZRANGEBYSCORE', attachments.DUE, '0', now_text, 'LIMIT', '0', '100')
  for _, id in ipairs(ids) do
    local file = attachments.read(id)
    if file.state ~= 'gone' then
      attachments.set_state(file, 'gone')
    end
  end
  table.insert(ids, 1, 'ok')
  return ids
end
