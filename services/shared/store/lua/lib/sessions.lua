-- Which session holds each device class of an account.
--
-- A badge is a session's class (1 digit), its random id (16 hex digits) and the number of its login (16 digits).
-- An account has at most one slot for each class:
--   ";<badge> <node> <generation> <status> <instance id in hex>"    or, once that session has ended,
--   ";<class>-<number of the login> <reason>"
-- A status is a digit, with a "p" behind it while the session's deliveries are paused.
-- deskwire:erased:<SHA-1 of a uid>   hash: "number" -> when that account was erased. It expires after a day.
--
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

local LIVE_SLOT = ';(%d)(%x...............)................ (%S+) (%d+) (%w+)[^;]*()'
local NOBODY = { routes = '', in_doubt = false }

-- The account's live sessions, in a list. `routes` says where they are: " <id>:<role>:<node>" for each.
-- `in_doubt` says that another one is probably connected, and about to be restored by its node.
function sessions.live(account)
  local live, slots = account.live, account.slots
  if live then
    return live
  end
  live = NOBODY
  local at, class, id, node, generation, status = 1, nil, nil, nil, nil, nil
  while at and at < #slots do
    class, id, node, generation, status, at = match(slots, LIVE_SLOT, at)
    local lease = class and (leases.cache[node] or leases.read(node))
    if lease and lease.live and lease.generation == generation then
      local session = { class = class, id = id, lease = lease, status = status }
      live = { session, live[1], live[2], routes = live.routes .. ' ' .. id .. lease.route, in_doubt = live.in_doubt }
    elseif lease and leases.may_restore(lease, generation) then
      live = { live[1], live[2], routes = live.routes, in_doubt = true }
    end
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
  local session = (account.live or sessions.live(account))[1]
  if session then
    return session.lease.role == 'e'
  end
  return logins.is_engineer(account.uid)
end

local function write_slot(account, class, slot)
  account.slots, account.live = account.slots:gsub(';' .. class .. '[^;]*', '') .. ';' .. slot, false
  accounts.changed[account] = true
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

-- Removes the account's tokens and push ids, ends its sessions, and gives where they were.
function sessions.revoke(account)
  local uid, routes = account.uid, sessions.live(account).routes
  for _, class in ipairs(CLASSES) do
    if sessions.slot(account, class) then
      sessions.evict(account, class, 'revoked')
    end
    logins.set_push_id(uid, class, '')
    call('HDEL', logins.EXPIRIES, uid .. ':' .. class)
  end
  if logins.exists(uid) then
    call('HDEL', uid, 'token', 'token:0', 'token:1', 'token:2')
  end
  return routes
end

local function erasure_key(uid)
  return 'deskwire:erased:' .. redis.sha1hex(uid)
end

-- An erased account has no slots, so this is what keeps its sessions from being restored.
function sessions.note_erasure(uid)
  call('HSET', erasure_key(uid), 'number', decimal(stamp(0)))
  call('PEXPIRE', erasure_key(uid), '86400000')
end

-- With a badge, whether that happened since its login.
function sessions.was_erased(account, badge)
  if not (badge and find(account.slots, badge, 1, true)) then
    return tonumber(call('HGET', erasure_key(account.uid), 'number') or '0') > sessions.since(badge)
  end
end

-- Why a session does not hold its class. Nil if it does, or if the store has only forgotten it, having lost writes.
function sessions.why_ended(account, badge)
  local slot = sessions.slot(account, sessions.class(badge))
  if sessions.since(slot) >= sessions.since(badge) and slot:sub(1, #badge) ~= badge then
    return match(slot, '^.%-%d+ revoked') and 'ended revoked' or 'ended kicked'
  elseif sessions.was_erased(account, badge) then
    return 'ended revoked'
  end
end

sessions.RESTORING = 'restoring'

-- The session's account, or nil and the reply that it gets.
function sessions.verify(uid, badge)
  local account = accounts.of[uid]
  if find(account.slots, badge, 1, true) then
    return account
  end
  return nil, sessions.why_ended(account, badge) or sessions.RESTORING
end

-- Makes a step that begins with a uid and a badge, and runs only while that session stands. It is given the session's
-- account, or false for a backend, which has no badge.
function sessions.step(run)
  return function(uid, badge, ...)
    local account, ended = false, nil
    if badge ~= '' then
      account, ended = sessions.verify(uid, badge)
    end
    return ended or run(account, badge, ...)
  end
end

function sessions.is_user(account)
  return not sessions.is_engineer(account) and (sessions.live(account)[1] ~= nil or logins.exists(account.uid))
end

-- Where the account's sessions are, but for the one with this badge.
function sessions.routes_besides(account, badge)
  if not find(account.slots, ';', 2, true) then
    return ''
  end
  return (sessions.live(account).routes:gsub(' ' .. badge:sub(2, 17) .. '%S+', ''))
end

-- The refusal, if clients of the calling node may not deal with this account.
function sessions.forbid(account)
  if not batch.users_may_talk and batch.role == 'u' and not sessions.is_engineer(account) then
    return refuse('forbidden', 'users can reach only engineers')
  end
end
