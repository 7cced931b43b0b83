-- Reading an accumulator, and deriving others from it. Everything returned is a copy.
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")
local state = require("binwise.accumulator.state")

local fail, show = errors.fail, errors.show

---@class binwise.Accumulator
local Accumulator = state.Accumulator

local flow_options = check.options("flow")

local function visible(slots, options)
  if check.boolean("flow", flow_options(options).flow) then return state.with_flow(slots) end
  for k = 1, slots:ndim() do
    slots = slots:slice(k, 2, -3)
  end
  return slots:clone()
end

---int64 until a weight is given, then float64.
---@param options? { flow?: boolean } with flow, underflow comes first, and overflow and NaN last
---@return binwise.Tensor
function Accumulator:counts(options)
  return state.summed(self, function(slots) return visible(slots, options) end)
end

---The sums of squared weights.
---@param options? { flow?: boolean }
---@return binwise.Tensor
function Accumulator:variances(options)
  return self._squares and visible(self._squares, options) or self:counts(options):cast("float64")
end

---@param options? { flow?: boolean }
---@return number
function Accumulator:total(options)
  return state.summed(self, function(slots) return visible(slots, options):sum() end)
end

local function sum_of_nans(slots)
  local parts = {}
  for k = 1, slots:ndim() do
    parts[k], slots = slots:select(k, -1):sum(), slots:slice(k, 1, -2)
  end
  return make.tensor(parts, slots:dtype()):cumsum()[-1]
end

---How much came with a NaN on any axis.
---@return number
function Accumulator:nans() return state.summed(self, sum_of_nans) end

---@param k? integer the axis, 1 by default
---@return binwise.Tensor
function Accumulator:edges(k)
  return self._axes[state.axis_number(self, k)]._edges:clone():to(self._sums:device())
end

---The axes, which can be given to `bw.accumulator` again.
---@return binwise.Axis[]
function Accumulator:axes() return { unpack(self._axes) } end

---Each bin's share of the total inside the axes, divided by its size.
---@return binwise.Tensor
function Accumulator:density()
  local total = tonumber(self:total())
  local density = self:counts() / (total ~= 0 and total or 0 / 0)
  for k = 1, #self._axes do
    local edges = self:edges(k)
    local widths = edges:slice(1, 2, -1) - edges:slice(1, 1, -2)
    density = (density:transpose(k, -1) / widths):transpose(k, -1)
  end
  return density:contiguous()
end

local function only_axis(h)
  if #h._axes > 1 then fail("there must be one axis, got %d; project first", #h._axes) end
  return h._axes[1]
end

---Linear inside a bin; -inf or inf where it falls in the flow; NaN when empty.
---@param q number from 0 to 1
---@return number
function Accumulator:quantile(q)
  local edges = only_axis(self)._edges
  q = check.number("q", q)
  if not (q >= 0 and q <= 1) then fail("q must be from 0 to 1, got %s", show(q)) end
  local amounts = self._sums:slice(1, 1, -2):to("cpu"):cast("float64")
  local running = amounts:cumsum()
  local total = running[-1]
  if not (total > 0 and total < math.huge) then return 0 / 0 end

  local slot = running:ge(q * total):logical_and(amounts:gt(0)):argmax()
  if slot == 0 or slot == #edges then return slot == 0 and -math.huge or math.huge end
  local lo, hi = edges[slot], edges[slot + 1]
  local share = (q * total - running[slot]) / amounts[slot + 1]
  if share <= 0 or share >= 1 then return share <= 0 and lo or hi end
  return hi - lo < math.huge and lo + share * (hi - lo) or lo * (1 - share) + hi * share
end

---`for count, lo, hi in h:bins() do`
---@return fun(): number?, number, number
function Accumulator:bins()
  local edges, counts, i = only_axis(self)._edges, self:counts():to("cpu"), 0
  return function()
    i = i + 1
    if i > #counts then return nil, 0, 0 end
    return counts[i], edges[i], edges[i + 1]
  end
end

---@return binwise.Accumulator
function Accumulator:clone()
  return state.derive(self, self._axes, function(slots) return slots end)
end

---Keeps the given axes, in that order, and sums over the others and their flow.
---@param ... integer
---@return binwise.Accumulator
function Accumulator:project(...)
  local numbers, axes, is_kept = {}, {}, {}
  for i = 1, math.max(select("#", ...), 1) do
    local k = check.position("the axis", (select(i, ...)), #self._axes) + 1
    if is_kept[k] then fail("each axis must be given once, got %d twice", k) end
    numbers[i], axes[i], is_kept[k] = k, self._axes[k], true
  end
  return state.derive(self, axes, function(slots)
    local order = {}
    for k = 1, slots:ndim() do
      order[k] = k
    end
    for i, k in ipairs(numbers) do
      local d = i
      while order[d] ~= k do
        d = d + 1
      end
      slots, order[i], order[d] = slots:transpose(i, d), k, order[i]
    end
    while slots:ndim() > #numbers do
      slots = slots:sum(-1)
    end
    return slots
  end)
end

---Joins every `factor` neighbouring bins of an axis.
---@param factor integer divides the number of bins
---@param k? integer the axis, 1 by default
---@return binwise.Accumulator
function Accumulator:rebin(factor, k)
  k, factor = state.axis_number(self, k), check.integer("factor", factor)
  local axes, old = self:axes(), self._axes[k]
  if factor < 1 or old.bins % factor ~= 0 then
    fail("factor must divide the %d bins, got %s", old.bins, show(factor))
  end
  axes[k] = axis.new(old.kind, old._edges:slice(1, 1, -1, factor):clone(), axis.options_of(old))
  return state.derive(self, axes, function(slots)
    local shape = slots:shape()
    shape[k] = old.bins / factor
    table.insert(shape, k + 1, factor)
    local joined = slots:slice(k, 2, -3):reshape(shape):sum(k + 1)
    return make.concat({ slots:slice(k, 1, 1), joined, slots:slice(k, -2, -1) }, k)
  end)
end

errors.refuse_extra_arguments(Accumulator, "density quantile bins")
