-- Puts a message in its recipient's mailbox, and says where their devices are. A backend has no badge.

local function why_not(recipient, live, body)
  if not live[1] and logins.is_engineer(recipient.uid) then
    return live.in_doubt and refuse('unavailable', 'the ServiceCenter is rejoining the cluster')
      or refuse('recipient_offline', 'that engineer is not connected')
  elseif not live[1] and not logins.exists(recipient.uid) then
    return refuse('unknown_recipient', 'no account has that uid')
  elseif not mailbox.has_room(recipient, body) then
    return refuse('mailbox_full', 'the recipient has too many messages waiting')
  elseif batch.memory == 'full' then
    return refuse('unavailable', 'the store is nearly out of memory or disk space')
  end
end

function steps.accept(from, badge, to, client_id, message_id, body)
  local recipient = accounts.read(to)
  if badge ~= '' then
    local sender, ended = sessions.verify(from, badge)
    local barred = ended or sessions.forbid(recipient)
    if barred then
      return barred
    end
  end
  local live, previous, seq = sessions.live(recipient), recipient.newest, mailbox.next_number(recipient)
  local refusal = why_not(recipient, live, body)
  if refusal or not receipts.add(from, to, client_id, message_id, seq) then
    local first = receipts.find(from, to, client_id)
    return first and 'ok repeat ' .. first or refusal
  end

  mailbox.append(recipient, seq, body)
  for _, session in ipairs(live) do
    notes.add(session, seq)
  end
  if batch.pushes then
    pushes.add(from, recipient, seq, message_id, body)
  end
  if batch.msg_record then
    local nodes = live.routes:gsub('%x+:%a:', '')
    msg_record.add('forward', message_id, from, to, live[1] and 'to' .. nodes or 'mailbox only')
  end
  return 'ok new ' .. seq .. ' ' .. previous .. live.routes
end
