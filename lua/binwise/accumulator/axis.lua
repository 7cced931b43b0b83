-- The axes of accumulators: float64 edges, and which ends of the bins are closed.
local ffi = require("ffi")
local check = require("binwise.check")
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
---@field _edges binwise.Tensor
---@field _values any a pointer to the edges
---@field _spec any the bw_flow_axis
---@field _origin number with `_scale`, estimates a value's bin
---@field _scale number
local Axis = {}

---@class binwise.AxisOptions
---@field label? string
---@field closed? "left"|"right" the end at which a bin holds its edge; "left" by default
---@field include_end? boolean whether the outer edge that would be open is counted; true by default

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

local function is_regular(edges)
  local lo, hi = edges[1], edges[-1]
  return lo > -math.huge and hi < math.huge and edges:eq(make.linspace(lo, hi, #edges)):min()
end

local axis_options = check.options("label", "closed", "include_end")

---An axis that takes over contiguous float64 edges. Its kind is "edges" if they belie `kind`.
---@param kind string
---@param edges binwise.Tensor
---@param options? binwise.AxisOptions
---@return binwise.Axis
function axis.new(kind, edges, options)
  options = axis_options(options)
  check_increasing(edges)
  local closed = check.default(options.closed, "left")
  local closed_right = check.choice("closed", closed, { left = false, right = true })
  local include_end = check.boolean("include_end", options.include_end, true)
  local bins, first, last, regular = #edges - 1, edges[1], edges[-1], is_regular(edges)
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
    _edges = edges,
    _values = edges:data(),
    _spec = ffi.new("bw_flow_axis", edges:data(), bins, regular, closed_right, include_end),
    _origin = first,
    _scale = (regular or kind == "log") and bins / (last - first) or 0 / 0,
  }, Axis)
end

---@param value any
---@return boolean
function axis.is_axis(value) return getmetatable(value) == Axis end

---@param a binwise.Axis
---@return binwise.AxisOptions
function axis.options_of(a)
  return { label = a.label, closed = a.closed, include_end = a.include_end }
end

---How two axes differ, or nil if they are equal.
---@param a binwise.Axis
---@param b binwise.Axis
---@return string?
function axis.difference(a, b)
  if a.bins ~= b.bins then return ("%d and %d bins"):format(a.bins, b.bins) end
  for _, option in ipairs({ "closed", "include_end" }) do
    if a[option] ~= b[option] then
      return ("%s %s and %s"):format(option, show(a[option]), show(b[option]))
    end
  end
  local differs = a._edges:ne(b._edges)
  if not differs:max() then return nil end
  local i = differs:argmax() + 1
  return ("the edges %s and %s"):format(show(a._edges[i]), show(b._edges[i]))
end

local function regular_edges(bins, lo, hi)
  if not (check.number("lo", lo) < check.number("hi", hi)) then
    fail("lo must be below hi, got %s and %s", show(lo), show(hi))
  end
  return histogram.histogram_bin_edges(
    {},
    { bins = check.integer("bins", bins), range = { lo, hi } }
  )
end

---@param bins integer
---@param lo binwise.Number
---@param hi binwise.Number
---@param options? binwise.AxisOptions
---@return binwise.Axis
function constructors.regular(bins, lo, hi, options)
  return axis.new("regular", regular_edges(bins, lo, hi), options)
end

---Bins of equal ratio. Powers of ten among the edges are exact.
---@param bins integer
---@param lo number above 0
---@param hi number
---@param options? binwise.AxisOptions
---@return binwise.Axis
function constructors.log(bins, lo, hi, options)
  if check.number("lo", lo) <= 0 then fail("lo must be above 0, got %s", show(lo)) end
  local edges = regular_edges(bins, lo, hi)
  local values, count = edges:data(), #edges - 1
  local a, b = math.log10(values[0]), math.log10(values[count])
  for i = 1, count - 1 do
    -- LuaJIT's own ^ is not exact for whole exponents.
    values[i] = native.libc.bw_libm_pow(10, (a * (count - i) + b * i) / count)
  end
  return axis.new("log", edges, options)
end

---@param edges binwise.TensorLike strictly increasing; the outer ones may be infinite
---@param options? binwise.AxisOptions
---@return binwise.Axis
function constructors.edges(edges, options)
  return axis.new("edges", from_lua.argument("edges", edges):to("cpu"):cast("float64"), options)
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
