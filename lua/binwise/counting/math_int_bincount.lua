-- int_bincount without a counting kernel: the worked example of composing tensor operations.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")

local fail, show = errors.fail, errors.show
local ID_DTYPES = { int32 = true, int64 = true }

---@class binwise.math_int_bincount
local bw = {}

---@param x binwise.TensorLike int32 or int64, of at most two dimensions, with no negative id
---@param low binwise.Number
---@param high binwise.Number
---@param dtype? "int32"|"int64" x's by default
---@return binwise.Tensor
function bw.math_int_bincount(x, low, high, dtype)
  local ids = from_lua.argument("x", x, nil, true)
  low, high = check.integer("low", low), check.integer("high", high)
  dtype = check.default(dtype, ids:dtype())
  check.choice("the dtype of x", ids:dtype(), ID_DTYPES)
  check.choice("dtype", dtype, ID_DTYPES)
  if ids:ndim() > 2 then fail("x must have at most 2 dimensions, got %d", ids:ndim()) end
  if high < low then fail("high must not be below low, got %s and %s", show(high), show(low)) end
  local bins = tonumber(ffi.cast("uint64_t", check.int64(high) - low)) --[[@as number]]
  check.bin_limit("low and high", bins)
  if ids:numel() == 0 then return ids:new_zeros(high - low, dtype) end
  local least = ids:min()
  if least < 0 then fail("x must not be negative, got %s", show(least)) end

  local rows = ids:ndim() == 2 and ids or ids:reshape({ 1, -1 })
  local width = math.max(tonumber(ids:max()) + 1, tonumber(high) --[[@as number]])
  check.bin_limit("the scratch table", #rows * width)

  local table_dtype = ids:numel() < 2 ^ 31 and "int32" or "int64"
  local per_row = ids:new_zeros({ #rows, width }, table_dtype):put_along_axis(rows, 1, 2, "add")
  local totals = per_row:sum(1):cast(dtype)
  if low >= 0 then return totals:slice(1, low + 1, high) end

  local counts = ids:new_zeros(high - low, dtype)
  if high > 0 then counts:slice(1, 1 - low, -1):copy(totals:slice(1, 1, high)) end
  return counts
end

return bw
