-- Moves an attachment on, if it is in a state before that stage. 'deleted' follows 'gone', and forgets it.
-- 'arriving' comes with the mark of the folder that takes the file.

local BEFORE = {
  arriving = { expected = true },
  withdrawn = { expected = true },
  stored = { arriving = true },
  gone = { arriving = true, stored = true },
  deleted = { gone = true },
}
-- A node takes only so many uploads at once, and one account's slow ones must not be all of them.
local MOST_ARRIVING = 8

function steps.advance_attachment(id, stage, mark)
  local file = attachments.read(id)
  if stage == 'gone' and (not file or file.state == 'gone') then
    return 'ok 1'
  elseif not file or not BEFORE[stage][file.state] then
    return 'ok 0'
  elseif stage == 'arriving' and call('HLEN', attachments.ARRIVING .. file.account) >= MOST_ARRIVING then
    return refuse('unavailable', 'this conversation has too many uploads under way')
  elseif stage == 'deleted' then
    call('HDEL', attachments.KEY, id)
    call('ZREM', attachments.DUE, id)
  else
    file.mark = mark or file.mark
    attachments.set_state(file, stage == 'withdrawn' and 'gone' or stage)
  end
  return 'ok 1'
end
