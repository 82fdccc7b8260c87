-- Runs the batch. The reply is the state of memory and then each step's own: a line of words, or a list of that and
-- binary values. Such a list may end in a command, whose result the node then fetches in its place.

local replies, count = { batch.memory }, 1
local fenced = not leases.holds(batch.node, batch.generation)
local argv, at = ARGV, FIRST_CALL
while argv[at] do
  local form, ran, reply = forms[argv[at]], true, 'fenced'
  local last = at + form.count
  if not fenced or form.name == 'claim' then
    -- One step's fault must not cost the others their replies.
    ran, reply = pcall(steps[form.name], unpack(argv, at + 1, last))
  end
  count, at = count + 1, last + 1
  replies[count] = ran and reply or 'failed ' .. tostring(type(reply) == 'table' and reply.err or reply)
end

mailbox.save()
accounts.save()
notes.save()
pushes.save()
records.save()
if clock_is_behind then
  call('HSET', META, 'last-number', decimal(last_stamp))
end
if presence.written then
  presence.expire_with_lease()
end
return replies
