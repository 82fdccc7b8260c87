-- Work for the outside world, in a queue for each destination. A job's id is a number of 16 digits, and so its time.
--
-- deskwire:outbox:<queue>     list of "<id><payload>", for the queues that keep their order
-- deskwire:outbox:push        hash: id -> payload
-- deskwire:outbox:push:due    sorted set of ids, by the time in ms when a worker may next take each

local outbox = { PUSHES = 'deskwire:outbox:push', PUSHES_DUE = 'deskwire:outbox:push:due' }

function outbox.append(queue, payload)
  call('RPUSH', 'deskwire:outbox:' .. queue, format('%016d', stamp(0)) .. payload)
end
