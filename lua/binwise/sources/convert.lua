-- A column that a binary file has in one type, as the type that is wanted of it.
local calendar = require("binwise.calendar")
local fields = require("binwise.sources.fields")
local check = require("binwise.check")
local elementwise = require("binwise.tensor.elementwise")
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")
local search = require("binwise.tensor.search")
local sort = require("binwise.tensor.sort")

local fail, show, where = errors.fail, errors.show, elementwise.where
local convert = {}

---Values as a batch has them. Codes come with the text that they stand for.
---@class binwise.StoredColumn
---@field type binwise.ColumnType
---@field values binwise.Tensor
---@field missing? binwise.Tensor
---@field texts? string[]
---@field levels? binwise.Levels which frames have in place of `texts`

---@param integers binwise.Tensor
---@return boolean
function convert.would_round(integers)
  if integers:dtype() ~= "int64" or #integers == 0 then return false end
  if integers:max() <= 2 ^ 53 and integers:min() >= -2 ^ 53 then return false end
  return integers:cast("float64"):clamp(nil, 2 ^ 63 - 1024):cast("int64"):ne(integers):any()
end

local function about(source, wanted) return "column " .. show(source:name_at(wanted.position)) end

-- From text

local function parse(text, type, options)
  if type == "int64" then return fields.integer(text) end
  if type == "time" then return (fields.time(text, options.time_format)) end
  if type == "bool" then return ({ ["true"] = 1, ["false"] = 0 })[text:lower()] end
  return (fields.number(text, "."))
end

local function from_text(source, wanted, stored)
  local options, parsed, is_missing = source.options, { 0 }, { true }
  for i, text in ipairs(stored.texts) do
    is_missing[i + 1] = fields.is_missing(text, options.na)
    parsed[i + 1] = is_missing[i + 1] and 0 or parse(text, wanted.type, options)
    if not parsed[i + 1] then
      source.mistyped = wanted.position
      fail(
        "%s: %s cannot be read as the type %s; give %s if it means missing",
        about(source, wanted),
        show(text),
        wanted.type,
        options.spell("na", text)
      )
    end
  end
  local offsets, is_integer = stored.values + 1, wanted.type == "int64"
  local values = make.tensor(parsed, is_integer and "int64" or "float64"):take(offsets)
  local missing = make.tensor(is_missing):take(offsets)
  if is_integer then return { type = "int64", values = values, missing = missing } end
  return { type = wanted.type, values = where(missing, 0 / 0, values) }
end

-- From numbers

local function as_integers(source, wanted, stored)
  local values, missing = stored.values, stored.missing
  if values:dtype():find("float") then
    missing = missing and missing:logical_or(values:isnan()) or values:isnan()
    values = where(missing, 0, values:cast("float64"))
    local odd = values:masked_select(values:floor():ne(values):logical_or(values:abs():ge(2 ^ 63)))
    if #odd > 0 then
      local advice = source.options.spell("types", "category", source:name_at(wanted.position))
      fail(
        "%s: %s is not an integer that fits int64; for text give %s",
        about(source, wanted),
        show(odd[1]),
        advice
      )
    end
  end
  return values:cast("int64"), missing and missing:any() and missing or nil
end

local function as_numbers(source, wanted, stored)
  local values, missing = stored.values, stored.missing
  if not (missing or wanted.is_float or wanted.type ~= "number") then return values end
  if stored.type == "time" then return values end
  if convert.would_round(values) then
    source:meet_rounding(wanted, about(source, wanted) .. " has")
  end
  if values:dtype() ~= "float64" then values = values:cast("float64") end
  -- As in text, a time of 13 digits is in milliseconds.
  if wanted.type == "time" then
    values = where(values:ge(1e12):logical_and(values:lt(1e13)), values / 1000, values)
  end
  return missing and where(missing, 0 / 0, values) or values
end

local function text_of(value, type)
  if type == "bool" then return value == 0 and "false" or "true" end
  if type ~= "time" or not calendar.holds(value) then return errors.plain(value) end
  if value % 86400 == 0 then return calendar.text(value, "day") end
  return calendar.text(value, "second"):gsub(" ", "T") .. calendar.fraction(value) .. "Z"
end

-- Writing a number as text is slow, so each dictionary's are remembered.
local known_codes = setmetatable({}, { __mode = "k" })

---The codes of numbers, as integers or else as text.
---@param wanted { type: binwise.ColumnType, dictionary?: binwise.Dictionary }
---@param values binwise.Tensor
---@param missing? binwise.Tensor
---@param type? binwise.ColumnType of the values
---@return binwise.Tensor
function convert.codes(wanted, values, missing, type)
  if values:dtype() == "bool" then values = values:cast("uint8") end
  local distinct = sort.unique(missing and values:masked_select(missing:logical_not()) or values)
  local codes, dictionary = distinct:totable(), wanted.dictionary --[[@as binwise.Dictionary]]
  local known, past_last = known_codes[dictionary] or {}, dictionary:is_full() and dictionary:size()
  known_codes[dictionary] = known
  for i, value in ipairs(codes) do
    codes[i] = value ~= value and -1 or known[value] or past_last
    if not codes[i] then
      codes[i] = dictionary:add(wanted.type == "int64" and value or text_of(value, type))
      if not check.is_boxed(value) then known[value] = codes[i] end
    end
  end
  codes[#codes + 1] = -1
  local offsets = search.searchsorted(distinct, values)
  return make
    .tensor(codes, "int32")
    :take(missing and where(missing, #codes - 1, offsets) or offsets)
end

-- The option `na`

local function without_missing_numbers(stored, na)
  local values, missing = stored.values, stored.missing
  for _, word in ipairs(na) do
    local found = word:find("^[-+]?[%d.]+$") and tonumber(word) and values:eq(tonumber(word))
    if found then missing = missing and missing:logical_or(found) or found end
  end
  return {
    type = stored.type,
    values = values,
    missing = missing and missing:any() and missing or nil,
  }
end

local function without_missing_texts(wanted, stored, na)
  local codes, is_missing = { -1 }, {}
  for _, word in ipairs(na) do
    is_missing[word] = true
  end
  for i, text in ipairs(stored.texts) do
    codes[i + 1] = is_missing[text] and -1 or wanted.dictionary:add(text)
  end
  return make.tensor(codes, "int32"):take(stored.values + 1)
end

---@param source binwise.RowSource
---@param wanted binwise.WantedColumn
---@param stored binwise.StoredColumn text comes without `texts` if it has the wanted dictionary's codes
---@return binwise.Tensor values
---@return binwise.Tensor? missing
function convert.column(source, wanted, stored)
  local na = source.options.na
  if stored.type == "category" and wanted.type == "category" then
    return stored.texts and without_missing_texts(wanted, stored, na) or stored.values
  end
  if stored.type == "category" then
    stored = from_text(source, wanted, stored)
  elseif #na > 0 and (stored.type == "number" or stored.type == "int64") then
    stored = without_missing_numbers(stored, na)
  end
  if wanted.type == "category" then
    return convert.codes(wanted, stored.values, stored.missing, stored.type)
  end
  if wanted.type ~= "int64" then return as_numbers(source, wanted, stored) end
  local integers, missing = as_integers(source, wanted, stored)
  if wanted.dictionary then return convert.codes(wanted, integers, missing) end
  return integers, missing
end

return convert
