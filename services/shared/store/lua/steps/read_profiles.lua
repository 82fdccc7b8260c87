-- Gives the profile, or "", of each of the uids, which come with spaces between them.

function steps.read_profiles(uids)
  local reply = { 'ok' }
  for uid in uids:gmatch('[^ ]+') do
    reply[#reply + 1] = call('HGET', logins.PROFILES, uid) or ''
  end
  return reply
end
