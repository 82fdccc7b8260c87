-- A trail of forwards and pushes, for diagnosis. It holds no message text.
--
-- deskwire:msg-record   list of "<ms> <kind> <message id> <from> <to> <detail>", the newest 10,000

local msg_record = { KEY = 'deskwire:msg-record', KEPT = 10000 }

function msg_record.add(kind, message_id, from, to, detail)
  local entry = table.concat({ now_text, kind, message_id, from, to, detail }, ' ')
  if call('RPUSH', msg_record.KEY, entry) > msg_record.KEPT then
    call('LTRIM', msg_record.KEY, decimal(-msg_record.KEPT), '-1')
  end
end
