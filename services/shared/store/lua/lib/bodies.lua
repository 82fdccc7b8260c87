-- The little that steps know of a protobuf Message. Its first fields are `ticket_id` if it has one, which a step puts
-- in front, and then `message_id`, `from` and `to`.

-- A message of a ticket begins with this, and then the ticket's id.
local bodies = { TICKET_KEY = '\90\16' }

-- The text of the field with this key, if it stands at `at`, and where the next begins.
local function field(body, at, key)
  if byte(body, at) ~= key then
    return '', at
  end
  local length, first = byte(body, at + 1), at + 2
  if length >= 128 then
    length, first = length - 128 + byte(body, first) * 128, first + 1
  end
  return body:sub(first, first + length - 1), first + length
end

function bodies.involves(body, uid)
  local _, at = field(body, select(2, field(body, 1, 90)), 10)
  local from, to_at = field(body, at, 26)
  return from == uid or field(body, to_at, 34) == uid
end
