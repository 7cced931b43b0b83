-- h:add, the hot path: numbers go straight to C, with no pcall and no allocation.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local native = require("binwise.native")
local registry = require("binwise.tensor.registry")
local state = require("binwise.accumulator.state")

local bw_hist_add, type, getmetatable = native.C.bw_hist_add, type, getmetatable
local metatable, is_boxed = state.metatable, check.is_boxed

-- One point and one weight serve all calls. Nothing is allocated between writing them and C's reading
-- them, so no finalizer can come in between. Indexing an array of structs would allocate.
local point, weight_of_point = ffi.new("bw_scalar[?]", native.MAX_DIMS), ffi.new("double[1]")
---@type any[]
local coordinates = {}
for k = 1, native.MAX_DIMS do
  coordinates[k] = point[k - 1]
end

-- Says whether the value was a number.
local function set_coordinate(k, value)
  local coordinate = coordinates[k]
  if type(value) == "number" then
    coordinate.real, coordinate.is_integer = value, false
    return true
  end
  if not is_boxed(value) then return false end
  coordinate.integer, coordinate.is_integer = value, true
  return true
end

-- The same for a value for each axis from k. Then come the arguments after those.
local function set_point(axes, k, value, ...)
  if not set_coordinate(k, value) then return false end
  if axes[k + 1] then return set_point(axes, k + 1, ...) end
  return true, ...
end

-- Says whether it could.
local function add_point(h, is_set, weight, extra)
  if not is_set or type(extra) ~= "nil" then return false end
  if type(weight) == "nil" then return bw_hist_add(h._pointer, point, nil) == 0 end
  if not check.is_number(weight) then return false end
  weight_of_point[0] = weight
  return bw_hist_add(h._pointer, point, weight_of_point) == 0
end

-- Mistakes and failures come this way, for their messages.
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
    local is_set, weight, extra
    if not axes[2] then
      is_set, weight, extra = set_coordinate(1, a), b, c
    elseif not axes[5] then -- passing all would take more stack than compiled code may have
      is_set, weight, extra = set_point(axes, 1, a, b, c, d, e, f)
    else
      is_set, weight, extra =
        set_point(axes, 1, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
    end
    if add_point(self, is_set, weight, extra) then return self end
  end
  return add_by_fill(self, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
end

---Adds one point: a value for each axis, then optionally a weight.
---@type fun(self: binwise.Accumulator, ...: binwise.Number): binwise.Accumulator
Accumulator.add = add
