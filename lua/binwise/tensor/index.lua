-- Calls whose data are offsets, counted from 0.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local memory = require("binwise.memory")
local native = require("binwise.native")

local C = native.C

---@class binwise.Tensor
local Tensor = core.Tensor

local PUTS =
  { assign = C.BW_PUT_ASSIGN, add = C.BW_PUT_ADD, min = C.BW_PUT_MIN, max = C.BW_PUT_MAX }

local function index_for(t, index) return from_lua.argument("index", index, t._device, true) end

local function scatter(t, index, values, dim, put)
  local source = from_lua.argument("values", values, t._device)
  memory.call(
    C.bw_scatter,
    t,
    index_for(t, index),
    source,
    check.position("dim", dim, t._ndim),
    put
  )
  return t
end

---A copy with `values` put at `index` along a dimension.
---@param index binwise.TensorLike
---@param values binwise.TensorLike
---@param dim integer
---@param reduce? "assign"|"add"|"min"|"max"
---@return binwise.Tensor
function Tensor:put_along_axis(index, values, dim, reduce)
  local put = check.choice("reduce", check.default(reduce, "assign"), PUTS)
  return scatter(self:clone(), index, values, dim, put)
end

---Adds `values` at `index` along a dimension, in place. Floats add in float64 and round once.
---@param index binwise.TensorLike
---@param values binwise.TensorLike
---@param dim integer
---@return binwise.Tensor self
function Tensor:scatter_add(index, values, dim) return scatter(self, index, values, dim, PUTS.add) end

---@param index binwise.TensorLike
---@param dim integer
---@return binwise.Tensor
function Tensor:take_along_axis(index, dim)
  local d = check.position("dim", dim, self._ndim)
  return core.make(C.bw_take_along_axis, self, index_for(self, index), d)
end

---The slices along a dimension at these offsets; without one, elements of the flattened tensor.
---@param index binwise.TensorLike its dimensions take the place of `dim`
---@param dim? integer
---@return binwise.Tensor
function Tensor:take(index, dim)
  return core.make(C.bw_take, self, index_for(self, index), check.optional_dim(self, dim))
end

---The offsets, in the flattened tensor, of the elements that are not 0.
---@return binwise.Tensor
function Tensor:nonzero() return core.make(C.bw_nonzero, self) end

errors.refuse_extra_arguments(Tensor, "take nonzero")
