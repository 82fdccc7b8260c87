-- Extends the node's lease and its presence key. Gives whether that key is as the node left it, and the time in µs.

function steps.renew()
  leases.write(leases.read(batch.node), now_ms + leases.DURATION_MS)
  presence.expire_with_lease()
  return format('ok %d %d', presence.is_whole() and 1 or 0, now_us)
end
