-- Tickets, and the messages that wait with them. Who gets which ticket is the ServiceCenter's to decide.
--
-- deskwire:tickets          hash: uid -> that user's open ticket, as ProtoJSON
-- deskwire:closed-tickets   hash: uid -> their last closed one
-- deskwire:ticket-owners    hash: the id of either -> uid
-- deskwire:queue:<name>     sorted set of the uids that wait there, by rank
-- deskwire:held:<uid>       list of the messages of a ticket that has no engineer
-- deskwire:held-bytes       hash: uid -> their size
-- deskwire:ticket-changes   list of "<ticket>\n<where its user is>", or "queues", which the ServiceCenter empties
--
-- What each message needs is in the user's account: " <ticket id> <last message, ms> <answered: 0 or 1> <engineer>".
-- A ";" in the engineer's uid is a ":" there.

local tickets = {
  OPEN = 'deskwire:tickets',
  CLOSED = 'deskwire:closed-tickets',
  OWNERS = 'deskwire:ticket-owners',
  HELD_BYTES = 'deskwire:held-bytes',
  CHANGES = 'deskwire:ticket-changes',
}

local QUEUED, ASSIGNED, CLOSED = 1, 2, 3
-- Taken from its rank, this puts a ticket ahead of all that were not put back.
local HEAD_START = 1e15

function tickets.read(key, uid)
  local record = call('HGET', key, uid)
  return record and cjson.decode(record)
end

-- The id, the time of the last message, whether it has been answered, and the engineer as the account has it.
function tickets.route(user)
  return match(user.ticket, '^ (%d+) (%d+) (%d) (.*)')
end

-- The account of the engineer who holds the user's ticket.
function tickets.engineer(user)
  local uid = match(user.ticket, '^ %d+ %d+ %d (.+)')
  return uid and accounts.of[find(uid, ':', 1, true) and uid:gsub(':', ';') or uid]
end

-- As ProtoJSON, with its place in the queue.
function tickets.show(ticket)
  local ahead = ticket.state == QUEUED and call('ZRANK', 'deskwire:queue:' .. ticket.queue, ticket.uid)
  local record = cjson.encode(ticket)
  return ahead and format('{"position":%d,', ahead + 1) .. record:sub(2) or record
end

-- The user's open ticket, shown; or else the last closed one if that is wanted; or else "".
function tickets.show_latest(user, or_closed)
  local open = user.ticket ~= '' and tickets.read(tickets.OPEN, user.uid)
  return open and tickets.show(open) or or_closed and call('HGET', tickets.CLOSED, user.uid) or ''
end

-- A ServiceCenter that is not there will read all the tickets when it comes.
function tickets.tell_service_center(change)
  local seat = leases.read(leases.SEAT)
  if seat and seat.live then
    call('RPUSH', tickets.CHANGES, change)
  end
end

-- Stores a change and has everyone told. Gives the step's reply.
function tickets.save(ticket, change)
  local user = accounts.of[ticket.uid]
  ticket.version, ticket.change, ticket.changed_at = ticket.version + 1, change, now_text
  call('HSET', ticket.state == CLOSED and tickets.CLOSED or tickets.OPEN, ticket.uid, cjson.encode(ticket))
  if ticket.state ~= CLOSED then
    local active = change == 'rated' and select(2, tickets.route(user)) or now_ms
    local engineer = (ticket.engineer or ''):gsub(';', ':')
    user.ticket = format(' %s %d %d %s', ticket.ticket_id, active, ticket.answered_at and 1 or 0, engineer)
    accounts.changed[user] = true
  end
  local shown, live = tickets.show(ticket), sessions.live(user)
  for _, session in ipairs(live) do
    notes.add(session)
  end
  tickets.tell_service_center(shown .. '\n' .. live.routes)
  records.add(nil, 't', shown, true, batch.events)
  return { 'ok', shown }
end

local function drop_held(uid)
  call('DEL', 'deskwire:held:' .. uid)
  call('HDEL', tickets.HELD_BYTES, uid)
end

function tickets.can_hold(uid, body)
  local bytes = tonumber(call('HGET', tickets.HELD_BYTES, uid) or '0')
  return bytes + #body <= batch.mailbox_bytes and call('LLEN', 'deskwire:held:' .. uid) < batch.mailbox_limit
end

