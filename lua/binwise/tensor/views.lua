-- Views: new shapes and strides over the same storage.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local native = require("binwise.native")

local C, fail, show = native.C, errors.fail, errors.show

---@class binwise.Tensor
local Tensor = core.Tensor

---Copies only if no view has the shape.
---@param shape binwise.Shape one entry may be -1
---@return binwise.Tensor
function Tensor:reshape(shape) return core.make(C.bw_reshape, self, check.shape("shape", shape)) end

---All the elements in one dimension. It copies only if it must.
---@return binwise.Tensor
function Tensor:flatten() return self:reshape(self:numel()) end

---The positions `first` to `last` along a dimension, both included.
---@param dim integer
---@param first integer
---@param last integer `first - 1` gives an empty slice
---@param step? integer
---@return binwise.Tensor
function Tensor:slice(dim, first, last, step)
  local d = check.position("dim", dim, self._ndim)
  local length = core.length(self, d)
  local from, to = check.integer("first", first), check.integer("last", last)
  if from < 0 then from = from + length + 1 end
  if to < 0 then to = to + length + 1 end
  if from < 1 or to > length or to < from - 1 then
    fail(
      "first and last must be in order within 1 to %d, got %s and %s",
      length,
      show(first),
      show(last)
    )
  end
  return core.make(C.bw_slice, self, d, from - 1, to, check.integer("step", check.default(step, 1)))
end

---One position along a dimension, without that dimension.
---@param dim integer
---@param i integer
---@return binwise.Tensor
function Tensor:select(dim, i)
  local d = check.position("dim", dim, self._ndim)
  return core.make(C.bw_select, self, d, check.position("position", i, core.length(self, d)))
end

---Swaps two dimensions; without them, reverses all.
---@param d1? integer
---@param d2? integer
---@return binwise.Tensor
function Tensor:transpose(d1, d2)
  local ndim = self._ndim
  if type(d1) ~= "nil" or type(d2) ~= "nil" then
    return core.make(
      C.bw_transpose,
      self,
      check.position("d1", d1, ndim),
      check.position("d2", d2, ndim)
    )
  end
  local reversed = {}
  for d = 1, ndim do
    reversed[d] = ndim + 1 - d
  end
  return self:permute(reversed)
end

---Puts the dimensions in another order.
---@param dims integer[] the one that comes first, the one that comes second, and so on
---@return binwise.Tensor
function Tensor:permute(dims)
  local wanted = check.dims("dims", self, dims)
  if #wanted ~= self._ndim then
    fail("dims must name all %d dimensions, got %d", self._ndim, #wanted)
  end
  local view = self:to(self:device()) -- a view, so that releasing it leaves this tensor
  for place, d in ipairs(wanted) do
    view._shape[place - 1], view._strides[place - 1] = self._shape[d], self._strides[d]
  end
  return view
end

---The elements at (i, i + offset) in two dimensions, as a last dimension that replaces those.
---@param offset? integer 0 by default
---@param d1? integer 1 by default
---@param d2? integer 2 by default
---@return binwise.Tensor
function Tensor:diagonal(offset, d1, d2)
  if self._ndim < 2 then
    fail("the tensor must have two or more dimensions, got shape %s", self:shape())
  end
  return core.make(
    C.bw_diagonal,
    self,
    check.integer("offset", check.default(offset, 0)),
    check.position("d1", check.default(d1, 1), self._ndim),
    check.position("d2", check.default(d2, 2), self._ndim)
  )
end

---@param dim integer
---@return binwise.Tensor
function Tensor:flip(dim) return core.make(C.bw_flip, self, check.position("dim", dim, self._ndim)) end

---Adds a dimension of length 1, which becomes the result's dimension `dim`.
---@param dim integer
---@return binwise.Tensor
function Tensor:unsqueeze(dim)
  local shape = self:shape()
  table.insert(shape, check.position("dim", dim, #shape + 1) + 1, 1)
  return self:reshape(shape)
end

---Removes one dimension of length 1, or all of them.
---@param dim? integer
---@return binwise.Tensor
function Tensor:squeeze(dim)
  local chosen, shape = check.optional_dim(self, dim), {}
  for d, length in ipairs(self:shape()) do
    if d - 1 == chosen and length ~= 1 then fail("dim %d must have length 1, got %d", d, length) end
    if length ~= 1 or (chosen ~= native.ALL and d - 1 ~= chosen) then shape[#shape + 1] = length end
  end
  return self:reshape(shape)
end

---Repeats dimensions of length 1, and adds leading ones, without copying. It cannot be written to.
---@param shape binwise.Shape
---@return binwise.Tensor
function Tensor:expand(shape) return core.make(C.bw_expand, self, check.shape("shape", shape)) end

errors.refuse_extra_arguments(
  Tensor,
  "reshape flatten slice select transpose permute diagonal flip unsqueeze squeeze expand"
)
