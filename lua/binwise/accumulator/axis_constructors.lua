-- bw.axis: a constructor for each kind of axis.
local axis = require("binwise.accumulator.axis")
local calendar = require("binwise.calendar")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local histogram = require("binwise.counting.histogram")
local native = require("binwise.native")
local values = require("binwise.accumulator.values")

local C, fail, show = native.C, errors.fail, errors.show
local new, flags_for = axis.new, axis.flags_for

---@class binwise.axis
local constructors = {}

-- Axes with fixed edges

---@class binwise.AxisOptions: binwise.AxisNames
---@field closed? "left"|"right" the end at which a bin holds its edge; "left" by default
---@field include_end? boolean whether the outer edge that would be open is counted; true by default
---@field time? boolean the values are seconds since 1970, which pictures show as dates

---@class binwise.RegularAxisOptions: binwise.AxisOptions
---@field decimal_edges? boolean true for decimal edges and false for NumPy's, whatever the range

local known_options = check.options("name", "label", "time", "closed", "include_end")
local regular_options =
  check.options("name", "label", "time", "closed", "include_end", "decimal_edges")

-- Only a file may ask for bins that are closed outward.
local function axis_options(options)
  flags_for(known_options(options))
  return known_options(options)
end

-- As float64. Boxed ends are rounded outwards.
local function ends_of(lo, hi)
  if not (check.number("lo", lo) < check.number("hi", hi)) then
    fail("lo must be below hi, got %s and %s", show(lo), show(hi))
  end
  local ends = histogram.histogram_bin_edges(
    {},
    { bins = 1, range = { lo, hi }, decimal_edges = false }
  )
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
  local rule = check.edge_rule(options.decimal_edges)
  if rule == C.BW_DEFAULT_EDGES then rule = C.bw_default_edge_rule(lo, hi) end
  local made =
    new("regular", options, C.bw_regular_axis_by_rule, bins, lo, hi, flags_for(options), rule)
  made.decimal_edges = rule == C.BW_DECIMAL_EDGES
  return made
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
  return axis.on_edges("edges", from_lua.argument("edges", edges), axis_options(options))
end

local name_options = check.options("name", "label")

---One bin for each of `low` to `high - 1`.
---@param low integer
---@param high integer
---@param options? binwise.AxisNames
---@return binwise.Axis
function constructors.integer(low, high, options)
  low, high = check.integer("low", low), check.integer("high", high)
  return new("integer", name_options(options), C.bw_integer_axis, low, high)
end

-- Axes that can grow

local category_options = check.options("name", "label", "grow")

---One bin for each value. Others go to the overflow, or with `grow` are appended as they appear.
---@param categories binwise.Category[]|binwise.Tensor all strings or all integers
---@param options? { name?: string, label?: string, grow?: boolean }
---@return binwise.Axis
function constructors.category(categories, options)
  options = category_options(options)
  categories = from_lua.evaluated("values", categories)
  if core.is_tensor(categories) then
    categories = (categories --[[@as binwise.Tensor]]):totable()
  end
  local listed = values.to_c("a category", check.array("values", categories))
  local made = new(
    "category",
    options,
    C.bw_category_axis,
    listed,
    #categories,
    check.boolean("grow", options.grow)
  )
  assert(made.bins == #categories) -- C has been reading its strings until here
  return made
end

local step_options = check.options("name", "label", "time", "origin")

---Bins of one width that grow to hold the finite data. The edges are the floats nearest to the
---decimal `origin + k * width`.
---@param width number
---@param options? { name?: string, label?: string, time?: boolean, origin?: number } `origin` is 0 by default
---@return binwise.Axis
function constructors.step(width, options)
  options = step_options(options)
  local origin = check.number("origin", check.default(options.origin, 0))
  local given = {
    name = options.name,
    label = options.label,
    time = options.time,
    width = check.number("width", width),
    origin = origin,
  }
  return new("step", given, C.bw_step_axis, given.width, origin)
end

---Periods of time in UTC that grow to hold the finite data, which is seconds since 1970. Months
---and years make an axis of the kind "calendar", and the other units a step axis.
---@param period string such as "hour" or "3 months", as `every` takes it in an expression
---@param options? binwise.AxisNames
---@return binwise.Axis
function constructors.calendar(period, options)
  local count, unit = calendar.period(period)
  options = name_options(options)
  if calendar.MONTHS[unit] then return axis.of_months(count * calendar.MONTHS[unit], options) end
  local width, origin = calendar.step(count, unit)
  return constructors.step(
    width,
    { name = options.name, label = options.label, time = true, origin = origin }
  )
end

---@class binwise.ExponentialAxisOptions: binwise.AxisNames
---@field scale? integer there are 2^scale bins to an octave; 6 by default
---@field max_bins? integer of each sign, past which the scale drops; 4096 by default
---@field zero? number sizes up to this count as zeros; 0 by default

local exponential_options = check.options("name", "label", "scale", "max_bins", "zero")

---OpenTelemetry's and Prometheus's buckets, which grow to hold the finite data.
---@param options? binwise.ExponentialAxisOptions
---@return binwise.Axis
function constructors.exponential(options)
  options = exponential_options(options)
  return new(
    "exponential",
    options,
    C.bw_exponential_axis,
    axis.check_scale(check.default(options.scale, 6)),
    check.integer("max_bins", check.default(options.max_bins, 4096)),
    check.number("zero", check.default(options.zero, 0))
  )
end

errors.refuse_extra_arguments(constructors, "step calendar exponential")

return constructors