function tickets.hold(uid, body)
  call('RPUSH', 'deskwire:held:' .. uid, body)
  call('HINCRBY', tickets.HELD_BYTES, uid, decimal(#body))
end

-- Takes a ticket out of its queue, or from its engineer with the messages that they have not acked.
local function release(ticket)
  if ticket.state == QUEUED then
    call('ZREM', 'deskwire:queue:' .. ticket.queue, ticket.uid)
    call('HINCRBY', META, 'tickets-waiting', '-1')
  elseif ticket.state == ASSIGNED then
    local mark = bodies.TICKET_KEY .. ticket.ticket_id
    local function belongs(body)
      return body:sub(1, #mark) == mark
    end
    for _, body in ipairs(mailbox.extract(accounts.of[ticket.engineer], belongs)) do
      tickets.hold(ticket.uid, body)
    end
    ticket.previous_engineer, ticket.engineer = ticket.engineer, nil
  end
end

function tickets.enqueue(ticket, queue, change)
  release(ticket)
  ticket.state, ticket.queue, ticket.queued_at = QUEUED, queue, now_text
  local rank = ticket.ticket_id - (change == 'requeued' and HEAD_START or 0)
  call('ZADD', 'deskwire:queue:' .. queue, decimal(rank), ticket.uid)
  call('HINCRBY', META, 'tickets-waiting', '1')
  return tickets.save(ticket, change)
end

function tickets.open(uid, queue, topic)
  local last = tickets.read(tickets.CLOSED, uid) or {}
  local ticket = {
    ticket_id = format('%016d', stamp(tonumber(last.ticket_id or '0'))),
    uid = uid,
    topic = topic,
    opened_at = now_text,
    version = 0,
    previous_engineer = last.engineer or last.previous_engineer,
  }
  call('HSET', tickets.OWNERS, ticket.ticket_id, uid)
  return tickets.enqueue(ticket, queue, 'opened')
end

-- The held messages have their receipts, so they move whether or not the mailbox has room.
function tickets.assign(ticket, uid, change)
  release(ticket)
  local engineer = accounts.of[uid]
  for _, body in ipairs(call('LRANGE', 'deskwire:held:' .. ticket.uid, '0', '-1')) do
    mailbox.append(engineer, mailbox.next_number(engineer), body)
  end
  drop_held(ticket.uid)
  ticket.state, ticket.engineer = ASSIGNED, uid
  return tickets.save(ticket, change)
end

-- Its engineer keeps what they have not acked. Messages that no engineer has had are withdrawn with the ticket.
function tickets.close(ticket, closed_by)
  local user, last = accounts.of[ticket.uid], tickets.read(tickets.CLOSED, ticket.uid)
  if ticket.state == QUEUED then
    release(ticket)
    drop_held(ticket.uid)
  end
  if last then
    call('HDEL', tickets.OWNERS, last.ticket_id)
  end
  call('HDEL', tickets.OPEN, ticket.uid)
  user.ticket = ''
  accounts.changed[user] = true
  ticket.state, ticket.closed_at, ticket.closed_by = CLOSED, now_text, closed_by
  return tickets.save(ticket, 'closed')
end

-- The ticket of this id, or nil and the refusal. `actor` is an account, or false for a backend.
function tickets.find(id, actor, may_be_closed)
  local uid = call('HGET', tickets.OWNERS, id)
  local ticket = uid and tickets.read(tickets.route(accounts.of[uid]) == id and tickets.OPEN or tickets.CLOSED, uid)
  if not ticket then
    return nil, refuse('not_found', 'no such ticket, or its user has had a later one')
  elseif actor and actor.uid ~= ticket.uid and actor.uid ~= ticket.engineer then
    return nil, refuse('forbidden', 'that ticket is not yours')
  elseif ticket.state == CLOSED and not may_be_closed then
    return nil, refuse('not_found', 'that ticket is closed')
  end
  return ticket
end

-- For the ServiceCenter's orders, which hold only for the ticket as it saw it.
function tickets.find_unchanged(id, version)
  local ticket = tickets.find(id, false)
  return ticket and ticket.version == tonumber(version) and ticket
end

-- The refusal, if this account cannot have a ticket to write to.
function tickets.forbid_unaddressed(account)
  if batch.users_may_talk or account.ticket == '' and not sessions.is_user(account) then
    return refuse('bad_request', '`to` is needed; only a user of a support desk has a ticket')
  end
end

-- The refusal, if clients of the calling node may not write to this account by name.
function tickets.forbid_direct(recipient)
  if not (batch.direct_messages or batch.users_may_talk) and batch.role == 'u' then
    return refuse('forbidden', 'users write only to their ticket here; leave out `to`')
  end
  return sessions.forbid(recipient)
end
