-- Which steps the batch calls, and the accounts that they begin with, which are read in one go.
--
-- A call is the step's name with the count of its arguments behind it, as one character from "0" up, and then those.
-- The script is run afresh for each batch, so it defines only the steps that are `called`.

local FIRST_CALL = 9
local steps, called, forms = {}, {}, {}

-- The odd arguments up to this one are uids. Other steps read the accounts that they need.
local LAST_UID = { accept = 3, ack = 1, login = 1, reconcile = 1, close = 1, locate = 1 }

local function learn_form(head)
  local name = head:sub(1, -2)
  called[name] = true
  forms[head] = { name = name, count = byte(head, -1) - 48, last_uid = LAST_UID[name] or 0 }
  return forms[head]
end

do
  local argv, at, uids, count, is_listed = ARGV, FIRST_CALL, {}, 0, {}
  while argv[at] do
    local form = forms[argv[at]] or learn_form(argv[at])
    for i = at + 1, at + form.last_uid, 2 do
      local uid = argv[i]
      if not is_listed[uid] then
        count = count + 1
        uids[count], is_listed[uid] = uid, true
      end
    end
    at = at + 1 + form.count
  end
  accounts.load(uids)
end
