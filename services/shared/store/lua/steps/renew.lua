-- Extends the node's lease and its presence key, and says whether that key is as the node left it.

function steps.renew()
  local lease = leases.read(batch.node)
  leases.write(lease.generation, now_ms + leases.DURATION_MS, lease.role, lease.holder)
  presence.expire_with_lease()
  return presence.is_whole() and 'ok 1' or 'ok 0'
end
