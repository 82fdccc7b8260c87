-- Records what became of `count` jobs, the first of which is `id`. Pushes are settled one at a time. With 'retry',
-- `detail` is the delay in ms; with 'gone', the push id that was refused; with 'only', the ids of the settled events.

local function had_session_since(account, seq)
  for _, class in ipairs(CLASSES) do
    if sessions.since(sessions.slot(account, class)) > seq then
      return true
    end
  end
  return sessions.live(account)[1] ~= nil
end

local function settle_push(id, outcome, detail)
  local job = pushes.read(id)
  if not job then
    return
  end
  if batch.msg_record then
    local shown = outcome == 'replaces' and 'done' or outcome
    msg_record.add('push', job.message_id, job.from, job.to, 'class ' .. job.class .. ' ' .. shown)
  end
  if outcome == 'retry' then
    return call('ZADD', pushes.DUE, decimal(now_ms + detail), id)
  end
  pushes.remove(id, job)
  if outcome == 'gone' then
    logins.set_push_id(job.to, job.class, '', detail)
  elseif outcome == 'replaces' and job.unattended == '1' then
    local account, seq = accounts.of[job.to], tonumber(job.seq)
    if not had_session_since(account, seq) then
      mailbox.remove(account, seq)
    end
  end
end

-- Takes the events off the head, and puts back those that stay. Without `ids`, none does.
local function settle_events(count, ids)
  local settled, bytes = {}, 0
  for id in (ids or ''):gmatch('%d+') do
    settled[id] = true
  end
  local head, staying = call('LRANGE', records.EVENTS, '0', decimal(count - 1)), {}
  for i = #head, 1, -1 do
    if ids and not settled[head[i]:sub(1, 16)] then
      staying[#staying + 1] = head[i]
    else
      bytes = bytes + #head[i]
    end
  end
  call('LTRIM', records.EVENTS, count, '-1')
  call_with_all('LPUSH', records.EVENTS, staying)
  call('HINCRBY', META, 'events-bytes', decimal(-bytes))
end

function steps.settle_jobs(queue, id, count, outcome, detail)
  id = format('%016d', tonumber(id))
  local key = outbox.key(queue)
  if queue == 'push' then
    settle_push(id, outcome, detail)
  elseif outcome == 'retry' or (call('LINDEX', key, '0') or ''):sub(1, 16) ~= id then
    return 'ok'
  elseif queue == 'events' then
    settle_events(count, detail)
  else
    call('LTRIM', key, count, '-1')
  end
  return 'ok'
end
