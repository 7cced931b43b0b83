-- Counting as plainly as it can be written, over Lua arrays.
local ffi = require("ffi")

local reference = {}

-- a <= b exactly. LuaJIT itself would truncate a number that meets a boxed integer.
local function at_most(a, b)
  if type(a) == type(b) then return a <= b end
  local x, y = tonumber(a), tonumber(b)
  if x ~= y then return x < y end
  if x == 2 ^ 63 then return type(a) == "cdata" end
  return ffi.new("int64_t", a) <= ffi.new("int64_t", b)
end

--- 0 below the edges, then the bins from 1, then one for above and NaN.
function reference.slot(edges, value, closed, include_end)
  if type(value) == "boolean" then value = value and 1 or 0 end
  if value ~= value then return #edges end
  local right = closed == "right"
  local outer = right and edges[1] or edges[#edges]
  if include_end ~= false and at_most(value, outer) and at_most(outer, value) then
    return right and 1 or #edges - 1
  end
  local passed, most = 0, #edges
  while passed < most do
    local middle = math.ceil((passed + most) / 2)
    local is_past = right and not at_most(value, edges[middle])
      or not right and at_most(edges[middle], value)
    if is_past then
      passed = middle
    else
      most = middle - 1
    end
  end
  return passed
end

function reference.zeros(count)
  local zeros = {}
  for i = 1, count do
    zeros[i] = 0
  end
  return zeros
end

--- The flattened table for one array of values and one of edges for each axis.
function reference.histogramdd(columns, edges, weights)
  local cells = 1
  for k = 1, #edges do
    cells = cells * (#edges[k] - 1)
  end
  local counts = reference.zeros(cells)
  for i = 1, #columns[1] do
    local cell, inside = 0, true
    for k = 1, #edges do
      local slot = reference.slot(edges[k], columns[k][i])
      cell, inside = cell * (#edges[k] - 1) + slot - 1, inside and slot >= 1 and slot < #edges[k]
    end
    if inside then counts[cell + 1] = counts[cell + 1] + (weights and weights[i] or 1) end
  end
  return counts
end

function reference.histogram(values, edges, weights)
  return reference.histogramdd({ values }, { edges }, weights)
end

function reference.int_bincount(ids, low, high, weights)
  local counts = reference.zeros(tonumber(high - low))
  for i, id in ipairs(ids) do
    if id >= low and id < high then
      local bin = tonumber(id - low) + 1
      counts[bin] = counts[bin] + (weights and weights[i] or 1)
    end
  end
  return counts
end

return reference
