-- Moves an attachment to its next state, if it is in the one before. 'deleted' follows 'gone', and forgets it.

local BEFORE = { arriving = 'expected', stored = 'arriving', gone = 'arriving', deleted = 'gone' }
-- A node takes only so many uploads at once, and one account's slow ones must not be all of them.
local MOST_ARRIVING = 8

function steps.advance_attachment(id, state)
  local file = attachments.read(id)
  if not file or file.state ~= BEFORE[state] then
    return 'ok 0'
  elseif state == 'arriving' and call('HLEN', attachments.ARRIVING .. file.account) >= MOST_ARRIVING then
    return refuse('unavailable', 'this conversation has too many uploads under way')
  elseif state == 'deleted' then
    call('HDEL', attachments.KEY, id)
    call('ZREM', attachments.DUE, id)
  else
    attachments.set_state(file, state)
  end
  return 'ok 1'
end
