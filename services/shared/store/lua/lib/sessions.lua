-- Which session holds each device class of an account.
--
-- A badge is a session's random id (16 hex digits) and the number of its login (16 digits). A slot is either
--   "<badge> <node> <generation> <role: u or e> <status> <instance id>"    or
--   "-<number of the login> <reason>"                                       once that session has ended.
-- A session is live only while its node holds that generation of its lease, so a crash needs no cleaning up.

local sessions = {}

-- The login number of a slot or a badge.
function sessions.since(slot)
  return slot and tonumber(match(slot, '^%-(%d+)') or slot:sub(17, 32)) or 0
end

-- The account's live sessions, and in `routes` where they are: " <id>:<role>:<node>" for each.
function sessions.live(account)
  if not account.live then
    local live = { routes = '' }
    for _, class in ipairs(CLASSES) do
      local slot = account[class]
      if slot then
        local id, node, generation, role, status = match(slot, '^(................)%d+ (%S+) (%d+) (%a) (%d) ')
        if id and leases.holds(node, generation) then
          local session = { id = id, class = class, node = node, role = role, status = status }
          live[#live + 1], live[class] = session, session
          live.routes = live.routes .. ' ' .. id .. ':' .. role .. ':' .. node
        end
      end
    end
    account.live = live
  end
  return account.live
end

function sessions.instance(account, class)
  return match(account[class], '^%S+ %S+ %S+ %S+ %S+ (.*)')
end

-- The status of the most available device. Statuses 1 to 4 are numbered in that order.
function sessions.status(account)
  local best
  for _, session in ipairs(sessions.live(account)) do
    best = math.min(best or 4, tonumber(session.status))
  end
  return decimal(best or 0)
end

function sessions.is_engineer(account)
  local session = sessions.live(account)[1]
  if session then
    return session.role == 'e'
  end
  return logins.is_engineer(account.uid)
end

local function write_slot(account, class, slot)
  account[class], account.live = slot, nil
  call('HSET', account.key, class, slot)
end

-- Gives the class to a session of the calling node.
function sessions.seat(account, class, badge, status, instance)
  local role = leases.read(batch.node).role
  write_slot(account, class, table.concat({ badge, batch.node, batch.generation, role, status, instance }, ' '))
  presence.set(account.uid, class, status)
end

-- Ends whichever session holds the class, and returns it if it was live.
function sessions.vacate(account, class, reason, since)
  local session = sessions.live(account)[class]
  if session then
    presence.clear(session.node, account.uid, class)
  end
  write_slot(account, class, format('-%d %s', since or sessions.since(account[class]), reason))
  return session
end

-- Ends a session that does not know it yet.
function sessions.evict(account, class, reason)
  local session = sessions.vacate(account, class, reason)
  if session then
    notes.add(session)
  end
end

function sessions.holds(account, class, badge)
  local slot = account[class]
  return slot and slot:find(badge, 1, true) == 1
end

-- Why a session does not hold its class; nil if the store has only forgotten it, having lost writes.
function sessions.why_ended(account, class, badge)
  local slot = account[class]
  if sessions.since(slot) >= sessions.since(badge) then
    return match(slot, '^%-%d+ revoked') and 'ended revoked' or 'ended kicked'
  end
end

-- The session's account, or nil and the reply that it gets.
function sessions.verify(uid, class, badge)
  local account = accounts.read(uid)
  if sessions.holds(account, class, badge) then
    return account
  end
  return nil, sessions.why_ended(account, class, badge) or refuse('unavailable', 'the session is being restored')
end

-- The refusal, if clients of the calling node may not deal with this account.
function sessions.forbid(account)
  if not batch.users_may_talk and leases.read(batch.node).role == 'u' and not sessions.is_engineer(account) then
    return refuse('forbidden', 'users can reach only engineers')
  end
end
