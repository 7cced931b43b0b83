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
---@field dim? integer

---@class binwise.TopkOptions
---@field largest? boolean true by default
---@field dim? integer

local function dim_or_last(t, dim)
  if t._ndim == 0 then errors.fail("the tensor must have a dimension to work along, got none") end
  return check.position("dim", check.default(dim, -1), t._ndim)
end

local sort_options = check.options("descending", "dim")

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

local topk_options = check.options("largest", "dim")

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

---@param dim? integer|{ dim: integer } the last by default
---@return binwise.Tensor
function Tensor:softmax(dim)
  return core.make(C.bw_softmax, self, dim_or_last(self, check.lone_dim(dim)))
end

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

local unique_options = check.options("inverse")

---The distinct values, ascending, and how often each occurs. All NaNs are one value.
---@param x binwise.TensorLike
---@param options? { inverse?: boolean }
---@return binwise.Tensor values
---@return binwise.Tensor counts
---@return binwise.Tensor? inverse for each element of x, the offset of its value
function bw.unique(x, options)
  local wants_inverse = check.boolean("inverse", unique_options(options).inverse)
  x = from_lua.argument("x", x)
  local values, counts = core.make_two(C.bw_unique, x)
  if not wants_inverse then return values, counts end
  return values, counts, core.make(C.bw_searchsorted, values, x, false)
end

errors.refuse_extra_arguments(Tensor, "sort argsort topk softmax")
errors.refuse_extra_arguments(bw, "group unique")

return bw
