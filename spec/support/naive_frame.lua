-- Naive filtering, grouping and sorting, for the properties of frames to compare with.
--
-- A row is a table from names to values. A value is a string, a number, a boxed int64, or nil where
-- it is missing. A bool is 0 or 1. A term is an expression, whose `of(row)` gives its value.
local naive_sort = require("spec.support.naive_sort")

local naive = {}

local function unless_nan(value) return value == value and value or nil end

function naive.where(rows, term)
  local kept = {}
  for _, row in ipairs(rows) do
    if term.of(row) == 1 then kept[#kept + 1] = row end
  end
  return kept
end

-- Sorting

--- Stable, by the first term that differs, with missing values last.
function naive.sorted(rows, terms, descending)
  local entries = {}
  for i, row in ipairs(rows) do
    entries[i] = { row = row, position = i }
    for k, term in ipairs(terms) do
      entries[i][k] = term.of(row)
    end
  end
  table.sort(entries, function(first, second)
    for k = 1, #terms do
      local a, b = first[k], second[k]
      if (a == nil) ~= (b == nil) then return b == nil end
      if a ~= b then return descending and a > b or not descending and a < b end
    end
    return first.position < second.position
  end)
  for i, entry in ipairs(entries) do
    entries[i] = entry.row
  end
  return entries
end

-- Grouping

local function identity(value)
  if type(value) == "number" then return value == 0 and "0" or ("%a"):format(value) end
  return type(value) == "string" and "text " .. value or tostring(value)
end

--- An array of rows for each group, in the order of the keys. With no keys there is one group.
function naive.groups(rows, keys)
  if #keys == 0 then return { rows } end
  local groups, group_of, first_rows = {}, {}, {}
  for _, row in ipairs(rows) do
    local name = ""
    for _, key in ipairs(keys) do
      name = name .. identity(key.of(row)) .. "\n"
    end
    if not groups[name] then
      groups[name] = {}
      first_rows[#first_rows + 1], group_of[row] = row, groups[name]
    end
    table.insert(groups[name], row)
  end
  local ordered = naive.sorted(first_rows, keys)
  for i, row in ipairs(ordered) do
    ordered[i] = group_of[row]
  end
  return ordered
end

-- Aggregates. Each takes the values that are not missing, and gives nil if it has no result.

local aggregates = {}

function aggregates.count(values) return #values end

function aggregates.sum(values)
  local sum = 0
  for _, value in ipairs(values) do
    sum = sum + value
  end
  return sum
end

function aggregates.mean(values) return aggregates.sum(values) / #values end

local function sum_of_products(xs, ys)
  local x_mean, y_mean, sum = aggregates.mean(xs), aggregates.mean(ys), 0
  for i = 1, #xs do
    sum = sum + (xs[i] - x_mean) * (ys[i] - y_mean)
  end
  return sum
end

function aggregates.var(values)
  return #values > 1 and sum_of_products(values, values) / (#values - 1) or nil
end

function aggregates.std(values) return #values > 1 and math.sqrt(aggregates.var(values)) or nil end

function aggregates.min(values)
  local least = values[1]
  for _, value in ipairs(values) do
    if value < least then least = value end
  end
  return least
end

function aggregates.max(values)
  local greatest = values[1]
  for _, value in ipairs(values) do
    if value > greatest then greatest = value end
  end
  return greatest
end

local function ascending(values)
  table.sort(values)
  return values
end

function aggregates.quantile(values, q)
  return #values > 0 and naive_sort.quantile(ascending(values), #values, q, "linear") or nil
end

function aggregates.median(values) return aggregates.quantile(values, 0.5) end

function aggregates.distinct(values)
  local count = 0
  for i, value in ipairs(ascending(values)) do
    if i == 1 or value ~= values[i - 1] then count = count + 1 end
  end
  return count
end

--- The aggregate of this name, of a term over some rows.
function naive.aggregate(name, rows, term, q)
  local values = {}
  for _, row in ipairs(rows) do
    values[#values + 1] = term.of(row)
  end
  return unless_nan(aggregates[name](values, q))
end

--- Pearson's, over the rows that have both values.
function naive.correlation(rows, x_term, y_term)
  local xs, ys = {}, {}
  for _, row in ipairs(rows) do
    local x, y = x_term.of(row), y_term.of(row)
    if x and y then
      xs[#xs + 1], ys[#ys + 1] = x, y
    end
  end
  local spreads = math.sqrt(sum_of_products(xs, xs) * sum_of_products(ys, ys))
  return unless_nan(sum_of_products(xs, ys) / spreads)
end

return naive
