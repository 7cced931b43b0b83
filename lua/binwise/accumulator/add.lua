-- h:add, the hot path: numbers go straight into the tables, with no pcall and no allocation.
local check = require("binwise.check")
local errors = require("binwise.errors")
local native = require("binwise.native")
local registry = require("binwise.tensor.registry")
local state = require("binwise.accumulator.state")

local C, floor, log, tobit, type, tonumber =
  native.C, math.floor, math.log, require("bit").tobit, type, tonumber
local getmetatable, metatable, FLOW_SLOTS = getmetatable, state.metatable, state.FLOW_SLOTS
local is_boxed = check.is_boxed

-- An estimate is believed only if the edges confirm it.
local function slot_of_number(axis, value)
  local estimate = ((axis.kind == "log" and log(value) or value) - axis._origin) * axis._scale
  if estimate >= 0 and estimate < axis.bins then
    local bin, edges = floor(estimate), axis._values
    if
      value < edges[bin + 1]
      and (value > edges[bin] or value == edges[bin] and axis.closed == "left")
    then
      return bin + 1
    end
  end
  return C.bw_flow_slot(axis._spec, value)
end

-- nil for what is no number.
local function slot_of(axis, value)
  if type(value) == "number" then return slot_of_number(axis, value) end
  if not is_boxed(value) then return nil end
  if
    math.abs(tonumber(value) --[[@as number]]) >= 2 ^ 53
  then
    return C.bw_flow_slot_of_integer(axis._spec, value)
  end
  return slot_of_number(axis, tonumber(value))
end

-- The cell of a point, then the arguments after it. No cell unless all are numbers.
local function cell_of(axes, k, cell, value, ...)
  local axis = axes[k]
  local slot = slot_of(axis, value)
  if not slot then return nil end
  cell = cell * (axis.bins + FLOW_SLOTS) + slot
  if axes[k + 1] then return cell_of(axes, k + 1, cell, ...) end
  return cell, ...
end

-- Says whether it could.
local function add_to_cell(h, cell, weight, extra)
  if not cell or type(extra) ~= "nil" then return false end
  local words = h._count_words
  if words and type(weight) == "nil" then
    -- An int64 would be boxed outside compiled code, so its two halves are counted.
    local low = tobit(words[2 * cell] + 1)
    words[2 * cell] = low
    if low == 0 then words[2 * cell + 1] = words[2 * cell + 1] + 1 end
    return true
  end
  if type(weight) == "nil" then weight = 1 end
  if not (h._takes_weights and check.is_number(weight)) then return false end
  -- In C, as the cell may hold a NaN whose payload LuaJIT would take for a type tag.
  C.bw_add_weight(h._sums, h._squares, cell, weight)
  return true
end

-- A first weight, tables on a GPU and mistakes all come this way.
local add_by_fill = errors.method("add", "an accumulator", state.is_accumulator, function(h, ...)
  local count, arguments = #h._axes, { ... }
  local given = table.maxn(arguments)
  if given > count + 1 then
    errors.fail(
      "a value for each of the %d axes is needed, then any weight; got %d arguments",
      count,
      given
    )
  end
  for k = 1, count do
    check.number("value", arguments[k])
  end
  local weight = arguments[count + 1]
  arguments[count + 1] =
    { weights = type(weight) ~= "nil" and check.number("weight", weight) or nil }
  return h:fill(unpack(arguments, 1, count + 1))
end)

---@class binwise.Accumulator
local Accumulator = state.Accumulator

-- LuaJIT cannot start compiling at a function with `...`, and a server's handler has no loop round
-- its call to start at. So there is a parameter for each of 16 axes, a weight and one too many.
local function add(self, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  if getmetatable(self) == metatable and not registry.is_closed then
    local axes = self._axes
    local cell, weight, extra
    if not axes[2] then
      cell, weight, extra = slot_of(axes[1], a), b, c
    elseif not axes[5] then -- passing all would take more stack than compiled code may have
      cell, weight, extra = cell_of(axes, 1, 0, a, b, c, d, e, f)
    else
      cell, weight, extra =
        cell_of(axes, 1, 0, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
    end
    if add_to_cell(self, cell, weight, extra) then return self end
  end
  return add_by_fill(self, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
end

---Adds one point: a value for each axis, then optionally a weight.
---@type fun(self: binwise.Accumulator, ...: binwise.Number): binwise.Accumulator
Accumulator.add = add
