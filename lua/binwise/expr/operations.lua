-- The elementwise operations, which give a tensor, or an expression if an operand is one. C has
-- their table, and promotes their dtypes; this file gives Lua numbers a dtype.
local ffi = require("ffi")
local categories = require("binwise.expr.categories")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local lazy = require("binwise.expr.lazy")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local C, is_expr = native.C, node.is_expr

local KEEPS_DTYPE = {
  [C.BW_REMAINDER] = true,
  [C.BW_FLOOR_DIVIDE] = true,
  [C.BW_MINIMUM] = true,
  [C.BW_MAXIMUM] = true,
  [C.BW_BITWISE_AND] = true,
  [C.BW_BITWISE_OR] = true,
  [C.BW_BITWISE_XOR] = true,
  [C.BW_RIGHT_SHIFT] = true,
}
local COMPARES =
  { [C.BW_EQUAL] = true, [C.BW_NOT_EQUAL] = true, [C.BW_LESS] = true, [C.BW_LESS_EQUAL] = true }
local FIRST, SECOND = "the first operand", "the second operand"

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

-- Makes the function that turns two values into operands, from those for one value.
local function pairing(of_number, of_other)
  return function(a, b, device, widens)
    local left = not check.is_number(a) and of_other(FIRST, a, device)
    local right = not check.is_number(b) and of_other(SECOND, b, device)
    left = left or of_number(a, weak_dtype(a, right, widens), device)
    return left, right or of_number(b, weak_dtype(b, left, widens), device)
  end
end

local tensor_operands = pairing(
  function(number, dtype, device)
    return core.make(C.bw_empty, 0, nil, dtype.code, device):fill(number)
  end,
  from_lua.argument
)

local function lazy_numbers(name, value, device)
  return categories.as_numbers(name, lazy.expression(name, value, device))
end

local lazy_operands = pairing(node.of_number, lazy_numbers)

local function is_time(value) return is_expr(value) and value._is_time == true end

-- Text beside a time is read as a time. A file's column of text beside a number is read as numbers,
-- and its column of numbers beside text as text.
local function fitted(value, partner)
  if type(value) == "string" and is_time(partner) then
    local seconds = require("binwise.sources.fields").time(value)
    return seconds or errors.fail("%s is not a time such as 2015-01-31 10:00", errors.show(value))
  end
  if not (is_expr(value) and value._read_as) or value._is_time then return value end
  local is_beside_text = type(partner) == "string"
    or categories.is_text(partner) and not partner._read_as
  if not categories.is_text(value) then
    return is_beside_text and value._read_as("category") or value
  end
  if is_beside_text or categories.is_text(partner) then return value end
  return value._read_as(is_time(partner) and "time" or "number")
end

-- Both as expressions, if either is text.
local function text_operands(a, b, device)
  if check.is_number(a) and check.is_number(b) then return nil end
  local left, right = lazy.expression(FIRST, a, device), lazy.expression(SECOND, b, device)
  if categories.is_text(left) or categories.is_text(right) then return left, right end
  return nil
end

local function has_integer_categories(e)
  return is_expr(e) and e._levels and not categories.is_text(e)
end

local function with_dates_read(value)
  return is_expr(value) and value._has_dates and value._read_as("time") or value
end

local function compare(op, a, b, device)
  a, b = with_dates_read(a), with_dates_read(b)
  a, b = fitted(a, b), fitted(b, a)
  local left, right = text_operands(a, b, device)
  if left and right then return categories.compare(op, left, right) end
  local e = check.is_number(b) and a or check.is_number(a) and b ---@type any
  if not has_integer_categories(e) then
    return node.operation(op, lazy_operands(a, b, device, true))
  end
  return categories.compare_integers(e, function(integers)
    local first, second = rawequal(e, a) and integers or a, rawequal(e, a) and b or integers
    return core.make(C.bw_binary, op, tensor_operands(first, second, native.CPU, true))
  end, op == C.BW_NOT_EQUAL)
end

local function gives_time(op, a, b)
  if op == C.BW_ADD then return is_time(a) ~= is_time(b) end
  if op == C.BW_SUBTRACT then return is_time(a) and not is_time(b) end
  return (op == C.BW_MINIMUM or op == C.BW_MAXIMUM) and (is_time(a) or is_time(b))
end

local function with_number(op, t, number, number_is_first)
  local dtype = weak_dtype(number, t, not KEEPS_DTYPE[op])
  local scalar = check.scalar("value", number)
  return core.make(C.bw_binary_with_number, op, t, scalar, dtype.code, number_is_first)
end

