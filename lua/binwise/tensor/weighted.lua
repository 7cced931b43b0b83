-- Means, spreads and quantiles with weights. Leaving out NaN gives it the weight 0.
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local lazy = require("binwise.expr.lazy")
local make = require("binwise.tensor.make")
local native = require("binwise.native")
local operations = require("binwise.expr.operations")
local reduced_dims = require("binwise.tensor.reduced_dims")

local keeping, where, NAN = reduced_dims.keeping, operations.where, 0 / 0
local weighted = {}

-- Two expressions of one shape, in float64.
local function values_and_weights(lines)
  local x = lazy.expression("self", lines.x):cast("float64")
  local weights = lazy.expression("weights", lines.weights or 1):cast("float64")
  return x, where(x:isnan(), lines.skips_nan and 0 or weights, weights)
end

-- The mean is kept between the extremes, so that a constant has itself as its mean. All is done in
-- units of a power of two near the largest value, in which no sum overflows.
local function moments(lines, ddof)
  local x, weights = values_and_weights(lines)
  local counts, total = weights:ne(0), keeping(lines, "sum", weights)
  local function average(e) return keeping(lines, "sum", where(counts, weights * e, 0)) / total end
  local least = keeping(lines, "min", where(counts, x, math.huge))
  local greatest = keeping(lines, "max", where(counts, x, -math.huge))
  local unit = 2 ^ least:abs():maximum(greatest:abs()):log2():floor():clamp(-1022, 1023)
  local mean = average(x / unit)
  if not (lines.weights and weights:lt(0):any({ where = lines.where })) then
    mean = mean:clamp(least / unit, greatest / unit)
  end
  if not ddof then return mean, unit end
  local deviations = x / unit - mean
  local variance = average(deviations * deviations) - average(deviations) ^ 2
  return variance * where(total:gt(ddof), total / (total - ddof), NAN), unit
end

local FINISHES = {
  mean = function(mean, unit) return mean * unit end,
  var = function(variance, unit) return variance * unit * unit end,
  std = function(variance, unit) return variance:sqrt() * unit end,
}

---@param lines binwise.Lines not empty
---@param name "mean"|"var"|"std"
---@param ddof? number
---@return any
function weighted.statistic(lines, name, ddof)
  local found = lazy.briefly(function() return FINISHES[name](moments(lines, ddof)) end)
  local dtype = core.dtype_of(lines.x)
  return reduced_dims.dropping(lines, found, dtype.is_float and dtype.name or "float64")
end

---For each q, the least value of each line at which the running weight reaches that share.
---@param lines binwise.Lines not empty
---@param shares number[] not empty
---@return binwise.Tensor # with a dimension for q, and then one line's result as a dimension of 1
function weighted.quantiles(lines, shares)
  local dim = lines.d == native.ALL and 1 or lines.d + 1
  local columns = lazy.briefly(function()
    local x, weights = values_and_weights(lines)
    if lines.d == native.ALL then return lazy.collect({ x, weights }, lines.where) end
    return { from_lua.argument("self", x), from_lua.argument("weights", weights) }
  end)
  local x, weights = columns[1], columns[2]
  if not (weights:ge(0):all() and weights:sum() < math.huge) then
    errors.fail("weights must be finite and not negative")
  end
  local order = x:argsort(dim)
  local sorted = x:take_along_axis(order, dim)
  local running = weights:take_along_axis(order, dim):cumsum(dim)
  local reached = running / running:slice(dim, -1, -1)
  local has_nan = x:isnan():logical_and(weights:gt(0)):any(dim, { keepdim = true })
  local has_no_result = has_nan:logical_or(reached:slice(dim, -1, -1):isnan())
  local found = {}
  for k, q in ipairs(shares) do
    local ranks = (q == 0 and reached:eq(0) or reached:lt(q)):sum(dim, { keepdim = true })
    found[k] = where(has_no_result, NAN, sorted:take_along_axis(ranks, dim))
  end
  return make.stack(found)
end

return weighted
