-- Looking through a table's keys. LuaJIT releases from late 2021 to April 2022, Debian 12's among
-- them, compile `next` and `pairs` so that a pointer can lose its upper half, and the program
-- crashes. So the loops here are never compiled, and the rest of binwise has none over keys.
local keys = {}

---Makes a function whose body only the interpreter runs.
---
---LuaJIT would not compile any caller of such a body. But it does compile the code on both sides of
---a call to `table.sort`, so the body runs as the one comparison of a sort of two items.
---@param body fun(set: table, other: any): any
---@return fun(set: table, other?: any): any
local function interpreted(body)
  local function compare(call) call[3] = body(call[1], call[2]) end
  jit.off(body)
  jit.off(compare)
  return function(set, other)
    local call = { set, other, nil }
    table.sort({ call, call }, compare)
    return call[3]
  end
end

---All the keys, in no order.
---@type fun(set: table): any[]
keys.of = interpreted(function(set)
  local all = {}
  for key in next, set do
    all[#all + 1] = key
  end
  return all
end)

---@type fun(set: table): integer
keys.count = interpreted(function(set)
  local count = 0
  for _ in next, set do
    count = count + 1
  end
  return count
end)

---The same for all the tables in an array, added up.
---@type fun(sets: table[]): integer
keys.count_in_all = interpreted(function(sets)
  local count = 0
  for i = 1, #sets do
    for _ in next, sets[i] do
      count = count + 1
    end
  end
  return count
end)

---A key of `set` that `known` lacks, or nil if there is none.
---@type fun(set: table, known: table): any
keys.unknown = interpreted(function(set, known)
  for key in next, set do
    if not known[key] then return key end
  end
end)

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
