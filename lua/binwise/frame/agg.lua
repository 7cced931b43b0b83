-- f:agg: a row of aggregates for each group.
local Aggregation = require("binwise.frame.aggregation")
local Groups = require("binwise.frame.groups")
local RowSource = require("binwise.sources.source")
local aggregates = require("binwise.frame.aggregates")
local bw = require("binwise.calls")
local check = require("binwise.check")
local columns = require("binwise.frame.columns")
local errors = require("binwise.errors")
local keys = require("binwise.keys")
local naming = require("binwise.frame.naming")
local native = require("binwise.native")
local parse = require("binwise.expr.parser")
local tokens = require("binwise.expr.tokens")

local fail = errors.fail
local MOST_SPREAD_VALUES = 10000

-- The text of a result is parsed twice. Before the pass, each aggregate in it is planned, and stands
-- for no rows. After the pass, it stands for its values.

local function refuse_column(name)
  if name == "pi" then return nil end
  fail("%s must be inside an aggregate, as in mean(%s)", errors.show(name), tokens.written(name))
end

-- `stored_for(name, arguments)` gives the values of a call. An aggregate that is no operand comes
-- as it is stored, and so keeps its type where it lacks values.
local function evaluate(text, stored_for)
  local scope, stored_of = { names = {}, find = refuse_column, aggregates = {} }, {}
  for _, name in ipairs(keys.names(aggregates)) do
    scope.aggregates[name] = function(arguments)
      local stored = stored_for(name, arguments)
      local e = columns.expression(("%s(%s)"):format(name, table.concat(arguments, ", ")), stored)
      stored_of[e] = stored
      return e
    end
  end
  local e = parse(text, {}, native.CPU, scope)
  if e._ndim == 0 then
    fail("%s has no aggregate, such as count() or mean(x)", errors.show(text))
  end
  return stored_of[e] or columns.store({ columns.lazy(e, columns.type_of(e)) })[1]
end

local function identity_of(name, arguments) return name .. "\0" .. table.concat(arguments, "\0") end

local function plan_call(call, planned, name, arguments)
  local counts, identity = aggregates[name].argument_counts, identity_of(name, arguments)
  if #arguments ~= counts[1] and #arguments ~= counts[2] then
    local plural = counts[#counts] == 1 and "" or "s"
    fail("%s takes %s argument%s, got %d", name, table.concat(counts, " or "), plural, #arguments)
  end
  planned[identity] = planned[identity] or { aggregates[name].plan(call, unpack(arguments)) }
  local type = planned[identity][1]
  return { type = type, values = RowSource.empty_column(type) }
end

local function read_call(planned, order, name, arguments)
  local found = planned[identity_of(name, arguments)]
  if not found.stored then
    local values, missing = found[2](order)
    found.stored = { type = found[1], values = values, missing = missing }
  end
  return found.stored
end

-- Spreading the last key over columns

local function distinct_rows(groups, first, last)
  local some = Groups.new(table.move(groups.key_types, first, last, 1, {}))
  some:ids_of(table.move(groups:keys(), first, last, 1, {}), groups:count())
  return some:keys(some:order()), some:count()
end

-- Pairs that do not occur become groups with no rows, so their counts are 0 and their means missing.
local function complete_grid(groups)
  local count = #groups.key_types
  local row_keys, rows = distinct_rows(groups, 1, count - 1)
  local last_key, width = distinct_rows(groups, count, count)
  if width > MOST_SPREAD_VALUES then
    fail(
      "the last key has %d values, past the limit of %d for a wide table",
      width,
      MOST_SPREAD_VALUES
    )
  end
  check.bin_limit("the wide table", rows * width)
  local entries = bw.arange(0, rows * width)
  local all = columns.take(row_keys, entries:floor_divide(math.max(width, 1)))
  all[count] = columns.take(last_key, entries % math.max(width, 1))[1]
  groups:ids_of(all, #entries)
  return { keys = row_keys, rows = rows, last_key = columns.as_text(last_key[1]), width = width }
end

local function spread(grid, names, results)
  local wide_names, wide, key_count = {}, grid.keys, #grid.keys
  table.move(names, 1, key_count, 1, wide_names)
  for offset, code in ipairs(grid.last_key.values:totable()) do
    local value = code < 0 and "(missing)" or grid.last_key.levels:at(code)
    for k, column in
      ipairs(columns.take(results, bw.arange(0, grid.rows) * grid.width + offset - 1))
    do
      wide[#wide + 1] = column
      wide_names[#wide] = #results > 1 and value .. " " .. names[key_count + 1 + k] or value
    end
  end
  return RowSource.unique_names(wide_names), wide, grid.rows
end

-- The call

local agg_options = check.options("by", "wide")

---@param f binwise.Frame
---@param texts any
---@param options any
---@return string[] names
---@return binwise.StoredColumn[]
---@return integer rows
return function(f, texts, options)
  options = agg_options(options)
  local by, is_wide = naming.of_each(f, "by", options.by), check.boolean("wide", options.wide)
  if is_wide and #by == 0 then fail("a wide table needs a key to spread") end
  local names, formulas = {}, {}
  for k, key in ipairs(by) do
    names[k] = key.name
  end
  for k, text in ipairs(type(texts) == "string" and { texts } or check.array("aggregates", texts)) do
    local formula, name = tokens.split_at_as(check.string("an aggregate", text))
    formulas[k], names[#by + k] = formula, name or text
  end
  naming.check_distinct(names)

  local planned = {}
  local aggregation = Aggregation.run(f, function(aggregation, outline)
    for _, key in ipairs(by) do
      aggregation:add_key(function(view) return view:over_rows("by", key.given) end, outline)
    end
    local call = { aggregation = aggregation, outline = outline, shares = {} }
    for _, formula in ipairs(formulas) do
      evaluate(formula, function(...) return plan_call(call, planned, ...) end)
    end
  end)

  local grid = is_wide and complete_grid(aggregation.groups)
  local order, results = aggregation.groups:order(), {}
  for k, formula in ipairs(formulas) do
    results[k] = evaluate(formula, function(...) return read_call(planned, order, ...) end)
  end
  local found = not grid and aggregation.groups:keys(order) or {}
  aggregation:release()
  if grid then return spread(grid, names, results) end
  return names, table.move(results, 1, #results, #by + 1, found), #order
end
