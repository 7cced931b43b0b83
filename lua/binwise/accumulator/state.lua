-- What an accumulator holds: a bw_hist, and its axes as Lua describes them. The other files in this
-- folder add its methods.
local ffi = require("ffi")
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local memory = require("binwise.memory")
local native = require("binwise.native")
local values = require("binwise.accumulator.values")

local C, fail, show, keep = native.C, errors.fail, errors.show, handle.keep
local HistResult, Axes = ffi.typeof("bw_hist *[1]"), ffi.typeof("const bw_axis *[?]")
local Scalar = ffi.typeof("bw_scalar")

---@alias binwise.AccumulatorKind "histogram"|"profile"|"sketch"
---An axis's number, or its name.
---@alias binwise.AxisKey integer|string

---@class binwise.FlowOptions
---@field flow? boolean then underflow comes first, and overflow and NaN last

---A histogram, profile or sketch that is filled in pieces.
---@class binwise.Accumulator: binwise.Handle
---@field _axes binwise.Axis[] as they were when last looked at; see `state.axes`
---@field _kind binwise.AccumulatorKind
---@field _values_per_point integer
---@field _foreign? binwise.Foreign
---@field _lacks_variances? boolean some of its variances are guesses, and so none are saved
---@operator add(binwise.Accumulator): binwise.Accumulator
---@operator sub(binwise.Accumulator): binwise.Accumulator
---@operator mul(number): binwise.Accumulator
---@operator div(binwise.Accumulator|number): binwise.Accumulator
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

---Checks that the contents of `other` can be added to those of h.
---@param h binwise.Accumulator
---@param other any
function state.check_other(h, other)
  if not state.is_accumulator(other) then
    fail("other must be an accumulator, got %s", show(other))
  end
  if other._kind ~= h._kind and not (h._kind == "histogram" and other._kind == "sketch") then
    fail("other must be a %s too, got a %s", h._kind, other._kind)
  end
end

-- Cells

---@param h binwise.Accumulator
---@return string
function state.cell_of(h) return keep(h, ffi.string(C.bw_hist_cell(h._pointer))) end

