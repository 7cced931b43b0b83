-- Statistics: quantiles of any accumulator, the sample of a profile, and the summary of a sketch.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local handle = require("binwise.handle")
local memory = require("binwise.memory")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")

local C = native.C
local Summary, Real = ffi.typeof("bw_summary"), ffi.typeof("double[1]")

---@class binwise.Accumulator
local Accumulator = state.Accumulator

-- Quantiles

-- Shared, so that reading a quantile allocates nothing.
local found = Real() --[[@as any]]

local function look_up(h, c_function, number)
  memory.call(c_function, found, h._pointer, number)
  return handle.keep(h, found[0])
end

local function look_up_each(h, c_function, name, given)
  given = from_lua.evaluated(name, given)
  if type(given) ~= "table" and not core.is_tensor(given) then
    return look_up(h, c_function, check.number(name, given))
  end
  local numbers = from_lua.argument(name, given):to("cpu"):cast("float64")
  local flat = numbers:reshape({ numbers:numel() })
  for i = 1, #flat do
    flat[i] = look_up(h, c_function, flat[i])
  end
  return numbers
end

---Linear inside a bin, or steps on an integer axis; -inf or inf in the flow; NaN when empty.
---@param q number|binwise.TensorLike from 0 to 1
---@return any # a number, or a tensor for an array
function Accumulator:quantile(q) return look_up_each(self, C.bw_hist_quantile, "q", q) end

---The share at or below x: the inverse of `quantile`.
---@param x number|binwise.TensorLike
---@return any # a number, or a tensor for an array
function Accumulator:cdf(x) return look_up_each(self, C.bw_hist_cdf, "x", x) end

-- Profiles

local function in_each_cell(p, statistic, options)
  return state.statistic(p, statistic, 0, state.chosen_slots(options))
end

---The sum of the sample in each cell of a profile; with weights, of their products.
---@param options? binwise.FlowOptions
---@return binwise.Tensor
function Accumulator:sums(options) return in_each_cell(self, C.BW_STATISTIC_SUM, options) end

---NaN in an empty cell, as are `mins`, `maxs` and `stds`.
---@param options? binwise.FlowOptions
---@return binwise.Tensor
function Accumulator:means(options) return in_each_cell(self, C.BW_STATISTIC_MEAN, options) end

---@param options? binwise.FlowOptions
---@return binwise.Tensor
function Accumulator:mins(options) return in_each_cell(self, C.BW_STATISTIC_MIN, options) end

---@param options? binwise.FlowOptions
---@return binwise.Tensor
function Accumulator:maxs(options) return in_each_cell(self, C.BW_STATISTIC_MAX, options) end

local std_options = check.options("flow", "ddof")

---@param options? { flow?: boolean, ddof?: number } `ddof` is 1 by default
---@return binwise.Tensor
function Accumulator:stds(options)
  options = std_options(options)
  local ddof = check.number("ddof", check.default(options.ddof, 1))
  return state.statistic(
    self,
    C.BW_STATISTIC_STD,
    ddof,
    state.chosen_slots({ flow = options.flow })
  )
end

---How many points a profile has left out because their sample was NaN.
---@return number
function Accumulator:missing()
  if self._kind ~= "profile" then errors.fail("self must be a profile, got a %s", self._kind) end
  return state.read(self, "missing", C.BW_ALL_SLOTS):sum() --[[@as number]]
end

-- Sketches

---How many values a sketch has taken, NaN left out; or the sum of their weights.
---@return number
function Accumulator:count() return state.amount(self, C.bw_sketch_count) end

---@return number
function Accumulator:sum() return state.ask(self, Summary, C.bw_sketch_summary).sum end

local function extreme(s, name)
  local summary = state.ask(s, Summary, C.bw_sketch_summary)
  return summary.min <= summary.max and summary[name] or 0 / 0
end

---NaN when empty, as is `max`.
---@return number
function Accumulator:min() return extreme(self, "min") end

---@return number
function Accumulator:max() return extreme(self, "max") end

---The bound on the error of a sketch's quantiles that holds now.
---@return number
function Accumulator:relative_error() return state.ask(self, Real, C.bw_sketch_relative_error)[0] end

errors.refuse_extra_arguments(Accumulator, "quantile cdf missing count sum min max")
