-- Moves an attachment to its next state, if it is in the one before. 'deleted' follows 'gone', and forgets it.

local BEFORE = { arriving = 'expected', stored = 'arriving', gone = 'arriving', deleted = 'gone' }

function steps.advance_attachment(id, state)
  local file = attachments.read(id)
  if not file or file.state ~= BEFORE[state] then
    return 'ok 0'
  elseif state == 'deleted' then
    call('HDEL', attachments.KEY, id)
    call('ZREM', attachments.DUE, id)
  else
    attachments.set_state(file, state)
  end
  return 'ok 1'
end
