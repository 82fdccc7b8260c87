-- Makes a guest's account. The node has made up its uid and its token.

function steps.admit_guest(uid, token, life_ms)
  local refusal = refusal_if_full
  if refusal then
    return refusal
  end
  call('HSET', uid, 'token', token)
  call('HSET', logins.PROFILES, uid, '{"guest":"true"}')
  call('ZADD', logins.GUESTS, decimal(now_ms + life_ms), uid)
  return 'ok'
end
