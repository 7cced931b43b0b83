-- What each reduction finds, given its lines: a number for all the elements, or else a tensor.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local lazy = require("binwise.expr.lazy")
local memory = require("binwise.memory")
local native = require("binwise.native")
local operations = require("binwise.expr.operations")
local reduced_dims = require("binwise.tensor.reduced_dims")
local weighted = require("binwise.tensor.weighted")

local C, ALL, Scalar = native.C, native.ALL, ffi.typeof("bw_scalar")
local keeping, where = reduced_dims.keeping, operations.where

---@type table<string, fun(lines: binwise.Lines, options: table<string, any>): any>
local statistics = {}

local function is_lazy(lines) return lines.d == ALL and lazy.is_needed(lines.x, nil, lines.where) end

-- `call` is given a bw_scalar to fill, and the pointers of the values and of `where`.
local function in_one_pass(lines, call)
  local scalar = Scalar() --[[@as any]]
  lazy.with_pointers(
    function(pointer_to) call(scalar, pointer_to(lines.x), pointer_to(lines.where)) end
  )
  return scalar.is_integer and check.unbox(scalar.integer) or scalar.real
end

local function handed_over(result, lines)
  if lines.d ~= ALL then return result end
  local value = result:item()
  result:release()
  return value
end

local function reduce_lazily(reduction, lines)
  local value = in_one_pass(
    lines,
    function(scalar, e, chosen) memory.call(C.bw_reduce_expr, scalar, reduction, e, chosen) end
  )
  if reduction == C.BW_ANY_TRUE or reduction == C.BW_ALL_TRUE then return value ~= 0 end
  return value
end

local function reduce(reduction, lines)
  if is_lazy(lines) then return reduce_lazily(reduction, lines) end
  return handed_over(
    core.make(C.bw_reduce, reduction, from_lua.argument("self", lines.x), lines.d),
    lines
  )
end

local function with_values(lines, x) return { x = x, d = lines.d, where = lines.where } end

local function find_with_stand_in(find, lines, stand_in)
  return lazy.briefly(function()
    local x = lazy.expression("self", lines.x)
    return find(with_values(lines, where(x:isnan(), stand_in, x)))
  end)
end

-- For a statistic that has a value which changes nothing, and so can stand in for a skipped NaN.
local function skipping_as(stand_in, find)
  return function(lines)
    if lines.skips_nan then return find_with_stand_in(find, lines, stand_in) end
    return find(lines)
  end
end

local function plain(reduction)
  return function(lines) return reduce(reduction, lines) end
end

statistics.sum = skipping_as(0, plain(C.BW_SUM))
statistics.any = skipping_as(0, plain(C.BW_ANY_TRUE))
statistics.all = skipping_as(1, plain(C.BW_ALL_TRUE))

statistics.prod = skipping_as(
  1,
  function(lines)
    return handed_over(core.make(C.bw_prod, lazy.chosen(lines.x, lines.where), lines.d), lines)
  end
)

statistics.logsumexp = skipping_as(-math.huge, function(lines)
  local dtype = core.dtype_of(lines.x)
  local result_type = dtype.is_float and dtype.name or "float64"
  local found = lazy.briefly(function()
    local x = lazy.expression("self", lines.x):cast("float64")
    if reduced_dims.are_empty(lines) then return keeping(lines, "sum", x):log() end
    local greatest = keeping(lines, "max", x)
    local shift = where(greatest:isfinite(), greatest, 0)
    return keeping(lines, "sum", (x - shift):exp()):log() + shift
  end)
  return reduced_dims.dropping(lines, found, result_type)
end)

-- Extremes

-- With the dimensions kept. A line of nothing but NaN gives NaN.
local function extreme_of_numbers(lines, name)
  local x = lazy.expression("self", lines.x)
  local found = keeping(lines, name, where(x:isnan(), name == "min" and math.huge or -math.huge, x))
  return where(keeping(lines, "all", x:isnan()), 0 / 0, found)
end

local function extreme_skipping_nan(lines, name)
  local found = lazy.briefly(function() return extreme_of_numbers(lines, name) end)
  return reduced_dims.dropping(lines, found, found:dtype())
end

local function position_skipping_nan(lines, name)
  return lazy.briefly(function()
    local best = extreme_of_numbers(lines, name)
    if best:isnan():any() then errors.fail("there is nothing but NaN to choose from") end
    return reduce(C.BW_ARGMAX, with_values(lines, lazy.expression("self", lines.x):eq(best)))
  end)
end

for _, name in ipairs({ "min", "max" }) do
  local extreme, position = C["BW_" .. name:upper()], C["BW_ARG" .. name:upper()]
  statistics[name] = function(lines)
    if lines.skips_nan then return extreme_skipping_nan(lines, name) end
    local result = reduce(extreme, lines)
    if lines.d == ALL and core.dtype_of(lines.x) == dtypes.bool then return result ~= 0 end
    return result
  end
  statistics["arg" .. name] = function(lines)
    if lines.skips_nan then return position_skipping_nan(lines, name) end
    return reduce(position, lines)
  end
end

-- Means and spreads

local function find_among_numbers(find, lines, ddof)
  return lazy.briefly(function()
    local x = lazy.expression("self", lines.x)
    return find({ x = x, d = ALL, where = x:eq(x) }, ddof)
  end)
end

local function weighing(name, find)
  return function(lines, options)
    local ddof = name ~= "mean" and check.number("ddof", check.default(options.ddof, 0)) or nil
    if ddof and ddof - ddof ~= 0 then
      errors.fail("ddof must be finite, got %s", errors.show(ddof))
    end
    if not (lines.weights or lines.skips_nan) or reduced_dims.are_empty(lines) then
      return find(lines, ddof)
    end
    if lines.weights or lines.where or lines.d ~= ALL then
      return weighted.statistic(lines, name, ddof)
    end
    return find_among_numbers(find, lines, ddof)
  end
end

local function spread_lazily(c_function, lines, ddof)
  return in_one_pass(
    lines,
    function(scalar, e, chosen) memory.call(c_function, scalar, e, chosen, ddof) end
  )
end

local function spread(of_tensor, of_expression)
  return function(lines, ddof)
    if is_lazy(lines) then return spread_lazily(of_expression, lines, ddof) end
    return handed_over(core.make(of_tensor, lines.x, lines.d, ddof), lines)
  end
end

statistics.mean = weighing("mean", plain(C.BW_MEAN))
statistics.var = weighing("var", spread(C.bw_variance, C.bw_variance_expr))
statistics.std = weighing("std", spread(C.bw_standard_deviation, C.bw_standard_deviation_expr))

return statistics
