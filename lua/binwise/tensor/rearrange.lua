-- Copies in which elements move or repeat, and differences of neighbours.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local make = require("binwise.tensor.make")
local search = require("binwise.tensor.search")

local fail, show = errors.fail, errors.show

---@class binwise.Tensor
local Tensor = core.Tensor

---Each element less the one before it, so that the dimension gets shorter by one.
---@param dim? integer|{ dim: integer } the last by default
---@return binwise.Tensor
function Tensor:diff(dim)
  dim = check.position("dim", check.default(check.lone_dim(dim), -1), self._ndim) + 1
  local length = self:shape()[dim]
  local skipped = math.min(length, 1)
  return self:slice(dim, 1 + skipped, length) - self:slice(dim, 1, length - skipped)
end

local function roll_along(t, shift, dim)
  local length = t:shape()[dim]
  local wrapped = length > 0 and tonumber(check.int64(shift) % length + length) % length or 0
  local kept = length - wrapped
  return make.concat({ t:slice(dim, kept + 1, length), t:slice(dim, 1, kept) }, dim)
end

---Moves each element `shift` places on. Those that pass the end come round to the start.
---@param shift integer
---@param dim? integer|{ dim: integer } by default it rolls the flattened tensor, and keeps the shape
---@return binwise.Tensor
function Tensor:roll(shift, dim)
  shift, dim = check.integer("shift", shift), check.lone_dim(dim)
  if type(dim) == "nil" then return roll_along(self:flatten(), shift, 1):reshape(self:shape()) end
  return roll_along(self, shift, check.position("dim", dim, self._ndim) + 1)
end

local function check_count(name, value)
  local count = check.integer(name, value)
  if count < 0 then fail("%s must not be negative, got %s", name, show(value)) end
  return count
end

-- Makes a dimension `count` times as long, by way of a new one that stands at `place`.
local function stretch(t, dim, place, count)
  local shape, spread = t:shape(), t:shape()
  table.insert(spread, place, count)
  local copy = t:unsqueeze(place):expand(spread):clone()
  shape[dim] = shape[dim] * count
  return copy:reshape(shape)
end

---The whole tensor, so many times along each dimension.
---@param counts binwise.Shape they go with the last dimensions, and any more add leading ones
---@return binwise.Tensor
function Tensor:tile(counts)
  local ndim, lengths = check.shape("counts", counts)
  local tiled = self
  while tiled._ndim < ndim do
    tiled = tiled:unsqueeze(1)
  end
  for k = ndim, 1, -1 do
    local dim, count = tiled._ndim - ndim + k, check_count("counts", lengths[k - 1])
    if count ~= 1 or k == ndim then tiled = stretch(tiled, dim, dim, count) end
  end
  return ndim == 0 and self:clone() or tiled
end

local function repeated_offsets(counts, length)
  if counts._ndim ~= 1 or #counts ~= length or not core.dtype_of(counts).least then
    fail(
      "counts must be a whole number or %d of them, got %s%s",
      length,
      counts:dtype(),
      counts:shape()
    )
  end
  if length > 0 then check_count("counts", counts:min()) end
  local positions = make.arange(counts:sum()):to(counts:device())
  return search.searchsorted(counts:cumsum(), positions, { side = "right" })
end

---Each slice along a dimension, so many times in a row.
---@param counts integer|binwise.TensorLike one for all the slices, or one for each
---@param dim? integer|{ dim: integer } by default it repeats the elements of the flattened tensor
---@return binwise.Tensor
function Tensor:repeat_interleave(counts, dim)
  dim = check.lone_dim(dim)
  local t = type(dim) == "nil" and self:flatten() or self
  dim = check.position("dim", check.default(dim, 1), t._ndim) + 1
  if check.is_number(counts) then return stretch(t, dim, dim + 1, check_count("counts", counts)) end
  counts = from_lua.argument("counts", counts, t._device, true)
  return t:take(repeated_offsets(counts, t:shape()[dim]), dim)
end

errors.refuse_extra_arguments(Tensor, "diff roll tile repeat_interleave")
