-- Frames: named columns of one length, some of them derived, and a filter on their rows.
local categorical = require("binwise.categorical")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local filling = require("binwise.accumulator.filling")
local from_lua = require("binwise.tensor.from_lua")
local keys = require("binwise.keys")
local lazy = require("binwise.expr.lazy")
local native = require("binwise.native")
local node = require("binwise.expr.node")
local state = require("binwise.accumulator.state")
local safe = require("binwise.text")

local fail, show = errors.fail, errors.show

---No call changes one. Its expressions are all over the rows that it was made with.
---@class binwise.Frame
---@field _names string[]
---@field _columns table<string, binwise.Expr>
---@field _every_row binwise.Expr true for each of those rows
---@field _where? binwise.Expr
local Frame = native.once("the methods of frames", function() return {} end)
local metatable = native.once("the metatable of frames", function() return { __index = Frame } end)

local function changed(f, fields)
  for _, key in ipairs({ "_names", "_columns", "_every_row", "_where" }) do
    fields[key] = fields[key] or f[key]
  end
  return setmetatable(fields, metatable)
end

-- A column as it is given. An array of strings is a categorical.
local function given_column(name, value, device, for_indexes)
  if type(value) == "table" and type(value[1]) == "string" then
    value = categorical.of_strings(name, value)
  end
  return lazy.expression(name, value, device, for_indexes)
end

local function check_length(name, e, rows)
  if e._ndim == 1 and #e == rows then return e end
  local shape = table.concat(e:shape(), ",")
  fail("%s must have one dimension of length %d, got shape {%s}", name, rows, shape)
end

