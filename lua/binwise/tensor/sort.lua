-- Sorting, selecting and grouping, and softmax, which comes before them in routing.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local native = require("binwise.native")

local C = native.C

---@class binwise.Tensor
local Tensor = core.Tensor
---@class binwise.sort
local bw = {}

---@class binwise.SortOptions
---@field descending? boolean

---@class binwise.TopkOptions
---@field largest? boolean true by default

local function dim_or_last(t, dim)
  if t._ndim == 0 then errors.fail("the tensor must have a dimension to work along, got none") end
  return check.position("dim", check.default(dim, -1), t._ndim)
end

local sort_options = check.options("descending")

local function sort(c_function, t, dim, options)
  dim, options = check.dim_and_options(dim, options, sort_options)
  local descending = check.boolean("descending", options.descending)
  return core.make(c_function, t, dim_or_last(t, dim), descending)
end

---Each line in order. Equal values keep their order, NaN is the greatest, and -0 equals 0.
---@param dim? integer|binwise.SortOptions the last by default
---@param options? binwise.SortOptions
---@return binwise.Tensor
function Tensor:sort(dim, options) return sort(C.bw_sort, self, dim, options) end

---The offsets, from 0, of each line's elements in that order.
---@param dim? integer|binwise.SortOptions the last by default
---@param options? binwise.SortOptions
---@return binwise.Tensor
function Tensor:argsort(dim, options) return sort(C.bw_argsort, self, dim, options) end

local topk_options = check.options("largest")

---The k best of each line, best first. The lower offset wins a tie.
---@param k integer
---@param dim? integer|binwise.TopkOptions the last by default
---@param options? binwise.TopkOptions
---@return binwise.Tensor values
---@return binwise.Tensor offsets
function Tensor:topk(k, dim, options)
  dim, options = check.dim_and_options(dim, options, topk_options)
  local largest = check.boolean("largest", options.largest, true)
  return core.make_two(C.bw_topk, self, check.integer("k", k), dim_or_last(self, dim), largest)
end

---@param dim? integer the last by default
---@return binwise.Tensor
function Tensor:softmax(dim) return core.make(C.bw_softmax, self, dim_or_last(self, dim)) end

---A stable counting sort of the flattened ids. Group g is `order` from offset `offsets[g + 1]` up to
---`offsets[g + 2]`. Ids outside 0 to `groups - 1` come last.
---@param ids binwise.TensorLike
---@param groups integer
---@return binwise.Tensor order
---@return binwise.Tensor offsets
function bw.group(ids, groups)
  local checked = from_lua.argument("ids", ids, nil, true)
  return core.make_two(C.bw_group, checked, check.integer("groups", groups))
end

---The distinct values, ascending, and how often each occurs. All NaNs are one value.
---@param x binwise.TensorLike
---@return binwise.Tensor values
---@return binwise.Tensor counts
function bw.unique(x) return core.make_two(C.bw_unique, from_lua.argument("x", x)) end

errors.refuse_extra_arguments(Tensor, "sort argsort topk softmax")
errors.refuse_extra_arguments(bw, "group unique")

return bw
