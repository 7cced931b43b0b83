-- Arguments as expressions, and handing those to the calls that read them in one pass.
local ffi = require("ffi")
local Levels = require("binwise.expr.levels")
local categorical = require("binwise.categorical")
local categories = require("binwise.expr.categories")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local handle = require("binwise.handle")
local memory = require("binwise.memory")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local C = native.C
local Points, Pointers = ffi.typeof("bw_lazy_points[?]"), ffi.typeof("const bw_expr *[?]")
local lazy = {}

---A tensor, a categorical, a string or an expression; or a number or an array to make a tensor from.
---@alias binwise.ExprLike binwise.TensorLike|binwise.Expr|binwise.Categorical|string

---Any value as an expression, which may give categories.
---@param name string
---@param value any
---@param device? integer where an array goes
---@param for_indexes? boolean plain numbers become int64
---@return binwise.Expr
function lazy.expression(name, value, device, for_indexes)
  if node.is_expr(value) then return value end
  if type(value) == "string" then return categories.of_string(value) end
  if categorical.is_categorical(value) then
    local codes = categorical.codes_on(value, device or native.CPU)
    return categories.of_codes(codes, Levels.of_list(value.values))
  end
  if type(value) == "boolean" or check.is_number(value) then
    return node.of_number(value, from_lua.dtype_of_one(value, for_indexes))
  end
  return node.of_tensor(from_lua.argument(name, value, device, for_indexes))
end

---An argument that is numbers, as an expression if it is one and otherwise as a tensor.
---@param name string
---@param value any
---@param device integer
---@param for_indexes? boolean
---@return binwise.Tensor
function lazy.argument(name, value, device, for_indexes)
  if node.is_expr(value) then return node.numeric(name, value) end
  return from_lua.argument(name, value, device, for_indexes)
end

---The same for weights or a sample, which may be left out, or be one number for all the points.
---@param name string
---@param value any
---@param device integer
---@return binwise.Tensor?
function lazy.optional(name, value, device)
  if type(value) == "nil" then return nil end
  return check.is_number(value) and lazy.expression(name, value)
    or lazy.argument(name, value, device)
end

---The option `where`.
---@param value any
---@param device integer
---@return binwise.Tensor? # or an expression
function lazy.where(value, device)
  if type(value) == "nil" then return nil end
  if type(value) == "string" then
    errors.fail("where must be a tensor or an expression, got text; give that to bw.expr first")
  end
  return lazy.argument("where", value, device)
end

---The argument x of a counting call, and the options `weights` and `where`.
---@param x any
---@param options table<string, any>
---@param for_indexes? boolean
---@return binwise.Tensor x
---@return binwise.Tensor? weights
---@return binwise.Tensor? where
function lazy.counted(x, options, for_indexes)
  x = lazy.argument("x", x, from_lua.device_among(options.weights, options.where), for_indexes)
  return x,
    lazy.optional("weights", options.weights, x._device),
    lazy.where(options.where, x._device)
end

---Calls a function that makes expressions and returns none. They are let go of at once, so that
---releasing a tensor that they read still frees it.
---@generic T
---@param body fun(): T
---@return T
function lazy.briefly(body)
  local made = {}
  local result = node.recording(made, body)
  node.release(made)
  return result
end

-- Points

---Each entry is a tensor or an expression.
---@class binwise.Points
---@field [integer] binwise.Tensor a column for each axis, and then any samples
---@field weights? binwise.Tensor
---@field where? binwise.Tensor
---@field dictionaries? (binwise.Handle?)[] category axes

---Whether a call must take these in one pass, and cannot take them as tensors.
---@param a any
---@param b any
---@param where? binwise.Tensor
---@return boolean
function lazy.is_needed(a, b, where)
  return type(where) ~= "nil" or node.is_expr(a) or node.is_expr(b)
end

---Calls `use` with a function that gives the C pointer of an expression or an axis, and keeps those
---until it returns. A tensor is given a node for that long, so that releasing it later frees it.
---@param use fun(pointer_to: fun(value: any): any): any, any
---@return any
---@return any
function lazy.with_pointers(use)
  local kept, made = {}, {}
  local first, second = use(function(value)
    if type(value) == "nil" then return nil end
    local is_tensor = core.has_tensor_type(value)
    local list = is_tensor and made or kept
    list[#list + 1] = is_tensor and node.of_tensor(value) or value
    return list[#list]._pointer
  end)
  for _, used in ipairs(kept) do
    handle.keep(used)
  end
  node.release(made)
  return first, second
end

---Calls `use` with a C array of bw_lazy_points.
---@param list binwise.Points[]
---@param use fun(points: any): any, any
---@return any
---@return any
function lazy.call(list, use)
  return lazy.with_pointers(function(pointer_to)
    local array = Points(#list)
    for i, points in ipairs(list) do
      local into = array[i - 1] --[[@as any]]
      for k = 1, #points do
        into.x[k - 1] = pointer_to(points[k])
        if points.dictionaries and points.dictionaries[k] then
          into.dictionaries[k - 1] = pointer_to(points.dictionaries[k])
        end
      end
      into.weights, into.where = pointer_to(points.weights), pointer_to(points.where)
    end
    return use(array)
  end)
end

---Calls `make(c_function, points, ...)`. A closure in the caller would keep LuaJIT from compiling it,
---even for plain tensors.
---@param make function
---@param c_function any
---@param points binwise.Points
---@param ... any
---@return any
---@return any
function lazy.count(make, c_function, points, ...)
  local arguments = { ... }
  return lazy.call(
    { points },
    function(array) return make(c_function, array, unpack(arguments)) end
  )
end

---The chosen values of each tensor or expression, as 1-D tensors.
---@param columns binwise.Tensor[]
---@param where? binwise.Tensor
---@return binwise.Tensor[]
function lazy.collect(columns, where)
  return (
    lazy.with_pointers(function(pointer_to)
      local pointers, made = Pointers(#columns), core.Tensors(#columns)
      for k, column in ipairs(columns) do
        pointers[k - 1] = pointer_to(column)
      end
      memory.call(C.bw_collect, made, pointers, #columns, pointer_to(where))
      return core.adopt_all(made, #columns)
    end)
  )
end

---A tensor of the chosen values of a tensor or an expression. Without `where` it has their shape.
---@param x binwise.Tensor
---@param where? binwise.Tensor
---@return binwise.Tensor
function lazy.chosen(x, where)
  if not where then return from_lua.argument("x", x) end
  return lazy.collect({ lazy.argument("x", x, x._device) }, where)[1]
end

return lazy
