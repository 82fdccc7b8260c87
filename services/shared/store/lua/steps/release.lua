-- Ends the node's lease and removes its presence key. An expiry of 0 tells a standby that it need not wait.

function steps.release()
  presence.wipe()
  leases.write(leases.read(batch.node), 0)
  return 'ok'
end
