-- t[mask], and t[mask] = value.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local node = require("binwise.expr.node")
local operations = require("binwise.expr.operations")

local fail = errors.fail
local masks = {}

---Whether a key is meant as a mask, and not as a position.
---@param key any
---@return boolean
function masks.is_mask(key) return type(key) == "table" or core.is_tensor(key) or node.is_expr(key) end

-- The mask in the shape of the first dimensions of t. With fewer dimensions than t, it is not
-- broadcast along the rows as `masked_select` does it, since in NumPy it chooses among them.
local function fitted(t, key)
  local mask = from_lua.argument("the mask", key, t._device)
  if core.dtype_of(mask) ~= dtypes.bool then
    fail(
      "t[...] takes one position or a mask of bools; write t:get(i, j) for an element, or t:take(offsets, dim)"
    )
  end
  local fits = mask._ndim <= t._ndim
  for d = 0, math.min(mask._ndim, t._ndim) - 1 do
    fits = fits and (mask._shape[d] == t._shape[d] or mask._ndim == t._ndim and mask._shape[d] == 1)
  end
  if not fits then
    fail(
      "the mask must have the first dimensions of the shape %s, got %s; masked_select broadcasts a mask",
      t:shape(),
      mask:shape()
    )
  end
  return mask._ndim == t._ndim and mask:expand(t:shape()) or mask
end

-- The shape of t, with `length` in place of the dimensions that the mask has.
local function shape_of_slices(t, mask, length) return { length, unpack(t:shape(), mask._ndim + 1) } end

---@param t binwise.Tensor
---@param key any
---@return binwise.Tensor
function masks.get(t, key)
  local mask = fitted(t, key)
  if mask._ndim == t._ndim then return t:masked_select(mask) end
  return t:reshape(shape_of_slices(t, mask, mask:numel())):take(mask:nonzero(), 1)
end

-- A tensor of t's shape, which has the slices of `values` in turn where the mask is true.
local function spread(values, t, mask)
  local count = mask:sum()
  local slices = t:new_zeros(shape_of_slices(t, mask, count), t:dtype()):copy(values)
  if count == 0 then return t end
  return slices:take((mask:cumsum() - 1):maximum(0), 1):reshape(t:shape())
end

---@param t binwise.Tensor
---@param key any
---@param value any one value, or what broadcasts to the shape of `t[mask]`
function masks.set(t, key, value)
  local mask = fitted(t, key)
  local is_one = type(value) == "boolean" or check.is_number(value)
  local source = is_one and t:new_zeros({}, t:dtype()):fill(value)
    or spread(from_lua.argument("the value", value, t._device), t, mask)
  while mask._ndim < t._ndim do
    mask = mask:unsqueeze(-1)
  end
  local changed = operations.where(mask, source, t)
  t:copy(changed)
  changed:release()
end

return masks
