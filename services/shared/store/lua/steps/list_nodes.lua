-- Gives "<server id> <role> <ms since its renewal> <sessions>" for each center that holds its lease.

function steps.list_nodes()
  local records, reply = call('HGETALL', leases.KEY), { 'ok' }
  for i = 1, #records, 2 do
    local name, lease = records[i], leases.parse(records[i], records[i + 1])
    if lease.live and name ~= leases.SEAT then
      local silent = math.max(now_ms + leases.DURATION_MS - lease.expires, 0)
      reply[#reply + 1] = format('%s %s %d %d', name, lease.role, silent, call('HLEN', name))
    end
  end
  return table.concat(reply, ' ')
end
