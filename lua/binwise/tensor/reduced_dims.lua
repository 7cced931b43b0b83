-- What all reductions share: the dimensions that they work along, and the shapes of their results.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local lazy = require("binwise.expr.lazy")
local native = require("binwise.native")

local ALL, fail = native.ALL, errors.fail
local reduced_dims = {}

---The arguments of a reduction, along one dimension or of all the elements.
---@class binwise.Lines
---@field x binwise.Tensor or without a dimension an expression
---@field d integer the dimension as C counts them, or native.ALL
---@field weights? binwise.Tensor they broadcast against x
---@field where? binwise.Tensor only without a dimension
---@field skips_nan? boolean only for floats

local function weights_for(t, dim, given)
  if type(given) == "nil" then return nil end
  local weights = lazy.argument("weights", given, t._device)
  local shape, wanted = core.shape_of(weights), core.shape_of(t)
  if weights._ndim == 0 or tostring(shape) == tostring(wanted) then return weights end
  local d = check.is_number(dim) and check.position("dim", dim, t._ndim)
  if not d or weights._ndim ~= 1 or shape[1] ~= wanted[d + 1] then
    fail("weights must have the shape %s, or the length of a line along dim, got %s", wanted, shape)
  end
  for _ = d + 2, t._ndim do
    weights = weights:unsqueeze(-1)
  end
  return weights
end

local function set_of(dims)
  local set = {}
  for _, d in ipairs(dims) do
    set[d] = true
  end
  return set
end

-- t with the other dimensions first, and then those in the set as one.
local function merged(t, is_reduced)
  local order, reduced, shape, length = {}, {}, {}, 1
  for dim, own_length in ipairs(t:shape()) do
    table.insert(is_reduced[dim - 1] and reduced or order, dim)
    if is_reduced[dim - 1] then
      length = length * own_length
    else
      table.insert(shape, own_length)
    end
  end
  for _, dim in ipairs(reduced) do
    table.insert(order, dim)
  end
  table.insert(shape, length)
  return t:permute(order):reshape(shape)
end

---@param t binwise.Tensor or an expression
---@param dim any nil, a dimension, or an array of them
---@param options table<string, any>
---@return binwise.Lines
function reduced_dims.lines(t, dim, options)
  local where, weights = lazy.where(options.where, t._device), weights_for(t, dim, options.weights)
  if where and type(dim) ~= "nil" then fail("where cannot be given together with dim") end
  local x = (type(dim) == "nil" and lazy.argument or from_lua.argument)("self", t, t._device)
  local d = type(dim) ~= "table" and check.optional_dim(x, dim)
  if not d then
    local is_reduced = set_of(check.dims("dim", x, dim))
    weights = weights and merged(weights:expand(x:shape()), is_reduced)
    x = merged(x, is_reduced)
    d = x._ndim - 1
  end
  local skips_nan = check.boolean("skip_nan", options.skip_nan) and core.dtype_of(x).is_float
  return { x = x, d = d, weights = weights, where = where, skips_nan = skips_nan }
end

---Appends to `shape` that of a reduction of t.
---@param shape integer[]
---@param t binwise.Tensor or an expression
---@param dim any
---@param keepdim boolean
---@return integer[] shape
function reduced_dims.shape(shape, t, dim, keepdim)
  local is_reduced = dim and set_of(check.dims("dim", t, type(dim) == "table" and dim or { dim }))
  for d = 0, t._ndim - 1 do
    local is_kept = is_reduced and not is_reduced[d]
    if is_kept or keepdim then shape[#shape + 1] = is_kept and core.length(t, d) or 1 end
  end
  return shape
end

---Calls a reduction of a tensor or an expression on the lines, and keeps the dimensions.
---@param lines binwise.Lines
---@param method string
---@param x binwise.Tensor
---@return binwise.Tensor
function reduced_dims.keeping(lines, method, x)
  return x[method](
    x,
    lines.d ~= ALL and lines.d + 1 or nil,
    { keepdim = true, where = lines.where }
  )
end

---Turns a result that has kept the dimensions into a number, or a tensor without the lines' dimension.
---@param lines binwise.Lines
---@param kept binwise.Tensor
---@param dtype binwise.DtypeName of such a tensor
---@return any
function reduced_dims.dropping(lines, kept, dtype)
  return lines.d == ALL and kept:item() or kept:squeeze(lines.d + 1):cast(dtype)
end

---Whether no line has an element.
---@param lines binwise.Lines
---@return boolean
function reduced_dims.are_empty(lines)
  return lines.x:numel() == 0 or type(lines.where) ~= "nil" and not lines.where:any()
end

return reduced_dims
