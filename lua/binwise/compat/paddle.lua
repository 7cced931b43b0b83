-- Paddle's histogram calls.
local bw = require("binwise")
local check = require("binwise.check")
local common = require("binwise.compat.common")
local errors = require("binwise.errors")

---@class binwise.compat.paddle
local paddle = {}

local histogram_options = check.options("bins", "min", "max", "weight", "density")

---@param x binwise.TensorLike
---@param options? { bins?: integer, min?: number, max?: number, weight?: binwise.TensorLike, density?: boolean }
---@return binwise.Tensor counts int64, or float32 with `weight` or `density`
function paddle.histogram(x, options)
  options = histogram_options(options)
  local values, density = common.tensor(x), check.boolean("density", options.density)
  local counts = bw.histogram(values, {
    bins = common.count(options),
    range = common.histc_range(values, options),
    decimal_edges = false,
    weights = options.weight,
    density = density and values:numel() > 0,
  })
  return (density or options.weight) and counts:cast("float32") or counts
end

local edge_options = check.options("bins", "min", "max")

---@param x binwise.TensorLike
---@param options? { bins?: integer, min?: number, max?: number }
---@return binwise.Tensor edges float32
function paddle.histogram_bin_edges(x, options)
  options = edge_options(options)
  local values, lo, hi = common.tensor(x), common.limits(options)
  if lo == 0 and hi == 0 and values:numel() > 0 then
    lo, hi = common.own_range(values)
  end
  return bw.histogram_bin_edges(
    values:new_zeros(0, "float32"),
    { bins = common.count(options), range = { lo, hi }, decimal_edges = false }
  )
end

return errors.publish(paddle, "compat.paddle.", paddle)
