-- JSON with exact numbers, and with Python's Infinity and NaN. simdjson reads it.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local keys = require("binwise.keys")
local optional = require("binwise.optional")
local valid_utf8 = require("binwise.text").valid_utf8

local fail = errors.fail
local json = {}

local BYTE_ORDER_MARK = "\239\187\191"

-- No string, number or table, so that nothing in a file can pass for it.
local NULL = ffi.metatype("struct {}", { __tostring = function() return "null" end })()

json.NULL = NULL

---LuaJIT's arrays can be no longer than this.
json.LIMITS = { array_length = 2 ^ 27, containers = 2 ^ 26 }

-- It tells an object that was read, and is empty, from an empty array.
local OBJECT = {}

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

local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escape(character) return ESCAPES[character] or ("\\u%04x"):format(character:byte(-1)) end

-- C1 controls are escaped too, as the text may be shown in a terminal.
local function quoted(text)
  return '"' .. valid_utf8(text):gsub('[%c"\\]', escape):gsub("\194[\128-\159]", escape) .. '"'
end

---@param value any
---@return boolean
function json.is_object(value)
  return type(value) == "table"
    and #value == 0
    and (getmetatable(value) == OBJECT or #keys.of(value) > 0)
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

---JSON text with exact numbers.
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

-- The value that starts at an item, and the number of the item after it.
local function build(library, items, at)
  local item = items[at]
  local kind = item.kind
  if kind == library.BW_JSON_REAL then return item.real, at + 1 end
  if kind == library.BW_JSON_STRING then return ffi.string(item.text, item.length), at + 1 end
  if kind == library.BW_JSON_INTEGER then return check.unbox(item.integer), at + 1 end
  if kind == library.BW_JSON_NULL then return NULL, at + 1 end
  if kind < library.BW_JSON_REAL then return kind == library.BW_JSON_TRUE, at + 1 end
  local is_object = kind == library.BW_JSON_OBJECT
  local built = is_object and setmetatable({}, OBJECT) or {}
  at = at + 1
  for i = 1, item.length do
    local key = i ---@type any
    if is_object then
      key, at = build(library, items, at)
    end
    built[key], at = build(library, items, at)
  end
  return built, at
end

---Takes over a bw_json, and gives its value.
---@param document any
---@return any
function json.take(document)
  local library = optional.json()
  if document == nil then fail("out of memory") end
  ffi.gc(document, library.bw_json_free)
  local problem = library.bw_json_problem(document)
  local value = problem ~= nil and ffi.string(problem)
    or build(library, library.bw_json_items(document), 0)
  library.bw_json_free(ffi.gc(document, nil))
  if problem ~= nil then fail("%s", value) end
  return value
end

---Parses JSON. An integer beyond 2^53 comes boxed, and null as a value of its own.
---@param text string
---@return any
function json.decode(text)
  if text:find("\0", 1, true) then fail("this is not UTF-8 JSON: it may be UTF-16 or binary") end
  local library, start = optional.json(), text:sub(1, 3) == BYTE_ORDER_MARK and 3 or 0
  local limits = ffi.new("bw_json_limits", json.LIMITS)
  return json.take(
    library.bw_json_parse(ffi.cast("const char *", text) + start, #text - start, limits)
  )
end

return json
