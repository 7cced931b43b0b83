-- One pass that groups a frame's rows, and keeps all that is wanted of each group. `agg` and
-- `describe` say what that is.
local Groups = require("binwise.frame.groups")
local bw = require("binwise.calls")
local columns = require("binwise.frame.columns")
local pass = require("binwise.frame.pass")

---@alias binwise.MakeColumn fun(view: binwise.View): binwise.Expr

---A column whose distinct values in each group are found, by grouping on it as a further key.
---@class binwise.DistinctColumn
---@field make binwise.MakeColumn
---@field type binwise.ColumnType
---@field pairs? binwise.Groups nil once it has been given up
---@field gives_up? fun(pairs: binwise.Groups): boolean

---@class binwise.Aggregation
---@field f binwise.Frame
---@field ranks binwise.Ranks
---@field keys binwise.MakeColumn[]
---@field key_types binwise.ColumnType[]
---@field kinds integer[] each a bw_aggregate
---@field inputs (fun(view: binwise.View): binwise.AggregateInput)[] for those
---@field number_of table<string, integer> among those, or among the kept columns, of what is wanted already
---@field kept integer[] the aggregates whose values are kept
---@field distinct binwise.DistinctColumn[]
---@field groups binwise.Groups
---@field spool? binwise.Spool
---@field merged_ids? binwise.Tensor under MPI, for this rank's ids
local Aggregation = {}
Aggregation.__index = Aggregation

-- Saying what is wanted

