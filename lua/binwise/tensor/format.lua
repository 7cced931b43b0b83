-- tostring(t).
local core = require("binwise.tensor.core")

local SHOWN_WHOLE, KEPT_AT_EACH_END = 200, 3

local function show_element(value)
  return type(value) == "number"
      and (value % 1 == 0 and math.abs(value) <= 2 ^ 53 and "%d" or "%.7g"):format(value)
    or tostring(value):gsub("LL$", "")
end

-- `state.budget` bounds the text even where many dimensions are each too short to shorten.
local function show(t, indent, state)
  if t:ndim() == 0 then
    state.budget = state.budget - 1
    return (show_element(t:item()))
  end
  local parts, length, i = {}, #t, 1
  while i <= length do
    local in_middle = state.shortened and i > KEPT_AT_EACH_END and i <= length - KEPT_AT_EACH_END
    if state.budget <= 0 or in_middle then
      parts[#parts + 1] = "..."
      i = state.budget <= 0 and length or length - KEPT_AT_EACH_END
    else
      parts[#parts + 1] = show(t:select(1, i), indent .. " ", state)
    end
    i = i + 1
  end
  return "{" .. table.concat(parts, t:ndim() == 1 and ", " or ",\n " .. indent) .. "}"
end

core.define_operator("tostring", function(t)
  local title = ("%s[%s]"):format(t:dtype(), table.concat(t:shape(), ","))
  if t:device() ~= "cpu" then title = title .. " on " .. t:device() end
  if t:numel() == 0 then return title .. " {}" end
  local state = { shortened = t:numel() > SHOWN_WHOLE, budget = 2 * SHOWN_WHOLE }
  return title .. (t:ndim() > 1 and "\n" or " ") .. show(t, "", state)
end)
