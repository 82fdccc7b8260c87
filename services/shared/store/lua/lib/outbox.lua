-- Work for the outside world, in a queue for each destination. A job's id is a number of 16 digits, and so its time.
--
-- deskwire:outbox:<queue>   list of "<id><payload>", oldest first
-- deskwire:meta             "<queue>-bytes" and "<queue>-dropped", for a queue that has a bound

local outbox = {}

function outbox.key(queue)
  return 'deskwire:outbox:' .. queue
end

function outbox.append(queue, payload)
  call('RPUSH', outbox.key(queue), format('%016d', stamp(0)) .. payload)
end

-- Appends as many whole jobs as fit beside the `waiting` ones, and counts the rest as dropped.
function outbox.append_within(queue, jobs, waiting, most_jobs, most_bytes)
  local kept, bytes = {}, waiting == 0 and 0 or tonumber(call('HGET', META, queue .. '-bytes') or '0')
  for i, job in ipairs(jobs) do
    if waiting + i > most_jobs or bytes + #job > most_bytes then
      call('HINCRBY', META, queue .. '-dropped', decimal(#jobs - #kept))
      break
    end
    kept[i], bytes = job, bytes + #job
  end
  call_with_all('RPUSH', outbox.key(queue), kept)
  call('HSET', META, queue .. '-bytes', decimal(bytes))
end
