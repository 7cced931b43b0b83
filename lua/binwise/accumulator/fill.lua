-- Changing an accumulator: filling it with tensors, merging another into it, and emptying it.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local handle = require("binwise.accumulator.handle")
local memory = require("binwise.memory")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")

local C, fail = native.C, errors.fail

---@class binwise.Accumulator
local Accumulator = state.Accumulator

local Tensors = ffi.typeof("bw_tensor[?]")

-- A C array of borrowed copies. Call `keep_all` when C is done with it.
local function side_by_side(tensors, count)
  local array = Tensors(count)
  for k = 1, count do
    array[k - 1] = tensors[k]
  end
  return array
end

local function keep_all(tensors, count)
  for k = 1, count do
    memory.keep_until_here(tensors[k])
  end
end

local fill_options = check.options("weights")

---@param ... any one tensor for each axis, all of one shape; then optionally `{weights = w}`
---@return binwise.Accumulator self
function Accumulator:fill(...)
  local count, given = #self._axes, select("#", ...)
  if given < count or given > count + 1 then
    fail(
      "a tensor for each of the %d axes is needed, then any options; got %d arguments",
      count,
      given
    )
  end
  local options, x = fill_options((select(count + 1, ...))), { ... }
  x[count + 1] = options.weights
  local device = from_lua.device_in(x)
  for k = 1, count do
    x[k] = from_lua.argument("x", x[k], device)
  end
  local weights = from_lua.optional("weights", options.weights, device)
  state.change(self, C.bw_hist_fill, side_by_side(x, count), weights)
  keep_all(x, count)
  return self
end

---Adds the contents of an accumulator with the same bins. Edges may differ by rounding, and
---`include_end` may differ; this one keeps its own axes.
---@param other binwise.Accumulator
---@return binwise.Accumulator self
function Accumulator:merge(other)
  if not state.is_accumulator(other) then
    fail("other must be an accumulator, got %s", errors.show(other))
  end
  return handle.keep(other, state.change(self, C.bw_hist_merge, other._pointer))
end

---Empties it. Its counts are int64 again.
---@return binwise.Accumulator self
function Accumulator:reset() return state.change(self, C.bw_hist_reset) end

local slot_fields = check.options("counts", "variances")

---Replaces its contents by a copy of what `slots` gave, on the device of that.
---@param slots binwise.Slots
---@return binwise.Accumulator self
function Accumulator:set_slots(slots)
  if type(slots) ~= "table" then fail("slots must be a table, got %s", errors.show(slots)) end
  local is_weighted = type(slot_fields(slots).variances) ~= "nil"
  local fields = {
    from_lua.argument("counts", slots.counts, nil, not is_weighted),
    from_lua.optional("variances", slots.variances, native.CPU),
  }
  state.change(
    self,
    C.bw_hist_write,
    is_weighted and "weighted" or "count",
    side_by_side(fields, #fields)
  )
  keep_all(fields, #fields)
  return self
end

errors.refuse_extra_arguments(Accumulator, "merge")
