-- Puts a message in its recipient's mailbox. Without `to` it is for the sender's ticket. A backend has no badge.
-- The reply is "ok new <number> <the one before> <ticket id or -> <whether the ticket changed>", where the recipient's
-- devices are, "/", and where the sender's other devices are.

local function why_not_to(recipient, body, is_ticket)
  local live = sessions.live(recipient)
  if not live[1] and not is_ticket and logins.is_engineer(recipient.uid) then
    return live.in_doubt and refuse('unavailable', 'the ServiceCenter is rejoining the cluster')
      or refuse('recipient_offline', 'that engineer is not connected')
  end
  return not is_ticket and logins.refuse_unknown(recipient.uid, live)
    or not mailbox.has_room(recipient, body) and refuse('mailbox_full', 'the recipient has too many messages waiting')
end

local function why_not_held(uid, body)
  return not tickets.can_hold(uid, body) and refuse('mailbox_full', 'this ticket has too many messages waiting')
end

-- Which way the message goes, as records.lua names it, and the user whose conversation it belongs to.
local function direction(sender, badge, to, recipient)
  if batch.users_may_talk then
    return 'p'
  elseif to == '' or badge ~= '' and leases.read(batch.node).role == 'u' then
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
  local opens = to == '' and user.ticket == '' and tickets.open(from, queue or '', '')
  if user.ticket == '' then
    return
  end
  local id, _, answered, engineer = tickets.route(user)
  local answers = answered == '0' and engineer ~= '' and tickets.engineer(user).uid == from
  if answers then
    local ticket = tickets.read(tickets.OPEN, user.uid)
    ticket.answered_at = now_text
    tickets.save(ticket, 'answered')
  else
    user.ticket = ' ' .. id .. ' ' .. now_text .. ' ' .. answered .. ' ' .. engineer
    accounts.touch(user)
  end
  return (to == '' or to == user.uid) and id, opens or answers
end

local function deliver(from, recipient, seq, message_id, body, is_ticket)
  local live = sessions.live(recipient)
  mailbox.append(recipient, seq, body)
  for _, session in ipairs(live) do
    notes.add(session, seq)
  end
  if batch.pushes then
    pushes.add(from, recipient, seq, message_id, body, is_ticket)
  end
  if batch.msg_record then
    local nodes = live.routes:gsub('%x+:%a:', '')
    msg_record.add('forward', message_id, from, recipient.uid, live[1] and 'to' .. nodes or 'mailbox only')
  end
  return live.routes
end

function steps.accept(from, badge, to, client_id, message_id, body, queue, attachment)
  local sender, is_ticket = accounts.read(from), to == ''
  local recipient = is_ticket and tickets.engineer(sender) or not is_ticket and accounts.read(to)
  local barred = badge ~= '' and select(2, sessions.verify(from, badge))
    or is_ticket and tickets.forbid_unaddressed(sender)
    or not is_ticket and badge ~= '' and tickets.forbid_direct(recipient)
  if barred then
    return barred
  end

  local file, refusal
  if attachment then
    file, refusal = attachments.find_sendable(cjson.decode(attachment), from, to)
  end
  refusal = refusal
    or recipient and why_not_to(recipient, body, is_ticket)
    or not recipient and why_not_held(from, body)
    or refuse_if_full()
  local way, user = direction(sender, badge, to, recipient)
  local seq = mailbox.next_number(recipient or sender)
  if refusal or not receipts.add(from, to, client_id, message_id, seq) then
    local first = receipts.find(from, to, client_id)
    return first and 'ok repeat ' .. first or refusal
  end

  local ticket_id, ticket_changed
  if user then
    ticket_id, ticket_changed = touch_ticket(user, from, to, queue)
    body = ticket_id and bodies.mark(ticket_id) .. body or body
  end
  if file and file.state ~= 'sent' then
    attachments.set_state(file, 'sent')
  end
  records.add(seq, way, body, batch.history, batch.events)
  local previous, routes = recipient and recipient.newest or '0', ''
  if recipient then
    routes = deliver(from, recipient, seq, message_id, body, is_ticket)
  else
    tickets.hold(from, body)
  end
  return 'ok new ' .. seq .. ' ' .. previous .. ' ' .. (ticket_id or '-') .. (ticket_changed and ' 1' or ' 0') .. routes
    .. ' /' .. (badge == '' and '' or sessions.routes_besides(sender, badge))
end
