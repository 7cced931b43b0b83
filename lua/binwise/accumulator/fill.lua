-- Changing an accumulator: filling it with tensors, merging another into it, and emptying it.
local ffi = require("ffi")
local categorical = require("binwise.accumulator.categorical")
local check = require("binwise.check")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local handle = require("binwise.accumulator.handle")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")

local C, fail = native.C, errors.fail
local Axes = ffi.typeof("const bw_axis *[?]")

---@class binwise.Accumulator
local Accumulator = state.Accumulator

local fill_options, profile_options = check.options("weights"), check.options("weights", "sample")

---@param ... any a column for each axis, all of one shape; then `{weights = w}`, and for a profile `sample = y` there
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
  local is_profile, x = self._kind == "profile", { ... }
  local options = (is_profile and profile_options or fill_options)(x[count + 1])
  if is_profile and type(options.sample) == "nil" then
    fail("a profile needs a sample, as in p:fill(x, { sample = y })")
  end
  x[count + 1] = options.sample or options.weights
  x[count + 2] = options.weights
  local device = categorical.device_in(x)

  local dictionaries, pointers = {}, Axes(count) --[[@as any]]
  for k = 1, count do
    x[k], dictionaries[k] = categorical.column(x[k], self._axes[k], device)
    if dictionaries[k] then pointers[k - 1] = dictionaries[k]._pointer end
  end
  x[count + 1], x[count + 2] = from_lua.optional("sample", options.sample, device), nil
  if is_profile and table.concat(x[1]:shape(), ",") ~= table.concat(x[#x]:shape(), ",") then
    fail(
      "sample must have the shape {%s}, got {%s}",
      table.concat(x[1]:shape(), ","),
      table.concat(x[#x]:shape(), ",")
    )
  end
  local weights = from_lua.optional("weights", options.weights, device)
  state.change_by_tensors(self, C.bw_hist_fill_codes, x, pointers, weights)
  for k = 1, count do
    if dictionaries[k] then handle.keep(dictionaries[k]) end
  end
  return self
end

---Adds the contents of an accumulator with the same bins. Edges may differ by rounding, and
---`include_end` may differ; this one keeps its own axes. An axis that grows takes the union.
---@param other binwise.Accumulator
---@return binwise.Accumulator self
function Accumulator:merge(other)
  state.check_other(self, other)
  state.change(self, C.bw_hist_merge, other._pointer)
  self._lacks_variances = self._lacks_variances or other._lacks_variances
  return handle.keep(other, self)
end

---Empties it. Its counts are int64 again, and axes that have grown are as they were made.
---@return binwise.Accumulator self
function Accumulator:reset()
  state.change(self, C.bw_hist_reset)
  self._lacks_variances = nil
  return self
end

errors.refuse_extra_arguments(Accumulator, "merge")
