-- Which session holds each device class of an account.
--
-- A badge is a session's class (1 digit), its random id (16 hex digits) and the number of its login (16 digits).
-- An account has at most one slot for each class:
--   ";<badge> <node> <generation> <status> <instance id in hex>"    or, once that session has ended,
--   ";<class>-<number of the login> <reason>"
-- A status is a digit, with a "p" behind it while the session's deliveries are paused.
-- A session is live only while its node holds that generation of its lease, so a crash needs no cleaning up.

local sessions = {}

function sessions.class(badge)
  return badge:sub(1, 1)
end

function sessions.slot(account, class)
  return match(account.slots, ';(' .. class .. '[^;]*)')
end

-- The login number of a slot or a badge.
function sessions.since(slot)
  return slot and tonumber(match(slot, '^.%-(%d+)') or slot:sub(18, 33)) or 0
end

local NOBODY = { routes = '', in_doubt = false }

-- The account's live sessions, in a list. `routes` says where they are: " <id>:<role>:<node>" for each.
-- `in_doubt` says that another one is probably connected, and about to be restored by its node.
function sessions.live(account)
  local live, slots = account.live, account.slots
  if live then
    return live
  end
  live = NOBODY
  local at = find(slots, ';', 1, true)
  while at do
    local class, id, node, generation, status = match(slots, '^;(%d)(%x...............)%d+ (%S+) (%d+) (%w+)', at)
    local lease = class and leases.read(node)
    if lease and lease.live and lease.generation == generation then
      local session = { class = class, id = id, lease = lease, status = status }
      live = { session, live[1], live[2], routes = live.routes .. ' ' .. id .. lease.route, in_doubt = live.in_doubt }
    elseif lease and leases.may_restore(lease, generation) then
      live = { live[1], live[2], routes = live.routes, in_doubt = true }
    end
    at = find(slots, ';', at + 1, true)
  end
  account.live = live
  return live
end

-- The live session of one class.
function sessions.of(account, class)
  for _, session in ipairs(sessions.live(account)) do
    if session.class == class then
      return session
    end
  end
end

function sessions.instance(slot)
  return match(slot, '%x*$')
end

function sessions.has_ended(slot)
  return find(slot, '^.%-')
end

function sessions.is_paused(session)
  return #session.status > 1
end

-- The status of the most available device. Statuses 1 to 4 are numbered in that order.
function sessions.status(account)
  local best
  for _, session in ipairs(sessions.live(account)) do
    best = (not best or session.status:byte() < best:byte()) and session.status or best
  end
  return best and best:sub(1, 1) or '0'
end

function sessions.is_engineer(account)
  local session = sessions.live(account)[1]
  if session then
    return session.lease.role == 'e'
  end
  return logins.is_engineer(account.uid)
end

local function write_slot(account, class, slot)
  account.slots, account.live = account.slots:gsub(';' .. class .. '[^;]*', '') .. ';' .. slot, false
  accounts.touch(account)
end

-- Gives its class to a session of the calling node.
function sessions.seat(account, badge, status, instance)
  local class = sessions.class(badge)
  write_slot(account, class, table.concat({ badge, batch.node, batch.generation, status, instance }, ' '))
  presence.set(account.uid, class, status:sub(1, 1))
end

-- Ends whichever session holds the class, and returns it if it was live.
function sessions.vacate(account, class, reason, since)
  local session = sessions.of(account, class)
  if session then
    presence.clear(session.lease.name, account.uid, class)
  end
  write_slot(account, class, format('%s-%d %s', class, since or sessions.since(sessions.slot(account, class)), reason))
  return session
end

-- Ends a session that does not know it yet.
function sessions.evict(account, class, reason)
  local session = sessions.vacate(account, class, reason)
  if session then
    notes.add(session)
  end
end

-- Why a session does not hold its class. Nil if it does, or if the store has only forgotten it, having lost writes.
function sessions.why_ended(account, badge)
  local slot = sessions.slot(account, sessions.class(badge))
  if sessions.since(slot) >= sessions.since(badge) and slot:sub(1, #badge) ~= badge then
    return match(slot, '^.%-%d+ revoked') and 'ended revoked' or 'ended kicked'
  end
end

function sessions.holds(account, badge)
  return find(account.slots, badge, 1, true)
end

sessions.RESTORING = 'restoring'

-- The session's account, or nil and the reply that it gets.
function sessions.verify(uid, badge)
  local account = accounts.read(uid)
  if sessions.holds(account, badge) then
    return account
  end
  return nil, sessions.why_ended(account, badge) or sessions.RESTORING
end

-- The refusal, if clients of the calling node may not deal with this account.
function sessions.forbid(account)
  if not batch.users_may_talk and leases.read(batch.node).role == 'u' and not sessions.is_engineer(account) then
    return refuse('forbidden', 'users can reach only engineers')
  end
end
