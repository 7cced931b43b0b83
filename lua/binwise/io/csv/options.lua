-- The options of bw.read_csv and bw.csv_chunks.
local check = require("binwise.check")
local errors = require("binwise.errors")
local keys = require("binwise.keys")

local fail, show = errors.fail, errors.show
local csv_options = {}

---@class binwise.CsvOptions
---@field columns? (string|integer)[] names or positions; all by default
---@field types? table<string|integer, "number"|"int64"|"time"|"category"> by name or position in the file
---@field na? string[] further cells that mean missing
---@field time_format? string as for strptime
---@field delimiter? string a character, or "blanks"; found from the first rows by default
---@field decimal? "."|","
---@field header? boolean found from the first rows by default
---@field skip? integer lines to pass over first

local known_options =
  check.options("columns", "types", "na", "time_format", "delimiter", "decimal", "header", "skip")
local TYPES = { number = true, int64 = true, time = true, category = true }

---@param name string
---@param delimiter any
---@return string?
function csv_options.delimiter(name, delimiter)
  if type(delimiter) == "nil" or delimiter == "blanks" then return delimiter end
  if check.string(name, delimiter):find('^[^%w"\r\n%z\128-\255.+-]$') then return delimiter end
  return fail(
    '%s must be "blanks", or one character that is no quote or part of a number, got %s',
    name,
    show(delimiter)
  )
end

local function column_key(name, key)
  if type(key) == "string" then return key end
  return check.integer(name .. ", unless it is a name,", key)
end

local function typed_columns(types)
  if type(types) ~= "table" then fail("types must be a table, got %s", show(types)) end
  local columns = {}
  for i, key in ipairs(keys.of(types)) do
    check.choice("a type", types[key], TYPES)
    columns[i] = { key = column_key("a key of types", key), type = types[key] }
  end
  return columns
end

local function missing_words(na)
  local words = {}
  for i, word in ipairs(check.array("na", na)) do
    words[i] = check.string("each of na", word)
  end
  return words
end

---@param given any
---@return binwise.CsvRequest # whose columns are those that have a type, and then the chosen ones
---@return integer typed how many have a type
function csv_options.request(given)
  local options = known_options(given)
  local columns, skip = options.columns, check.integer("skip", check.default(options.skip, 0))
  check.choice("decimal", check.default(options.decimal, "."), { ["."] = true, [","] = true })
  check.boolean("header", options.header)
  if skip < 0 then fail("skip must not be negative, got %s", show(skip)) end
  if type(columns) ~= "nil" and #check.array("columns", columns) == 0 then
    fail("columns must not be empty")
  end
  if type(options.time_format) ~= "nil" then check.c_string("time_format", options.time_format) end

  local all = typed_columns(check.default(options.types, {}))
  local typed = #all
  for i, key in ipairs(columns or {}) do
    all[typed + i] = { key = column_key("an entry of columns", key), type = "number" }
  end
  return {
    columns = all,
    rest = not columns and "number" or nil,
    delimiter = csv_options.delimiter("delimiter", options.delimiter),
    decimal = options.decimal,
    header = options.header,
    skip = tonumber(skip),
    na = missing_words(check.default(options.na, {})),
    time_format = options.time_format,
  },
    typed
end

return csv_options
