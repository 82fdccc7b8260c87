-- Gives the store's time in ms, the region's running totals, and how many tickets wait and are open.

function steps.read_stats()
  local figures = call('HMGET', META, 'messages', 'deliveries', 'delivery-us', 'tickets-waiting')
  for i = 1, 4 do
    figures[i] = figures[i] or '0'
  end
  return format('ok %s %s %d', now_text, table.concat(figures, ' '), call('HLEN', tickets.OPEN))
end
