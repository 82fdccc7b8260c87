-- Puts a message in its recipient's mailbox, and says where their devices are. A backend has no badge.

function steps.accept(from, badge, to, client_id, message_id, body)
  local recipient = accounts.read(to)
  if badge ~= '' then
    local sender, ended = sessions.verify(from, badge)
    if not sender then
      return ended
    end
    local forbidden = sessions.forbid(recipient)
    if forbidden then
      return forbidden
    end
  end
  local first, key, state
  if client_id ~= '' then
    first, key, state = receipts.find(from, to, client_id)
    if first then
      return 'ok repeat ' .. first
    end
  end
  local live = sessions.live(recipient)
  if not live[1] and logins.is_engineer(to) then
    return live.in_doubt and refuse('unavailable', 'the ServiceCenter is rejoining the cluster')
      or refuse('recipient_offline', 'that engineer is not connected')
  elseif not live[1] and not logins.exists(to) then
    return refuse('unknown_recipient', 'no account has that uid')
  elseif not mailbox.has_room(recipient, body) then
    return refuse('mailbox_full', 'the recipient has too many messages waiting')
  elseif batch.memory == 'full' then
    return refuse('unavailable', 'the store is nearly out of memory or disk space')
  end

  local previous = recipient.newest
  local seq = mailbox.append(recipient, body)
  if key then
    receipts.remember(client_id, message_id, key, state)
  end
  for _, session in ipairs(live) do
    notes.add(session, seq)
  end
  if batch.push ~= 'none' then
    pushes.add(from, recipient, seq, message_id, body)
  end
  if batch.msg_record then
    local nodes = live.routes:gsub('%x+:%a:', '')
    msg_record.add('forward', message_id, from, to, live[1] and 'to' .. nodes or 'mailbox only')
  end
  return 'ok new ' .. seq .. ' ' .. previous .. live.routes
end
