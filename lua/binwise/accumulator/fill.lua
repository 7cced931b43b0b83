-- Changing an accumulator: filling it with tensors, merging another into it, and emptying it.
local check = require("binwise.check")
local errors = require("binwise.errors")
local filling = require("binwise.accumulator.filling")
local handle = require("binwise.handle")
local months = require("binwise.accumulator.months")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")

local C, fail = native.C, errors.fail

---@class binwise.Accumulator
local Accumulator = state.Accumulator

local fill_options = check.options("weights", "where")
local profile_options = check.options("weights", "where", "sample")

---@param ... any a column for each axis, all of one shape; then `{weights = w, where = mask}`, and for a profile `sample = y` there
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
  local columns = { ... }
  local options = (self._kind == "profile" and profile_options or fill_options)(columns[count + 1])
  filling.fill(self, filling.points(self, columns, options))
  return self
end

---Adds the contents of an accumulator with the same bins. Edges may differ by rounding, and
---`include_end` may differ; this one keeps its own axes. An axis that grows takes the union.
---@param other binwise.Accumulator
---@return binwise.Accumulator self
function Accumulator:merge(other)
  state.check_other(self, other)
  local sum, more = months.made_mergeable(self, other)
  state.change(sum, C.bw_hist_merge, more._pointer)
  state.replace(self, sum)
  self._lacks_variances = self._lacks_variances or other._lacks_variances
  return handle.keep(more, self)
end

---Empties it. Its counts are int64 again, and axes that have grown are as they were made.
---@return binwise.Accumulator self
function Accumulator:reset()
  state.change(self, C.bw_hist_reset)
  self._lacks_variances = nil
  return self
end

errors.refuse_extra_arguments(Accumulator, "merge")
