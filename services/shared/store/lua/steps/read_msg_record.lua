-- Gives the newest entries of the trail, oldest first.

function steps.read_msg_record(limit)
  local reply = call('LRANGE', msg_record.KEY, '-' .. limit, '-1')
  table.insert(reply, 1, 'ok')
  return reply
end
