-- What the operators and the functions of an expression's text do.
local categories = require("binwise.expr.categories")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local keys = require("binwise.keys")
local lazy = require("binwise.expr.lazy")
local native = require("binwise.native")
local node = require("binwise.expr.node")
local operations = require("binwise.expr.operations")
local text_functions = require("binwise.expr.text_functions")
local time_functions = require("binwise.expr.time_functions")

local C, fail = native.C, errors.fail

---An operand is an expression, or else a number, a boolean or a string.
---@class binwise.ExprFunction
---@field operand_count integer
---@field least_operands? integer if it takes fewer too
---@field call function

---@type table<string, binwise.ExprFunction>, table<string, function>
local named, operators = {}, {}

local function is_constant(value) return type(value) == "boolean" or check.is_number(value) end

-- Constants give a constant, which then takes its partner's dtype as any Lua number does.
local function folding(call, wants_integers)
  return function(first, ...)
    local all_constant, any_expr, any_boxed = true, false, false
    for _, operand in ipairs({ first, ... }) do
      all_constant = all_constant and is_constant(operand)
      any_expr, any_boxed = any_expr or node.is_expr(operand), any_boxed or check.is_boxed(operand)
    end
    if not all_constant then return call(any_expr and first or lazy.expression("x", first), ...) end
    local is_integer = (any_boxed or wants_integers) and check.is_whole(first)
    return call(from_lua.convert("x", first, nil, is_integer), ...):item()
  end
end

-- A method needs an expression or a tensor as its first operand.
local function as_method(call)
  return function(first, ...)
    return call(core.is_tensor(first) and first or lazy.expression("x", first), ...)
  end
end

for _, name in ipairs(keys.names(operations.methods)) do
  local call, count = operations.methods[name], operations.operand_counts[name]
  call = folding(count == 2 and call or as_method(call), name:find("^bitwise_") ~= nil)
  named[name] = { operand_count = count, call = call }
end

named.where = { operand_count = 3, call = folding(operations.where) }

named.missing = {
  operand_count = 1,
  call = function(x) return categories.missing(lazy.expression("x", x)) end,
}

named.cast = {
  operand_count = 2,
  call = function(x, dtype)
    return node.cast(categories.as_numbers("x", lazy.expression("x", x)), dtype)
  end,
}

named.bin = {
  operand_count = 2,
  call = function(x, width)
    x = categories.as_numbers("x", lazy.expression("x", x))
    local text = ("bin(%s, %s)"):format(x._text, errors.show(width))
    return node.make(text, { x }, C.bw_expr_bin, x._pointer, check.number("width", width))
  end,
}

for _, module in ipairs({ text_functions, time_functions }) do
  for _, name in ipairs(keys.names(module)) do
    named[name] = module[name]
  end
end

for symbol, name in ("+ add - sub * mul / div % mod ^ pow"):gmatch("(%S+) (%S+)") do
  operators[symbol] = folding(operations.operators[name])
end
for symbol, name in ("// floor_divide == eq ~= ne < lt <= le > gt >= ge"):gmatch("(%S+) (%S+)") do
  operators[symbol] = named[name].call
end
operators.negate = folding(operations.operators.unm)

-- A bool that is missing counts as false, as a comparison with NaN does.
local function check_bool(keyword, value)
  if type(value) == "boolean" then return value end
  if node.is_expr(value) and value:dtype() == "bool" then
    return value._with_missing and node.named(value, value._text) or value
  end
  local advice = keyword == "not" and "write not (a < b), with parentheses"
    or "compare, as in x ~= 0"
  local shown = node.is_expr(value) and value:dtype() or errors.show(value)
  fail("%s takes bools, got %s; %s", keyword, shown, advice)
end

for _, keyword in ipairs({ "and", "or" }) do
  local call = named["logical_" .. keyword].call
  operators[keyword] = function(a, b) return call(check_bool(keyword, a), check_bool(keyword, b)) end
end
operators["not"] = function(a) return named.logical_not.call(check_bool("not", a)) end

local function as_text(value)
  return lazy.expression("x", check.is_number(value) and errors.plain(value) or value)
end

operators[".."] = function(a, b) return categories.concatenate(as_text(a), as_text(b)) end

return { named = named, operators = operators }
