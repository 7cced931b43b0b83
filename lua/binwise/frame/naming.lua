-- What the results of a call are called, when their text is a column's name or an expression.
local check = require("binwise.check")
local errors = require("binwise.errors")
local tokens = require("binwise.expr.tokens")

local naming = {}

---@class binwise.Named
---@field given any text, less any `as`; or a column as it was given
---@field name string in a table
---@field label? string in a picture; a column that has only a position has none
---@field is_position? boolean it was chosen by its position
---@field column? string the frame's column that it is no more than

local function column_of(f, text)
  local name = f._types[text] and text or tokens.unquoted(text)
  if f._types[name] or not f._files then return f._types[name] and name or nil, name end
  return (f._files:name_of(name)), name
end

---@param f binwise.Frame
---@param given any
---@return binwise.Named
function naming.of(f, given)
  if type(given) ~= "string" then
    return { given = given, name = tostring(f._view:over_rows("x", given)) }
  end
  local text, alias = given, nil
  if not column_of(f, given) then
    text, alias = tokens.split_at_as(given)
  end
  local column, name = column_of(f, text)
  local named = { given = text, name = alias or name, label = alias or name, column = column }
  if alias or not f._files then return named end
  if name == f._view.FILE_COLUMN then return { given = text, name = "file", label = "file" } end
  if f._types[name] or not f._files:is_position(name) then return named end
  local heading = column and f._files.first.positions[column] and column
  named.name, named.label, named.is_position = column or name:sub(2), heading or nil, true
  return named
end

---@param f binwise.Frame
---@param what string
---@param given any nil, one string, or an array
---@return binwise.Named[]
function naming.of_each(f, what, given)
  local all = {}
  given = type(given) == "string" and { given } or check.default(given, {})
  for k, one in ipairs(check.array(what, given)) do
    all[k] = naming.of(f, one)
  end
  return all
end

---@param names string[]
---@return string[] names
function naming.check_distinct(names)
  local is_used = {}
  for _, name in ipairs(names) do
    if is_used[name] then
      errors.fail("the column %s is named twice; give one another name with as", errors.show(name))
    end
    is_used[name] = true
  end
  return names
end

---"group" for the only one, and otherwise "group1", "group2" and so on.
---@param word string
---@param k integer
---@param count integer
---@return string
function naming.numbered(word, k, count) return count > 1 and word .. k or word end

return naming
