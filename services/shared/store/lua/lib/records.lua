-- What has happened, for the history in SQL and for the event webhook. Each has a queue of the outbox.
--
-- A payload is a letter and its subject:
--   u, r, p   a protobuf Message: from a user to the desk, from the desk to a user, or between any other pair
--   t         a ticket as ProtoJSON
--   m         a read marker: "<u, r or p> <reader> <other side> <ms>"
--   x         the uid of an erased account
-- An event that was erased has no payload left.

local records = { HISTORY = outbox.key('history'), EVENTS = outbox.key('events') }

-- A webhook that is down must not fill the store. Beyond these, events are dropped and counted.
local MOST_EVENTS, MOST_EVENT_BYTES = 100000, 256 * 1024 * 1024

local for_history, for_events = {}, {}

function records.add(id, kind, subject, to_history, to_events)
  if to_history or to_events then
    local job = (id or format('%016d', stamp(0))) .. kind .. subject
    if to_history then
      for_history[#for_history + 1] = job
    end
    if to_events then
      for_events[#for_events + 1] = job
    end
  end
end

function records.save()
  call_with_all('RPUSH', records.HISTORY, for_history)
  if for_events[1] then
    outbox.append_within('events', for_events, call('LLEN', records.EVENTS), MOST_EVENTS, MOST_EVENT_BYTES)
  end
  for_history, for_events = {}, {}
end
