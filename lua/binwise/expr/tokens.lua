-- Cutting the text of an expression into tokens.
local check = require("binwise.check")
local errors = require("binwise.errors")

local fail = errors.fail

---@class binwise.Token
---@field kind string "name", "value", "end", or the symbol or keyword itself
---@field value? any a name's text, or a number, a string or a boolean
---@field start integer the byte at which it starts
---@field stop integer and its last

local KEYWORDS = { ["and"] = true, ["or"] = true, ["not"] = true, ["in"] = true }
local BOOLEANS = { ["true"] = true, ["false"] = false }
local SYMBOLS = {}
for symbol in ("== ~= != <= >= .. // < > + - * / % ^ ( ) ,"):gmatch("%S+") do
  SYMBOLS[symbol] = symbol == "!=" and "~=" or symbol
end

-- What people bring from other languages.
local ADVICE = {
  ["="] = "write == to compare",
  ["=>"] = "write >=",
  ["=<"] = "write <=",
  ["<>"] = "write ~= or !=",
  ["&&"] = "write and",
  ["&"] = "write and",
  ["||"] = "write or",
  ["|"] = "write or",
  ["!"] = "write not",
  ["~"] = "write not",
  ["**"] = "write ^",
  ["--"] = "there are no comments; write - - for two signs",
  ["."] = "write a name that has a dot between backticks",
}

-- Each reader returns the token's kind, its value and its last byte.

local function read_symbol(text, start)
  for stop = start + 1, start, -1 do
    local symbol = text:sub(start, stop)
    if ADVICE[symbol] then fail("%s is not an operator; %s", symbol, ADVICE[symbol]) end
    if SYMBOLS[symbol] then return SYMBOLS[symbol], nil, start + #symbol - 1 end
  end
  fail("%s has no meaning here", errors.show(text:sub(start, start)))
end

-- Digits that float64 would round are kept in an int64, if one holds them.
local function exact_integer(digits)
  digits = digits:match("^0*(%d+)$")
  if #digits > 19 or (#digits == 19 and digits > "9223372036854775807") then
    return tonumber(digits)
  end
  local integer = check.int64(0)
  for digit in digits:gmatch("%d") do
    integer = integer * 10 + tonumber(digit)
  end
  return check.unbox(integer)
end

local function read_number(text, start)
  local word = text:match("^[%w_.]+", start)
  local exponent = word:find("^0[xX]") and "[pP]$" or "[eE]$"
  if word:find(exponent) then word = word .. (text:match("^[+-][%w_.]*", start + #word) or "") end
  local digits = word:match("^%d+$") or word:match("^(%d+)LL$")
  local number = digits and exact_integer(digits) or tonumber(word)
  if not number then fail("%s is not a number", errors.show(word)) end
  return "value", number, start + #word - 1
end

-- stylua: ignore
local ESCAPES = {
  a = "\a", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t", v = "\v", ["\\"] = "\\", ['"'] = '"',
  ["'"] = "'",
}

-- Returns the byte that an escape stands for, and the escape's length.
local function read_escape(text, start)
  local decimal, hex = text:match("^\\(%d%d?%d?)", start), text:match("^\\x(%x%x)", start)
  if hex then return string.char(tonumber(hex, 16)), 4 end
  if decimal and tonumber(decimal) < 256 then
    return string.char(tonumber(decimal) --[[@as integer]]), 1 + #decimal
  end
  local escaped = ESCAPES[text:sub(start + 1, start + 1)]
  if not escaped then fail("this string has an unknown escape; write \\\\ for a backslash") end
  return escaped, 2
end

local function read_string(text, start)
  local quote, parts, from = text:sub(start, start), {}, start + 1
  while true do
    local stop = text:find("[\\" .. quote .. "]", from)
    if not stop then fail("this string has no closing %s", quote) end
    parts[#parts + 1] = text:sub(from, stop - 1)
    if text:sub(stop, stop) == quote then return "value", table.concat(parts), stop end
    local byte, length = read_escape(text, stop)
    parts[#parts + 1], from = byte, stop + length
  end
end

-- Two backticks in a name stand for one.
local function read_quoted_name(text, start)
  local stop = start - 1
  repeat
    stop = select(2, text:find("^`[^`]*`", stop + 1))
    if not stop then fail("this name has no closing `") end
  until text:sub(stop + 1, stop + 1) ~= "`"
  return "name", text:sub(start + 1, stop - 1):gsub("``", "`"), stop
end

-- A nested key of a file, such as request.ms, is one name.
local function read_word(text, start)
  local word, part = "", text:match("^[%w_\128-\255]+", start)
  while part do
    word = word .. part
    part = text:match("^%.[%a_\128-\255][%w_\128-\255]*", start + #word)
  end
  local stop = start + #word - 1
  if BOOLEANS[word] ~= nil then return "value", BOOLEANS[word], stop end
  return KEYWORDS[word] and word or "name", word, stop
end

local function reader_for(text, start)
  if text:find("^%.?%d", start) then return read_number end
  if text:find("^[%a_\128-\255]", start) then return read_word end
  if text:find("^['\"]", start) then return read_string end
  return text:find("^`", start) and read_quoted_name or read_symbol
end

local tokens = {}

---Where the token after a byte starts.
---@param text string
---@param after integer
---@return integer
function tokens.next_start(text, after) return text:find("%S", after + 1) or #text + 1 end

---@param text string
---@param start integer
---@return binwise.Token
function tokens.read(text, start)
  if start > #text then return { kind = "end", start = start, stop = start } end
  local kind, value, stop = reader_for(text, start)(text, start)
  return { kind = kind, value = value, start = start, stop = stop }
end

---A name as it is written in an expression.
---@param name string
---@return string
function tokens.written(name)
  local is_plain = name:find("^[%a_\128-\255][%w_\128-\255]*$")
  if is_plain and not KEYWORDS[name] and BOOLEANS[name] == nil then return name end
  return "`" .. name:gsub("`", "``") .. "`"
end

local function first_as(text)
  local token = tokens.read(text, tokens.next_start(text, 0))
  while token.kind ~= "end" do
    token = tokens.read(text, tokens.next_start(text, token.stop))
    if text:sub(token.start, token.stop) == "as" then return token end
  end
end

---The two parts of `mean(ms) as latency`. The name may be written between backticks.
---@param text string
---@return string expression
---@return string? name
function tokens.split_at_as(text)
  local is_read, as = pcall(first_as, text)
  local name = is_read and as and text:sub(as.stop + 1):match("^%s*(.*%S)")
  if not (as and name) then return text end
  return text:sub(1, as.start - 1):match("^%s*(.*%S)"), tokens.unquoted(name)
end

---The name that some text is, if it is one between backticks, and otherwise the text.
---@param text string
---@return string
function tokens.unquoted(text)
  local inside = text:match("^`(.*)`$")
  return inside and not inside:gsub("``", ""):find("`") and (inside:gsub("``", "`")) or text
end

return tokens
