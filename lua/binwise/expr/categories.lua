-- Expressions of categories. Each gives codes, so work on the text is done once for each distinct
-- value, and its results are looked up.
local Levels = require("binwise.expr.levels")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local C, fail = native.C, errors.fail
local MISSING, MOST_PAIRS = -1, 2 ^ 20
local categories = {}

local function whole(number) return node.of_number(number, dtypes.int32) end

---@param codes binwise.Tensor
---@param levels binwise.Levels
---@return binwise.Expr
function categories.of_codes(codes, levels)
  local text = ("category[%s]"):format(table.concat(codes:shape(), ","))
  return node.named(node.of_tensor(codes), text, levels)
end

---@param value string
---@return binwise.Expr
function categories.of_string(value)
  return node.named(whole(0), errors.show(value), Levels.of_list({ value }))
end

---Whether the expression gives text. Categories can be integers too.
---@param e any
---@return boolean
function categories.is_text(e) return node.is_expr(e) and e._levels ~= nil and e._levels:is_text() end

local function take(entries, dtype, offsets)
  local listed = from_lua.convert("categories", entries, dtype)
  return node.make(offsets._text, { offsets }, C.bw_expr_take, listed, offsets._pointer)
end

---find(value) for each row of e.
---@param e binwise.Expr
---@param find fun(value: any): any
---@param if_missing any
---@param dtype binwise.Dtype
---@return binwise.Expr
local function look_up(e, find, if_missing, dtype)
  local entries = { if_missing }
  for k, value in ipairs(e._levels:list()) do
    entries[k + 1] = find(value)
  end
  return take(entries, dtype, node.operation(C.BW_SUBTRACT, e, whole(MISSING)))
end

categories.look_up = look_up

---An expression for arithmetic. Integer categories and bools that may be missing become float64, with
---NaN where one is. A file's column of text is read as numbers.
---@param name string
---@param e binwise.Expr
---@return binwise.Expr
function categories.as_numbers(name, e)
  if not e._levels then return e._with_missing or e end
  if categories.is_text(e) and e._read_as then return e._read_as("number") end
  if categories.is_text(e) then fail("%s must be numbers, got the text %s", name, e._text) end
  local function exactly(value)
    if type(value) ~= "number" then
      fail("float64 would round the category %s", errors.show(value))
    end
    return value
  end
  return node.named(look_up(e, exactly, 0 / 0, dtypes.float64), e._text)
end

---@param e binwise.Expr
---@return binwise.Expr
function categories.missing(e)
  local found = e._levels and node.operation(C.BW_EQUAL, e, whole(MISSING))
    or node.operation(C.BW_IS_NAN, e._with_missing or e)
  return node.named(found, node.text_of("missing", { e }))
end

---A list of distinct values, and a function that adds one and gives its code.
---@return binwise.Category[]
---@return fun(value: binwise.Category): integer
local function dictionary()
  local values, codes = {}, {}
  return values,
    function(value)
      if not codes[value] then
        codes[value], values[#values + 1] = #values, value
      end
      return codes[value]
    end
end

---change(text) for each row of e. It is missing where that is nil or empty.
---@param e binwise.Expr
---@param change fun(text: string): string?
---@return binwise.Expr
function categories.map(e, change)
  local values, code_of = dictionary()
  local function recode(text)
    local changed = change(text)
    return changed and changed ~= "" and code_of(changed) or MISSING
  end
  return node.named(look_up(e, recode, MISSING, dtypes.int32), e._text, Levels.of_list(values))
end

---Integer categories are compared with a number exactly, as float64 might round them.
---@param e binwise.Expr
---@param compare fun(integers: binwise.Tensor): binwise.Tensor
---@param if_missing boolean
---@return binwise.Expr
function categories.compare_integers(e, compare, if_missing)
  local results, k =
    compare(from_lua.convert("categories", e._levels:list(), dtypes.int64)):totable(), 0
  local function next_result()
    k = k + 1
    return results[k]
  end
  return look_up(e, next_result, if_missing, dtypes.bool)
end

local function check_both_text(action, a, b)
  if categories.is_text(a) and categories.is_text(b) then return end
  fail("text and a number cannot be %s, got %s and %s", action, a._text, b._text)
end

-- Both as their places in byte order. A missing value is NaN, and so equals nothing.
local function ranked(a, b)
  local values, add = dictionary()
  for _, e in ipairs({ a, b }) do
    for _, value in ipairs(e._levels:list()) do
      add(value)
    end
  end
  table.sort(values)
  local ranks = {}
  for rank, value in ipairs(values) do
    ranks[value] = rank
  end
  local function rank_of(value) return ranks[value] end
  return look_up(a, rank_of, 0 / 0, dtypes.float64), look_up(b, rank_of, 0 / 0, dtypes.float64)
end

local function is_one_string(e) return not e._has_device and e._levels:size() == 1 end

-- Equality with one string needs only that string's code.
local function coded(e, constant)
  for k, value in ipairs(e._levels:list()) do
    if value == constant._levels:list()[1] then return e, whole(k - 1) end
  end
  return e, whole(MISSING - 1)
end

---@param op integer a bw_op that compares
---@param a binwise.Expr
---@param b binwise.Expr
---@return binwise.Expr
function categories.compare(op, a, b)
  check_both_text("compared", a, b)
  local is_equality = op == C.BW_EQUAL or op == C.BW_NOT_EQUAL
  if is_equality and is_one_string(a) then
    a, b = b, a
  end
  local left, right = (is_equality and is_one_string(b) and coded or ranked)(a, b)
  return node.operation(op, node.named(left, a._text), node.named(right, b._text))
end

---@param mask binwise.Expr
---@param a binwise.Expr
---@param b binwise.Expr
---@return binwise.Expr
function categories.where(mask, a, b)
  check_both_text("mixed", a, b)
  local values, code_of = dictionary()
  local function recoded(e) return look_up(e, code_of, MISSING, dtypes.int32) end
  local chosen = node.where(mask, recoded(a), recoded(b))
  return node.named(chosen, node.text_of("where", { mask, a, b }), Levels.of_list(values))
end

---It is missing where either is.
---@param a binwise.Expr
---@param b binwise.Expr
---@return binwise.Expr
function categories.concatenate(a, b)
  check_both_text("joined", a, b)
  local starts, endings = a._levels:list(), b._levels:list()
  if math.min(#starts, #endings) > 1 and #starts * #endings > MOST_PAIRS then
    fail("joining %d texts with %d is past the limit of 2^20 pairs", #starts, #endings)
  end
  local values, code_of = dictionary()
  local codes = {}
  for i = 0, #starts do
    for j = 0, #endings do
      codes[#codes + 1] = i > 0 and j > 0 and code_of(starts[i] .. endings[j]) or MISSING
    end
  end
  local width = #endings + 1
  local row = node.operation(C.BW_MULTIPLY, node.operation(C.BW_ADD, a, whole(1)), whole(width))
  local offsets = node.operation(C.BW_ADD, row, node.operation(C.BW_ADD, b, whole(1)))
  return node.named(
    take(codes, dtypes.int32, offsets),
    ("(%s .. %s)"):format(a._text, b._text),
    Levels.of_list(values)
  )
end

return categories
