-- Groups of rows and their aggregates, through core/groups/.
local ffi = require("ffi")
local Levels = require("binwise.expr.levels")
local categories = require("binwise.expr.categories")
local columns = require("binwise.frame.columns")
local core = require("binwise.tensor.core")
local handle = require("binwise.handle")
local lazy = require("binwise.expr.lazy")
local make = require("binwise.tensor.make")
local memory = require("binwise.memory")
local native = require("binwise.native")
local node = require("binwise.expr.node")
local registry = require("binwise.tensor.registry")

local C = native.C
local Result, Columns = ffi.typeof("bw_groups *[1]"), ffi.typeof("bw_group_column[?]")

---What an aggregate takes from some rows. A tensor will do for an expression.
---@class binwise.AggregateInput
---@field values? binwise.Expr
---@field others? binwise.Expr the second column of a correlation
---@field missing? binwise.Expr

---@class binwise.Groups: binwise.Handle
---@field key_types binwise.ColumnType[] a category here is text
---@field aggregates integer[] each a bw_aggregate
local Groups = { ROW_COUNT = C.BW_ROW_COUNT }
Groups.__index = Groups

local KEY_TYPES = { category = C.BW_BY_TEXT, int64 = C.BW_BY_INTEGERS }

---The type that an expression has as a key. Integers of any kind are int64.
---@param e binwise.Expr
---@return binwise.ColumnType
function Groups.key_type(e)
  local is_integer = e._levels and not categories.is_text(e) or e:dtype():find("int")
  return is_integer and "int64" or columns.type_of(e)
end

