-- Gives tensors the operators and the other elementwise calls.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local keys = require("binwise.keys")
local lazy = require("binwise.expr.lazy")
local native = require("binwise.native")
local operations = require("binwise.expr.operations")

---@alias binwise.Unary fun(self: binwise.Tensor): binwise.Tensor
---@alias binwise.Binary fun(self: binwise.Tensor, other: binwise.ExprLike): binwise.Tensor

---@class binwise.Tensor
---@field eq binwise.Binary
---@field ne binwise.Binary
---@field lt binwise.Binary
---@field le binwise.Binary
---@field gt binwise.Binary
---@field ge binwise.Binary
---@field logical_and binwise.Binary
---@field logical_or binwise.Binary
---@field minimum binwise.Binary NaN propagates, here and in `maximum`
---@field maximum binwise.Binary
---@field floor_divide binwise.Binary the quotient that goes with `%`; an integer divided by 0 gives 0
---@field atan2 binwise.Binary the angle of the point (other, self)
---@field hypot binwise.Binary
---@field bitwise_and binwise.Binary
---@field bitwise_or binwise.Binary
---@field bitwise_xor binwise.Binary
---@field bitwise_left_shift binwise.Binary gives int64, and passing that is an error
---@field bitwise_right_shift binwise.Binary
---@field bitwise_not binwise.Unary
---@field clamp fun(self: binwise.Tensor, lo?: binwise.ExprLike, hi?: binwise.ExprLike): binwise.Tensor
---@field logical_not binwise.Unary
---@field isnan binwise.Unary
---@field isinf binwise.Unary
---@field isfinite binwise.Unary
---@field abs binwise.Unary
---@field sign binwise.Unary
---@field floor binwise.Unary
---@field ceil binwise.Unary
---@field round binwise.Unary to the nearest whole number, and from halfway to the even one
---@field trunc binwise.Unary
---@field sqrt binwise.Unary
---@field exp binwise.Unary
---@field expm1 binwise.Unary
---@field log binwise.Unary
---@field log2 binwise.Unary
---@field log10 binwise.Unary
---@field log1p binwise.Unary
---@field sin binwise.Unary
---@field cos binwise.Unary
---@field tan binwise.Unary
---@field asin binwise.Unary
---@field acos binwise.Unary
---@field atan binwise.Unary
---@field sinh binwise.Unary
---@field cosh binwise.Unary
---@field tanh binwise.Unary
---@field asinh binwise.Unary
---@field acosh binwise.Unary
---@field atanh binwise.Unary
local Tensor = core.Tensor
---Each of those methods is a function here too.
---@class binwise.elementwise
local bw = {}

for _, event in ipairs(keys.names(operations.operators)) do
  core.define_operator(event, operations.operators[event])
end

errors.refuse_extra_arguments(operations.methods, "log round floor_divide atan")
for _, name in ipairs(keys.names(operations.methods)) do
  Tensor[name], bw[name] = operations.methods[name], operations.methods[name]
end

---The elements where a bool mask is true, in one dimension.
---@param mask binwise.TensorLike
---@return binwise.Tensor
function Tensor:masked_select(mask)
  return core.make(native.C.bw_masked_select, self, from_lua.argument("mask", mask, self._device))
end

local closeness_options = check.options("rtol", "atol", "equal_nan")

---Whether every element is within `atol + rtol * abs(other)` of the other's.
---@param other binwise.ExprLike
---@param options? { rtol?: number, atol?: number, equal_nan?: boolean } 1e-5, 1e-8 and false by default
---@return boolean
function Tensor:allclose(other, options)
  options = closeness_options(options)
  local rtol = check.number("rtol", check.default(options.rtol, 1e-5))
  local atol = check.number("atol", check.default(options.atol, 1e-8))
  local equal_nan = check.boolean("equal_nan", options.equal_nan)
  other = lazy.argument("other", other, self._device)
  return lazy.briefly(function()
    local a, b = lazy.expression("self", self):cast("float64"), lazy.expression("other", other)
    local gap, tolerance = (a - b):abs(), atol + rtol * b:cast("float64"):abs()
    local is_near = gap:le(tolerance):logical_and(b:isfinite())
    local is_close = is_near:logical_or(a:eq(b))
    return (equal_nan and is_close:logical_or(a:isnan():logical_and(b:isnan())) or is_close):all()
  end)
end

errors.refuse_extra_arguments(Tensor, "allclose")

---`a` where the mask is true, `b` elsewhere.
---@param mask binwise.ExprLike
---@param a binwise.ExprLike
---@param b binwise.ExprLike
---@return binwise.Tensor
function bw.where(mask, a, b) return operations.where(mask, a, b) end

return bw
