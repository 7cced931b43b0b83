-- Random formulas, which can be applied to tensors and to expressions alike.
local bw = require("binwise")
local h = require("spec.support.helpers")

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    list[#list + 1] = word
  end
  return list
end

local UNARY =
  words([[logical_not isnan isinf isfinite abs sign floor ceil round trunc sqrt exp expm1
  log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh]])
local BINARY =
  words("eq ne lt le gt ge logical_and logical_or minimum maximum floor_divide atan2 hypot")
local NUMBERS = { 0, 1, 2, 3, -1, 0.5, -2.25, 100, 300, 2 ^ 40, 1e30 }
-- stylua: ignore
local OPERATORS = {
  ["+"] = function(a, b) return a + b end, ["-"] = function(a, b) return a - b end,
  ["*"] = function(a, b) return a * b end, ["/"] = function(a, b) return a / b end,
  ["%"] = function(a, b) return a % b end, ["^"] = function(a, b) return a ^ b end,
}

---`apply` takes the variables by name, and `text` means the same.
local function formula(text, apply) return { text = text, apply = apply } end

local function method(name, a, b)
  local text = ("%s(%s%s)"):format(name, a.text, b and ", " .. b.text or "")
  return formula(text, function(variables)
    local x = a.apply(variables)
    return x[name](x, b and b.apply(variables))
  end)
end

local function operator(symbol, a, b)
  local text = ("(%s %s %s)"):format(a.text, symbol, b.text)
  return formula(
    text,
    function(variables) return OPERATORS[symbol](a.apply(variables), b.apply(variables)) end
  )
end

local function number(value)
  return formula("(" .. h.show(value) .. ")", function() return value end)
end

local random_expressions = {}

---Earlier formulas are used again, so that subexpressions repeat.
function random_expressions.formulas(pick, names, count)
  local made = {}
  for k, name in ipairs(names) do
    made[k] = formula(name, function(variables) return variables[name] end)
  end
  for _ = 1, count do
    local kind, a, c, dtype = pick(1, 12), pick(made), pick(made), pick(h.DTYPES)
    local b = pick(1, 3) == 1 and number(pick(NUMBERS)) or pick(made)
    local symbol = pick({ "+", "-", "*", "+", "-", "*", "/", "%", "^" })
    made[#made + 1] = kind <= 2 and method(pick(UNARY), a)
      or kind <= 5 and method(pick(BINARY), a, b)
      or kind <= 8 and operator(symbol, a, b)
      or kind == 9 and operator(symbol, b, a)
      or kind == 10 and method("cast", a, formula('"' .. dtype .. '"', function() return dtype end))
      or kind == 11 and formula(
        "(-" .. a.text .. ")",
        function(variables) return -a.apply(variables) end
      )
      or formula(
        ("where(%s, %s, %s)"):format(c.text, a.text, b.text),
        function(variables)
          return bw.where(c.apply(variables), a.apply(variables), b.apply(variables))
        end
      )
  end
  return made
end

---Small values of any dtype, with some that are no numbers, in any layout on the device under test.
function random_expressions.tensor(pick, random, shape)
  local dtype = pick(h.DTYPES)
  local x = random:uniform(shape, dtype:find("^u") and 0 or -6, 9)
  if dtype == "bool" then x = x:gt(0) end
  if dtype:find("float") and pick(1, 2) == 1 then
    local odd = bw.tensor({ 0 / 0, math.huge, -math.huge, 0 }):take(random:integers(shape, 0, 4))
    x = bw.where(random:uniform(shape):lt(0.05), odd, x)
  end
  return h.laid_out(x:cast(dtype), pick(1, 5))
end

---The bytes of a tensor, with every NaN made the same.
function random_expressions.bits(t)
  if t:dtype():find("float") then t = bw.where(t:isnan(), 0 / 0, t) end
  return t:dtype() .. h.show(t:shape()) .. t:bytes()
end

return random_expressions
