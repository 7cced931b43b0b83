-- Counting integer ids.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local lazy = require("binwise.expr.lazy")
local native = require("binwise.native")

local C = native.C

---@class binwise.bincount
local bw = {}

local function count_lazily(c_function, ids, weights, where, ...)
  return (lazy.count(core.make, c_function, { ids, weights = weights, where = where }, ...))
end

local bincount_options = check.options("weights", "where", "minlength", "dim")

---Counts each id from 0 to the largest: `counts[1]` counts id 0.
---@param x binwise.TensorLike
---@param options? { weights?: binwise.ExprLike, where?: binwise.ExprLike, minlength?: integer, dim?: integer }
---@return binwise.Tensor
function bw.bincount(x, options)
  options = bincount_options(options)
  local ids, weights, where = lazy.counted(x, options, true)
  local minlength = check.integer("minlength", check.default(options.minlength, 0))
  local dim = check.optional_dim(ids, options.dim)
  if lazy.is_needed(ids, weights, where) then
    return count_lazily(C.bw_bincount_expr, ids, weights, where, minlength, dim)
  end
  return core.make(C.bw_bincount, ids, weights, minlength, dim)
end

local int_bincount_options = check.options("dtype", "weights", "where", "dim")

---Counts each id from `low` to `high - 1`, and leaves out the others.
---@param x binwise.TensorLike
---@param low binwise.Number
---@param high binwise.Number
---@param options? "int32"|"int64"|{ dtype?: "int32"|"int64", weights?: binwise.ExprLike, where?: binwise.ExprLike, dim?: integer }
---@return binwise.Tensor
function bw.int_bincount(x, low, high, options)
  options = int_bincount_options(type(options) == "string" and { dtype = options } or options)
  local ids, weights, where = lazy.counted(x, options, true)
  if weights and type(options.dtype) ~= "nil" then
    errors.fail(
      "dtype cannot be given with weights, which decide it; got %s",
      errors.show(options.dtype)
    )
  end
  local dtype = check.dtype(options.dtype, ids:dtype() == "int32" and "int32" or "int64")
  low, high = check.integer("low", low), check.integer("high", high)
  local dim = check.optional_dim(ids, options.dim)
  if lazy.is_needed(ids, weights, where) then
    return count_lazily(C.bw_int_bincount_expr, ids, weights, where, low, high, dtype.code, dim)
  end
  return core.make(C.bw_int_bincount, ids, low, high, dtype.code, weights, dim)
end

errors.refuse_extra_arguments(bw, "int_bincount")

return bw
