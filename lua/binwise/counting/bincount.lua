-- Counting integer ids.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local native = require("binwise.native")

local C = native.C

---@class binwise.bincount
local bw = {}

local function ids_and_weights(x, options)
  local ids = from_lua.argument("x", x, from_lua.device_among(options.weights), true)
  return ids, from_lua.optional("weights", options.weights, ids._device)
end

local bincount_options = check.options("weights", "minlength", "dim")

---Counts each id from 0 to the largest: `counts[1]` counts id 0.
---@param x binwise.TensorLike
---@param options? { weights?: binwise.TensorLike, minlength?: integer, dim?: integer }
---@return binwise.Tensor
function bw.bincount(x, options)
  options = bincount_options(options)
  local ids, weights = ids_and_weights(x, options)
  local minlength = check.integer("minlength", check.default(options.minlength, 0))
  return core.make(C.bw_bincount, ids, weights, minlength, check.optional_dim(ids, options.dim))
end

local int_bincount_options = check.options("dtype", "weights", "dim")

---Counts each id from `low` to `high - 1`, and leaves out the others.
---@param x binwise.TensorLike
---@param low binwise.Number
---@param high binwise.Number
---@param options? "int32"|"int64"|{ dtype?: "int32"|"int64", weights?: binwise.TensorLike, dim?: integer }
---@return binwise.Tensor
function bw.int_bincount(x, low, high, options)
  options = int_bincount_options(type(options) == "string" and { dtype = options } or options)
  local ids, weights = ids_and_weights(x, options)
  if weights and type(options.dtype) ~= "nil" then
    errors.fail(
      "dtype cannot be given with weights, which decide it; got %s",
      errors.show(options.dtype)
    )
  end
  local dtype = check.dtype(options.dtype, ids:dtype() == "int32" and "int32" or "int64")
  low, high = check.integer("low", low), check.integer("high", high)
  return core.make(
    C.bw_int_bincount,
    ids,
    low,
    high,
    dtype.code,
    weights,
    check.optional_dim(ids, options.dim)
  )
end

errors.refuse_extra_arguments(bw, "int_bincount")

return bw