---@param key_types binwise.ColumnType[]
---@param aggregates? integer[]
---@return binwise.Groups
function Groups.new(key_types, aggregates)
  aggregates = aggregates or {}
  local keys = ffi.new("int[?]", #key_types + 1)
  for k, type in ipairs(key_types) do
    keys[k - 1] = KEY_TYPES[type] or C.BW_BY_REALS
  end
  local kinds = ffi.new("int[?]", #aggregates + 1, aggregates)
  local made =
    handle.make(Result, C.bw_groups_free, C.bw_groups_new, keys, #key_types, kinds, #aggregates) --[[@as binwise.Groups]]
  made.key_types, made.aggregates = key_types, aggregates
  return setmetatable(made, Groups)
end

---@return integer
function Groups:count()
  return handle.keep(self, tonumber(C.bw_groups_count(self._pointer))) --[[@as integer]]
end

---Frees them now, as they can be large.
function Groups:release() self._owner:release() end

-- Filling

local INPUT_FIELDS = { { "values", "x" }, { "others", "y" }, { "missing", "missing" } }

local function key_input(column)
  local dtype = column.levels and "int32" or column.type == "int64" and "int64" or "float64"
  local values = column.values
  local stored_dtype = core.dtype_of(values).name
  if stored_dtype ~= dtype then
    values = (node.is_expr(values) and node.cast or values.cast)(values, dtype)
  end
  return {
    values = values,
    missing = column.missing,
    dictionary = column.levels and column.levels:axis(),
  }
end

-- The grouping runs on the CPU, so a GPU's chosen rows are fetched first.
local function fetched(inputs, rows)
  local function fetch(e) return lazy.collect({ e }, rows.where)[1]:to("cpu") end
  local copies = {}
  for k, input in ipairs(inputs) do
    copies[k] = { dictionary = input.dictionary }
    for _, field in ipairs(INPUT_FIELDS) do
      copies[k][field[1]] = input[field[1]] and fetch(input[field[1]])
    end
  end
  return copies, { count = #fetch(rows.every_row) }
end

---Some rows, of which a filter may choose fewer.
---@class binwise.Rows
---@field count integer
---@field where? binwise.Expr
---@field every_row? binwise.Expr which shows their device

---@param rows binwise.Rows
---@param keys (binwise.LazyColumn|binwise.StoredColumn)[]
---@param aggregated? binwise.AggregateInput[] for each aggregate; without them it only finds groups
---@param gives_ids? boolean
---@return binwise.Tensor # if asked for, the group of each chosen row as int32, from 0
function Groups:fill(rows, keys, aggregated, gives_ids)
  local inputs, ids = {}, gives_ids and core.blank() or nil
  for k, column in ipairs(keys) do
    inputs[k] = key_input(column)
  end
  table.move(aggregated or {}, 1, #(aggregated or {}), #keys + 1, inputs)
  if rows.every_row and rows.every_row._device ~= native.CPU then
    inputs, rows = fetched(inputs, rows)
  end
  lazy.with_pointers(function(pointer_to)
    local listed = Columns(#inputs + 1) --[[@as any]]
    for k, input in ipairs(inputs) do
      for _, field in ipairs(INPUT_FIELDS) do
        listed[k - 1][field[2]] = pointer_to(input[field[1]])
      end
      listed[k - 1].dictionary = pointer_to(input.dictionary)
    end
    local groups, where = pointer_to(self), pointer_to(rows.where)
    memory.call(C.bw_groups_fill, ids, groups, listed, aggregated ~= nil, where, rows.count)
  end)
  return ids and registry.adopt(ids) --[[@as binwise.Tensor]]
end

---The group of each row of some stored keys. Any that are new are added, with no rows.
---@param keys binwise.StoredColumn[]
---@param count integer
---@return binwise.Tensor
function Groups:ids_of(keys, count) return self:fill({ count = count }, keys, nil, true) end

---Gives each value of their only key a group, even if no row has it.
---@param levels binwise.Levels
function Groups:add_levels(levels)
  local codes = make.arange(0, levels:size())
  self:ids_of({ { type = "category", values = codes, levels = levels } }, #codes)
end

-- Reading. `order` lists some groups as int64, and is all of them by default.

---All of them in the order of their keys.
---@return binwise.Tensor
function Groups:order() return handle.keep(self, core.make(C.bw_groups_order, self._pointer)) end

---@param k integer a key of text
---@return binwise.Levels
function Groups:levels(k)
  return handle.keep(self, Levels.of_axis(C.bw_groups_dictionary(self._pointer, k - 1)))
end

---@param order? binwise.Tensor
---@return binwise.StoredColumn[]
function Groups:keys(order)
  local count, keys = #self.key_types, {}
  local values, missing = core.Tensors(count + 1), core.Tensors(count + 1)
  memory.call(C.bw_groups_keys, values, missing, self._pointer, order)
  values, missing = core.adopt_all(values, count), core.adopt_all(missing, count)
  for k, type in ipairs(self.key_types) do
    keys[k] = { type = type, values = values[k], missing = #missing[k] > 0 and missing[k] or nil }
    keys[k].levels = type == "category" and self:levels(k) or nil
  end
  return handle.keep(self, keys)
end

---@param aggregate integer its number
---@param statistic "count"|"sum"|"mean"|"std"|"variance"|"min"|"max"
---@param order? binwise.Tensor
---@return binwise.Tensor
function Groups:read(aggregate, statistic, order)
  local code = C["BW_STATISTIC_" .. statistic:upper()]
  return handle.keep(self, core.make(C.bw_groups_read, self._pointer, aggregate - 1, code, order))
end

---The groups of all ranks, with their aggregates merged in order of rank.
---@param ranks binwise.Ranks
---@return binwise.Groups
---@return binwise.Tensor? # under MPI, the id there of each of these
function Groups:across(ranks)
  if not ranks.mpi then return self end
  local own, key_count = self:keys(), #self.key_types
  for k = 1, #self.aggregates do
    local states = handle.keep(self, core.make(C.bw_groups_states, self._pointer, k - 1))
    own[key_count + k] = { type = "int64", values = states }
  end
  local merged, own_ids = Groups.new(self.key_types, self.aggregates), nil
  for rank, theirs in ipairs(ranks:gather_columns(own)) do
    local keys = table.move(theirs, 1, key_count, 1, {})
    local ids = merged:ids_of(keys, keys[1] and #keys[1].values or 1)
    for k = 1, #self.aggregates do
      memory.call(C.bw_groups_merge, merged._pointer, k - 1, ids, theirs[key_count + k].values)
    end
    own_ids = rank == ranks:rank() + 1 and ids or own_ids
  end
  return merged, own_ids
end

return Groups
