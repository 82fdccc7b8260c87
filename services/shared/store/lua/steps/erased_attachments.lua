-- Gives "<id> <mark>" of up to 500 attachments of an erased account whose files are still to be deleted.
-- One that names no owner may be anybody's, so it counts as this account's.

function steps.erased_attachments(uid)
  local owner, reply = redis.sha1hex(uid), { 'ok' }
  for _, id in ipairs(call('ZRANGEBYSCORE', attachments.DUE, '0', '0', 'LIMIT', '0', '-1')) do
    local file = attachments.read(id)
    if (file.owner or owner) == owner then
      reply[#reply + 1] = id .. ' ' .. (file.mark or '')
    end
    if #reply > 500 then
      break
    end
  end
  return reply
end
