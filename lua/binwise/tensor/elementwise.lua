-- Operators and other elementwise calls. C promotes tensors; this file gives Lua numbers a dtype.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local native = require("binwise.native")

local C = native.C

---@class binwise.Tensor
local Tensor = core.Tensor
---@class binwise.elementwise
local bw = {}

-- stylua: ignore
local OP = {
  add = C.BW_ADD, sub = C.BW_SUBTRACT, mul = C.BW_MULTIPLY, div = C.BW_DIVIDE, mod = C.BW_REMAINDER,
  pow = C.BW_POWER, min = C.BW_MINIMUM, max = C.BW_MAXIMUM, eq = C.BW_EQUAL, ne = C.BW_NOT_EQUAL,
  lt = C.BW_LESS, le = C.BW_LESS_EQUAL, ["and"] = C.BW_AND, ["or"] = C.BW_OR, ["not"] = C.BW_NOT,
  isnan = C.BW_IS_NAN, unm = C.BW_NEGATE, abs = C.BW_ABS, floor = C.BW_FLOOR, sqrt = C.BW_SQRT,
  exp = C.BW_EXP, log = C.BW_LOG, log2 = C.BW_LOG2, log10 = C.BW_LOG10, ceil = C.BW_CEIL,
  round = C.BW_ROUND, isfinite = C.BW_IS_FINITE, floor_divide = C.BW_FLOOR_DIVIDE,
}

local KEEPS_DTYPE = { [OP.mod] = true, [OP.floor_divide] = true, [OP.min] = true, [OP.max] = true }

-- A Lua number takes its partner's dtype, as a Python number does in NumPy. Where the result is
-- not of that dtype anyway (`widens`), a number that does not fit is no error. It is int32 if it
-- can be, from which C can tell that most results fit int64 without checking each.
local function weak_dtype(number, partner, widens)
  local dtype = partner and core.dtype_of(partner)
  if dtype and dtype.is_float then return dtype end
  if not check.is_whole(number) then return dtypes.float64 end
  if not widens then return dtype and dtype.least and dtype or dtypes.int64 end
  return number > -2 ^ 31 and number < 2 ^ 31 and dtypes.int32 or dtypes.int64
end

local function operand(name, value, partner, device, widens)
  if not check.is_number(value) then return from_lua.argument(name, value, device) end
  local dtype = weak_dtype(value, core.is_tensor(partner) and partner, widens)
  return core.make(C.bw_empty, 0, nil, dtype.code, device):fill(value)
end

local function operands(a, b, device, widens)
  if check.is_number(a) and not check.is_number(b) then
    b = operand("the second operand", b, nil, device)
  end
  local left = operand("the first operand", a, b, device, widens)
  return left, operand("the second operand", b, left, device, widens)
end

local function binary(op, a, b)
  local widens = not KEEPS_DTYPE[op]
  return core.make(C.bw_binary, op, operands(a, b, from_lua.device_among(a, b), widens))
end

local function unary(op, t) return core.make(C.bw_unary, op, t) end

for _, event in ipairs({ "add", "sub", "mul", "div", "mod", "pow" }) do
  core.define_operator(event, function(a, b) return binary(OP[event], a, b) end)
end
core.define_operator("unm", function(t) return unary(OP.unm, t) end)

---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:eq(other) return binary(OP.eq, self, other) end

---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:ne(other) return binary(OP.ne, self, other) end

---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:lt(other) return binary(OP.lt, self, other) end

---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:le(other) return binary(OP.le, self, other) end

---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:gt(other) return binary(OP.lt, other, self) end

---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:ge(other) return binary(OP.le, other, self) end

---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:logical_and(other) return binary(OP["and"], self, other) end

---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:logical_or(other) return binary(OP["or"], self, other) end

---@return binwise.Tensor
function Tensor:logical_not() return unary(OP["not"], self) end

---@return binwise.Tensor
function Tensor:isnan() return unary(OP.isnan, self) end

---@return binwise.Tensor
function Tensor:isfinite() return unary(OP.isfinite, self) end

---@return binwise.Tensor
function Tensor:abs() return unary(OP.abs, self) end

---@return binwise.Tensor
function Tensor:floor() return unary(OP.floor, self) end

---@return binwise.Tensor
function Tensor:ceil() return unary(OP.ceil, self) end

---To the nearest whole number, and from halfway to the even one.
---@return binwise.Tensor
function Tensor:round() return unary(OP.round, self) end

---@return binwise.Tensor
function Tensor:sqrt() return unary(OP.sqrt, self) end

---@return binwise.Tensor
function Tensor:exp() return unary(OP.exp, self) end

---@return binwise.Tensor
function Tensor:log() return unary(OP.log, self) end

---@return binwise.Tensor
function Tensor:log2() return unary(OP.log2, self) end

---@return binwise.Tensor
function Tensor:log10() return unary(OP.log10, self) end

---NaN propagates, here and in `maximum`.
---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:minimum(other) return binary(OP.min, self, other) end

---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:maximum(other) return binary(OP.max, self, other) end

---The quotient that goes with `%`. An integer divided by 0 gives 0.
---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:floor_divide(other) return binary(OP.floor_divide, self, other) end

---Limits the elements to `lo` and `hi`. Either may be nil; NaN stays NaN.
---@param lo? binwise.TensorLike
---@param hi? binwise.TensorLike
---@return binwise.Tensor
function Tensor:clamp(lo, hi)
  local dtype, result = core.dtype_of(self), self
  -- A bound that no element can pass need not fit the dtype.
  if dtype.least and check.is_whole(lo) and tonumber(lo) < dtype.least then lo = nil end
  if dtype.least and check.is_whole(hi) and tonumber(hi) > dtype.limit - 1 then hi = nil end
  if type(lo) ~= "nil" then result = binary(OP.max, result, lo) end
  if type(hi) ~= "nil" then result = binary(OP.min, result, hi) end
  return rawequal(result, self) and self:clone() or result
end

---The elements where a bool mask is true, in one dimension.
---@param mask binwise.TensorLike
---@return binwise.Tensor
function Tensor:masked_select(mask)
  return core.make(C.bw_masked_select, self, from_lua.argument("mask", mask, self._device))
end

---`a` where the mask is true, `b` elsewhere.
---@param mask binwise.TensorLike
---@param a binwise.TensorLike
---@param b binwise.TensorLike
---@return binwise.Tensor
function bw.where(mask, a, b)
  local device = from_lua.device_among(mask, a, b)
  return core.make(C.bw_where, from_lua.argument("mask", mask, device), operands(a, b, device))
end

errors.refuse_extra_arguments(Tensor, "log round floor_divide")

return bw
