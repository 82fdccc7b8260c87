-- Who may fetch each attachment, and when its file is to be deleted. The files themselves are elsewhere.
--
-- deskwire:attachments                  hash: id -> JSON: an Attachment, `from`, `to`, `account`, `mark` and `state`
-- deskwire:attachments:of:<uid>         hash: id -> size, for all that count against this account's quota
-- deskwire:attachments:arriving:<uid>   hash: id -> "", for those of them that are being uploaded
-- deskwire:attachments:due              sorted set of the ids that no message carries, by when to delete them
-- deskwire:attachments:sent             sorted set of the others, by when they were sent
--
-- `state` goes through 'expected', 'arriving', 'stored' and 'sent', and from any of them to 'gone'. That keeps only
-- the id, the `mark` of the file's folder and, for an erasure to wait on, `owner`: the SHA-1 of `account`.

local attachments = {
  KEY = 'deskwire:attachments',
  OF = 'deskwire:attachments:of:',
  ARRIVING = 'deskwire:attachments:arriving:',
  DUE = 'deskwire:attachments:due',
  SENT = 'deskwire:attachments:sent',
}

function attachments.read(id)
  local record = call('HGET', attachments.KEY, id)
  return record and cjson.decode(record)
end

function attachments.set_state(file, state)
  local id = file.attachment_id
  if state == 'arriving' then
    call('HSET', attachments.ARRIVING .. file.account, id, '')
  elseif file.state == 'arriving' then
    call('HDEL', attachments.ARRIVING .. file.account, id)
  end
  if state == 'gone' then
    call('HDEL', attachments.OF .. file.account, id)
    call('ZREM', attachments.SENT, id)
    call('ZADD', attachments.DUE, '0', id)
    file = { attachment_id = id, mark = file.mark, owner = redis.sha1hex(file.account) }
  elseif state == 'sent' then
    call('ZREM', attachments.DUE, id)
    call('ZADD', attachments.SENT, now_text, id)
  else
    -- An upload has its link's life and its own time, and a stored file a day in which to be sent.
    call('ZADD', attachments.DUE, decimal(now_ms + (state == 'stored' and 24 or 1) * 3600 * 1000), id)
  end
  file.state = state
  call('HSET', attachments.KEY, id, cjson.encode(file))
end

-- The attachment, or nil and the refusal, for a message. The recipient is shown what the sender `claimed` of the file,
-- so that must be true.
function attachments.find_sendable(claimed, from, to)
  local file = attachments.read(claimed.attachment_id or '')
  if not file or file.state == 'gone' then
    return nil, refuse('not_found', 'no such attachment')
  elseif file.from ~= from or file.to ~= to then
    return nil, refuse('forbidden', 'that attachment was uploaded by someone else, or for another recipient')
  elseif file.state ~= 'stored' and file.state ~= 'sent' then
    return nil, refuse('bad_request', 'that attachment has not been uploaded')
  end
  for field, value in pairs(claimed) do
    if value ~= file[field] then
      return nil, refuse('bad_request', 'the `' .. field .. '` of that attachment is not the one it was uploaded with')
    end
  end
  return file
end

-- The key that signs links, which the first node to need one proposes.
function attachments.link_key(proposed)
  call('HSETNX', META, 'link-key', proposed)
  return call('HGET', META, 'link-key')
end