---@param make binwise.MakeColumn
---@param outline binwise.View
function Aggregation:add_key(make, outline)
  self.keys[#self.keys + 1], self.key_types[#self.keys + 1] = make, Groups.key_type(make(outline))
end

---@param kind integer a bw_aggregate
---@param identity string which is the same for the same input
---@param make_input fun(view: binwise.View): binwise.AggregateInput
---@return integer # its number
function Aggregation:add_aggregate(kind, identity, make_input)
  identity = kind .. " " .. identity
  if not self.number_of[identity] then
    local number = #self.kinds + 1
    self.kinds[number], self.inputs[number], self.number_of[identity] = kind, make_input, number
  end
  return self.number_of[identity]
end

---Keeps the float64 values that an aggregate takes, for quantiles and further passes.
---@param aggregate integer one that has their count and extremes
---@return integer # its number among the kept columns
function Aggregation:keep(aggregate)
  local identity = "kept " .. aggregate
  if not self.number_of[identity] then
    self.kept[#self.kept + 1] = aggregate
    self.number_of[identity] = #self.kept
  end
  return self.number_of[identity]
end

---@param make binwise.MakeColumn
---@param outline binwise.View
---@return binwise.DistinctColumn
function Aggregation:add_distinct(make, outline)
  self.distinct[#self.distinct + 1] = { make = make, type = Groups.key_type(make(outline)) }
  return self.distinct[#self.distinct]
end

-- The pass

local function appended(list, last)
  local longer = table.move(list, 1, #list, 1, {})
  longer[#longer + 1] = last
  return longer
end

local function expressions(self, view)
  local made = { rows = view:rows(), keys = {}, inputs = {}, kept = {}, distinct = {} }
  for k, make in ipairs(self.keys) do
    made.keys[k] = columns.lazy(make(view), self.key_types[k])
  end
  for k, make_input in ipairs(self.inputs) do
    made.inputs[k] = make_input(view)
  end
  for k, aggregate in ipairs(self.kept) do
    made.kept[k] = made.inputs[aggregate].values
  end
  for k, column in ipairs(self.distinct) do
    made.distinct[k] = columns.lazy(column.make(view), column.type)
  end
  return made
end

-- The values of the kept columns, and then the ids of their groups.
local function chunk_of(made, ids)
  local chunk = columns.evaluate(made.kept, made.rows.where, true)
  for k, values in ipairs(chunk) do
    chunk[k] = columns.on_device(values, "cpu")
  end
  return appended(chunk, ids)
end

local function start_spool(self)
  local own_groups = self.groups
  return require("binwise.frame.spool").new(self.f, {
    remedy = "give a file, which can be read again",
    read_again = function(number, visit)
      local function use(view) return expressions(self, view) end
      local _, next_batch = pass.start(self.f, use, { only = number })
      for made in next_batch do
        visit(chunk_of(made, own_groups:fill(made.rows, made.keys, nil, true)))
      end
    end,
  })
end

local function add_batch(self, made, view)
  local ids = self.groups:fill(made.rows, made.keys, made.inputs, self.spool ~= nil)
  if self.spool then self.spool:add(view, chunk_of(made, ids)) end
  for k, column in ipairs(self.distinct) do
    if column.pairs then
      column.pairs:fill(made.rows, appended(made.keys, made.distinct[k]), { {} })
      if column.gives_up and column.gives_up(column.pairs) then
        column.pairs = column.pairs:release()
      end
    end
  end
end

local function kept_values(self)
  local most = self.groups:count()
  for _, column in ipairs(self.distinct) do
    most = math.max(most, column.pairs and column.pairs:count() or 0)
  end
  return most
end

---Makes the pass.
---@param f binwise.Frame
---@param plan fun(aggregation: binwise.Aggregation, outline: binwise.View) says what is wanted
---@param late_text? binwise.LateText
---@return binwise.Aggregation
function Aggregation.run(f, plan, late_text)
  local self = setmetatable({ f = f, ranks = pass.ranks_of(f), number_of = {} }, Aggregation)
  self.keys, self.key_types, self.kinds, self.inputs, self.kept, self.distinct =
    {}, {}, {}, {}, {}, {}
  local _, next_batch = pass.start(f, function(view)
    if not self.groups then
      plan(self, view)
      self.groups = Groups.new(self.key_types, self.kinds)
    end
    return expressions(self, view)
  end, { kept_values = function() return kept_values(self) end })
  self.spool = #self.kept > 0 and start_spool(self) or nil
  for _, column in ipairs(self.distinct) do
    column.pairs = Groups.new(appended(self.key_types, column.type), { Groups.ROW_COUNT })
  end
  for made, view in next_batch do
    add_batch(self, made, view)
  end
  pass.finish(f, late_text)
  self.groups, self.merged_ids = self.groups:across(self.ranks)
  return self
end

-- Reading. Results are by the ids of the groups.

---@type fun(self: binwise.Aggregation, visit: fun(values: binwise.Tensor, ids: binwise.Tensor, column: integer), first: integer, last: integer)
function Aggregation:replay(visit, first, last)
  self.spool:replay(function(chunk)
    local ids = chunk[#self.kept + 1] --[[@as binwise.Tensor]]
    if #ids == 0 then return end
    ids = self.merged_ids and self.merged_ids:take(ids) or ids
    for column = first, last do
      visit(chunk[column] --[[@as binwise.Tensor]], ids, column)
    end
  end)
end

---@param shares number[]
---@param order binwise.Tensor of all the groups
---@return binwise.Tensor # [shares, kept columns, groups in that order]
function Aggregation:quantiles(shares, order)
  local found = require("binwise.frame.quantiles").find({
    groups = self.groups:count(),
    columns = #self.kept,
    pass = function(...) return self:replay(...) end,
    read = function(statistic)
      local parts = {}
      for k, aggregate in ipairs(self.kept) do
        parts[k] = self.groups:read(aggregate, statistic)
      end
      return #parts == 1 and parts[1] or bw.concat(parts)
    end,
    is_in_memory = not self.f._files,
    ranks = self.ranks,
  }, shares)
  found = found:reshape({ #shares, #self.kept, #order })
  for k = 1, #shares do -- in place, as a copy of them all can be large
    local ordered = found[k]:take(order, 2)
    found[k]:copy(ordered)
    ordered:release()
  end
  return found
end

---The distinct values that each group has, but for the missing one.
---@param column binwise.DistinctColumn
---@return binwise.StoredColumn? values nil if any rank has given up
---@return binwise.Tensor ids of their groups
---@return binwise.Tensor counts of their rows
function Aggregation:distinct_values(column)
  if self.ranks:max(bw.tensor({ column.pairs and 0 or 1 }))[1] == 1 then return nil end ---@diagnostic disable-line: missing-return-value
  local pairs_found = column.pairs:across(self.ranks)
  local present = columns.where_missing(table.remove(pairs_found:keys())):logical_not():nonzero()
  local keys = pairs_found:keys(present)
  local values = table.remove(keys)
  return values, self.groups:ids_of(keys, #present), pairs_found:read(1, "count", present)
end

---Frees what it holds now, as that can be large.
function Aggregation:release()
  if self.spool then self.spool:close() end
  self.groups:release()
end

return Aggregation