-- An argument as an expression with a value for each row.
local function over_rows(f, name, given, variables, for_indexes)
  local device, every_row = f._every_row._device, f._every_row
  local e
  variables = check.variables(variables)
  if type(given) ~= "string" then
    e = given_column(name, given, device, for_indexes)
  else
    e = f._columns[given]
      or require("binwise.expr.parser")(given, { variables, f._columns }, device)
  end
  if e._ndim == 0 then e = node.named(node.where(every_row, e, e), e._text, e._values) end
  if e._device ~= device then fail("%s must be on the device %s", name, every_row:device()) end
  return check_length(name, e, #every_row)
end

local function narrowed(f, given, variables)
  local where = node.numeric("where", over_rows(f, "where", given, variables))
  if where:dtype() ~= "bool" then fail("where must be of the dtype bool, got %s", where:dtype()) end
  if not f._where then return where end
  local both = { f._where, where }
  return node.make("where", both, native.C.bw_expr_and_then, f._where._pointer, where._pointer)
end

---@return string[]
function Frame:names() return table.move(self._names, 1, #self._names, 1, {}) end

local TYPES = { category = "category", bool = "bool", int64 = "int64" }

---@return ("number"|"int64"|"bool"|"category")[]
function Frame:types()
  local types = {}
  for k, name in ipairs(self._names) do
    types[k] = TYPES[self._columns[name]:dtype()] or "number"
  end
  return types
end

---The rows where e is true.
---@param e binwise.ExprLike text is an expression, in which names are columns
---@param variables? table<string, binwise.ExprLike> these hide columns of the same names
---@return binwise.Frame
function Frame:where(e, variables) return changed(self, { _where = narrowed(self, e, variables) }) end

local function subset(f, names)
  local columns = {}
  for _, name in ipairs(names) do
    columns[name] = f._columns[name]
  end
  return changed(f, { _names = names, _columns = columns })
end

---With one more column, or with another in the place of one.
---@param name string
---@param e binwise.ExprLike
---@param variables? table<string, binwise.ExprLike>
---@return binwise.Frame
function Frame:with(name, e, variables)
  local wider = subset(self, self:names())
  if not self._columns[check.string("name", name)] then table.insert(wider._names, name) end
  wider._columns[name] = over_rows(self, "the column " .. show(name), e, variables)
  return wider
end

---@param ... string
---@return binwise.Frame
function Frame:select(...)
  local names, seen = { ... }, {}
  for k = 1, select("#", ...) do
    check.choice("a column's name", names[k], self._columns)
    if seen[names[k]] then fail("the column %s is named twice", show(names[k])) end
    seen[names[k]] = true
  end
  return subset(self, names)
end

---@return integer
function Frame:count()
  if not self._where then return #self._every_row end
  return self._every_row:sum({ where = self._where })
end

---The rows, as a tensor or a categorical for each name.
---@return table<string, any>
function Frame:collect()
  local columns, found = {}, {}
  for k, name in ipairs(self._names) do
    columns[k] = self._columns[name]
  end
  for k, t in ipairs(#columns > 0 and lazy.collect(columns, self._where) or {}) do
    found[self._names[k]] = columns[k]._values and categorical.new(t, columns[k]._values) or t
  end
  return found
end

local FILL_KEYS = { weights = true, sample = true, where = true }

local function points_of(f, fill)
  if type(fill) ~= "table" or not state.is_accumulator(fill[1]) then
    fail("it must be {accumulator, x, ...}, with the accumulator first")
  end
  local h = fill[1]
  for _, key in ipairs(keys.of(fill)) do
    local is_position = check.is_whole(key) and key >= 1 and key <= #h._axes + 1
    if not (is_position or FILL_KEYS[key]) then
      fail(
        "it takes a column for each of %d axes, weights, sample and where; got the key %s",
        #h._axes,
        show(key)
      )
    end
  end
  local columns, options = {}, {}
  for k, along in ipairs(h._axes) do
    columns[k] = over_rows(f, "x", fill[k + 1], nil, along.kind == "category")
  end
  for _, key in ipairs({ "weights", "sample" }) do
    options[key] = type(fill[key]) ~= "nil" and over_rows(f, key, fill[key]) or nil
  end
  options.where = type(fill.where) ~= "nil" and narrowed(f, fill.where) or f._where
  return filling.points(h, columns, options)
end

---Fills them all in one pass. After an error, none has changed.
---@param fills table[] each is `{accumulator, x, ... [, weights=, sample=, where=]}`
---@return binwise.Frame self
function Frame:fill(fills)
  local accumulators, list = {}, {}
  for k, fill in ipairs(check.array("fills", fills)) do
    local succeeded, points = pcall(points_of, self, fill)
    if not succeeded then fail("fill %d: %s", k, errors.reason(points)) end
    accumulators[k], list[k] = fill[1], points
  end
  filling.fill_all(accumulators, list)
  return self
end

errors.publish_methods(
  Frame,
  "a frame",
  function(value) return getmetatable(value) == metatable end
)

function metatable.__tostring(f) return "frame of " .. safe.printable(table.concat(f._names, ", ")) end

---@class binwise.frame
local bw = {}

---@param columns table<string, binwise.ExprLike|string[]> of one dimension and one length
---@return binwise.Frame
function bw.frame(columns)
  if type(columns) ~= "table" then fail("columns must be a table, got %s", show(columns)) end
  local names, given, made = keys.names(columns), {}, {}
  if #names ~= keys.count(columns) then fail("columns must have strings as their names") end
  for k, name in ipairs(names) do
    given[k] = columns[name]
  end
  local device, rows = categorical.device_in(given), nil
  for k, name in ipairs(names) do
    local described = "the column " .. show(name)
    local e = given_column(described, given[k], device)
    if e._ndim ~= 1 then fail("%s must have one dimension, got %d", described, e._ndim) end
    if e._device ~= device then
      fail("%s must be on the device %s", described, core.device_name(device))
    end
    rows = rows or #e
    made[name] = node.named(check_length(described, e, rows), safe.shortened(name, 40), e._values)
  end
  local every_row = node.of_tensor(from_lua.argument("rows", true, device):expand(rows or 0))
  return changed({}, { _names = names, _columns = made, _every_row = every_row })
end

return bw
