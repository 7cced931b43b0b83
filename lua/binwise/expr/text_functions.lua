-- The functions of text. Each does its work once for each distinct value.
local categories = require("binwise.expr.categories")
local fields = require("binwise.sources.fields")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local lazy = require("binwise.expr.lazy")
local node = require("binwise.expr.node")
local patterns = require("binwise.expr.patterns")
local source_options = require("binwise.sources.options")

local fail, show = errors.fail, errors.show
local NAN = 0 / 0

---@type table<string, binwise.ExprFunction>
local functions = {}

local function as_text(name, value)
  local e = lazy.expression("s", value)
  if categories.is_text(e) then return e end
  if e._read_as then return e._read_as("category") end
  return fail("%s takes text, got %s", name, e._text)
end

local function constant(name, value)
  if type(value) == "string" then return value end
  return fail("the second argument of %s must be a string in quotes", name)
end

-- `make(s, argument)` gives the expression, which is then named for the call.
local function define(name, operand_count, make)
  local function call(s, argument)
    s = as_text(name, s) --[[@as binwise.Expr]]
    argument = type(argument) ~= "nil" and constant(name, argument) or nil
    local text = ("%s(%s%s)"):format(name, s._text, argument and ", " .. show(argument) or "")
    return node.renamed(make(s, argument), text)
  end
  functions[name] = { operand_count = operand_count, call = call }
end

local function define_test(name, make_test)
  define(
    name,
    2,
    function(s, argument) return categories.look_up(s, make_test(argument), false, dtypes.bool) end
  )
end

define_test("startswith", function(start)
  return function(text) return text:sub(1, #start) == start end
end)

define_test("endswith", function(ending)
  return function(text) return #text >= #ending and text:sub(#text - #ending + 1) == ending end
end)

define_test("contains", function(part)
  return function(text) return text:find(part, 1, true) ~= nil end
end)

define_test("matches", patterns.compile)

define("extract", 2, function(s, pattern)
  local find = patterns.compile(pattern)
  return categories.map(s, function(text) return (select(2, find(text))) end)
end)

for _, name in ipairs({ "lower", "upper" }) do
  define(name, 1, function(s)
    return categories.map(s, function(text) return patterns.change_case(text, name == "upper") end)
  end)
end

local function characters_in(bytes) return select(2, bytes:gsub("[^\128-\191]", "")) end

define(
  "length",
  1,
  function(s) return categories.look_up(s, characters_in, NAN, dtypes.float64) end
)

-- Reading text as another type. Text that is not of that type becomes missing.

define("number", 1, function(s)
  return categories.look_up(
    s,
    function(text) return fields.number(text, ".,") or NAN end,
    NAN,
    dtypes.float64
  )
end)

define("time", 2, function(s, format)
  format = source_options.time_format("the format", format)
  local function seconds_of(text)
    local seconds, is_ambiguous = fields.time(text, format)
    if is_ambiguous then
      fail('%s is ambiguous; give a format, as in time(s, "%%d/%%m/%%Y")', show(text))
    end
    return seconds or NAN
  end
  return node.as_time(categories.look_up(s, seconds_of, NAN, dtypes.float64))
end)

-- What is a number or a time already is left as it is.
local read_number, read_time = functions.number.call, functions.time.call

function functions.number.call(s)
  local e = lazy.expression("s", s)
  return categories.is_text(e) and read_number(e) or categories.as_numbers("s", e)
end

function functions.time.call(s, format)
  local e = lazy.expression("s", s)
  if e._is_time and not format then return e end
  if categories.is_text(e) or e._read_as then return read_time(e, format) end
  if format then fail("time takes a format only for text, got %s", e._text) end
  return node.as_time(categories.as_numbers("s", e):cast("float64"))
end

functions.time.least_operands = 1

return functions
