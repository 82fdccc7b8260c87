-- Puts a message in its recipient's mailbox. Without `to` it is for the sender's ticket. A backend has no badge.
-- The reply is "ok new <number> <the one before> <ticket id or -> <whether the ticket changed>", where the recipient's
-- devices are, "/", and where the sender's other devices are.

local function why_not_absent(uid, live)
  if logins.is_engineer(uid) then
    return live.in_doubt and refuse('unavailable', 'the ServiceCenter is rejoining the cluster')
      or refuse('recipient_offline', 'that engineer is not connected')
  end
  return logins.refuse_unknown(uid, live)
end

-- A ticket's messages wait for its engineer, connected or not, and are held while it has none.
local function why_no_place(from, to, recipient, live, body)
  if not recipient then
    return not tickets.can_hold(from, body) and refuse('mailbox_full', 'this ticket has too many messages waiting')
  end
  return to ~= '' and not live[1] and why_not_absent(to, live)
    or not mailbox.has_room(recipient, body) and refuse('mailbox_full', 'the recipient has too many messages waiting')
end

-- Which way the message goes, as records.lua names it, and the user whose conversation it belongs to.
local function direction(sender, badge, to, recipient)
  if batch.users_may_talk then
    return 'p'
  elseif to == '' or badge ~= '' and batch.role == 'u' then
    return 'u', sender
  elseif not sessions.is_engineer(recipient) then
    return 'r', recipient
  elseif badge == '' and sessions.is_user(sender) then
    return 'u', sender
  end
  return 'p'
end

-- Opens the user's ticket or notes that it is alive. Gives its id if the message belongs to it, and whether it changed.
local function touch_ticket(user, from, to, queue)
  local opens = user.ticket == '' and tickets.open(from, queue or '', '')
  local id, _, answered, engineer = tickets.route(user)
  local answers = answered == '0' and engineer ~= '' and tickets.engineer(user).uid == from
  if answers then
    local ticket = tickets.read(tickets.OPEN, user.uid)
    ticket.answered_at = now_text
    tickets.save(ticket, 'answered')
  else
    user.ticket = ' ' .. id .. ' ' .. now_text .. ' ' .. answered .. ' ' .. engineer
    accounts.changed[user] = true
  end
  return (to == '' or to == user.uid) and id, opens or answers
end

local function deliver(from, recipient, seq, message_id, body, is_ticket)
  mailbox.append(recipient, seq, body)
  if batch.pushes then
    pushes.add(from, recipient, seq, message_id, body, is_ticket)
  end
  if batch.msg_record then
    local live = sessions.live(recipient)
    local nodes = live.routes:gsub('%x+:%a:', '')
    msg_record.add('forward', message_id, from, recipient.uid, live[1] and 'to' .. nodes or 'mailbox only')
  end
end

function steps.accept(from, badge, to, client_id, message_id, body, renews, queue, attachment)
  local sender, is_ticket, by_client = accounts.of[from], to == '', badge ~= ''
  if by_client and not find(sender.slots, badge, 1, true) then
    return sessions.why_ended(sender, badge) or sessions.RESTORING
  end
  local recipient, barred
  if is_ticket then
    recipient, barred = tickets.engineer(sender), tickets.forbid_unaddressed(sender)
  else
    recipient = accounts.of[to]
    barred = by_client and batch.role == 'u' and tickets.forbid_direct(recipient)
  end
  if barred then
    return barred
  end

  local live, file, refusal = recipient and (recipient.live or sessions.live(recipient)), nil, nil
  if attachment then
    file, refusal = attachments.find_sendable(cjson.decode(attachment), from, to)
  end
  refusal = refusal or why_no_place(from, to, recipient, live, body) or refusal_if_full
  local seq = mailbox.next_number(recipient or sender)
  if refusal or not receipts.add(from, to, client_id, message_id, seq, renews == '1') then
    local first = receipts.find(from, to, client_id)
    return first and 'ok repeat ' .. first or refusal
  end

  local way, user = direction(sender, badge, to, recipient)
  local ticket_id, ticket_changed
  if is_ticket or user and user.ticket ~= '' then
    ticket_id, ticket_changed = touch_ticket(user, from, to, queue)
    body = ticket_id and bodies.TICKET_KEY .. ticket_id .. body or body
  end
  if file and file.state ~= 'sent' then
    attachments.set_state(file, 'sent')
  end
  records.add(seq, way, body, batch.history, batch.events)
  local previous, routes = '0', ''
  if recipient then
    previous, routes = recipient.newest, live.routes
    deliver(from, recipient, seq, message_id, body, is_ticket)
  else
    tickets.hold(from, body)
  end
  return 'ok new ' .. seq .. ' ' .. previous .. ' ' .. (ticket_id or '-') .. (ticket_changed and ' 1' or ' 0') .. routes
    .. ' /' .. (by_client and sessions.routes_besides(sender, badge) or '')
end
