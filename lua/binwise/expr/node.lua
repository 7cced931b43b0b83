-- The expression type, and making its nodes in C. The other files in this folder add its methods.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local native = require("binwise.native")
local registry = require("binwise.tensor.registry")

local C = native.C
local Result = ffi.typeof("const bw_expr *[1]")

---Elementwise work that has not been done yet. It has the methods of a tensor.
---@class binwise.Expr: binwise.Tensor, binwise.Handle
---@field _has_device boolean an expression of constants goes with any
---@field _text string as `tostring` gives it
---@field _is_compound? boolean its text needs parentheses as an operand
---@field _levels? binwise.Levels then it gives codes, which stand for these
---@field _tensor? binwise.Tensor of a frame's column that is no more than this tensor
---@field _is_time? boolean it gives seconds since 1970
---@field _with_missing? binwise.Expr of a bool column that may lack values: float64, with NaN for those
---@field _read_as? fun(type: binwise.ColumnType): binwise.Expr of a file's column: the same as another type
---@field _has_dates? boolean such a column is text, but must be compared as times
local Expr = native.once("the methods of expressions", function() return {} end)

-- An expression is a userdata, as `#` of a table would quietly be 0. Its fields are its environment.
local template = native.once("the expression type", function() return newproxy(true) end)
local metatable, with_methods = getmetatable(template), { __index = Expr }
metatable.__name = "an expression"

local node = { Expr = Expr, metatable = metatable, fields = debug.getfenv }

---@param value any
---@return boolean
function node.is_expr(value) return type(value) == "userdata" and handle.is_a(value, metatable) end

---An expression that is e, but for some fields.
---@param e binwise.Expr|binwise.Handle
---@param fields table
---@return binwise.Expr
function node.with(e, fields)
  local outline = C.bw_expr_outline(e._pointer)
  fields._pointer, fields._owner = e._pointer, e._owner
  fields._dtype, fields._device, fields._ndim = outline._dtype, outline._device, outline._ndim
  fields._shape = outline._shape
  return debug.setfenv(newproxy(template), setmetatable(fields, with_methods)) --[[@as binwise.Expr]]
end

local LONGEST_TEXT = 200

---@type binwise.Handle[]? the nodes that `node.recording` is being asked for
local recorded

