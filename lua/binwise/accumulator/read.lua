-- Reading an accumulator's counts and axes. Everything returned is a copy.
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local make = require("binwise.tensor.make")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")

local C, fail, keep = native.C, errors.fail, handle.keep

---@class binwise.Accumulator
local Accumulator = state.Accumulator

---@return binwise.AccumulatorKind
function Accumulator:kind() return self._kind end

---int64 until a weight is given, then float64.
---@param options? binwise.FlowOptions
---@return binwise.Tensor
function Accumulator:counts(options) return state.read(self, "counts", state.chosen_slots(options)) end

---The sums of squared weights.
---@param options? binwise.FlowOptions
---@return binwise.Tensor
function Accumulator:variances(options)
  if not state.is_weighted(self) then return self:counts(options):cast("float64") end
  return state.read(self, "variances", state.chosen_slots(options))
end

---@param options? binwise.FlowOptions
---@return number
function Accumulator:total(options)
  return state.amount(self, C.bw_hist_total, state.chosen_slots(options))
end

---How much came with a NaN, or a missing category, on any axis.
---@return number
function Accumulator:nans() return state.amount(self, C.bw_hist_nans) end

---Each bin's share of the total inside the axes, divided by its size.
---@return binwise.Tensor
function Accumulator:density() return keep(self, core.make(C.bw_hist_density, self._pointer)) end

---The axes as they are now, which can be given to `bw.accumulator` again.
---@return binwise.Axis[]
function Accumulator:axes() return { unpack(state.axes(self)) } end

local function chosen_axis(h, k) return state.axes(h)[state.axis_number(h, check.default(k, 1))] end

local function beside(h, t) return core.on_device(t, keep(h, C.bw_hist_device(h._pointer))) end

---@param k? binwise.AxisKey the first by default, as for the next three
---@return binwise.Tensor
function Accumulator:edges(k) return beside(self, axis.edges_of(chosen_axis(self, k))) end

---@param k? binwise.AxisKey
---@return binwise.Category[]
function Accumulator:categories(k) return axis.categories_of(chosen_axis(self, k)) end

-- Categories stand at 0 to 1, 1 to 2 and so on, as in boost-histogram.
local function lower_and_upper_edges(along)
  if along.bins == 0 then return make.zeros(0), make.zeros(0) end
  local edges = along.kind == "category" and make.arange(0, along.bins + 1, 1, "float64")
    or axis.edges_of(along)
  return edges:slice(1, 1, -2), edges:slice(1, 2, -1)
end

---The middle of each bin, which on a log axis is the geometric mean of its edges.
---@param k? binwise.AxisKey
---@return binwise.Tensor
function Accumulator:centers(k)
  local along = chosen_axis(self, k)
  local lo, hi = lower_and_upper_edges(along)
  return beside(self, along.kind == "log" and lo * (hi / lo):sqrt() or lo / 2 + hi / 2)
end

---@param k? binwise.AxisKey
---@return binwise.Tensor
function Accumulator:widths(k)
  local lo, hi = lower_and_upper_edges(chosen_axis(self, k))
  return beside(self, hi - lo)
end

---`for count, lo, hi in h:bins() do`, or `for count, category in h:bins() do`
---@return fun(): number?, any, number?
function Accumulator:bins()
  if #self._axes > 1 then fail("there must be one axis, got %d; project first", #self._axes) end
  local along, counts, i = chosen_axis(self), self:counts():to("cpu"), 0
  local is_category = along.kind == "category"
  local marks = is_category and axis.categories_of(along) or axis.edges_of(along)
  return function()
    i = i + 1
    if i > #counts then return nil, 0, 0 end
    if is_category then return counts[i], marks[i] end
    return counts[i], marks[i], marks[i + 1]
  end
end

errors.refuse_extra_arguments(Accumulator, "density bins")
