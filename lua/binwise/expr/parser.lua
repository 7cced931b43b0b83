-- From text to an expression, by precedence climbing. The text is never run: all that it can reach
-- is its variables and the entries of functions.lua.
local check = require("binwise.check")
local errors = require("binwise.errors")
local functions = require("binwise.expr.functions")
local keys = require("binwise.keys")
local lazy = require("binwise.expr.lazy")
local node = require("binwise.expr.node")
local safe = require("binwise.text")
local tokens = require("binwise.expr.tokens")

local fail, operators = errors.fail, functions.operators
local MOST_BYTES, MOST_NESTING, MOST_OPERATIONS = 64 * 1024, 200, 10000

-- Lua's levels, from the loosest.
local COMPARING, UNARY = 3, 7
local LEVELS, GROUPS_RIGHT = { ["^"] = UNARY + 1 }, { [".."] = true, ["^"] = true }
for level, symbols in ipairs({ "or", "and", "== ~= < <= > >= in", "..", "+ -", "* / // %" }) do
  for symbol in symbols:gmatch("%S+") do
    LEVELS[symbol] = level
  end
end

---The columns of a frame, or the aggregates of its groups.
---@class binwise.Scope
---@field names string[]
---@field find fun(name: string, is_exact?: boolean): binwise.Expr?
---@field aggregates? table<string, fun(arguments: string[]): binwise.Expr> each gets the text of its arguments

---@class binwise.Parser
---@field text string
---@field variables table<string, any>
---@field columns? binwise.Scope for the names that no variable has
---@field token binwise.Token the next one to be used
---@field place integer the byte that an error would be about
---@field device integer
---@field nesting integer
---@field operations integer
---@field known table<string, any> the variables that have been used
local Parser = {}
local with_methods = { __index = Parser }

---@return binwise.Token # the one that is passed over
function Parser:advance()
  local passed = self.token
  self.place = tokens.next_start(self.text, passed.stop)
  self.token = tokens.read(self.text, self.place)
  return passed
end

---@param wanted string
function Parser:refuse_token(wanted)
  local token = self.token
  self.place = token.start
  if token.kind == "end" then fail("%s is missing at the end", wanted) end
  local advice = token.kind == "not" and "; write not (x in (a, b))"
    or token.kind == "name" and "; write a name that has spaces between backticks"
    or ""
  fail(
    "%s was expected, got %s%s",
    wanted,
    errors.show(self.text:sub(token.start, token.stop)),
    advice
  )
end

---@param kind string
function Parser:expect(kind)
  if self.token.kind ~= kind then self:refuse_token(kind) end
  self:advance()
end

---@param token binwise.Token where the operation is written
---@param call function
---@param ... any
---@return any
function Parser:apply(token, call, ...)
  self.place, self.operations = token.start, self.operations + 1
  if self.operations > MOST_OPERATIONS then fail("there must be at most 10,000 operations") end
  return call(...)
end

-- Names

