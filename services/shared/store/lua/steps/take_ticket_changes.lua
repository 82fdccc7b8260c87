-- Hands the ServiceCenter the changes since it last asked, or with `all` every open ticket. Before them come the
-- queues that engineers serve, as JSON, or "" if those have not changed.

function steps.take_ticket_changes(all)
  local reply, queues_changed = { 'ok', '' }, all == '1'
  local changes = call('LRANGE', tickets.CHANGES, '0', '-1')
  if changes[1] then
    call('DEL', tickets.CHANGES)
  end
  if all == '1' then
    local open = call('HGETALL', tickets.OPEN)
    changes = {}
    for i = 2, #open, 2 do
      changes[i / 2] = open[i] .. '\n'
    end
  end
  for _, change in ipairs(changes) do
    queues_changed = queues_changed or change == 'queues'
    reply[#reply + 1] = change ~= 'queues' and change or nil
  end
  if queues_changed then
    local fields, queues = call('HGETALL', logins.QUEUES), {}
    for i = 1, #fields, 2 do
      queues[fields[i]] = fields[i + 1]
    end
    reply[2] = cjson.encode(queues)
  end
  return reply
end
