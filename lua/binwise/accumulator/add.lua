-- h:add, the hot path: numbers go straight to C, with no pcall and no allocation.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local native = require("binwise.native")
local registry = require("binwise.tensor.registry")
local state = require("binwise.accumulator.state")
local values = require("binwise.accumulator.values")

local bw_hist_add_values, type, getmetatable = native.C.bw_hist_add_values, type, getmetatable
local metatable, is_boxed = state.metatable, check.is_boxed

-- One point and one weight serve all calls. Nothing is allocated between writing them and C's reading
-- them, so no finalizer can come in between. Indexing an array of structs would allocate.
local point, weight_of_point = ffi.new("bw_value[?]", native.MAX_DIMS + 1), ffi.new("double[1]")
---@type any[], any[]
local coordinates, numbers = {}, {}
for k = 1, native.MAX_DIMS + 1 do
  coordinates[k] = point[k - 1]
  numbers[k] = coordinates[k].number
end

-- Says whether the value was a number or a string.
local function set_coordinate(k, value)
  local coordinate, number = coordinates[k], numbers[k]
  if type(value) == "number" then
    coordinate.text, number.real, number.is_integer = nil, value, false
  elseif type(value) == "string" then
    coordinate.text, coordinate.length = value, #value
  elseif is_boxed(value) then
    coordinate.text, number.integer, number.is_integer = nil, value, true
  else
    return false
  end
  return true
end

-- The same for each of `count` values from number k. Then come the arguments after those.
local function set_point(count, k, value, ...)
  if not set_coordinate(k, value) then return false end
  if k < count then return set_point(count, k + 1, ...) end
  return true, ...
end

-- Says whether it could.
local function add_point(h, is_set, weight, extra)
  if not is_set or type(extra) ~= "nil" then return false end
  if type(weight) == "nil" then return bw_hist_add_values(h._pointer, point, nil) == 0 end
  if not check.is_number(weight) then return false end
  weight_of_point[0] = weight
  return bw_hist_add_values(h._pointer, point, weight_of_point) == 0
end

-- Mistakes and failures come this way, for their messages.
local add_with_checks = errors.method(
  "add",
  "an accumulator",
  state.is_accumulator,
  function(h, ...)
    local count, arguments = h._values_per_point, { ... }
    local given = table.maxn(arguments)
    if given > count + 1 then
      errors.fail(
        "a value for each of the %d axes is needed, then %sany weight; got %d arguments",
        #h._axes,
        h._kind == "profile" and "the sample and " or "",
        given
      )
    end
    for k = 1, count do
      local along = h._axes[k]
      if not along or along.kind ~= "category" then
        check.number(along and "value" or "sample", arguments[k])
      end
    end
    local weight = arguments[count + 1]
    weight = type(weight) ~= "nil" and ffi.new("double[1]", check.number("weight", weight)) or nil
    return state.change(h, bw_hist_add_values, values.to_c("value", arguments, count), weight)
  end
)

---@class binwise.Accumulator
local Accumulator = state.Accumulator

-- LuaJIT cannot start compiling at a function with `...`, and a server's handler has no loop round
-- its call to start at. So there is a parameter for each of 16 axes, a weight and one too many.
local function add(self, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  if getmetatable(self) == metatable and not registry.is_closed then
    local count = self._values_per_point
    local is_set, weight, extra
    if count == 1 then
      is_set, weight, extra = set_coordinate(1, a), b, c
    elseif count <= 4 then -- passing all would take more stack than compiled code may have
      is_set, weight, extra = set_point(count, 1, a, b, c, d, e, f)
    else
      is_set, weight, extra =
        set_point(count, 1, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
    end
    if add_point(self, is_set, weight, extra) then return self end
  end
  return add_with_checks(self, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
end

---Adds one point: a value for each axis, then for a profile the sample, then optionally a weight.
---@type fun(self: binwise.Accumulator, ...: binwise.Category): binwise.Accumulator
Accumulator.add = add
