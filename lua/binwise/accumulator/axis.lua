-- The axes of accumulators: a bw_axis, with its label and how it was asked for. bw.axis is in
-- axis_constructors.lua.
local bit = require("bit")
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local histogram = require("binwise.counting.histogram")
local make = require("binwise.tensor.make")
local memory = require("binwise.memory")
local native = require("binwise.native")
local values = require("binwise.accumulator.values")

local C, fail, show = native.C, errors.fail, errors.show
local AxisResult, Buckets = ffi.typeof("const bw_axis *[1]"), ffi.typeof("bw_buckets")

---Never changed once made, so accumulators share them. One that grows is replaced.
---@class binwise.Axis: binwise.Handle
---@field kind "regular"|"log"|"edges"|"integer"|"category"|"step"|"calendar"|"exponential"
---@field bins integer
---@field name? string
---@field label? string
---@field closed? "left"|"right"|"outward" the last is away from 0; categories have none
---@field include_end boolean
---@field decimal_edges boolean
---@field circular boolean
---@field grow boolean
---@field time boolean whether its values are seconds since 1970
---@field width? number of a step axis, as is `origin`
---@field origin? number
---@field months? integer in each bin of a calendar axis
---@field scale? integer of an exponential axis, as are `max_bins` and `zero`
---@field max_bins? integer
---@field zero? number
---@field _foreign? binwise.Foreign
local Axis = native.once("the metatable of axes", function() return {} end)

---@alias binwise.Category string|binwise.Number

---@class binwise.AxisNames
---@field name? string which calls take in place of the axis's number
---@field label? string for pictures

local axis = {}

-- Reading one

---@param value any
---@return boolean
function axis.is_axis(value) return handle.is_a(value, Axis) end

---As float64, on the CPU.
---@param a binwise.Handle
---@return binwise.Tensor
function axis.edges_of(a) return handle.keep(a, core.make(C.bw_axis_edges, a._pointer)) end

---@param a binwise.Axis
---@return binwise.Category[]
function axis.categories_of(a)
  if a.kind ~= "category" then
    fail("the axis must be of categories, but its kind is %s", a.kind)
  end
  local categories, found = {}, values.to_c("", {})
  for i = 1, a.bins do
    memory.call(C.bw_axis_category, found, a._pointer, i - 1)
    categories[i] = values.from_c(found[0])
  end
  return handle.keep(a, categories)
end

---@param a binwise.Handle an exponential axis
---@return any # its bw_buckets
function axis.buckets_of(a)
  local buckets = Buckets()
  memory.call(C.bw_axis_buckets, buckets, a._pointer)
  return handle.keep(a, buckets)
end

-- Describing what C has made

local function optional_string(name, value)
  return type(value) ~= "nil" and check.string(name, value) or nil
end

local GROWS = { step = true, calendar = true, exponential = true }

-- `given` is the options that it was made with, or the axis that it has come from.
local function describe(made, kind, given)
  local flags = C.bw_axis_flags(made._pointer)
  made.kind, made.bins = kind, tonumber(C.bw_axis_bins(made._pointer))
  made.name, made.label = optional_string("name", given.name), optional_string("label", given.label)
  made.closed = flags == C.BW_CLOSED_OUTWARD and "outward"
    or bit.band(flags, C.BW_CLOSED_RIGHT) ~= 0 and "right"
    or kind ~= "category" and "left"
    or nil
  made.include_end = kind ~= "category" and bit.band(flags, C.BW_OPEN_END) == 0
  made.decimal_edges, made.circular = given.decimal_edges == true, false
  made.time = check.boolean("time", given.time)
  made.grow = GROWS[kind] or given.grow == true
  if kind == "step" then
    made.width, made.origin = given.width, given.origin
  elseif kind == "calendar" then
    made.months = given.months
  elseif kind == "exponential" then
    local buckets = axis.buckets_of(made)
    made.scale, made.max_bins, made.zero =
      buckets.scale, check.unbox(buckets.max_bins), buckets.zero
  end
  return setmetatable(made, Axis)
end

---An axis around the bw_axis that a C function makes.
---@param kind string
---@param options table
---@param c_function any
---@param ... any its arguments after the result
---@return binwise.Axis
function axis.new(kind, options, c_function, ...)
  return describe(handle.make(AxisResult, C.bw_axis_release, c_function, ...), kind, options)
end

local function share(pointer) return handle.own(C.bw_axis_share(pointer), C.bw_axis_release) end

---The axis that `original` has grown into.
---@param pointer any a bw_axis, to which this takes a reference
---@param original binwise.Axis
---@return binwise.Axis
function axis.grown(pointer, original)
  local made = describe(share(pointer), original.kind, original)
  made._foreign = original._foreign
  return made
end

