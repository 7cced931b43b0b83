-- Products of matrices and of vectors.
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local lazy = require("binwise.expr.lazy")
local native = require("binwise.native")

---@class binwise.Tensor
local Tensor = core.Tensor

---The product of the matrices in the last two dimensions, while the others broadcast. A vector is a
---row on the left and a column on the right, and the result lacks that dimension.
---@param other binwise.TensorLike
---@return binwise.Tensor
function Tensor:matmul(other)
  return core.make(native.C.bw_matmul, self, from_lua.argument("other", other, self._device))
end

---The inner product of two vectors, in float64 or int64.
---@param other binwise.TensorLike
---@return any
function Tensor:dot(other)
  other = from_lua.argument("other", other, self._device)
  if self._ndim ~= 1 or other._ndim ~= 1 or #self ~= #other then
    errors.fail(
      "it takes two vectors of one length, got the shapes %s and %s; matmul takes matrices",
      self:shape(),
      other:shape()
    )
  end
  return lazy.briefly(function()
    local own = lazy.expression("self", self)
    local has_floats = core.dtype_of(self).is_float or core.dtype_of(other).is_float
    return ((has_floats and own:cast("float64") or own) * other):sum()
  end)
end

errors.refuse_extra_arguments(Tensor, "matmul dot")
