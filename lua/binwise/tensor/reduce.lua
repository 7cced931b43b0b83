-- Reductions: a number without `dim`, otherwise a tensor without that dimension.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local keys = require("binwise.keys")
local lazy = require("binwise.expr.lazy")
local memory = require("binwise.memory")
local native = require("binwise.native")

local C, fail = native.C, errors.fail
local Quantiles, Scalar = ffi.typeof("bw_quantiles"), ffi.typeof("bw_scalar")

---These serve expressions too.
---@class binwise.Tensor
local Tensor = {}

---@class binwise.ReduceOptions
---@field keepdim? boolean keep what is reduced, as dimensions of length 1
---@field where? binwise.ExprLike bools that choose the elements; only without `dim`

---@class binwise.SpreadOptions: binwise.ReduceOptions
---@field ddof? number the divisor is the count less this; 0 by default

---@class binwise.MedianOptions: binwise.ReduceOptions
---@field skip_nan? boolean

---@class binwise.QuantileOptions: binwise.MedianOptions
---@field method? "linear"|"lower"|"higher"|"nearest"|"midpoint"|"inverted_cdf" as in NumPy

-- The shape of a reduction of t, after the lengths in `leading`.
local function reduced_shape(t, d, keepdim, leading)
  for own = 0, t._ndim - 1 do
    local is_reduced = d == native.ALL or d == own
    if keepdim or not is_reduced then
      leading[#leading + 1] = is_reduced and 1 or core.length(t, own)
    end
  end
  return leading
end

local function chosen_by(t, d, options)
  local where = lazy.where(options.where, t._device)
  if where and d ~= native.ALL then fail("where cannot be given together with dim") end
  return where
end

-- A way to reduce has two functions. `find` is given a tensor, the dimension and an argument.
-- `find_lazily` is given a bw_scalar to fill, the pointers of an expression and its `where`, and that
-- argument.

local function reduce_lazily(way, argument, t, where, keepdim)
  local e, scalar = lazy.argument("self", t, t._device), Scalar() --[[@as any]]
  lazy.with_pointers(
    function(pointer_to) way.find_lazily(scalar, pointer_to(e), pointer_to(where), argument) end
  )
  local value = scalar.is_integer and check.unbox(scalar.integer) or scalar.real
  if way.gives_bool then value = value ~= 0 end
  if not keepdim then return value end
  local one = core.make(C.bw_zeros, 1, ffi.new("int64_t[1]", 1), e._dtype, e._device)
  return way.find(one, 0, argument):fill(value):reshape(reduced_shape(e, native.ALL, true, {}))
end

-- What the caller gets of C's result.
local function reduce(way, argument, t, dim, options)
  local d, keepdim = check.optional_dim(t, dim), check.boolean("keepdim", options.keepdim)
  local where = chosen_by(t, d, options)
  if d == native.ALL and lazy.is_needed(t, nil, where) then
    return reduce_lazily(way, argument, t, where, keepdim)
  end
  t = from_lua.argument("self", t)
  if keepdim then
    -- Along a dimension, the result has the dtype that it has for any other.
    local result = d == native.ALL and way.find(t:reshape(t:numel()), 0, argument)
      or way.find(t, d, argument)
    return result:reshape(reduced_shape(t, d, true, {}))
  end
  local result = way.find(t, d, argument)
  if d ~= native.ALL then return result end
  local value = result:item()
  result:release()
  return value
end

local plain_options = check.options("keepdim", "where")

local PLAIN = {
  find = function(t, d, reduction) return core.make(C.bw_reduce, reduction, t, d) end,
  find_lazily = function(scalar, e, where, reduction)
    memory.call(C.bw_reduce_expr, scalar, reduction, e, where)
  end,
}
local TRUTH = { find = PLAIN.find, find_lazily = PLAIN.find_lazily, gives_bool = true }

local function plain(reduction, t, dim, options, way)
  return reduce(way or PLAIN, reduction, t, check.dim_and_options(dim, options, plain_options))
end

local function extreme(reduction, t, dim, options)
  local result = plain(reduction, t, dim, options)
  if type(result) == "number" and t:dtype() == "bool" then return result ~= 0 end
  return result
end

local SUM, MEAN, MIN, MAX = C.BW_SUM, C.BW_MEAN, C.BW_MIN, C.BW_MAX
local ARGMAX, ARGMIN, ANY, ALL = C.BW_ARGMAX, C.BW_ARGMIN, C.BW_ANY_TRUE, C.BW_ALL_TRUE

---Integers and bools add in int64, and passing that is an error. Floats add in float64.
---@param dim? integer|binwise.ReduceOptions
---@param options? binwise.ReduceOptions
---@return any
function Tensor:sum(dim, options) return plain(SUM, self, dim, options) end

---@param dim? integer|binwise.ReduceOptions
---@param options? binwise.ReduceOptions
---@return any
function Tensor:mean(dim, options) return plain(MEAN, self, dim, options) end

---@param dim? integer|binwise.ReduceOptions
---@param options? binwise.ReduceOptions
---@return any
function Tensor:min(dim, options) return extreme(MIN, self, dim, options) end

---@param dim? integer|binwise.ReduceOptions
---@param options? binwise.ReduceOptions
---@return any
function Tensor:max(dim, options) return extreme(MAX, self, dim, options) end

---The offset, from 0, of the first greatest element, or of the first NaN.
---@param dim? integer|binwise.ReduceOptions
---@param options? binwise.ReduceOptions
---@return any
function Tensor:argmax(dim, options) return plain(ARGMAX, self, dim, options) end

---The offset, from 0, of the first least element, or of the first NaN.
---@param dim? integer|binwise.ReduceOptions
---@param options? binwise.ReduceOptions
---@return any
function Tensor:argmin(dim, options) return plain(ARGMIN, self, dim, options) end

---Whether any element is not 0.
---@param dim? integer|binwise.ReduceOptions
---@param options? binwise.ReduceOptions
---@return any
function Tensor:any(dim, options) return plain(ANY, self, dim, options, TRUTH) end

---Whether no element is 0.
---@param dim? integer|binwise.ReduceOptions
---@param options? binwise.ReduceOptions
---@return any
function Tensor:all(dim, options) return plain(ALL, self, dim, options, TRUTH) end

local spread_options = check.options("ddof", "keepdim", "where")

local function spread(way, t, dim, options)
  dim, options = check.dim_and_options(dim, options, spread_options)
  return reduce(way, check.number("ddof", check.default(options.ddof, 0)), t, dim, options)
end

local function spread_by(of_tensor, of_expression)
  return {
    find = function(t, d, ddof) return core.make(of_tensor, t, d, ddof) end,
    find_lazily = function(...) memory.call(of_expression, ...) end,
  }
end

local VAR = spread_by(C.bw_variance, C.bw_variance_expr)
local STD = spread_by(C.bw_standard_deviation, C.bw_standard_deviation_expr)

---@param dim? integer|binwise.SpreadOptions
---@param options? binwise.SpreadOptions
---@return any
function Tensor:var(dim, options) return spread(VAR, self, dim, options) end

---@param dim? integer|binwise.SpreadOptions
---@param options? binwise.SpreadOptions
---@return any
function Tensor:std(dim, options) return spread(STD, self, dim, options) end

local METHODS = {}
for name in ("linear lower higher nearest midpoint inverted_cdf"):gmatch("%S+") do
  METHODS[name] = C["BW_QUANTILE_" .. name:upper()]
end

local function quantile(t, q, method, dim, options)
  local d, keepdim = check.optional_dim(t, dim), check.boolean("keepdim", options.keepdim)
  local given = from_lua.argument("q", q)
  if given._ndim > 1 or given:dtype() == "bool" then
    fail("q must be a number or an array of numbers, got %s", errors.show(q))
  end
  local shares = given:to("cpu"):cast("float64")
  local wanted =
    Quantiles(shares._data, shares:numel(), method, check.boolean("skip_nan", options.skip_nan))
  local result = core.make(C.bw_quantile, lazy.chosen(t, chosen_by(t, d, options)), wanted, d)
  memory.keep_until_here(shares)
  if given._ndim == 0 and d == native.ALL and not keepdim then return result:item() end
  return result:reshape(reduced_shape(t, d, keepdim, given:shape()))
end

local quantile_options = check.options("method", "skip_nan", "keepdim", "where")

---Exact quantiles, in float64. An array of q adds a first dimension.
---@param q number|number[]|binwise.Tensor from 0 to 1
---@param dim? integer|binwise.QuantileOptions
---@param options? binwise.QuantileOptions
---@return any
function Tensor:quantile(q, dim, options)
  dim, options = check.dim_and_options(dim, options, quantile_options)
  local method = check.choice("method", check.default(options.method, "linear"), METHODS)
  return quantile(self, q, method, dim, options)
end

local median_options = check.options("skip_nan", "keepdim", "where")

---The middle value, or the mean of the middle two, in float64.
---@param dim? integer|binwise.MedianOptions
---@param options? binwise.MedianOptions
---@return any
function Tensor:median(dim, options)
  return quantile(self, 0.5, METHODS.midpoint, check.dim_and_options(dim, options, median_options))
end

---Running sums along a dimension; without one, along the flattened tensor.
---@param dim? integer
---@return binwise.Tensor
function Tensor:cumsum(dim)
  return core.make(C.bw_cumsum, from_lua.argument("self", self), check.optional_dim(self, dim))
end

errors.refuse_extra_arguments(
  Tensor,
  "sum mean min max argmax argmin any all var std quantile median cumsum"
)

for _, name in ipairs(keys.names(Tensor)) do
  core.Tensor[name] = Tensor[name]
end

return Tensor
