-- Reductions: a number without `dim`, otherwise a tensor without that dimension.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local native = require("binwise.native")

local C = native.C

---@class binwise.Tensor
local Tensor = core.Tensor

local SUM, MEAN, MIN, MAX, ARGMAX = C.BW_SUM, C.BW_MEAN, C.BW_MIN, C.BW_MAX, C.BW_ARGMAX

local function reduce(t, reduction, dim)
  local result = core.make(C.bw_reduce, reduction, t, check.optional_dim(t, dim))
  if type(dim) ~= "nil" then return result end
  local value = result:item()
  result:release()
  if t:dtype() == "bool" and (reduction == MIN or reduction == MAX) then return value ~= 0 end
  return value
end

---Integers and bools add in int64, floats in float64.
---@param dim? integer
---@return any
function Tensor:sum(dim) return reduce(self, SUM, dim) end

---@param dim? integer
---@return any
function Tensor:mean(dim) return reduce(self, MEAN, dim) end

---@param dim? integer
---@return any
function Tensor:min(dim) return reduce(self, MIN, dim) end

---@param dim? integer
---@return any
function Tensor:max(dim) return reduce(self, MAX, dim) end

---The offset, from 0, of the first greatest element.
---@param dim? integer
---@return any
function Tensor:argmax(dim) return reduce(self, ARGMAX, dim) end

---Running sums along a dimension; without one, along the flattened tensor.
---@param dim? integer
---@return binwise.Tensor
function Tensor:cumsum(dim) return core.make(C.bw_cumsum, self, check.optional_dim(self, dim)) end

errors.refuse_extra_arguments(Tensor, "sum mean min max argmax cumsum")
