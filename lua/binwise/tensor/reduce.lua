-- Reductions: a number without `dim`, otherwise a tensor without those dimensions.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local keys = require("binwise.keys")
local lazy = require("binwise.expr.lazy")
local memory = require("binwise.memory")
local native = require("binwise.native")
local reduced_dims = require("binwise.tensor.reduced_dims")
local statistics = require("binwise.tensor.statistics")
local weighted = require("binwise.tensor.weighted")

local C, ALL, fail = native.C, native.ALL, errors.fail
local Quantiles = ffi.typeof("bw_quantiles")

---These serve expressions too.
---@class binwise.Tensor
local Tensor = {}

---@alias binwise.Dims integer|integer[]

---@class binwise.ReduceOptions
---@field dim? binwise.Dims in place of the argument
---@field keepdim? boolean keep what is reduced, as dimensions of length 1
---@field skip_nan? boolean
---@field where? binwise.ExprLike bools that choose the elements; only without `dim`

---@class binwise.MeanOptions: binwise.ReduceOptions
---@field weights? binwise.ExprLike of the tensor's shape, or one line of them for all the lines

---@class binwise.SpreadOptions: binwise.MeanOptions
---@field ddof? number the divisor is the count, or the sum of the weights, less this; 0 by default

---@class binwise.QuantileOptions: binwise.MeanOptions
---@field method? "linear"|"lower"|"higher"|"nearest"|"midpoint"|"inverted_cdf" as in NumPy

local function reduction_options(...)
  return check.options("dim", "keepdim", "skip_nan", "where", ...)
end

local plain_options, mean_options = reduction_options(), reduction_options("weights")
local spread_options = reduction_options("weights", "ddof")

-- A number as a tensor, of the dtype that the statistic has along a dimension.
local function as_tensor(value, find, t, options)
  local one = core.make(C.bw_zeros, 1, ffi.new("int64_t[1]", 1), t._dtype, t._device)
  return find({ x = one, d = 0 }, options):fill(value)
end

local function reduce(find, t, dim, options)
  local keepdim = check.boolean("keepdim", options.keepdim)
  local lines = reduced_dims.lines(t, dim, options)
  if keepdim and lines.d == ALL and not (lines.weights or lazy.is_needed(t, nil, lines.where)) then
    lines.x, lines.d = t:flatten(), 0 -- so that a GPU need not be waited for
  end
  local result = find(lines, options)
  if not keepdim then return result end
  if lines.d == ALL then result = as_tensor(result, find, t, options) end
  return result:reshape(reduced_dims.shape({}, t, dim, true))
end

local function reducing(find, check_options)
  return function(self, dim, options)
    return reduce(find, self, check.dim_and_options(dim, options, check_options or plain_options))
  end
end

---@alias binwise.Reduction fun(self: binwise.Tensor, dim?: binwise.Dims|binwise.ReduceOptions, options?: binwise.ReduceOptions): any
---@alias binwise.Spread fun(self: binwise.Tensor, dim?: binwise.Dims|binwise.SpreadOptions, options?: binwise.SpreadOptions): any

---Integers and bools add in int64, and passing that is an error. Floats add in float64.
---@type binwise.Reduction
Tensor.sum = reducing(statistics.sum)

---Integers and bools multiply in int64, and passing that is an error. Floats multiply in float64.
---@type binwise.Reduction
Tensor.prod = reducing(statistics.prod)

---The logarithm of the sum of the exponentials, without overflow.
---@type binwise.Reduction
Tensor.logsumexp = reducing(statistics.logsumexp)

---@type binwise.Reduction
Tensor.min = reducing(statistics.min)

---@type binwise.Reduction
Tensor.max = reducing(statistics.max)

---The offset, from 0, of the first greatest element, or of the first NaN.
---@type binwise.Reduction
Tensor.argmax = reducing(statistics.argmax)

