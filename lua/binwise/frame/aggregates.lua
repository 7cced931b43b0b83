-- The aggregates that the text of `agg` can call.
local Groups = require("binwise.frame.groups")
local bw = require("binwise.calls")
local categories = require("binwise.expr.categories")
local columns = require("binwise.frame.columns")
local errors = require("binwise.errors")
local native = require("binwise.native")

local C, fail = native.C, errors.fail

---What a call of an aggregate is planned with.
---@class binwise.AggregateCall
---@field aggregation binwise.Aggregation
---@field outline binwise.View
---@field shares number[] of all the quantiles that are wanted
---@field quantiles? binwise.Tensor of those, once the pass has been made

---`plan` gets the text of the arguments. It says what the pass must keep, and returns the type of
---its result, and a function that later gives the values of the listed groups, and any missing.
---@class binwise.AggregateFunction
---@field argument_counts integer[]
---@field plan fun(call: binwise.AggregateCall, ...: string): binwise.ColumnType, fun(order: binwise.Tensor): binwise.Tensor, binwise.Tensor?

---@type table<string, binwise.AggregateFunction>
local aggregates = {}

-- Arguments

local function as_number(view, text)
  local column = view:bare_column(text)
  if column and column.type == "category" then
    return column.read(column.has_dates and "time" or "number")
  end
  local e = view:over_rows("x", text)
  return categories.is_text(e) and categories.as_numbers("x", e) or e
end

local function type_of(call, text)
  local type = Groups.key_type(as_number(call.outline, text))
  return type == "bool" and "int64" or type
end

local function integers(text)
  return function(view) return columns.lazy(as_number(view, text), "int64") end
end

local function as_reals(view, text)
  local e = as_number(view, text)
  if e._levels then
    local column = columns.lazy(e, "int64")
    return bw.where(column.missing, 0 / 0, column.values:cast("float64"))
  end
  e = e._with_missing or e
  return e:dtype() == "float64" and e or e:cast("float64")
end

local function reals(text)
  return function(view) return { values = as_reals(view, text) } end
end

-- Aggregates that C keeps

local function reader(call, kind, identity, make_input, statistic)
  local number = call.aggregation:add_aggregate(kind, identity, make_input)
  return function(order) return call.aggregation.groups:read(number, statistic, order) end
end

local function define(name, argument_counts, plan)
  aggregates[name] = { argument_counts = argument_counts, plan = plan }
end

define("count", { 0, 1 }, function(call, text)
  text = text ~= "*" and text or nil
  local function make_input(view)
    return { missing = text and categories.missing(view:over_rows("x", text)) }
  end
  return "int64", reader(call, C.BW_ROW_COUNT, text or "", make_input, "count")
end)

for _, name in ipairs({ "sum", "mean" }) do
  define(name, { 1 }, function(call, text)
    local type = type_of(call, text)
    local read = type == "int64" and reader(call, C.BW_INTEGER_SUM, text, integers(text), name)
      or reader(call, C.BW_REAL_SUM, text, reals(text), name)
    return type == (name == "sum" and "int64" or "time") and type or "number", read
  end)
end

for _, name in ipairs({ "min", "max" }) do
  define(name, { 1 }, function(call, text)
    local type = type_of(call, text)
    if type ~= "int64" then
      return type, reader(call, C.BW_REAL_EXTREMES, text, reals(text), name)
    end
    local read = reader(call, C.BW_INTEGER_EXTREMES, text, integers(text), name)
    local count = reader(call, C.BW_INTEGER_EXTREMES, text, integers(text), "count")
    return type, function(order) return read(order), count(order):eq(0) end
  end)
end

for name, statistic in ("std std var variance"):gmatch("(%a+) (%a+)") do
  define(
    name,
    { 1 },
    function(call, text) return "number", reader(call, C.BW_MOMENTS, text, reals(text), statistic) end
  )
end

define("corr", { 2 }, function(call, x, y)
  local function make_input(view) return { values = as_reals(view, x), others = as_reals(view, y) } end
  return "number", reader(call, C.BW_CO_MOMENTS, x .. "\0" .. y, make_input, "mean")
end)

-- Aggregates that keep values

local function share_number(shares, text)
  local share = tonumber(text)
  if not (share and share >= 0 and share <= 1) then
    fail("q must be a number from 0 to 1, got %s", errors.show(text))
  end
  for number, known in ipairs(shares) do
    if known == share then return number end
  end
  shares[#shares + 1] = share
  return #shares
end

define("quantile", { 2 }, function(call, text, q)
  local aggregation, number = call.aggregation, share_number(call.shares, q)
  local column = aggregation:keep(aggregation:add_aggregate(C.BW_REAL_EXTREMES, text, reals(text)))
  return type_of(call, text) == "time" and "time" or "number",
    function(order)
      call.quantiles = call.quantiles or aggregation:quantiles(call.shares, order)
      return call.quantiles[number][column]
    end
end)

define("median", { 1 }, function(call, text) return aggregates.quantile.plan(call, text, "0.5") end)

define("distinct", { 1 }, function(call, text)
  local aggregation = call.aggregation
  local column = aggregation:add_distinct(
    function(view) return view:over_rows("x", text) end,
    call.outline
  )
  return "int64",
    function(order)
      local _, ids = aggregation:distinct_values(column)
      return bw.bincount(ids, { minlength = #order }):take(order)
    end
end)

return aggregates
