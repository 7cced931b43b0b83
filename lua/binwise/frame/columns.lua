-- Between the two forms of a frame's column: an expression, and a stored column, which is tensors.
local Dictionary = require("binwise.sources.dictionary")
local Levels = require("binwise.expr.levels")
local categorical = require("binwise.categorical")
local categories = require("binwise.expr.categories")
local convert = require("binwise.sources.convert")
local dtypes = require("binwise.dtypes")
local elementwise = require("binwise.tensor.elementwise")
local lazy = require("binwise.expr.lazy")
local node = require("binwise.expr.node")
local safe = require("binwise.text")

local columns = {}

-- From a stored column to an expression

-- No dtype has both all of int64 and a missing value, but categories do.
local function with_missing(integers, missing)
  if not (missing and missing:any()) then return integers end
  if not convert.would_round(elementwise.where(missing, 0, integers)) then
    return (elementwise.where(missing, 0 / 0, integers:cast("float64")))
  end
  local wanted = { type = "int64", dictionary = Dictionary.new() }
  local codes = convert.codes(wanted, integers, missing)
  return codes, wanted.dictionary:levels()
end

---@param name string
---@param stored binwise.StoredColumn
---@return binwise.Expr
function columns.expression(name, stored)
  local values, levels = with_missing(stored.values, stored.missing)
  local e = node.named(node.of_tensor(values), safe.shortened(name, 40), levels or stored.levels)
  node.fields(e)._tensor = values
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

-- From expressions to stored columns

---The expressions that give the tensors of a stored column.
---@class binwise.LazyColumn
---@field type binwise.ColumnType
---@field values binwise.Expr
---@field missing? binwise.Expr
---@field levels? binwise.Levels

local function as_integers(e)
  if e._levels then
    local integers = categories.look_up(e, function(value) return value end, 0, dtypes.int64)
    return integers, categories.missing(e)
  end
  if not e:dtype():find("float") then return e:dtype() == "int64" and e or e:cast("int64") end
  return elementwise.where(e:isnan(), 0, e):cast("int64"), e:isnan()
end

---The dtype of a file's column can differ from batch to batch, so its type is given.
---@param e binwise.Expr
---@param type binwise.ColumnType
---@return binwise.LazyColumn
function columns.lazy(e, type)
  if type ~= "int64" then
    return { type = type, values = e._with_missing or e, levels = e._levels }
  end
  local integers, missing = as_integers(e._with_missing or e)
  return { type = type, values = integers, missing = missing }
end

---The chosen values of some expressions.
---@param list binwise.Expr[]
---@param where? binwise.Expr
---@param may_share? boolean whether a result may be a tensor that the frame has
---@return binwise.Tensor[]
function columns.evaluate(list, where, may_share)
  local tensors, computed = {}, {}
  for k, e in ipairs(list) do
    tensors[k] = may_share and not where and e._tensor and e._tensor:reshape(-1) or false
    computed[#computed + 1] = not tensors[k] and e or nil
  end
  local found = #computed > 0 and lazy.collect(computed, where) or {}
  for k = #list, 1, -1 do
    tensors[k] = tensors[k] or table.remove(found)
  end
  return tensors
end

---Unlike `to`, this makes no second view of a tensor that is there already, which would keep its
---memory after it is released.
---@param t binwise.Tensor
---@param device string
---@return binwise.Tensor
function columns.on_device(t, device) return t:device() == device and t or t:to(device) end

---Frees tensors now, so that the next batch gets memory which is still in the cache.
---@param tensors (binwise.Tensor|false)[]
function columns.release(tensors)
  for _, t in ipairs(tensors) do
    if t then t:release() end
  end
end

---The chosen rows of some columns.
---@param list binwise.LazyColumn[]
---@param where? binwise.Expr
---@param may_share? boolean
---@return binwise.StoredColumn[]
function columns.store(list, where, may_share)
  local parts, stored = {}, {}
  for _, column in ipairs(list) do
    parts[#parts + 1] = column.values
    parts[#parts + 1] = column.missing
  end
  local tensors = columns.evaluate(parts, where, may_share)
  for k = #list, 1, -1 do
    stored[k] = { type = list[k].type, levels = list[k].levels }
    stored[k].missing = list[k].missing and table.remove(tensors)
    stored[k].values = table.remove(tensors)
  end
  return stored
end

-- Stored columns

---As `collect` gives it.
---@param stored binwise.StoredColumn
---@return binwise.Tensor|binwise.Categorical
function columns.public(stored)
  local values, levels = with_missing(stored.values, stored.missing)
  levels = levels or stored.levels
  if levels then return categorical.new(values, levels:list()) end
  local is_whole_bool = stored.type == "bool" and not values:isnan():any()
  return is_whole_bool and values:cast("bool") or values
end

---Some rows of each.
---@param list binwise.StoredColumn[]
---@param offsets binwise.Tensor
---@return binwise.StoredColumn[]
function columns.take(list, offsets)
  local taken = {}
  for k, stored in ipairs(list) do
    taken[k] = { type = stored.type, values = stored.values:take(offsets), levels = stored.levels }
    taken[k].missing = stored.missing and stored.missing:take(offsets)
  end
  return taken
end

---The same, without levels that it does not use if those are most of them.
---@param stored binwise.StoredColumn
---@return binwise.StoredColumn
function columns.compact(stored)
  local bw, codes = require("binwise.calls"), stored.values
  if not stored.levels or stored.levels:size() <= 2 * #codes then return stored end
  local used = bw.unique(codes:masked_select(codes:ge(0)))
  codes = bw.where(codes:lt(0), -1, bw.searchsorted(used, codes)):cast("int32")
  return { type = stored.type, values = codes, levels = stored.levels:take(used) }
end

---@param stored binwise.StoredColumn
---@return binwise.Tensor
function columns.where_missing(stored)
  return stored.levels and stored.values:lt(0) or stored.missing or stored.values:isnan()
end

---The same as categories of text, whose levels are in the order of the values.
---@param stored binwise.StoredColumn
---@return binwise.StoredColumn
function columns.as_text(stored)
  if stored.levels then return stored end
  local wanted = { type = "category", dictionary = Dictionary.new() }
  local codes = convert.codes(wanted, stored.values, stored.missing, stored.type)
  return { type = "category", values = codes, levels = wanted.dictionary:levels() }
end

---@param strings string[] which are distinct
---@param codes binwise.Tensor int32
---@return binwise.StoredColumn
function columns.of_codes(strings, codes)
  return { type = "category", values = codes, levels = Levels.of_list(strings) }
end

return columns
