-- Removes up to 100 guests who have not logged in for `life_ms`, and says whether there may be more. Their history
-- stays.

function steps.expire_guests(life_ms)
  local due = call('ZRANGEBYSCORE', logins.GUESTS, '0', now_text, 'LIMIT', '0', '100')
  for _, uid in ipairs(due) do
    local account = accounts.of[uid]
    local seen = sessions.live(account)[1] and now_ms or 0
    for _, class in ipairs(CLASSES) do
      seen = math.max(seen, math.floor(sessions.since(sessions.slot(account, class)) / 1000))
    end
    if seen + life_ms > now_ms then
      call('ZADD', logins.GUESTS, decimal(seen + life_ms), uid)
    else
      remove_account(uid)
    end
  end
  return #due == 100 and 'ok 1' or 'ok 0'
end
