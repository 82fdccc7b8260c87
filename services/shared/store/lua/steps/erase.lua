-- Removes all that the store has of an account but its receipts, queues the same for SQL, and says where its sessions
-- were. What an engineer wrote to users stays in their conversations. It may be repeated.

local function requeue_tickets_of(engineer)
  local all = call('HGETALL', tickets.OPEN)
  for i = 2, #all, 2 do
    local ticket = cjson.decode(all[i])
    if ticket.engineer == engineer then
      tickets.enqueue(ticket, ticket.queue, 'requeued')
    end
  end
end

local function erase_from_engineers(uid)
  for _, engineer in ipairs(call('SMEMBERS', logins.ENGINEERS)) do
    mailbox.extract(accounts.of[engineer], function(body)
      return bodies.involves(body, uid)
    end)
  end
end

local function erase_pushes(uid)
  pushes.save()
  rewrite_list(pushes.NEW, function(job)
    local from, to = match(job, '^([^ ]+) ([^ ]+)', 17)
    if from ~= uid and to ~= uid then
      return job
    end
    call('HINCRBY', META, 'push-bytes', decimal(-#job))
  end)
  local taken = call('HGETALL', pushes.TAKEN)
  for i = 1, #taken, 2 do
    local job = pushes.read(taken[i])
    if job.from == uid or job.to == uid then
      pushes.remove(taken[i], job)
    end
  end
end

-- The jobs of an ordered queue keep their places, because its worker settles them by count.
local function erase_events(uid)
  records.save()
  rewrite_list(records.EVENTS, function(job)
    local kind, subject = job:sub(17, 17), job:sub(18)
    local involves = kind == 't' and cjson.decode(subject).uid == uid or kind ~= 't' and bodies.involves(subject, uid)
    return involves and job:sub(1, 16) or job
  end)
end

function steps.erase(uid)
  if logins.is_engineer(uid) then
    requeue_tickets_of(uid)
    tickets.tell_service_center('queues')
    outbox.append('engineer-log', 'erase ' .. uid)
  end
  local routes = remove_account(uid)
  sessions.note_erasure(uid)
  erase_from_engineers(uid)
  erase_pushes(uid)
  erase_events(uid)
  rewrite_list(msg_record.KEY, function(entry)
    local from, to = match(entry, '^%d+ %a+ %w+ ([^ ]+) ([^ ]+)')
    return from ~= uid and to ~= uid and entry or nil
  end)
  local files = call('HGETALL', attachments.OF .. uid)
  for i = 1, #files, 2 do
    attachments.set_state(attachments.read(files[i]), 'gone')
  end
  if not batch.users_may_talk then
    records.add(nil, 'x', uid, true)
  end
  return 'ok' .. routes
end
