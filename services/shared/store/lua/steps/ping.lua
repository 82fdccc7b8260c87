-- Does nothing. Its reply shows that the steps before it are done.

function steps.ping()
  return 'ok'
end
