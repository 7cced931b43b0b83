-- Reading an accumulator, and deriving others from it. Everything returned is a copy.
local ffi = require("ffi")
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local handle = require("binwise.accumulator.handle")
local memory = require("binwise.memory")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")

local C, fail, keep = native.C, errors.fail, handle.keep
local BINS, WITH_FLOW, ALL_SLOTS = C.BW_BINS, C.BW_WITH_FLOW, C.BW_ALL_SLOTS
local Scalar, Numbers = ffi.typeof("bw_scalar"), ffi.typeof("int[?]")

---@class binwise.Accumulator
local Accumulator = state.Accumulator

local flow_options = check.options("flow")

local function chosen_slots(options)
  return check.boolean("flow", flow_options(options).flow) and WITH_FLOW or BINS
end

local function read(h, field, slots)
  return keep(h, core.make(C.bw_hist_read, h._pointer, field, slots))
end

local function amount(h, c_function, ...)
  local found = Scalar() --[[@as any]]
  memory.call(c_function, found, h._pointer, ...)
  return keep(h, found.is_integer and check.unbox(found.integer) or found.real)
end

---int64 until a weight is given, then float64.
---@param options? { flow?: boolean } with flow, underflow comes first, and overflow and NaN last
---@return binwise.Tensor
function Accumulator:counts(options) return read(self, "counts", chosen_slots(options)) end

---The sums of squared weights.
---@param options? { flow?: boolean }
---@return binwise.Tensor
function Accumulator:variances(options)
  if not state.is_weighted(self) then return self:counts(options):cast("float64") end
  return read(self, "variances", chosen_slots(options))
end

---Along each axis these have underflow, the bins, overflow and NaN.
---@class binwise.Slots
---@field counts binwise.Tensor
---@field variances? binwise.Tensor once a weight has been given

---All that it holds, for `set_slots`.
---@return binwise.Slots
function Accumulator:slots()
  return {
    counts = read(self, "counts", ALL_SLOTS),
    variances = state.is_weighted(self) and read(self, "variances", ALL_SLOTS) or nil,
  }
end

---@param options? { flow?: boolean }
---@return number
function Accumulator:total(options) return amount(self, C.bw_hist_total, chosen_slots(options)) end

---How much came with a NaN on any axis.
---@return number
function Accumulator:nans() return amount(self, C.bw_hist_nans) end

---@param k? integer the axis, 1 by default
---@return binwise.Tensor
function Accumulator:edges(k)
  local edges = axis.edges_of(self._axes[state.axis_number(self, k)])
  return core.on_device(edges, keep(self, C.bw_hist_device(self._pointer)))
end

---The axes, which can be given to `bw.accumulator` again.
---@return binwise.Axis[]
function Accumulator:axes() return { unpack(self._axes) } end

---Each bin's share of the total inside the axes, divided by its size.
---@return binwise.Tensor
function Accumulator:density() return keep(self, core.make(C.bw_hist_density, self._pointer)) end

-- Shared, so that reading a quantile allocates nothing.
local quantile = ffi.new("double[1]")

---Linear inside a bin; -inf or inf where it falls in the flow; NaN when empty.
---@param q number from 0 to 1
---@return number
function Accumulator:quantile(q)
  memory.call(C.bw_hist_quantile, quantile, self._pointer, check.number("q", q))
  return keep(self, quantile[0])
end

---`for count, lo, hi in h:bins() do`
---@return fun(): number?, number, number
function Accumulator:bins()
  if #self._axes > 1 then fail("there must be one axis, got %d; project first", #self._axes) end
  local edges, counts, i = axis.edges_of(self._axes[1]), self:counts():to("cpu"), 0
  return function()
    i = i + 1
    if i > #counts then return nil, 0, 0 end
    return counts[i], edges[i], edges[i + 1]
  end
end

---@return binwise.Accumulator
function Accumulator:clone()
  return keep(self, state.make(self._axes, C.bw_hist_clone, self._pointer))
end

---Keeps the given axes, in that order, and sums over the others and their flow.
---@param ... integer
---@return binwise.Accumulator
function Accumulator:project(...)
  local count = math.max(select("#", ...), 1)
  local kept, axes = Numbers(count), {}
  for i = 1, count do
    local k = check.position("the axis", (select(i, ...)), #self._axes)
    kept[i - 1], axes[i] = k, self._axes[k + 1]
  end
  return keep(self, state.make(axes, C.bw_hist_project, self._pointer, count, kept))
end

---Joins every `factor` neighbouring bins of an axis.
---@param factor integer divides the number of bins
---@param k? integer the axis, 1 by default
---@return binwise.Accumulator
function Accumulator:rebin(factor, k)
  k, factor = state.axis_number(self, k), check.integer("factor", factor)
  local rebinned = state.make(self:axes(), C.bw_hist_rebin, self._pointer, k - 1, factor)
  rebinned._axes[k] = axis.rebinned(C.bw_hist_axis(rebinned._pointer, k - 1), self._axes[k])
  return keep(self, rebinned)
end

errors.refuse_extra_arguments(Accumulator, "density quantile bins")
