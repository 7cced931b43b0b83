-- bw.lazy, bw.expr and bw.is_expr, and the methods of expressions.
local categorical = require("binwise.categorical")
local categories = require("binwise.expr.categories")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local keys = require("binwise.keys")
local lazy = require("binwise.expr.lazy")
local masks = require("binwise.tensor.masks")
local native = require("binwise.native")
local node = require("binwise.expr.node")
local operations = require("binwise.expr.operations")
local reductions = require("binwise.tensor.reduce")

require("binwise.tensor")

local fail, metatable = errors.fail, node.metatable

---@class binwise.Expr
local Expr = node.Expr

local function as_tensor(e) return from_lua.argument("self", e) end

-- Any call that has no better way evaluates it first.
for _, name in ipairs(keys.names(core.Tensor)) do
  local method = core.Tensor[name]
  Expr[name] = operations.methods[name]
    or reductions[name]
    or function(self, ...) return method(as_tensor(self), ...) end
end

local function refuse_writing() fail("an expression has no memory of its own; call eval first") end

for name in ("set fill copy scatter_add data strides release"):gmatch("%S+") do
  Expr[name] = refuse_writing
end

---Does the work.
---@return any # a tensor, or a categorical
function Expr:eval()
  local found = node.eval(self)
  return self._levels and categorical.new(found, self._levels:list()) or found
end

---@return binwise.DtypeName|"category"
function Expr:dtype() return self._levels and "category" or core.dtype_of(self).name end

---@return integer[]
function Expr:shape() return core.shape_of(self) end

---@return integer
function Expr:ndim() return self._ndim end

---@return integer
function Expr:numel()
  local count = 1
  for _, length in ipairs(self:shape()) do
    count = count * length
  end
  return count
end

---@return string
function Expr:device() return core.device_name(self._device) end

---@param dtype binwise.DtypeName
---@return binwise.Expr
function Expr:cast(dtype) return node.cast(categories.as_numbers("self", self), dtype) end

errors.refuse_extra_arguments(Expr, "shape")
errors.publish_methods(Expr, "an expression", node.is_expr)

local function define_operator(event, body, name)
  metatable["__" .. event] = errors.public(name or event, body)
end

for _, event in ipairs(keys.names(operations.operators)) do
  define_operator(event, operations.operators[event])
end
for _, event in ipairs({ "lt", "le" }) do
  define_operator(event, core.refuse_comparison)
end
define_operator("len", core.first_length)
define_operator("tostring", function(e) return e._text end)
define_operator("newindex", refuse_writing, "set")

local element_of = errors.public("get", function(e, i)
  if masks.is_mask(i) then return masks.get(as_tensor(e), i) end
  if e._ndim == 0 then fail("an expression of no dimensions has no position %s", errors.show(i)) end
  local part = node.select(node.numeric("self", e), 0, check.position("position", i, #e))
  return part._ndim == 0 and node.eval(part):item() or part._ndim > 0 and part
end)

function metatable.__index(e, key)
  if type(key) == "string" then return node.fields(e)[key] end
  return element_of(e, key)
end

---@class binwise.expr
local bw = {}

---An expression that stands for a tensor or a categorical.
---@param t binwise.ExprLike
---@return binwise.Expr
function bw.lazy(t) return lazy.expression("t", t) end

---An expression from text in Lua's syntax, which is parsed and never run.
---@param text string
---@param variables? table<string, binwise.ExprLike>
---@return binwise.Expr
function bw.expr(text, variables)
  local parse = require("binwise.expr.parser")
  return parse(check.string("text", text), check.variables(variables), native.CPU)
end

---@param value any
---@return boolean
function bw.is_expr(value) return node.is_expr(value) end

return bw
