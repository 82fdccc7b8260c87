-- Hands the node the notes that steps have left for it.

function steps.take_notes()
  notes.save()
  local key = notes.key(batch.node)
  local reply = call('LRANGE', key, '0', '-1')
  if #reply > 0 then
    call('LTRIM', key, '1', '0')
  end
  table.insert(reply, 1, 'ok')
  return reply
end
