-- The columns that a command reads, and their dictionaries.
local Dictionary = require("binwise.sources.dictionary")
local errors = require("binwise.errors")

local fail, show = errors.fail, errors.show

---@class binwise.Column
---@field key string|integer a name or a position
---@field type "number"|"time"|"category"|"integer category"
---@field may_be_text? boolean it becomes a category if a file has text there
---@field dictionary? binwise.Dictionary
---@field label? string its name in the header, once one has been read
---@field is_group? boolean
---@field is_one_of_all? boolean no option names it
---@field may_overflow? boolean it may have more distinct values than are kept
---@field becomes_float? boolean even if a .npy file has integers
---@field must_be_exact? boolean an integer that float64 cannot hold is an error

local columns = { MOST_VALUES = 2 ^ 20 }

local MOST_TEXT_MIB = 256

---A column of numbers, unless the first file's is text or --text names it.
---@param key string|integer
---@param given table the command's arguments
---@param label? string
---@return binwise.Column
function columns.number_or_text(key, given, label)
  for _, text_key in ipairs(given.text) do
    if text_key == key or label and tostring(text_key):lower() == label:lower() then
      return { key = key, label = label, type = "category" }
    end
  end
  return { key = key, label = label, type = "number", may_be_text = true }
end

---@param key string|integer
---@return binwise.Column
function columns.group(key) return { key = key, type = "category", is_group = true } end

---@param column binwise.Column
---@return boolean
function columns.has_codes(column) return column.type:find("category") ~= nil end

---What messages and tables call it.
---@param column binwise.Column
---@return string
function columns.name_of(column)
  return tostring(type(column.key) == "number" and column.label or column.key)
end

---@param column binwise.Column
---@return binwise.Dictionary
function columns.dictionary_of(column)
  column.dictionary = column.dictionary
    or Dictionary.new(columns.MOST_VALUES, MOST_TEXT_MIB * 2 ^ 20)
  return column.dictionary
end

---@param column binwise.Column
function columns.refuse_too_many(column)
  local dictionary = column.dictionary
  local limit = dictionary
      and dictionary:is_full()
      and dictionary:size() < columns.MOST_VALUES
      and ("%d MiB of"):format(MOST_TEXT_MIB)
    or ("%d"):format(columns.MOST_VALUES)
  fail(
    "column %s has more than %s %s, which is the limit",
    show(columns.name_of(column)),
    limit,
    column.is_group and "groups" or "distinct values"
  )
end

---@param column binwise.Column
function columns.check_room(column)
  if column.dictionary and column.dictionary:is_full() and not column.may_overflow then
    columns.refuse_too_many(column)
  end
end

---What to ask of a file for it.
---@param column binwise.Column
---@param position integer
---@return binwise.WantedColumn
function columns.wanted(column, position)
  return {
    position = position,
    type = column.type == "integer category" and "int64" or column.type,
    dictionary = columns.has_codes(column) and columns.dictionary_of(column) or nil,
    is_float = column.becomes_float,
    may_round = not column.must_be_exact,
  }
end

return columns