-- The names that start most like the given one, whatever their case.
local function likeliest(names, given)
  local function shared(name)
    local length = 0
    while length < #given and name:lower():byte(length + 1) == given:lower():byte(length + 1) do
      length = length + 1
    end
    return length
  end
  local ranked, listed = {}, {}
  for k, name in ipairs(names) do
    ranked[k] = { name = name, shared = shared(name), order = k }
  end
  table.sort(
    ranked,
    function(a, b) return a.shared > b.shared or a.shared == b.shared and a.order < b.order end
  )
  for k = 1, math.min(#ranked, 8) do
    listed[k] = safe.shortened(tokens.written(ranked[k].name), 40)
  end
  return table.concat(listed, ", ") .. (#ranked > #listed and ", ..." or "")
end

---@param token binwise.Token
---@return any
function Parser:variable(token)
  local name = token.value
  self.place = token.start
  if type(self.known[name]) ~= "nil" then return self.known[name] end
  local value = self.variables[name]
  if type(value) == "nil" and self.columns then value = self.columns.find(name, name == "pi") end
  if type(value) == "boolean" or type(value) == "string" or check.is_number(value) then
    return value
  elseif type(value) ~= "nil" then
    local e = lazy.expression("the variable " .. errors.show(name), value, self.device)
    self.known[name] = node.renamed(e, safe.shortened(tokens.written(name), 40))
    return self.known[name]
  end
  if name == "pi" then return math.pi end
  local names, of_columns = keys.names(self.variables), self.columns and self.columns.names or {}
  table.move(of_columns, 1, #of_columns, #names + 1, names)
  local there_are = #names > 0 and "there are " .. likeliest(names, name) or "there are none"
  fail("unknown name %s; %s, and text goes in quotes", errors.show(name), there_are)
end

---Reads `(a, b, ...)`.
---@return any[]
function Parser:list()
  self:expect("(")
  local values = {}
  while self.token.kind ~= ")" and (#values == 0 or self.token.kind == ",") do
    if #values > 0 then self:advance() end
    values[#values + 1] = self:expression(1)
  end
  self:expect(")")
  return values
end

---Passes over `(a, b, ...)`, and gives the text of each.
---@return string[]
function Parser:unparsed_list()
  local texts, depth, start = {}, 1, self:advance().stop + 1
  while depth > 0 do
    if self.token.kind == "end" then self:refuse_token(")") end
    local token = self:advance()
    depth = depth + (token.kind == "(" and 1 or token.kind == ")" and -1 or 0)
    if depth == 0 or depth == 1 and token.kind == "," then
      texts[#texts + 1], start =
        self.text:sub(start, token.start - 1):match("^%s*(.*%S)") or "", token.stop + 1
    end
  end
  return (#texts > 1 or texts[1] ~= "") and texts or {}
end

---@param token binwise.Token
---@return any
function Parser:call(token)
  local name, found = token.value, functions.named[token.value]
  local aggregates = self.columns and self.columns.aggregates or {}
  if aggregates[name] then return self:apply(token, aggregates[name], self:unparsed_list()) end
  self.place = token.start
  if not found then
    local names, others = keys.names(aggregates), keys.names(functions.named)
    table.move(others, 1, #others, #names + 1, names)
    fail("unknown function %s; there are %s", errors.show(name), likeliest(names, name))
  end
  local operands = self:list()
  self.place = token.start
  local least, most = found.least_operands or found.operand_count, found.operand_count
  if #operands < least or #operands > most then
    local count = least < most and ("%d or %d"):format(least, most) or most
    fail("%s takes %s argument%s, got %d", name, count, most == 1 and "" or "s", #operands)
  end
  return self:apply(token, found.call, unpack(operands))
end

-- Operators

---@return any
function Parser:operand()
  local kind = self.token.kind
  if kind == "value" then return self:advance().value end
  if kind == "name" then
    local token = self:advance()
    if self.token.kind == "(" then return self:call(token) end
    return self:variable(token)
  end
  if kind == "-" or kind == "not" then
    local token = self:advance()
    return self:apply(token, operators[kind == "-" and "negate" or kind], self:expression(UNARY))
  end
  if kind ~= "(" then self:refuse_token("a value") end
  self:advance()
  local inside = self:expression(1)
  self:expect(")")
  return inside
end

---@param token binwise.Token
---@param value any
---@return any
function Parser:is_in_list(token, value)
  local found = false
  for k, listed in ipairs(self:list()) do
    local is_equal = self:apply(token, operators["=="], value, listed)
    found = k == 1 and is_equal or k > 1 and operators["or"](found, is_equal)
  end
  return found
end

---Reads as far as the operators bind at least as tightly as this level.
---@param least_level integer
---@return any
function Parser:expression(least_level)
  if self.nesting > MOST_NESTING then fail("the nesting must not pass %d", MOST_NESTING) end
  self.nesting = self.nesting + 1
  local left = self:operand()
  while (LEVELS[self.token.kind] or 0) >= least_level do
    local token = self:advance()
    local level = LEVELS[token.kind]
    if token.kind == "in" then
      left = self:is_in_list(token, left)
    else
      local right = self:expression(GROUPS_RIGHT[token.kind] and level or level + 1)
      left = self:apply(token, operators[token.kind], left, right)
    end
    if level == COMPARING and LEVELS[self.token.kind] == COMPARING then
      self.place = self.token.start
      fail("comparisons do not chain; write a < b and b < c")
    end
  end
  self.nesting = self.nesting - 1
  return left
end

---@return binwise.Expr
function Parser:whole()
  self:advance()
  local value = self:expression(1)
  if self.token.kind ~= "end" then self:refuse_token("an operator") end
  return lazy.expression("x", value)
end

-- The text round a byte, over a line that points at it.
local function pointing_at(text, place)
  local function shown(from, to) return safe.printable((text:sub(from, to):gsub("%s", " "))) end
  local first = math.max(1, place - 40)
  local before = (first > 1 and "..." or "") .. shown(first, place - 1)
  local after = shown(place, place + 39) .. (place + 39 < #text and "..." or "")
  return ("\n  %s%s\n  %s^"):format(before, after, (" "):rep(safe.width(before)))
end

---@param text string
---@param variables table<string, any>
---@param device integer where variables that are arrays go
---@param columns? binwise.Scope
---@return binwise.Expr
local function parse(text, variables, device, columns)
  if #text > MOST_BYTES then fail("the text must be at most 64 KiB, got %d bytes", #text) end
  local parser = setmetatable({
    text = text,
    variables = variables,
    columns = columns,
    device = device,
    token = { stop = 0 },
    nesting = 0,
    operations = 0,
    known = {},
  }, with_methods)
  local succeeded, result = pcall(parser.whole, parser)
  if not succeeded then
    if not errors.is_own(result) then error(result, 0) end
    local reason = errors.reason(result)
    local is_placed = reason:find("%^$") -- in the argument of an aggregate
    fail("%s%s", reason, is_placed and "" or pointing_at(text, parser.place))
  end
  return result
end

return parse
