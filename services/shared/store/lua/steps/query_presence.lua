-- Gives "<status><pushable: 0 or 1>" for each of the uids, which come with spaces between them.

function steps.query_presence(by_client, text)
  local reply, uids = { 'ok' }, {}
  for uid in text:gmatch('[^ ]+') do
    uids[#uids + 1] = uid
  end
  accounts.load(uids)
  for _, uid in ipairs(uids) do
    local account = accounts.of[uid]
    local forbidden = by_client == '1' and sessions.forbid(account)
    if forbidden then
      return forbidden
    end
    reply[#reply + 1] = sessions.status(account) .. (find(logins.pushable_classes(uid), '[12]') and '1' or '0')
  end
  return table.concat(reply, ' ')
end
