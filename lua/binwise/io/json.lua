-- JSON through dkjson, with what it lacks: exact numbers, Python's Infinity and NaN, and limits.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local json_scan = require("binwise.io.json_scan")
local keys = require("binwise.keys")
local valid_utf8 = require("binwise.text").valid_utf8

local fail = errors.fail
local json = {}

local NUMBER_MARK, BYTE_ORDER_MARK = json_scan.NUMBER_MARK, "\239\187\191"

-- No string, number or table, so that nothing in a file can pass for it.
local NULL = ffi.metatype("struct {}", { __tostring = function() return "null" end })()

json.NULL = NULL

-- Only its `decode` and `quotestring` are called, which use neither `pairs` nor `next`: see keys.lua.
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
    and ((getmetatable(value) or {}).__jsontype == "object" or #keys.of(value) > 0)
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

local function undisguise(token)
  local sign, digits = token:match("(%-?)(%d+)")
  if not digits then return 0 / 0 end
  if #digits > 19 or (#digits == 19 and digits > "9223372036854775807") then
    return tonumber(sign .. digits)
  end
  local integer = check.int64(tonumber(digits:sub(1, -10))) * 1e9 + tonumber(digits:sub(-9))
  return sign == "-" and -integer or integer
end

-- Restores, in place, the numbers that json_scan.lua has disguised.
local function revive(value)
  if type(value) == "string" and value:sub(1, 1) == NUMBER_MARK then return undisguise(value) end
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
  if text:find("\0", 1, true) then fail("this is not UTF-8 JSON: it may be UTF-16 or binary") end
  -- The text may be very long, so it is copied only if it has to change.
  if text:sub(1, #BYTE_ORDER_MARK) == BYTE_ORDER_MARK then text = text:sub(#BYTE_ORDER_MARK + 1) end
  if text:find(NUMBER_MARK, 1, true) then text = text:gsub(NUMBER_MARK, valid_utf8(NUMBER_MARK)) end
  text = json_scan.prepare(text, json_scan.LIMITS)
  local value, position, problem = dkjson().decode(text, 1, NULL)
  if problem then fail("this is not valid JSON: %s", problem) end
  if text:find("%S", position) then fail("this is not valid JSON: more text follows the value") end
  return revive(value)
end

return json