local function binary(op, a, b)
  if type(b) == "number" and core.is_tensor(a) then return with_number(op, a, b, false) end
  if type(a) == "number" and core.is_tensor(b) then return with_number(op, b, a, true) end
  local device, widens = from_lua.device_among(a, b), not KEEPS_DTYPE[op]
  if not (is_expr(a) or is_expr(b)) then
    return core.make(C.bw_binary, op, tensor_operands(a, b, device, widens))
  end
  if COMPARES[op] then return compare(op, a, b, device) end
  local e = node.operation(op, lazy_operands(a, b, device, widens))
  return gives_time(op, a, b) and node.as_time(e) or e
end

local function unary(op, x)
  if is_expr(x) then return node.operation(op, lazy_numbers("the operand", x)) end
  return core.make(C.bw_unary, op, from_lua.argument("the operand", x))
end

---By name.
---@class binwise.operations
---@field operators table<string, function> for metatables
---@field methods table<string, function>
---@field operand_counts table<string, integer> of both
local operations =
  { operators = {}, methods = {}, operand_counts = { gt = 2, ge = 2, clamp = 3, bitwise_not = 1 } }
local methods = operations.methods

local IS_OPERATOR =
  { add = true, sub = true, mul = true, div = true, mod = true, pow = true, unm = true }

for op = 0, math.huge do
  local count = C.bw_op_operand_count(op)
  if count == 0 then break end
  local name = ffi.string(C.bw_op_name(op))
  if op ~= C.BW_PRODUCT_ERROR then
    local into = IS_OPERATOR[name] and operations.operators or methods
    into[name] = count == 1 and function(self) return unary(op, self) end
      or function(self, other) return binary(op, self, other) end
    operations.operand_counts[name] = count
  end
end

function methods:gt(other) return methods.lt(other, self) end

function methods:ge(other) return methods.le(other, self) end

-- Where bits are wanted, a Lua array is read as integers.
local function as_bits(value, partner)
  if type(value) ~= "table" then return value end
  return from_lua.argument("an operand", value, from_lua.device_among(partner), true)
end

for name in ("and or xor left_shift right_shift"):gmatch("%S+") do
  local method = methods["bitwise_" .. name]
  methods["bitwise_" .. name] = function(a, b) return method(as_bits(a, b), as_bits(b, a)) end
end

function methods:bitwise_not()
  local x = is_expr(self) and self or from_lua.argument("the operand", self, nil, true)
  local dtype = core.dtype_of(x)
  if dtype == dtypes.bool then return methods.logical_not(x) end
  return methods.bitwise_xor(x, dtype.least == 0 and dtype.limit - 1 or -1)
end

-- From this many elements, one pass repays the making of an expression.
local LEAST_FUSED = 2 ^ 16

local function clamp_in_one_pass(t, lo, hi)
  local made = { node.of_tensor(t) }
  made[2] = methods.maximum(made[1], lo)
  made[3] = methods.minimum(made[2], hi)
  local result = node.eval(made[3])
  node.release(made)
  return result
end

function methods:clamp(lo, hi)
  self = is_expr(self) and self or from_lua.argument("the operand", self)
  local dtype, result = core.dtype_of(self), self
  -- A bound that no element can pass need not fit the dtype.
  if dtype.least and check.is_whole(lo) and tonumber(lo) < dtype.least then lo = nil end
  if dtype.least and check.is_whole(hi) and tonumber(hi) > dtype.limit - 1 then hi = nil end
  local is_long = not is_expr(self) and self._device == native.CPU and self:numel() >= LEAST_FUSED
  if is_long and check.is_number(lo) and check.is_number(hi) then
    return clamp_in_one_pass(self, lo, hi)
  end
  if type(lo) ~= "nil" then result = methods.maximum(result, lo) end
  if type(hi) ~= "nil" then result = methods.minimum(result, hi) end
  return rawequal(result, self) and not is_expr(self) and self:clone() or result
end

---@param mask any
---@param a any
---@param b any
---@return binwise.Tensor
function operations.where(mask, a, b)
  local device = from_lua.device_among(mask, a, b)
  if not (is_expr(mask) or is_expr(a) or is_expr(b)) then
    mask = from_lua.argument("mask", mask, device)
    return core.make(C.bw_where, mask, tensor_operands(a, b, device))
  end
  if not (is_expr(mask) and mask._with_missing) then mask = lazy_numbers("mask", mask, device) end
  a, b = fitted(a, b), fitted(b, a)
  local left, right = text_operands(a, b, device)
  if left and right then return categories.where(mask, left, right) end
  local chosen = node.where(mask, lazy_operands(a, b, device))
  return (is_time(a) or is_time(b)) and node.as_time(chosen) or chosen
end

return operations
