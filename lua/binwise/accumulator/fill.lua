-- Filling an accumulator with tensors, or with another accumulator.
local ffi = require("ffi")
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local memory = require("binwise.memory")
local native = require("binwise.native")
local overflow = require("binwise.accumulator.overflow")
local state = require("binwise.accumulator.state")

local C, fail = native.C, errors.fail

---@class binwise.Accumulator
local Accumulator = state.Accumulator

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
  local views, specs = ffi.new("bw_tensor[?]", count), ffi.new("bw_flow_axis[?]", count)
  for k = 1, count do
    x[k] = from_lua.argument("x", x[k], device)
    views[k - 1], specs[k - 1] = x[k], self._axes[k]._spec
  end
  local weights = from_lua.optional("weights", options.weights, device)
  if self._squares and not weights then
    weights = from_lua.argument("weights", 1, device):expand(x[1]:shape())
  end

  local sums, squares = state.tables_for(self, x[1]._device, core.is_tensor(weights))
  local might_overflow = self._is_huge and not squares
  if might_overflow then sums = sums:clone() end
  memory.call(C.bw_accumulate, sums, squares, count, specs, views, weights)
  for k = 1, count do
    memory.keep_until_here(x[k])
  end
  overflow.refuse_if(might_overflow and sums:min() < 0)
  return state.set_tables(self, sums, squares, might_overflow)
end

---Adds the contents of an accumulator with the same bins. Edges may differ by rounding, and
---`include_end` may differ; this one keeps its own axes.
---@param other binwise.Accumulator
---@return binwise.Accumulator self
function Accumulator:merge(other)
  if not state.is_accumulator(other) then
    fail("other must be an accumulator, got %s", errors.show(other))
  end
  if #other._axes ~= #self._axes then
    fail("other must have equal axes, got %d and %d of them", #self._axes, #other._axes)
  end
  for k, own in ipairs(self._axes) do
    local difference = axis.difference(own, other._axes[k])
    if difference then fail("other must have equal axes, but axis %d has %s", k, difference) end
  end
  local weighted, device = core.is_tensor(self._squares or other._squares), self._sums._device
  local sums, squares = state.tables_for(self, device, weighted)
  local more_sums, more_squares = state.tables_for(other, device, weighted)
  sums, squares = sums + more_sums, squares and more_squares and squares + more_squares
  overflow.refuse_if(not weighted and (self._is_huge or other._is_huge) and sums:min() < 0)
  return state.set_tables(self, sums, squares, overflow.is_huge(sums))
end

---Empties it. Its counts are int64 again.
---@return binwise.Accumulator self
function Accumulator:reset()
  return state.set_tables(self, self._sums:new_zeros(self._sums:shape(), "int64"))
end

errors.refuse_extra_arguments(Accumulator, "merge")
