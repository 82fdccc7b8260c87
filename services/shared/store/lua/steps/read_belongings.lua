-- For an export: "ok <link key> <how many attachments>", those, and the messages that wait for or from the account.

function steps.read_belongings(uid, proposed_key)
  local files, reply = call('HGETALL', attachments.OF .. uid), { '' }
  for i = 1, #files, 2 do
    local file = attachments.read(files[i])
    reply[#reply + 1] = (file.state == 'stored' or file.state == 'sent') and cjson.encode(file) or nil
  end
  reply[1] = format('ok %s %d', attachments.link_key(proposed_key), #reply - 1)
  for entry in entries(mailbox.key(accounts.of[uid]), 0) do
    reply[#reply + 1] = entry:sub(17)
  end
  for body in entries('deskwire:held:' .. uid, 0) do
    reply[#reply + 1] = body
  end
  return reply
end
