-- What an accumulator holds: a bw_hist, and its axes as Lua describes them. The other files in this
-- folder add its methods.
local ffi = require("ffi")
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local errors = require("binwise.errors")
local handle = require("binwise.accumulator.handle")
local memory = require("binwise.memory")
local native = require("binwise.native")

local C = native.C
local HistResult, Axes = ffi.typeof("bw_hist *[1]"), ffi.typeof("const bw_axis *[?]")

---A histogram that is filled in pieces.
---@class binwise.Accumulator: binwise.Handle
---@field _axes binwise.Axis[]
local Accumulator = native.once("the methods of accumulators", function() return {} end)

local state = {
  Accumulator = Accumulator,
  metatable = native.once(
    "the metatable of accumulators",
    function() return { __index = Accumulator } end
  ),
}

---@param value any
---@return boolean
function state.is_accumulator(value) return handle.is_a(value, state.metatable) end

---An accumulator on `axes`, around the bw_hist that a C function makes.
---@param axes binwise.Axis[]
---@param c_function any
---@param ... any its arguments after the result
---@return binwise.Accumulator
function state.make(axes, c_function, ...)
  local h = handle.make(HistResult, C.bw_hist_free, c_function, ...) --[[@as binwise.Accumulator]]
  h._axes = axes
  return setmetatable(h, state.metatable)
end

---@param axes binwise.Axis[]
---@param cell string the name of a kind of cell
---@return binwise.Accumulator
function state.new(axes, cell)
  local pointers = Axes(#axes)
  for k, given in ipairs(axes) do
    if not axis.is_axis(given) then
      errors.fail("axis %d must come from bw.axis, got %s", k, errors.show(given))
    end
    pointers[k - 1] = given._pointer
  end
  return state.make(axes, C.bw_hist_new, #axes, pointers, cell)
end

---Calls a C function whose first argument is the histogram to change.
---@param h binwise.Accumulator
---@param c_function any
---@param ... any
---@return binwise.Accumulator h
function state.change(h, c_function, ...)
  memory.call(c_function, h._pointer, ...)
  return handle.keep(h, h)
end

---Whether a weight has been given.
---@param h binwise.Accumulator
---@return boolean
function state.is_weighted(h)
  return handle.keep(h, ffi.string(C.bw_hist_cell(h._pointer)) ~= "count")
end

---The number of the axis that `k` names, 1 by default.
---@param h binwise.Accumulator
---@param k any
---@return integer
function state.axis_number(h, k)
  return check.position("the axis", check.default(k, 1), #h._axes) + 1
end

return state