---Calls a C function whose first argument is its result.
---@param text string
---@param operands binwise.Expr[] those whose pointers are among the arguments
---@param c_function any
---@param ... any
---@return binwise.Expr
function node.make(text, operands, c_function, ...)
  local made = handle.make(Result, C.bw_expr_release, c_function, ...)
  if recorded then recorded[#recorded + 1] = made end
  local has_device = c_function == C.bw_lazy
  for _, operand in ipairs(operands) do
    has_device = handle.keep(operand, has_device or operand._has_device)
  end
  if #text > LONGEST_TEXT then text = "..." end
  return node.with(made, { _text = text, _has_device = has_device })
end

---The same expression under other text, and as the codes of some levels if those are given.
---@param e binwise.Expr
---@param text string
---@param levels? binwise.Levels
---@return binwise.Expr
function node.named(e, text, levels)
  return node.with(e, { _text = text, _has_device = e._has_device, _levels = levels })
end

-- What a frame knows of the values of one of its columns.
local FACTS = { "_tensor", "_is_time", "_with_missing", "_read_as", "_has_dates" }

---The same expression, with all that is known of its values, under other text.
---@param e binwise.Expr
---@param text string
---@param stand_in? binwise.Expr one that has e's values, and takes its place
---@return binwise.Expr
function node.renamed(e, text, stand_in)
  local renamed = node.named(stand_in or e, text, e._levels)
  for _, fact in ipairs(FACTS) do
    node.fields(renamed)[fact] = node.fields(e)[fact]
  end
  return renamed
end

---@param e binwise.Expr
---@return binwise.Expr # the same, as times
function node.as_time(e)
  local time = node.named(e, e._text)
  local fields = node.fields(time)
  fields._is_time, fields._is_compound, fields._tensor = true, e._is_compound, e._tensor
  return time
end

---@param t binwise.Tensor
---@return binwise.Expr
function node.of_tensor(t)
  return node.make(("%s[%s]"):format(t:dtype(), table.concat(t:shape(), ",")), {}, C.bw_lazy, t)
end

---@param value binwise.Number|boolean
---@param dtype binwise.Dtype
---@return binwise.Expr
function node.of_number(value, dtype)
  local scalar = check.scalar("value", value)
  return node.make(errors.show(value), {}, C.bw_expr_number, scalar, dtype.code)
end

-- stylua: ignore
local SYMBOLS = {
  add = "+", sub = "-", mul = "*", div = "/", floor_divide = "//", mod = "%", pow = "^", eq = "==",
  ne = "~=", lt = "<", le = "<=", logical_and = "and", logical_or = "or",
}

local function as_operand(e) return e._is_compound and "(" .. e._text .. ")" or e._text end

---The text of a call of the named operation.
---@param name string
---@param operands binwise.Expr[]
---@return string
function node.text_of(name, operands)
  local texts = {}
  for k, operand in ipairs(operands) do
    texts[k] = (SYMBOLS[name] or name == "unm") and as_operand(operand) or operand._text
  end
  if SYMBOLS[name] then return table.concat(texts, " " .. SYMBOLS[name] .. " ") end
  return name == "unm" and "-" .. texts[1] or ("%s(%s)"):format(name, table.concat(texts, ", "))
end

---@param op integer a bw_op
---@param a binwise.Expr
---@param b? binwise.Expr
---@return binwise.Expr
function node.operation(op, a, b)
  local name, operands = ffi.string(C.bw_op_name(op)), { a, b }
  local text = node.text_of(name, operands)
  local e = b and node.make(text, operands, C.bw_expr_binary, op, a._pointer, b._pointer)
    or node.make(text, operands, C.bw_expr_unary, op, a._pointer)
  node.fields(e)._is_compound = SYMBOLS[name] ~= nil or name == "unm"
  return e
end

---@param mask binwise.Expr
---@param a binwise.Expr
---@param b binwise.Expr
---@return binwise.Expr
function node.where(mask, a, b)
  local operands = { mask, a, b }
  local text = node.text_of("where", operands)
  return node.make(text, operands, C.bw_expr_where, mask._pointer, a._pointer, b._pointer)
end

---@param e binwise.Expr
---@param d integer counted from 0
---@param offset integer
---@return binwise.Expr
function node.select(e, d, offset)
  local text = ("select(%s, %d, %d)"):format(e._text, d + 1, offset + 1)
  return node.make(text, { e }, C.bw_expr_select, e._pointer, d, offset)
end

---@param e binwise.Expr
---@param dtype any
---@return binwise.Expr
function node.cast(e, dtype)
  local code = check.dtype(dtype).code
  return node.make(
    ('cast(%s, "%s")'):format(e._text, dtype),
    { e },
    C.bw_expr_cast,
    e._pointer,
    code
  )
end

---Refuses an expression that gives categories.
---@param name string
---@param e binwise.Expr
---@return binwise.Expr e
function node.numeric(name, e)
  if e._levels then errors.fail("%s must be numbers, got the categories %s", name, e._text) end
  return e
end

---Lets go now of expressions that no user has seen, and so of their shares of tensors.
---@param list binwise.Expr[]
function node.release(list)
  for _, e in ipairs(list) do
    registry.release(e._owner)
  end
end

---Calls `body`, which must run none of the user's code, and lists the nodes that it makes.
---@param list binwise.Expr[]
---@param body fun(argument: any): any, any
---@param argument any
---@return any
---@return any
function node.recording(list, body, argument)
  local outer = recorded
  recorded = list
  local succeeded, first, second = pcall(body, argument)
  recorded = outer
  if not succeeded then error(first, 0) end
  return first, second
end

---The values, or for categories their codes.
---@param e binwise.Expr
---@return binwise.Tensor
function node.eval(e) return handle.keep(e, core.make(C.bw_eval, e._pointer)) end

return node
