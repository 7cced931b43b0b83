-- JSON through dkjson, with what it lacks: exact numbers, Python's Infinity and NaN, and a limit on nesting.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local keys = require("binwise.keys")
local valid_utf8 = require("binwise.text").valid_utf8

local fail = errors.fail
local json = {}

local DEEPEST = 64

-- No string, number or table, so that nothing in a file can pass for it.
local NULL = ffi.metatype("struct {}", { __tostring = function() return "null" end })()

json.NULL = NULL

local function dkjson()
  local found, module = pcall(require, "dkjson")
  if not found then
    fail("JSON needs dkjson: install lua-dkjson with apt, or dkjson with luarocks")
  end
  return module
end

---JSON text for a number or nested arrays of them, which reads back bit for bit.
---@param value any
---@return string
function json.numbers(value)
  if type(value) == "table" then
    local parts = {}
    for i = 1, #value do
      parts[i] = json.numbers(value[i])
    end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  if value ~= value then return "NaN" end
  if type(value) == "number" and math.abs(value) == math.huge then
    return value > 0 and "1e999" or "-1e999"
  end
  return errors.plain(value)
end

local function quoted(text) return dkjson().quotestring(valid_utf8(text)) end

---dkjson marks the objects that it has decoded, which tells an empty one from an empty array.
---@param value any
---@return boolean
function json.is_object(value)
  return type(value) == "table"
    and #value == 0
    and (next(value) ~= nil or (getmetatable(value) or {}).__jsontype == "object")
end

---@param value any
---@return boolean
function json.is_null(value) return rawequal(value, NULL) end

local function encode(value, rank_of, indent)
  if type(value) == "string" then return quoted(value) end
  if type(value) == "boolean" or json.is_null(value) then return tostring(value) end
  if type(value) ~= "table" then return json.numbers(value) end
  local parts, inner = {}, indent .. "  "
  if not json.is_object(value) then
    for i = 1, #value do
      parts[i] = encode(value[i], rank_of, inner)
    end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  local names = keys.names(value)
  table.sort(names, function(a, b)
    local first, second = rank_of[a] or math.huge, rank_of[b] or math.huge
    return first < second or first == second and a < b
  end)
  for i, key in ipairs(names) do
    parts[i] = ("\n%s%s:%s"):format(inner, quoted(key), encode(value[key], rank_of, inner))
  end
  return "{" .. table.concat(parts, ",") .. "\n" .. indent .. "}"
end

---JSON text with exact numbers. dkjson's encoder loops with `pairs`, which keys.lua rules out.
---@param value table
---@param first_keys string[] in the order that they take in any object; others follow, sorted
---@return string
function json.encode(value, first_keys)
  local rank_of = {}
  for rank, key in ipairs(first_keys) do
    rank_of[key] = rank
  end
  return encode(value, rank_of, "")
end

-- No escape decodes to this byte and no UTF-8 holds it, so no string in a file can pass for a number.
local NUMBER_MARK = "\255"

-- Numbers that dkjson would refuse or round are handed through it as strings.
local function protect(token)
  if token == "Infinity" or token == "-Infinity" then
    return token == "Infinity" and "1e999" or "-1e999"
  end
  local is_long = #token >= 16
    and token:find("^%-?%d+$")
    and math.abs(tonumber(token) --[[@as number]]) >= 2 ^ 53
  if token == "NaN" or is_long then return '"' .. NUMBER_MARK .. token .. '"' end
end

local function end_of_string(text, position)
  repeat
    position = text:find('["\\]', position + 1)
    if not position then fail("the JSON ends inside a string; the file may be truncated") end
    local escaped = text:sub(position, position) == "\\"
    if escaped then position = position + 1 end
  until not escaped
  return position
end

-- Checks the nesting and protects numbers, in the text between the strings.
local function prepare(text)
  local parts, position, depth = {}, 1, 0
  while position <= #text do
    local quote = text:find('"', position, true) or #text + 1
    local between = text:sub(position, quote - 1)
    if between:find("/", 1, true) then
      fail("this is not valid JSON: it has a / outside a string")
    end
    for bracket in between:gmatch("[%[%]{}]") do
      depth = depth + ((bracket == "[" or bracket == "{") and 1 or -1)
      if depth > DEEPEST then fail("the JSON is nested past the limit of %d levels", DEEPEST) end
    end
    position = quote <= #text and end_of_string(text, quote) + 1 or quote
    parts[#parts + 1] = between:gsub("[%w.+-]+", protect) .. text:sub(quote, position - 1)
  end
  if depth > 0 then fail("the JSON ends before its brackets close; the file may be truncated") end
  return table.concat(parts)
end

local function unprotect(token)
  local sign, digits = token:match("(%-?)(%d+)")
  if not digits then return 0 / 0 end
  if #digits > 19 or (#digits == 19 and digits > "9223372036854775807") then
    return tonumber(sign .. digits)
  end
  local integer = check.int64(tonumber(digits:sub(1, -10))) * 1e9 + tonumber(digits:sub(-9))
  return sign == "-" and -integer or integer
end

-- Restores, in place, the numbers that had to be protected.
local function revive(value)
  if type(value) == "string" and value:sub(1, 1) == NUMBER_MARK then return unprotect(value) end
  if type(value) ~= "table" then return value end
  for i = 1, #value do
    value[i] = revive(value[i])
  end
  for _, key in ipairs(#value == 0 and keys.names(value) or {}) do
    value[key] = revive(value[key])
  end
  return value
end

---Parses JSON. An integer beyond 2^53 comes boxed, and null as a value of its own.
---@param text string
---@return any
function json.decode(text)
  if text:find("%z") then fail("this is not UTF-8 JSON: it may be UTF-16 or binary") end
  text = prepare(text:gsub("^\239\187\191", ""):gsub(NUMBER_MARK, valid_utf8))
  local value, position, problem = dkjson().decode(text, 1, NULL)
  if problem then fail("this is not valid JSON: %s", problem) end
  if text:find("%S", position) then fail("this is not valid JSON: more text follows the value") end
  return revive(value)
end

return json
