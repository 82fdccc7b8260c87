-- Records what became of `count` jobs of `bytes` in all, the first of which is `id`. Pushes are settled one at a
-- time. With 'retry', `detail` is the delay in ms; with 'gone', the push id that was refused.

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
    local account, seq = accounts.read(job.to), tonumber(job.seq)
    if not had_session_since(account, seq) then
      mailbox.remove(account, seq)
    end
  end
end

function steps.settle_jobs(queue, id, count, bytes, outcome, detail)
  id = format('%016d', tonumber(id))
  local key = outbox.key(queue)
  if queue == 'push' then
    settle_push(id, outcome, detail)
  elseif outcome ~= 'retry' and (call('LINDEX', key, '0') or ''):sub(1, 16) == id then
    call('LTRIM', key, count, '-1')
    if queue == 'events' then
      call('HINCRBY', META, 'events-bytes', decimal(-bytes))
    end
  end
  return 'ok'
end
