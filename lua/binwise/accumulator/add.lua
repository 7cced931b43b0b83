-- h:add, the hot path: plain numbers go straight into the tables, with no pcall and no allocation.
local check = require("binwise.check")
local errors = require("binwise.errors")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")

local C, floor, log, tobit, type, select =
  native.C, math.floor, math.log, require("bit").tobit, type, select
local getmetatable, metatable, FLOW_SLOTS = getmetatable, state.metatable, state.FLOW_SLOTS

-- An estimate is believed only if the edges confirm it.
local function slot_of(axis, value)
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

-- The cell of a point, then the arguments after it. No cell unless all are plain numbers.
local function cell_of(axes, k, cell, value, ...)
  if type(value) ~= "number" then return nil end
  local axis = axes[k]
  cell = cell * (axis.bins + FLOW_SLOTS) + slot_of(axis, value)
  if axes[k + 1] then return cell_of(axes, k + 1, cell, ...) end
  return cell, ...
end

-- Boxed integers, a first weight, tables on a GPU and mistakes all come this way.
local add_by_fill = errors.public("add", function(h, ...)
  if not state.is_accumulator(h) then
    errors.fail("self must be an accumulator, got %s; call it with a colon", errors.show(h))
  end
  local count, arguments = #h._axes, { ... }
  if table.maxn(arguments) > count + 1 then
    errors.fail(
      "a value for each of the %d axes is needed, then any weight; got %d arguments",
      count,
      select("#", ...)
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

---Adds one point.
---@param ... binwise.Number a value for each axis, then optionally a weight
---@return binwise.Accumulator self
function Accumulator:add(...)
  if getmetatable(self) ~= metatable then return add_by_fill(self, ...) end
  local cell, weight, extra = cell_of(self._axes, 1, 0, ...)
  if not cell or type(extra) ~= "nil" then return add_by_fill(self, ...) end

  local words, sums = self._count_words, self._sum_cells
  if words and type(weight) == "nil" then
    -- An int64 would be boxed outside compiled code, so its two halves are counted.
    local low = tobit(words[2 * cell] + 1)
    words[2 * cell] = low
    if low == 0 then words[2 * cell + 1] = words[2 * cell + 1] + 1 end
    return self
  end
  if type(weight) == "nil" then weight = 1 end
  if not sums or type(weight) ~= "number" then return add_by_fill(self, ...) end
  sums[cell] = sums[cell] + weight
  self._square_cells[cell] = self._square_cells[cell] + weight * weight
  return self
end
