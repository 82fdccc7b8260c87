-- Extends the node's lease and its presence key, and says whether that key is as the node left it.

function steps.renew()
  leases.write(leases.read(batch.node), now_ms + leases.DURATION_MS)
  presence.expire_with_lease()
  return presence.is_whole() and 'ok 1' or 'ok 0'
end
