-- Reading and writing elements.
local ffi = require("ffi")
local new_table = require("table.new")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local handle = require("binwise.handle")
local masks = require("binwise.tensor.masks")
local memory = require("binwise.memory")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local C, fail = native.C, errors.fail
local Scalar, Position = ffi.typeof("bw_scalar"), ffi.typeof("int64_t[16]")
local Reals, Integers = ffi.typeof("double[?]"), ffi.typeof("int64_t[?]")

---@class binwise.Tensor
local Tensor = core.Tensor

local function fill_position(position, t, d, i, ...)
  if d == t._ndim then return position end
  position[d] = check.position("position", i, core.length(t, d))
  return fill_position(position, t, d + 1, ...)
end

local function position_in(t, count, ...)
  if count ~= t._ndim then
    fail("a position for each of the %d dimensions is needed, got %d", t._ndim, math.max(count, 0))
  end
  return fill_position(Position(), t, 0, ...)
end

local function read(t, position)
  local value = Scalar() --[[@as any]]
  memory.call(C.bw_get, value, t, position)
  if t._dtype == dtypes.bool.code then return value.integer ~= 0 end
  return value.is_integer and check.unbox(value.integer) or value.real
end

---@param ... integer one position for each dimension
---@return any # a number, a boxed integer beyond 2^53, or a boolean
function Tensor:get(...) return read(self, position_in(self, select("#", ...), ...)) end

---@param ... any one position for each dimension, then the value
---@return binwise.Tensor self
function Tensor:set(...)
  local position = position_in(self, select("#", ...) - 1, ...)
  memory.call(C.bw_set, self, position, check.scalar("value", (select(-1, ...))))
  return self
end

---The only element.
---@return any
function Tensor:item()
  local count = self:numel()
  if count ~= 1 then fail("the tensor must have exactly one element, got %d", count) end
  return read(self, Position())
end

local function list_values(values, first, length, dtype)
  local list = new_table(length, 0)
  for i = 1, length do
    local value = values[first + i - 1]
    if dtype == dtypes.bool then
      list[i] = value ~= 0
    else
      list[i] = dtype.is_float and value or check.unbox(value)
    end
  end
  return list
end

-- The array at that depth which comes `number`th, counted from 0.
local function nest(t, values, depth, number)
  local length = core.length(t, depth)
  if depth == t._ndim - 1 then
    return list_values(values, number * length, length, core.dtype_of(t))
  end
  local list = new_table(length, 0)
  for i = 1, length do
    list[i] = nest(t, values, depth + 1, number * length + i - 1)
  end
  return list
end

---The elements as nested arrays; with no dimensions, the element itself.
---@return any
function Tensor:totable()
  if self._ndim == 0 then return self:item() end
  local entries = 1
  for d = 0, self._ndim - 1 do
    entries = entries * core.length(self, d)
    if entries > from_lua.MOST_ENTRIES then
      fail(
        "the shape {%s} is past the limit of 2^27 entries in a table",
        table.concat(self:shape(), ",")
      )
    end
  end
  local values = core.dtype_of(self).is_float and Reals(entries) or Integers(entries)
  memory.call(C.bw_get_all, values, self)
  return nest(self, values, 0, 0)
end

---@param value binwise.Number|boolean
---@return binwise.Tensor self
function Tensor:fill(value)
  if core.is_tensor(value) or node.is_expr(value) then return self:copy(value) end
  memory.call(C.bw_fill, self, check.scalar("value", value))
  return self
end

---Overwrites the elements with those of `src`, broadcast and cast.
---@param src binwise.TensorLike
---@return binwise.Tensor self
function Tensor:copy(src)
  if node.is_expr(src) then
    ---@cast src binwise.Expr
    memory.call(C.bw_copy_expr, self, node.numeric("src", src)._pointer)
    return handle.keep(src, self)
  end
  memory.call(C.bw_copy, self, from_lua.argument("src", src, self._device))
  return self
end

local function row_of(t, i)
  if t._ndim == 0 then fail("a tensor of no dimensions has no position %s", errors.show(i)) end
  return core.make(C.bw_select, t, 0, check.position("position", i, core.length(t, 0)))
end

core.define_operator("index", function(t, i)
  if masks.is_mask(i) then return masks.get(t, i) end
  if t._ndim == 1 then return read(t, fill_position(Position(), t, 0, i)) end
  return row_of(t, i)
end, "get")

core.define_operator("newindex", function(t, i, value)
  if masks.is_mask(i) then
    masks.set(t, i, value)
  elseif type(value) == "table" or core.is_tensor(value) or node.is_expr(value) then
    row_of(t, i):copy(value)
  elseif t._ndim == 1 then
    t:set(i, value)
  else
    row_of(t, i):fill(value)
  end
end, "set")

errors.refuse_extra_arguments(Tensor, "item")