local function are_equal_bins(edges, is_decimal)
  local lo, hi = edges[1], edges[-1]
  if lo == -math.huge or hi == math.huge then return false end
  if not is_decimal then return edges:eq(make.linspace(lo, hi, #edges)):min() end
  local wanted = { bins = #edges - 1, range = { lo, hi }, decimal_edges = true }
  return edges:eq(histogram.histogram_bin_edges({}, wanted)):min()
end

local function are_equal_ratios(edges)
  local logs = (edges:slice(1, 2, -1) / edges:slice(1, 1, -2)):log()
  return edges[1] > 0 and logs:max() <= 1.01 * logs:min()
end

-- A file describes a regular axis by its ends alone, so the edges that are left must bear that out.
local function kind_of_subset(edges, original)
  if original.kind == "calendar" then return "edges" end
  if original.kind == "log" or original.kind == "exponential" then
    return are_equal_ratios(edges) and "log" or "edges"
  end
  if original.kind == "integer" and edges[-1] - edges[1] == #edges - 1 then return "integer" end
  local is_decimal = original.decimal_edges or original.kind == "step"
  if original.kind == "edges" or not are_equal_bins(edges, is_decimal) then return "edges" end
  return "regular", is_decimal
end

---The axis that C has made from `original` by cutting off bins or joining them.
---@param pointer any a bw_axis, to which this takes a reference
---@param original binwise.Axis
---@return binwise.Axis
function axis.with_fewer_bins(pointer, original)
  if C.bw_axis_buckets(Buckets(), pointer) == C.BW_OK then return axis.grown(pointer, original) end
  local made, given =
    share(pointer), { name = original.name, label = original.label, time = original.time }
  if original.kind == "category" then
    describe(made, "category", given)
  else
    local edges, old_edges = axis.edges_of(made), axis.edges_of(original)
    local kind, is_decimal = kind_of_subset(edges, original)
    given.decimal_edges = is_decimal
    describe(made, kind, given).circular = original.circular
      and edges[1] == old_edges[1]
      and edges[-1] == old_edges[-1]
  end
  ---@cast made binwise.Axis
  made._foreign = original._foreign and { metadata = original._foreign.metadata, writer_info = {} }
  return made
end

-- What bw.axis and files make axes with

local FLAGS = { left = 0, right = C.BW_CLOSED_RIGHT }

---@param options table any of binwise.AxisOptions
---@return integer
function axis.flags_for(options)
  return check.choice("closed", check.default(options.closed, "left"), FLAGS)
    + (check.boolean("include_end", options.include_end, true) and 0 or C.BW_OPEN_END)
end

---@param edges binwise.Tensor
---@return binwise.Tensor # a contiguous float64 copy on the CPU
function axis.check_edges(edges)
  if edges:ndim() ~= 1 or #edges < 2 then
    fail(
      "edges must be two or more in one dimension, got shape {%s}",
      table.concat(edges:shape(), ",")
    )
  end
  return edges:to("cpu"):cast("float64")
end

---@param kind "regular"|"log"|"edges" taken on trust, except that a log axis must be above 0
---@param edges binwise.Tensor
---@param options table any of binwise.RegularAxisOptions
---@return binwise.Axis
function axis.on_edges(kind, edges, options)
  edges = axis.check_edges(edges)
  if kind == "log" and edges[1] <= 0 then kind = "edges" end
  local flags = options.closed == "outward" and C.BW_CLOSED_OUTWARD or axis.flags_for(options)
  local made = axis.new(kind, options, C.bw_variable_axis, edges:data(), #edges - 1, flags)
  memory.keep_until_here(edges)
  return made
end

---The same bins, repeated without end.
---@param period binwise.Axis
---@return binwise.Axis
function axis.circular(period)
  local made = axis.new(period.kind, period, C.bw_circular_axis, period._pointer)
  made.circular = true
  return handle.keep(period, made)
end

---@param months integer in each bin
---@param names binwise.AxisNames
---@return binwise.Axis
function axis.of_months(months, names)
  local given = { name = names.name, label = names.label, time = true, months = months }
  return axis.new("calendar", given, C.bw_calendar_axis, months)
end

---@param scale any
---@return integer # which C can take as an int
function axis.check_scale(scale)
  if check.integer("scale", scale) < -2 ^ 31 or scale >= 2 ^ 31 then
    fail("scale must be a small whole number, got %s", show(scale))
  end
  return scale
end

---@param buckets table the fields of a bw_buckets
---@param names binwise.AxisNames
---@return binwise.Axis
function axis.on_buckets(buckets, names)
  return axis.new("exponential", names, C.bw_axis_on_buckets, Buckets(buckets))
end

---@param relative_error number
---@param names binwise.AxisNames
---@return binwise.Axis
function axis.for_sketch(relative_error, names)
  return axis.new("exponential", names, C.bw_sketch_axis, relative_error)
end

return axis
