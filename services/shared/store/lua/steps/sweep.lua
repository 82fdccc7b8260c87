-- Follows the ServiceCenter's joining, once its own sessions are in the store: whoever else seems connected is not.

function steps.sweep()
  local last_seen = call('HGET', META, 'seat-last-seen') or now_text
  outbox.append('engineer-log', format('sweep %s %s', batch.generation, last_seen))
  call('HSET', META, 'swept', batch.generation)
  for _, key in ipairs({ engineers.ANNOUNCED, batch.node }) do
    local fields = call('HGETALL', key)
    for i = 1, #fields, 2 do
      engineers.announce(accounts.of[match(fields[i], '^[^:]+')])
    end
  end
  return 'ok'
end
