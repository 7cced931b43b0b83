-- The axes of accumulators: a bw_axis, with its label and how it was asked for.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local handle = require("binwise.accumulator.handle")
local histogram = require("binwise.counting.histogram")
local make = require("binwise.tensor.make")
local memory = require("binwise.memory")
local native = require("binwise.native")

local C, fail, show = native.C, errors.fail, errors.show
local AxisResult = ffi.typeof("const bw_axis *[1]")

---Never changed once made, so accumulators share them.
---@class binwise.Axis: binwise.Handle
---@field kind "regular"|"log"|"edges"|"integer"
---@field bins integer
---@field label? string
---@field closed "left"|"right"
---@field include_end boolean
---@field decimal_edges boolean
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

local axis_options = check.options("label", "closed", "include_end")
local regular_options = check.options("label", "closed", "include_end", "decimal_edges")

---@param value any
---@return boolean
function axis.is_axis(value) return handle.is_a(value, Axis) end

---As float64, on the CPU.
---@param a binwise.Handle
---@return binwise.Tensor
function axis.edges_of(a) return handle.keep(a, core.make(C.bw_axis_edges, a._pointer)) end

local function flags_for(options)
  local closed = check.default(options.closed, "left")
  return check.choice("closed", closed, { left = 0, right = C.BW_CLOSED_RIGHT })
    + (check.boolean("include_end", options.include_end, true) and 0 or C.BW_OPEN_END)
end

local function describe(made, kind, options)
  made.kind, made.bins = kind, tonumber(C.bw_axis_bins(made._pointer))
  made.label = type(options.label) ~= "nil" and check.string("label", options.label) or nil
  made.closed, made.include_end = options.closed or "left", options.include_end ~= false
  made.decimal_edges = options.decimal_edges == true
  return setmetatable(made, Axis)
end

local function new(kind, options, c_function, ...)
  return describe(handle.make(AxisResult, C.bw_axis_release, c_function, ...), kind, options)
end

local function is_linspace(edges)
  local lo, hi = edges[1], edges[-1]
  return lo > -math.huge and hi < math.huge and edges:eq(make.linspace(lo, hi, #edges)):min()
end

-- A file describes a regular axis by its ends alone, so the edges must bear the kind out.
local function kind_of(edges, claimed, options)
  if claimed == "log" then return edges[1] > 0 and "log" or "edges" end
  if claimed == "edges" or not (options.decimal_edges or is_linspace(edges)) then return "edges" end
  local is_whole = edges[1] % 1 == 0 and edges[-1] - edges[1] == #edges - 1
  return claimed == "integer" and is_whole and "integer" or "regular"
end

---An axis on contiguous float64 edges. It gets a plainer kind if they belie `kind`.
---@param kind string
---@param edges binwise.Tensor
---@param options table any of binwise.RegularAxisOptions; `decimal_edges` is taken on trust
---@return binwise.Axis
function axis.on_edges(kind, edges, options)
  if edges:ndim() ~= 1 or #edges < 2 then
    fail(
      "edges must be two or more in one dimension, got shape {%s}",
      table.concat(edges:shape(), ",")
    )
  end
  local made = new(kind, options, C.bw_variable_axis, edges:data(), #edges - 1, flags_for(options))
  memory.keep_until_here(edges)
  made.kind = kind_of(edges, kind, options)
  return made
end

---The axis that C has made from `original` by joining bins.
---@param pointer any a bw_axis, to which this takes a reference
---@param original binwise.Axis
---@return binwise.Axis
function axis.rebinned(pointer, original)
  local made = handle.own(C.bw_axis_share(pointer), C.bw_axis_release)
  return describe(made, kind_of(axis.edges_of(made), original.kind, original), original)
end

-- As float64. Boxed ends are rounded outwards.
local function ends_of(lo, hi)
  if not (check.number("lo", lo) < check.number("hi", hi)) then
    fail("lo must be below hi, got %s and %s", show(lo), show(hi))
  end
  local ends = histogram.histogram_bin_edges({}, { bins = 1, range = { lo, hi } })
  return ends[1], ends[2]
end

---@param bins integer
---@param lo binwise.Number
---@param hi binwise.Number
---@param options? binwise.RegularAxisOptions
---@return binwise.Axis
function constructors.regular(bins, lo, hi, options)
  options = regular_options(options)
  lo, hi = ends_of(lo, hi)
  bins = check.integer("bins", bins)
  if not check.boolean("decimal_edges", options.decimal_edges) then
    return new("regular", options, C.bw_regular_axis, bins, lo, hi, flags_for(options))
  end
  local wanted = { bins = bins, range = { lo, hi }, decimal_edges = true }
  return axis.on_edges("regular", histogram.histogram_bin_edges({}, wanted), options)
end

---Bins of equal ratio. An edge whose exact value is a float64, or a decimal of up to 15 digits, is
---that number.
---@param bins integer
---@param lo binwise.Number above 0
---@param hi binwise.Number
---@param options? binwise.AxisOptions
---@return binwise.Axis
function constructors.log(bins, lo, hi, options)
  lo, hi = ends_of(lo, hi)
  local edges = core.make(C.bw_log_edges, lo, hi, check.integer("bins", bins))
  return axis.on_edges("log", edges, axis_options(options))
end

---@param edges binwise.TensorLike strictly increasing; the outer ones may be infinite
---@param options? binwise.AxisOptions
---@return binwise.Axis
function constructors.edges(edges, options)
  return axis.on_edges(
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
  options = { label = integer_options(options).label, include_end = false }
  return new("integer", options, C.bw_integer_axis, low, high)
end

return axis
