-- New accumulators from old: copies, fewer axes, fewer bins, and arithmetic.
local ffi = require("ffi")
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local handle = require("binwise.handle")
local memory = require("binwise.memory")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")
local values = require("binwise.accumulator.values")

local C, fail, show = native.C, errors.fail, errors.show
local Numbers, Position = ffi.typeof("int[?]"), ffi.typeof("int64_t[1]")

---@class binwise.Accumulator
local Accumulator = state.Accumulator

---@return binwise.Accumulator
function Accumulator:clone() return state.derive(self, self._axes, C.bw_hist_clone) end

-- Fewer axes

local project_options = check.options("flow")

---Keeps the given axes, in that order, and sums over the others. Their flow is included, unless
---the last argument is `{ flow = false }`.
---@param ... binwise.AxisKey|binwise.FlowOptions
---@return binwise.Accumulator
function Accumulator:project(...)
  local count, flow = math.max(select("#", ...), 1), true
  if count > 1 and type((select(count, ...))) == "table" then
    flow = check.boolean("flow", project_options((select(count, ...))).flow, true)
    count = count - 1
  end
  local kept, axes = Numbers(count), {}
  for i = 1, count do
    local k = state.axis_number(self, (select(i, ...)))
    kept[i - 1], axes[i] = k - 1, self._axes[k]
  end
  return state.derive(self, axes, flow and C.bw_hist_project or C.bw_hist_project_bins, count, kept)
end

---The other axes, at the bin or category that holds the value. With no other axis it is that bin's
---count, or a profile's mean there.
---@param k binwise.AxisKey
---@param value binwise.Category
---@return binwise.Accumulator|number
function Accumulator:at(k, value)
  k = state.axis_number(self, k)
  local axes = self:axes()
  table.remove(axes, k)
  local rest = state.derive(self, axes, C.bw_hist_at, k - 1, values.to_c("value", { value }, 1))
  if #axes > 0 then return rest end
  return (rest._kind == "profile" and rest:means() or rest:counts()):item()
end

-- Fewer bins

local function with_fewer_bins(h, k, c_function, ...)
  local axes = h:axes()
  local fewer = state.derive(h, axes, c_function, k - 1, ...)
  axes[k] = axis.with_fewer_bins(C.bw_hist_axis(fewer._pointer, k - 1), axes[k])
  return handle.keep(fewer, fewer)
end

---Keeps some bins of an axis. What is cut off joins the flow.
---@param k binwise.AxisKey
---@param first integer
---@param last? integer the last bin by default
---@return binwise.Accumulator
function Accumulator:slice(k, first, last)
  k = state.axis_number(self, k)
  local bins = state.axes(self)[k].bins
  local start = check.position("first", first, bins)
  local stop = check.position("last", check.default(last, -1), bins) + 1
  if start >= stop then
    fail("first must not be after last, got %s and %s", show(first), show(last))
  end
  return with_fewer_bins(self, k, C.bw_hist_slice, start, stop)
end

local function edge_number(name, along, edge)
  local number = Position() --[[@as any]]
  memory.call(C.bw_axis_find_edge, number, along._pointer, check.number(name, edge))
  return handle.keep(along, number[0])
end

---The same for the bins between two of the axis's edges.
---@param k binwise.AxisKey
---@param lo number
---@param hi number
---@return binwise.Accumulator
function Accumulator:between(k, lo, hi)
  k = state.axis_number(self, k)
  local along = state.axes(self)[k]
  local start, stop = edge_number("lo", along, lo), edge_number("hi", along, hi)
  if start >= stop then fail("lo must be below hi, got %s and %s", show(lo), show(hi)) end
  return with_fewer_bins(self, k, C.bw_hist_slice, start, stop)
end

---Joins every `factor` neighbouring bins of an axis, or keeps only some of its edges.
---@param factor integer|binwise.TensorLike a number that divides the bins, or the edges to keep
---@param k? binwise.AxisKey the first by default
---@return binwise.Accumulator
function Accumulator:rebin(factor, k)
  k = state.axis_number(self, check.default(k, 1))
  factor = from_lua.evaluated("factor", factor)
  if type(factor) ~= "table" and not core.is_tensor(factor) then
    return with_fewer_bins(self, k, C.bw_hist_rebin, check.integer("factor", factor))
  end
  local edges = axis.check_edges(from_lua.argument("edges", factor))
  local rebinned = with_fewer_bins(self, k, C.bw_hist_rebin_onto, edges:data(), #edges)
  memory.keep_until_here(edges)
  return rebinned
end

errors.refuse_extra_arguments(Accumulator, "at slice between")

-- Arithmetic

local function combine(h, op, other)
  state.check_other(h, other)
  local result = state.derive(h, h._axes, C.bw_hist_combine, op, other._pointer)
  result._lacks_variances = h._lacks_variances or other._lacks_variances
  return handle.keep(other, result)
end

local function scale(h, op, number)
  return state.derive(h, h._axes, C.bw_hist_scale, op, tonumber(number))
end

local is_accumulator, is_number = state.is_accumulator, check.is_number

local function define_operator(event, operands, body)
  state.metatable["__" .. event] = errors.public(event, function(a, b)
    local function named(value) return is_accumulator(value) and "an accumulator" or show(value) end
    return body(a, b)
      or fail("the operands must be %s, got %s and %s", operands, named(a), named(b))
  end)
end

define_operator(
  "add",
  "two accumulators",
  function(a, b) return is_accumulator(a) and is_accumulator(b) and combine(a, C.BW_ADD, b) end
)

define_operator(
  "sub",
  "two accumulators",
  function(a, b) return is_accumulator(a) and is_accumulator(b) and combine(a, C.BW_SUBTRACT, b) end
)

define_operator("mul", "an accumulator and a number", function(a, b)
  if is_number(a) then
    a, b = b, a
  end
  return is_accumulator(a) and is_number(b) and scale(a, C.BW_MULTIPLY, b)
end)

define_operator("div", "an accumulator, and then a number or another", function(a, b)
  if not is_accumulator(a) then return false end
  return is_number(b) and scale(a, C.BW_DIVIDE, b)
    or is_accumulator(b) and combine(a, C.BW_DIVIDE, b)
end)
