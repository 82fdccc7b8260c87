-- What the outside world is told of engineers. Only the ServiceCenter's steps come here.
--
-- deskwire:announced   hash: uid -> the status last queued for the webhook; absent is offline

local engineers = { ANNOUNCED = 'deskwire:announced' }

-- Queues a row for SQL. It carries the lease's generation, so that a sweep can tell the rows left by an earlier one.
function engineers.log(record)
  if record ~= '' then
    outbox.append('engineer-log', format('row %s ', batch.generation) .. record)
  end
end

-- Queues a post, if the account's status is not the one last announced.
function engineers.announce(account)
  if not batch.announces_engineers or batch.role ~= 'e' then
    return
  end
  local status = sessions.status(account)
  if status == (call('HGET', engineers.ANNOUNCED, account.uid) or '0') then
    return
  elseif status == '0' then
    call('HDEL', engineers.ANNOUNCED, account.uid)
  else
    call('HSET', engineers.ANNOUNCED, account.uid, status)
  end
  outbox.append('engineer-state', cjson.encode({ uid = account.uid, status = tonumber(status) }))
end

-- For a restored session. Before this generation's sweep the account's other devices may not be back yet.
function engineers.announce_return(account)
  if batch.announces_engineers and call('HGET', META, 'swept') == batch.generation then
    engineers.announce(account)
  end
end
