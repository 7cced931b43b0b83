-- The options of bw.scan, which bw.read_csv, bw.csv_chunks and the command share.
local check = require("binwise.check")
local errors = require("binwise.errors")
local keys = require("binwise.keys")

local fail, show = errors.fail, errors.show
local options = {}

---@alias binwise.ColumnType "number"|"int64"|"bool"|"time"|"category"

---@class binwise.ScanOptions
---@field types? table<string|integer, binwise.ColumnType> by name or position in the file
---@field na? string[] further fields that mean missing
---@field time_format? string such as "%d.%m.%y %H:%M"
---@field log_format? string as in nginx's configuration
---@field delimiter? string a character, or "blanks"
---@field decimal? "."|","
---@field thousands? "."|","|" "|""
---@field quote? boolean
---@field header? boolean
---@field encoding? string a name that iconv knows
---@field skip? integer lines to pass over first
---@field skip_last? integer|boolean lines to leave out at the end
---@field skip_bad? boolean passes over rows that cannot be read

---Words an option for a message, as its reader would write it. For `types`, the value is a type and
---`column` is the name that it is for. With no value, it is the option's name alone.
---@alias binwise.Spell fun(option: string, value: any, column?: string): string

---@class binwise.ReadingOptions: binwise.ScanOptions
---@field typed { key: string|integer, type: binwise.ColumnType }[] in place of `types`
---@field na string[]
---@field skip integer
---@field skip_last? integer
---@field spell binwise.Spell
---@field is_one_of_many? boolean other files may have the keys that this one lacks

-- stylua: ignore
options.NAMES = {
  "types", "na", "time_format", "log_format", "delimiter", "decimal", "thousands", "quote", "header",
  "encoding", "skip", "skip_last", "skip_bad",
}

---The name of the bw_column_type for each type.
options.C_TYPES = {
  number = "BW_NUMBERS",
  int64 = "BW_INTEGERS",
  bool = "BW_BOOLS",
  time = "BW_TIMES",
  category = "BW_TEXTS",
}

---@type binwise.Spell
local function in_lua(option, value, column)
  if option == "types" then return ('types = { [%s] = "%s" }'):format(show(column), value) end
  if type(value) == "nil" then return option end
  return (option == "na" and "%s = { %s }" or "%s = %s"):format(option, show(value))
end

options.in_lua = in_lua

local function check_delimiter(name, delimiter)
  if type(delimiter) == "nil" or delimiter == "blanks" then return delimiter end
  if check.string(name, delimiter):find('^[^%w"\r\n%z\128-\255.+-]$') then return delimiter end
  return fail(
    '%s must be "blanks", or one character that is no quote or part of a number, got %s',
    name,
    show(delimiter)
  )
end

local FIELDS = "aAbBcCdDeFfgGhHIjmMnprRStTuUVwWxXyYzZ%"

local function has_any(fields, letters) return fields:find("[" .. letters .. "]") ~= nil end

-- A field that only means something beside another would otherwise be read and thrown away.
local function lacking_field(fields)
  local has_year = has_any(fields, "YyCDFcx")
  if has_any(fields, "I") and not has_any(fields, "p") then return "%I needs %p" end
  if has_any(fields, "p") and not has_any(fields, "I") then return "%p needs %I" end
  if has_any(fields, "Gg") ~= has_any(fields, "V") then return "%G and %V need each other" end
  if has_any(fields, "UVW") and not has_any(fields, "aAuw") then
    return "%U, %V and %W need a day of the week, such as %u"
  end
  if has_any(fields, "jUW") and not has_year then return "%j, %U and %W need a year" end
  if has_any(fields, "aAuw") and not has_any(fields, "UVWjdeDFcx") then
    return "a day of the week needs a date or a week"
  end
  if has_any(fields, "C") and not has_any(fields, "yg") then return "%C needs %y" end
end

---@param name string
---@param format any
---@return string?
function options.time_format(name, format)
  if type(format) == "nil" or format == "%s" then return format end
  local fields = ""
  -- strptime allows %k, %l, %P, and a flag as in %-d, for what the usual fields read too.
  local plain = check.c_string(name, format):gsub("%%[-_]?(.?)", function(letter)
    letter = ({ k = "H", l = "I", P = "p" })[letter] or letter
    if letter == "" or not FIELDS:find(letter, 1, true) then
      fail("%s has the field %s, which cannot be read", name, show("%" .. letter))
    end
    fields = fields .. letter
    return "%" .. letter
  end)
  local lacking = lacking_field(fields)
  if lacking then fail("in %s, %s", name, lacking) end
  return plain
end

---@param name string
---@param key any
---@return string|integer
function options.column_key(name, key)
  if type(key) == "string" then return key end
  return tonumber(check.integer(name .. ", unless it is a name,", key)) --[[@as integer]]
end

local function typed_columns(types)
  if type(types) ~= "table" then fail("types must be a table, got %s", show(types)) end
  local typed = {}
  for i, key in ipairs(keys.of(types)) do
    check.choice("a type", types[key], options.C_TYPES)
    typed[i] = { key = options.column_key("a key of types", key), type = types[key] }
  end
  return typed
end

local function missing_words(na)
  local words = {}
  for i, word in ipairs(check.array("na", na)) do
    words[i] = check.string("each of na", word)
  end
  return words
end

local function line_count(name, count)
  if type(count) == "nil" then return nil end
  if check.integer(name, count) < 0 then
    fail("%s must not be negative, got %s", name, show(count))
  end
  return tonumber(count)
end

local function optional(checker, name, value, ...)
  if type(value) ~= "nil" then checker(name, value, ...) end
  return value
end

local function check_marks(decimal, thousands)
  optional(check.choice, "decimal", decimal, { ["."] = true, [","] = true })
  optional(check.string, "thousands", thousands)
  if thousands and not thousands:find("^[., ']?$") then
    fail('thousands must be ".", ",", " " or "", got %s', show(thousands))
  end
  if decimal and decimal == thousands then fail("decimal and thousands must differ") end
end

---@param given table<string, any> whose keys have been checked
---@return binwise.ReadingOptions
function options.check(given)
  check_marks(given.decimal, given.thousands)
  local skip_last, spell = given.skip_last, given.spell or in_lua
  if type(skip_last) == "boolean" then skip_last = skip_last and 1 or 0 end
  return {
    typed = typed_columns(check.default(given.types, {})),
    na = missing_words(check.default(given.na, {})),
    time_format = options.time_format(spell("time_format"), given.time_format),
    log_format = optional(check.string, "log_format", given.log_format),
    delimiter = check_delimiter(spell("delimiter"), given.delimiter),
    decimal = given.decimal,
    thousands = given.thousands,
    quote = optional(check.boolean, "quote", given.quote),
    header = optional(check.boolean, "header", given.header),
    encoding = optional(check.c_string, "encoding", given.encoding),
    skip = line_count("skip", given.skip) or 0,
    skip_last = line_count("skip_last", skip_last),
    skip_bad = optional(check.boolean, "skip_bad", given.skip_bad),
    spell = spell,
  }
end

return options