---The offset, from 0, of the first least element, or of the first NaN.
---@type binwise.Reduction
Tensor.argmin = reducing(statistics.argmin)

---Whether any element is not 0.
---@type binwise.Reduction
Tensor.any = reducing(statistics.any)

---Whether no element is 0.
---@type binwise.Reduction
Tensor.all = reducing(statistics.all)

---@type fun(self: binwise.Tensor, dim?: binwise.Dims|binwise.MeanOptions, options?: binwise.MeanOptions): any
Tensor.mean = reducing(statistics.mean, mean_options)

---@type binwise.Spread
Tensor.var = reducing(statistics.var, spread_options)

---@type binwise.Spread
Tensor.std = reducing(statistics.std, spread_options)

local METHODS = {}
for name in ("linear lower higher nearest midpoint inverted_cdf"):gmatch("%S+") do
  METHODS[name] = C["BW_QUANTILE_" .. name:upper()]
end

local function find_quantiles(lines, shares, method)
  local wanted = Quantiles(shares._data, shares:numel(), method, lines.skips_nan or false)
  local has_weights = lines.weights and shares:numel() > 0 and not reduced_dims.are_empty(lines)
  -- With weights, C is given no values, and only checks q.
  local x = has_weights and shares:new_zeros(0) or lazy.chosen(lines.x, lines.where)
  local result = core.make(C.bw_quantile, x, wanted, has_weights and ALL or lines.d)
  memory.keep_until_here(shares)
  return has_weights and weighted.quantiles(lines, shares:flatten():totable()) or result
end

local function quantile(t, q, method, dim, options)
  local keepdim = check.boolean("keepdim", options.keepdim)
  local lines, given = reduced_dims.lines(t, dim, options), from_lua.argument("q", q)
  if given._ndim > 1 or given:dtype() == "bool" then
    fail("q must be a number or an array of numbers, got %s", errors.show(q))
  end
  if lines.weights and method ~= METHODS.inverted_cdf then
    fail('weights need the option method = "inverted_cdf"')
  end
  local result = find_quantiles(lines, given:to("cpu"):cast("float64"), method)
  if given._ndim == 0 and lines.d == ALL and not keepdim then return result:item() end
  return result:reshape(reduced_dims.shape(given:shape(), t, dim, keepdim))
end

local quantile_options = reduction_options("method", "weights")

---Exact quantiles, in float64. An array of q adds a first dimension.
---@param q number|number[]|binwise.Tensor from 0 to 1
---@param dim? binwise.Dims|binwise.QuantileOptions
---@param options? binwise.QuantileOptions
---@return any
function Tensor:quantile(q, dim, options)
  dim, options = check.dim_and_options(dim, options, quantile_options)
  local method = check.choice("method", check.default(options.method, "linear"), METHODS)
  return quantile(self, q, method, dim, options)
end

---The middle value, or the mean of the middle two, in float64.
---@param dim? binwise.Dims|binwise.ReduceOptions
---@param options? binwise.ReduceOptions
---@return any
function Tensor:median(dim, options)
  return quantile(self, 0.5, METHODS.midpoint, check.dim_and_options(dim, options, plain_options))
end

local function running(c_function, t, dim)
  return core.make(
    c_function,
    from_lua.argument("self", t),
    check.optional_dim(t, check.lone_dim(dim))
  )
end

---Running sums along a dimension; without one, along the flattened tensor.
---@param dim? integer|{ dim: integer }
---@return binwise.Tensor
function Tensor:cumsum(dim) return running(C.bw_cumsum, self, dim) end

---Running products along a dimension; without one, along the flattened tensor.
---@param dim? integer|{ dim: integer }
---@return binwise.Tensor
function Tensor:cumprod(dim) return running(C.bw_cumprod, self, dim) end

local names = keys.names(Tensor)
errors.refuse_extra_arguments(Tensor, table.concat(names, " "))
for _, name in ipairs(names) do
  core.Tensor[name] = Tensor[name]
end

return Tensor
