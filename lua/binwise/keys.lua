-- A table's keys, without `pairs`. Several releases of LuaJIT, Debian 12's among them, compile a hot
-- `for` loop over `pairs` or `next` so that it skips entries or crashes. This loop is never compiled.
local keys = {}

---All the keys, in no order.
---@param set table
---@return any[]
function keys.of(set)
  local all, key = {}, next(set)
  while type(key) ~= "nil" do
    all[#all + 1] = key
    key = next(set, key)
  end
  return all
end
jit.off(keys.of)

---The keys that are strings, sorted.
---@param set table
---@return string[]
function keys.names(set)
  local names = {}
  for _, key in ipairs(keys.of(set)) do
    if type(key) == "string" then names[#names + 1] = key end
  end
  table.sort(names)
  return names
end

return keys