---@param cell string
---@return string[]
function state.fields_of(cell)
  local names = {}
  while C.bw_cell_field(cell, #names) ~= nil do
    names[#names + 1] = ffi.string(C.bw_cell_field(cell, #names))
  end
  return names
end

---Whether a weight has been given.
---@param h binwise.Accumulator
---@return boolean
function state.is_weighted(h) return state.cell_of(h):find("weighted", 1, true) ~= nil end

-- Making one

local function make(axes, c_function, ...)
  local h = handle.make(HistResult, C.bw_hist_free, c_function, ...) --[[@as binwise.Accumulator]]
  local is_profile = state.cell_of(h):find("moments", 1, true)
  h._axes, h._values_per_point = axes, #axes + (is_profile and 1 or 0)
  h._kind = is_profile and "profile" or C.bw_is_sketch(h._pointer) and "sketch" or "histogram"
  return setmetatable(h, state.metatable)
end

---@param axes binwise.Axis[]
---@param kind binwise.AccumulatorKind
---@return binwise.Accumulator
function state.new(axes, kind)
  local pointers = Axes(#axes)
  for k, given in ipairs(axes) do
    if not axis.is_axis(given) then
      fail("axis %d must come from bw.axis, got %s", k, show(given))
    end
    pointers[k - 1] = given._pointer
  end
  if kind == "sketch" then return make(axes, C.bw_sketch_new, pointers[0]) end
  return make(axes, C.bw_hist_new, #axes, pointers, kind == "profile" and "moments" or "count")
end

---An accumulator on `axes`, around the bw_hist that a C function makes from that of h.
---@param h binwise.Accumulator
---@param axes binwise.Axis[]
---@param c_function any
---@param ... any its arguments after the result and h
---@return binwise.Accumulator
function state.derive(h, axes, c_function, ...)
  local derived = make(axes, c_function, h._pointer, ...)
  derived._foreign, derived._lacks_variances = h._foreign, h._lacks_variances
  return keep(h, derived)
end

---Gives h the contents of a changed clone of itself.
---@param h binwise.Accumulator
---@param clone binwise.Accumulator which must not be used again
function state.replace(h, clone)
  h._pointer, h._owner, h._axes = clone._pointer, clone._owner, clone._axes
end

-- Calling C

---Calls a C function whose first argument is the histogram to change.
---@param h binwise.Accumulator
---@param c_function any
---@param ... any
---@return binwise.Accumulator h
function state.change(h, c_function, ...)
  memory.call(c_function, h._pointer, ...)
  return keep(h, h)
end

---The same where the second is an array of tensors.
---@param h binwise.Accumulator
---@param c_function any
---@param tensors binwise.Tensor[]
---@param ... any
---@return binwise.Accumulator h
function state.change_by_tensors(h, c_function, tensors, ...)
  local borrowed = core.Tensors(#tensors)
  for k = 1, #tensors do
    borrowed[k - 1] = tensors[k]
  end
  state.change(h, c_function, borrowed, ...)
  for k = 1, #tensors do
    memory.keep_until_here(tensors[k])
  end
  return h
end

---Calls a C function whose arguments are a result of this C type, and the histogram.
---@param h binwise.Accumulator
---@param Result any
---@param c_function any
---@param ... any
---@return any
function state.ask(h, Result, c_function, ...)
  local result = Result()
  memory.call(c_function, result, h._pointer, ...)
  return keep(h, result)
end

---The same for a count or a sum of weights.
---@param h binwise.Accumulator
---@param c_function any
---@param ... any
---@return number
function state.amount(h, c_function, ...)
  return values.number(state.ask(h, Scalar, c_function, ...))
end

local flow_options = check.options("flow")

---@param options any
---@return integer # a bw_slots
function state.chosen_slots(options)
  return check.boolean("flow", flow_options(options).flow) and C.BW_WITH_FLOW or C.BW_BINS
end

---@param h binwise.Accumulator
---@param field string
---@param slots integer
---@return binwise.Tensor
function state.read(h, field, slots)
  return keep(h, core.make(C.bw_hist_read, h._pointer, field, slots))
end

---@param p binwise.Accumulator
---@param statistic integer a bw_statistic
---@param ddof number
---@param slots integer
---@return binwise.Tensor
function state.statistic(p, statistic, ddof, slots)
  return keep(p, core.make(C.bw_profile_statistic, p._pointer, statistic, ddof, slots))
end

-- Axes

---The axes as they are now. C replaces one that grows, and Lua learns of that here.
---@param h binwise.Accumulator
---@return binwise.Axis[]
function state.axes(h)
  for k, known in ipairs(h._axes) do
    local pointer = known.grow and C.bw_hist_axis(h._pointer, k - 1)
    if pointer and pointer ~= known._pointer then
      h._axes = { unpack(h._axes) } -- clones share the array
      h._axes[k] = axis.grown(pointer, known)
    end
  end
  return keep(h, h._axes)
end

---@param h binwise.Accumulator
---@param key any a binwise.AxisKey
---@return integer
function state.axis_number(h, key)
  if type(key) ~= "string" then return check.position("the axis", key, #h._axes) + 1 end
  local number, names = nil, {}
  for k, along in ipairs(h._axes) do
    if number and along.name == key then
      fail("several axes are named %s; give a number", show(key))
    end
    number = along.name == key and k or number
    names[#names + 1] = along.name and show(along.name)
  end
  if not number then
    fail(
      "no axis is named %s; %s",
      show(key),
      #names > 0 and "there are " .. table.concat(names, ", ") or "none has a name"
    )
  end
  return number --[[@as integer]]
end

---The shape of a field with all its slots.
---@param axes binwise.Axis[]
---@return integer[]
function state.slot_shape(axes)
  local shape = {}
  for k, along in ipairs(axes) do
    shape[k] = along.bins + 3
  end
  return shape
end

---A view of the bins of such a field, and of any underflow and overflow that are asked for.
---@param slots binwise.Tensor
---@param axes binwise.Axis[]
---@param flow_of fun(k: integer): boolean, boolean
---@return binwise.Tensor
function state.window(slots, axes, flow_of)
  for k, along in ipairs(axes) do
    local has_underflow, has_overflow = flow_of(k)
    local start = has_underflow and along.kind ~= "category" and 0 or 1
    slots = core.make(C.bw_slice, slots, k - 1, start, along.bins + (has_overflow and 2 or 1), 1)
  end
  return slots
end

return state
