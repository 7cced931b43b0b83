-- h:add, the hot path: numbers go straight to C, with no pcall and no allocation.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local native = require("binwise.native")
local registry = require("binwise.tensor.registry")
local shared = require("binwise.accumulator.point")
local state = require("binwise.accumulator.state")
local values = require("binwise.accumulator.values")

local bw_hist_add_values, type, getmetatable = native.C.bw_hist_add_values, type, getmetatable
local metatable, set_coordinate, set_point = state.metatable, shared.set_one, shared.set
local point, weight_of_point = shared.values, ffi.new("double[1]")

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
