-- A table's keys, without `pairs`. Several releases of LuaJIT, Debian 12's among them, compile a hot
-- `for` loop over `pairs` or `next` so that it skips entries. Plain calls of `next` are sound.

---The keys that are strings, sorted.
---@param set table
---@return string[]
local function keys(set)
  local names, key = {}, next(set)
  while type(key) ~= "nil" do
    if type(key) == "string" then names[#names + 1] = key end
    key = next(set, key)
  end
  table.sort(names)
  return names
end

return keys
