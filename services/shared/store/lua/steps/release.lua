-- Ends the node's lease and removes its presence key. An expiry of 0 tells a standby that it need not wait.

function steps.release()
  local lease = leases.read(batch.node)
  presence.wipe()
  leases.write(lease.generation, 0, lease.role, lease.holder)
  return 'ok'
end
