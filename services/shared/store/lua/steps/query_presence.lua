-- Gives "<status><pushable: 0 or 1>" for each of the uids, which come with spaces between them.

local function is_pushable(uid)
  -- Not `logins.read`: a presence key holds no device record, so its second lookup can be saved.
  local records = redis.pcall('HMGET', uid, 'device:1', 'device:2')
  return logins.has_push_id(records[1]) or logins.has_push_id(records[2])
end

function steps.query_presence(by_client, text)
  local reply, uids = { 'ok' }, {}
  for uid in text:gmatch('[^ ]+') do
    uids[#uids + 1] = uid
    accounts.want(uid)
  end
  accounts.load()
  for _, uid in ipairs(uids) do
    local account = accounts.read(uid)
    local forbidden = by_client == '1' and sessions.forbid(account)
    if forbidden then
      return forbidden
    end
    reply[#reply + 1] = sessions.status(account) .. (is_pushable(uid) and '1' or '0')
  end
  return table.concat(reply, ' ')
end
