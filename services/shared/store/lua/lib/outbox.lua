-- Work for the outside world, in a queue for each destination. A job's id is a number of 16 digits, and so its time.
--
-- deskwire:outbox:<queue>   list of "<id><payload>", oldest first

local outbox = {}

function outbox.key(queue)
  return 'deskwire:outbox:' .. queue
end

function outbox.append(queue, payload)
  call('RPUSH', outbox.key(queue), format('%016d', stamp(0)) .. payload)
end
