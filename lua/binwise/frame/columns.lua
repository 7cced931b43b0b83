-- From the columns of batches to expressions, and from the chosen rows of batches to whole columns.
local Dictionary = require("binwise.sources.dictionary")
local categorical = require("binwise.categorical")
local categories = require("binwise.expr.categories")
local convert = require("binwise.sources.convert")
local elementwise = require("binwise.tensor.elementwise")
local lazy = require("binwise.expr.lazy")
local make = require("binwise.tensor.make")
local node = require("binwise.expr.node")
local safe = require("binwise.text")

local columns = {}

-- No dtype has both all of int64 and a missing value, but categories do.
local function integer_categories(integers, missing)
  local wanted = { type = "int64", dictionary = Dictionary.unlimited() }
  local codes = convert.codes(wanted, integers, missing)
  return categorical.new(codes, wanted.dictionary:values())
end

local function with_missing(integers, missing)
  if not (missing and missing:any()) then return integers end
  if convert.would_round(elementwise.where(missing, 0, integers)) then
    return integer_categories(integers, missing)
  end
  return elementwise.where(missing, 0 / 0, integers:cast("float64"))
end

---@param name string
---@param stored binwise.StoredColumn
---@return binwise.Expr
function columns.expression(name, stored)
  local values = stored.texts and categorical.new(stored.values, stored.texts)
    or with_missing(stored.values, stored.missing)
  local e = node.renamed(lazy.expression(name, values), safe.shortened(name, 40))
  if stored.type == "time" then return node.as_time(e) end
  if stored.type ~= "bool" or e:dtype() == "bool" then return e end
  local truth = node.named(e:eq(1) --[[@as binwise.Expr]], e._text)
  node.fields(truth)._with_missing = e
  return truth
end

---@param e binwise.Expr
---@return binwise.ColumnType
function columns.type_of(e)
  if e._is_time then return "time" end
  return ({ category = "category", bool = "bool", int64 = "int64" })[e:dtype()] or "number"
end

-- Collecting

---The chosen rows of each column of a view, by position.
---@param view binwise.View
---@return (binwise.Tensor|binwise.Categorical)[]
function columns.collect(view)
  local listed, read = {}, {}
  for k, name in ipairs(view.names) do
    listed[k] = view.find(name)
    read[k] = listed[k]._with_missing or listed[k]
  end
  local where = view.where()
  local found = #read > 0 and lazy.collect(read, where) or {} ---@type any[]
  for k, e in ipairs(listed) do
    if e._values then found[k] = categorical.new(found[k], e._values) end
    if e._with_missing and not found[k]:isnan():any() then found[k] = found[k]:cast("bool") end
  end
  return found
end

---A column of integers as int64, and where it is missing.
---@param column any
---@return binwise.Tensor
---@return binwise.Tensor
function columns.as_integers(column)
  if categorical.is_categorical(column) then
    local integers = make.concat({ make.zeros(1, "int64"), make.tensor(column.values, "int64") })
    return integers:take(column.codes + 1), column.codes:lt(0)
  end
  return elementwise.where(column:isnan(), 0, column):cast("int64"), column:isnan()
end

local function join_integers(parts)
  local integers, missing = {}, {}
  for i, part in ipairs(parts) do
    integers[i], missing[i] = columns.as_integers(part)
  end
  return with_missing(make.concat(integers), make.concat(missing))
end

-- Batches that follow one another often share their values, and then their recoding.
local function join_categories(parts)
  local values, code_of = categories.dictionary()
  local codes, recoding = {}, make.zeros(0)
  for i, part in ipairs(parts) do
    if i == 1 or part.values ~= parts[i - 1].values then
      local new_codes = { -1 }
      for k, value in ipairs(part.values) do
        new_codes[k + 1] = code_of(value)
      end
      recoding = make.tensor(new_codes, "int32")
    end
    codes[i] = recoding:take(part.codes + 1)
  end
  return categorical.new(make.concat(codes), values)
end

---@param parts any[] one column of each batch
---@param type binwise.ColumnType
---@return binwise.Tensor|binwise.Categorical
function columns.join(parts, type)
  if type == "category" then return join_categories(parts) end
  local is_mixed = false
  for _, part in ipairs(parts) do
    is_mixed = is_mixed or categorical.is_categorical(part) or part:dtype() ~= parts[1]:dtype()
  end
  if is_mixed and type == "int64" then
    for _, part in ipairs(parts) do
      if categorical.is_categorical(part) or convert.would_round(part) then
        return join_integers(parts)
      end
    end
  end
  for i, part in ipairs(is_mixed and parts or {}) do
    parts[i] = part:cast("float64")
  end
  return make.concat(parts)
end

return columns
