-- The axes of accumulators: float64 edges, and which ends of the bins are closed.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local elementwise = require("binwise.tensor.elementwise")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local histogram = require("binwise.counting.histogram")
local make = require("binwise.tensor.make")
local native = require("binwise.native")

local fail, show = errors.fail, errors.show

---Never changed once made, so accumulators share them.
---@class binwise.Axis
---@field kind "regular"|"log"|"edges"|"integer"
---@field bins integer
---@field label? string
---@field closed "left"|"right"
---@field include_end boolean
---@field decimal_edges boolean
---@field _edges binwise.Tensor
---@field _values any a pointer to the edges
---@field _spec any the bw_flow_axis
---@field _origin number with `_scale`, estimates a value's bin
---@field _scale number
local Axis = native.once("the metatable of axes", function() return {} end)

---@class binwise.AxisOptions
---@field label? string
---@field closed? "left"|"right" the end at which a bin holds its edge; "left" by default
---@field include_end? boolean whether the outer edge that would be open is counted; true by default

---@class binwise.RegularAxisOptions: binwise.AxisOptions
---@field decimal_edges? boolean edges nearest to their exact decimal places, rather than NumPy's

local axis = {}
---@class binwise.axis
local constructors = {}
axis.constructors = constructors

local function check_increasing(edges)
  if edges:ndim() ~= 1 or #edges < 2 then
    fail(
      "edges must be two or more in one dimension, got shape {%s}",
      table.concat(edges:shape(), ",")
    )
  end
  local stalls = edges:slice(1, 1, -2):lt(edges:slice(1, 2, -1)):logical_not()
  if stalls:max() then
    local i = stalls:argmax() + 1
    fail("edges must increase strictly, got %s and then %s", show(edges[i]), show(edges[i + 1]))
  end
end

local function is_linspace(edges)
  local lo, hi = edges[1], edges[-1]
  return lo > -math.huge and hi < math.huge and edges:eq(make.linspace(lo, hi, #edges)):min()
end

local axis_options = check.options("label", "closed", "include_end")
local regular_options = check.options("label", "closed", "include_end", "decimal_edges")

---An axis that takes over contiguous float64 edges. Its kind is "edges" if they belie `kind`.
---@param kind string
---@param edges binwise.Tensor
---@param options table any of binwise.RegularAxisOptions; `decimal_edges` is taken on trust
---@return binwise.Axis
function axis.new(kind, edges, options)
  check_increasing(edges)
  local closed = check.default(options.closed, "left")
  local closed_right = check.choice("closed", closed, { left = false, right = true })
  local include_end = check.boolean("include_end", options.include_end, true)
  local bins, first, last = #edges - 1, edges[1], edges[-1]
  local is_computed, is_decimal = is_linspace(edges), options.decimal_edges == true
  local regular = is_computed or is_decimal
  if kind == "log" and first > 0 then
    first, last = math.log(first), math.log(last)
  elseif not regular or kind == "log" then
    kind = "edges"
  elseif kind == "integer" and (last - first ~= bins or first % 1 ~= 0) then
    kind = "regular"
  end
  return setmetatable({
    kind = kind,
    bins = bins,
    label = type(options.label) ~= "nil" and check.string("label", options.label) or nil,
    closed = closed,
    include_end = include_end,
    decimal_edges = is_decimal,
    _edges = edges,
    _values = edges:data(),
    _spec = ffi.new("bw_flow_axis", edges:data(), bins, is_computed, closed_right, include_end),
    _origin = first,
    _scale = (regular or kind == "log") and bins / (last - first) or 0 / 0,
  }, Axis)
end

---@param value any
---@return boolean
function axis.is_axis(value) return getmetatable(value) == Axis end

---@param a binwise.Axis
---@return binwise.RegularAxisOptions
function axis.options_of(a)
  return {
    label = a.label,
    closed = a.closed,
    include_end = a.include_end,
    decimal_edges = a.decimal_edges,
  }
end

local SHARE_OF_MAGNITUDE, SHARE_OF_BIN = 1e-12, 1e-6

-- Marks the edges of `a` that `b` has too, but for rounding.
local function nearly_equal(a, b)
  local sizes = a:abs()
  local magnitude = elementwise.where(sizes:lt(math.huge), sizes, 0):max()
  local widths = a:slice(1, 2, -1) - a:slice(1, 1, -2)
  local narrower =
    make.concat({ widths, { math.huge } }):clamp(nil, make.concat({ { math.huge }, widths }))
  local gaps = (a - b):abs()
  local close =
    gaps:le(SHARE_OF_MAGNITUDE * magnitude):logical_and(gaps:lt(SHARE_OF_BIN * narrower))
  return close:logical_or(a:eq(b))
end

---What keeps the bins of `b` from being added to those of `a`, or nil. Rounding does not, and
---neither does `include_end`.
---@param a binwise.Axis
---@param b binwise.Axis
---@return string?
function axis.difference(a, b)
  if a.bins ~= b.bins then return ("%d and %d bins"):format(a.bins, b.bins) end
  if a.closed ~= b.closed then
    return ("closed %s and %s"):format(show(a.closed), show(b.closed))
  end
  if a == b or a._edges:eq(b._edges):min() then return nil end
  local differs = nearly_equal(a._edges, b._edges):logical_not()
  if not differs:max() then return nil end
  local i = differs:argmax() + 1
  return ("the edges %s and %s"):format(show(a._edges[i]), show(b._edges[i]))
end

local function regular_edges(bins, lo, hi, decimal_edges)
  if not (check.number("lo", lo) < check.number("hi", hi)) then
    fail("lo must be below hi, got %s and %s", show(lo), show(hi))
  end
  return histogram.histogram_bin_edges(
    {},
    { bins = check.integer("bins", bins), range = { lo, hi }, decimal_edges = decimal_edges }
  )
end

---@param bins integer
---@param lo binwise.Number
---@param hi binwise.Number
---@param options? binwise.RegularAxisOptions
---@return binwise.Axis
function constructors.regular(bins, lo, hi, options)
  options = regular_options(options)
  return axis.new("regular", regular_edges(bins, lo, hi, options.decimal_edges), options)
end

---Bins of equal ratio. An edge whose exact value is a float64, or a decimal of up to 15 digits, is
---that number.
---@param bins integer
---@param lo binwise.Number above 0
---@param hi binwise.Number
---@param options? binwise.AxisOptions
---@return binwise.Axis
function constructors.log(bins, lo, hi, options)
  local ends = regular_edges(1, lo, hi) -- boxed ones are rounded outwards
  local edges = core.make(native.C.bw_log_edges, ends[1], ends[2], check.integer("bins", bins))
  return axis.new("log", edges, axis_options(options))
end

---@param edges binwise.TensorLike strictly increasing; the outer ones may be infinite
---@param options? binwise.AxisOptions
---@return binwise.Axis
function constructors.edges(edges, options)
  return axis.new(
    "edges",
    from_lua.argument("edges", edges):to("cpu"):cast("float64"),
    axis_options(options)
  )
end

local integer_options = check.options("label")

---One bin for each of `low` to `high - 1`.
---@param low integer
---@param high integer
---@param options? { label?: string }
---@return binwise.Axis
function constructors.integer(low, high, options)
  low, high = check.integer("low", low), check.integer("high", high)
  if check.is_boxed(low) or check.is_boxed(high) or high <= low then
    fail("low must be below high, and both within 2^53, got %s and %s", show(low), show(high))
  end
  local label = integer_options(options).label
  return axis.new(
    "integer",
    regular_edges(high - low, low, high),
    { label = label, include_end = false }
  )
end

return axis
