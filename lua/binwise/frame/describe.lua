-- f:describe: a row for each column in each group.
local Aggregation = require("binwise.frame.aggregation")
local View = require("binwise.frame.view")
local bw = require("binwise.calls")
local categories = require("binwise.expr.categories")
local check = require("binwise.check")
local columns = require("binwise.frame.columns")
local details = require("binwise.frame.details")
local errors = require("binwise.errors")
local naming = require("binwise.frame.naming")
local native = require("binwise.native")
local pass = require("binwise.frame.pass")

local C, fail = native.C, errors.fail

---@class binwise.DescribedColumn: binwise.Named
---@field type "number"|"time"|"category"
---@field aggregate integer which has its count, and a number's moments
---@field kept? integer its number among the kept columns
---@field distinct? binwise.DistinctColumn
---@field distinct_over? integer if it had too many values to count

-- Choosing the columns

local function other_columns(f, by)
  local is_key, all, first = {}, {}, f._files and f._files.first
  for _, key in ipairs(by) do
    is_key[key.column or key] = true
  end
  if first and first.width == 0 then fail("%s: it has no columns", first.file.name) end
  for _, name in ipairs(f._view.names) do
    local column = f._view.file_column(name, true)
    if column and column.is_nested then
      local note = "%s: column %s is nested, and is left out"
      f._files.notes:add(note:format(first.file.name, errors.show(name)))
    elseif not is_key[name] then
      all[#all + 1] = { given = name, name = name }
    end
  end
  return all
end

local function expression_for(view, given, late_text)
  local column = view:bare_column(given)
  if not column then return view:over_rows("a column", given) end
  local type = (column.type == "int64" or column.is_in_array) and "number" or column.type
  if type == "bool" or late_text.notes[column.name] then type = "category" end
  local leeway = { may_round = true, is_float = true, late_text = late_text }
  return column.read(type, type ~= "category" and leeway or nil)
end

local function plan_numbers(aggregation, column, make)
  local function make_input(view)
    local e = categories.as_numbers("a column", make(view))
    return { values = e:dtype() == "float64" and e or e:cast("float64") }
  end
  column.aggregate = aggregation:add_aggregate(C.BW_MOMENTS, tostring(column), make_input)
  column.kept = aggregation:keep(column.aggregate)
end

local function plan_text(aggregation, column, make, outline)
  local function make_input(view) return { missing = categories.missing(make(view)) } end
  column.aggregate = aggregation:add_aggregate(C.BW_ROW_COUNT, tostring(column), make_input)
  column.distinct = aggregation:add_distinct(make, outline)
  column.distinct.gives_up = function(pairs_so_far)
    return details.has_too_many(column, pairs_so_far)
  end
end

-- Returns the columns that are described.
local function plan(aggregation, outline, job, late_text)
  for _, key in ipairs(job.by) do
    aggregation:add_key(function(view) return view:group_key(key.given) end, outline)
  end
  aggregation:add_aggregate(C.BW_ROW_COUNT, "", function() return {} end)
  local described = {}
  for _, named in ipairs(job.columns) do
    local function make(view) return expression_for(view, named.given, late_text) end
    local bare = outline:bare_column(named.given)
    local is_unwanted_text = bare and bare.type == "category" and not job.has_text
    local e = not is_unwanted_text and make(outline)
    local column = {
      name = named.name,
      type = e and (e._is_time and "time" or not categories.is_text(e) and "number") or "category",
    }
    if column.type ~= "category" then
      plan_numbers(aggregation, column, make)
    elseif job.has_text then
      plan_text(aggregation, column, make, outline)
    end
    described[#described + 1] = column.aggregate and column or nil
  end
  return described
end

-- The result

-- `of_column(column)` gives a value for each group, or nothing if it has none.
local function interleaved(described, count, of_column)
  local parts, dtype = {}, "int64"
  for k, column in ipairs(described) do
    parts[k] = of_column(column) or bw.full(1, 0 / 0):expand(count)
    dtype = parts[k]:dtype() == "int64" and dtype or "float64"
  end
  for k, part in ipairs(parts) do
    parts[k] = part:dtype() == dtype and part or part:cast(dtype)
  end
  local values = #parts == 0 and bw.zeros(0)
    or #parts == 1 and parts[1]
    or bw.stack(parts, 2):reshape(-1)
  return { type = values:dtype() == "int64" and "int64" or "number", values = values }
end

-- One text for each column, over and over.
local function repeated(described, field, count)
  local texts, code_of, codes = {}, {}, {}
  for k, column in ipairs(described) do
    local text = column[field]
    if not code_of[text] then
      code_of[text], texts[#texts + 1] = #texts, text
    end
    codes[k] = code_of[text]
  end
  return columns.of_codes(texts, bw.tensor(codes, "int32"):expand({ count, #codes }):reshape(-1))
end

local function add_numbers(add, aggregation, order, job)
  local groups, shares = aggregation.groups, job.shares
  local function statistic(name)
    return function(column) return column.kept and groups:read(column.aggregate, name, order) end
  end
  local function count_of(column) return groups:read(column.aggregate, "count", order) end
  local found, rows = aggregation:quantiles(shares, order), groups:read(1, "count", order)
  if aggregation.spool and job.bins == 0 then aggregation.spool:close() end
  add("count", count_of)
  add("missing", function(column)
    local count = count_of(column)
    return count:copy(bw.lazy(rows) - count)
  end)
  rows:release()
  for _, name in ipairs({ "mean", "std", "min" }) do
    add(name, statistic(name))
  end
  for k, share in ipairs(shares) do
    add(
      ("p%.13g"):format(100 * share),
      function(column) return column.kept and found[k][column.kept] end
    )
  end
  add("max", statistic("max"))
end

local function result_of(aggregation, described, job)
  local order, names = aggregation.groups:order(), {}
  local count, width = #order, #described
  check.bin_limit("the table of groups and columns", count * width)
  local stored = aggregation.groups:keys(
    width == 1 and order or order:unsqueeze(2):expand({ count, width }):reshape(-1):contiguous()
  )
  for k = 1, #stored do
    names[k] = naming.numbered("group", k, #stored)
  end
  local function add(name, column)
    names[#names + 1] = name
    stored[#names] = type(column) == "function" and interleaved(described, count, column) or column
  end
  add("column", repeated(described, "name", count))
  add_numbers(add, aggregation, order, job)
  add("type", repeated(described, "type", count))
  if job.has_text then details.add_text(add, aggregation, described, order, job.commonest) end
  if job.bins > 0 then details.add_histograms(add, aggregation, described, order, job.bins) end
  aggregation:release()
  return names, stored, count * width
end

-- The call

local describe_options = check.options("columns", "by", "quantiles", "text", "commonest", "bins")

local function shares_of(given)
  local shares, is_listed = {}, {}
  for k, share in ipairs(check.array("quantiles", given)) do
    shares[k] = check.number("a quantile", share)
    if not (share >= 0 and share <= 1) or is_listed[share] then
      fail("quantiles must be different numbers from 0 to 1, got %s", errors.show(share))
    end
    is_listed[share] = true
  end
  return shares
end

local function small_count(name, value)
  if check.integer(name, check.default(value, 0)) < 0 or (value or 0) > 100 then
    fail("%s must be from 0 to 100, got %s", name, errors.show(value))
  end
  return tonumber(value or 0)
end

---@param f binwise.Frame
---@param options any
---@return string[] names
---@return binwise.StoredColumn[]
---@return integer rows
return function(f, options)
  options = describe_options(options)
  local job = {
    by = naming.of_each(f, "by", options.by),
    shares = shares_of(check.default(options.quantiles, { 0.5, 0.9, 0.99 })),
    has_text = check.boolean("text", options.text, true),
    commonest = small_count("commonest", options.commonest),
    bins = small_count("bins", options.bins),
  }
  job.columns = type(options.columns) == "nil" and other_columns(f, job.by)
    or naming.of_each(f, "columns", options.columns)
  local described
  local aggregation = pass.with_types_settled(f, function(late_text)
    return Aggregation.run(
      f,
      function(aggregation, outline) described = plan(aggregation, outline, job, late_text) end,
      late_text
    )
  end)
  if #job.by == 1 and job.by[1].given == View.FILE_COLUMN then
    aggregation.groups:add_levels((f._files:labels())) -- an empty file is a group too
  end
  return result_of(aggregation, described, job)
end
