-- What `describe` adds to its statistics: the distinct and commonest values of text, and a small
-- histogram of numbers.
local bw = require("binwise.calls")
local columns = require("binwise.frame.columns")
local rows = require("binwise.frame.rows")
local sorting = require("binwise.frame.sorting")

local details = {}

---Adds a column to the result: a stored one, or one that has `of_column(described)` for each group.
---@alias binwise.AddColumn fun(name: string, of_column: function|binwise.StoredColumn)

-- Text

local MOST_VALUES, MOST_TEXT_BYTES, MOST_PAIRS = 2 ^ 20, 2 ^ 28, 2 ^ 23

---A first look at a file should not fail, or take all memory, for a column of unique text.
---@param column binwise.DescribedColumn
---@param pairs_so_far binwise.Groups of its groups and values
---@return boolean
function details.has_too_many(column, pairs_so_far)
  local count, levels = pairs_so_far:count(), pairs_so_far:levels(#pairs_so_far.key_types)
  local has_too_many = count > MOST_PAIRS
    or math.min(count, levels:size()) > MOST_VALUES
    or levels:text_bytes() > MOST_TEXT_BYTES
  if has_too_many and #pairs_so_far.key_types == 1 then
    column.distinct_over = count > MOST_VALUES and MOST_VALUES or math.max(count - 2, 0)
  end
  return has_too_many
end

-- For each place, the commonest value of each group and its count, with ties in byte order.
local function commonest(values, ids, counts, order, places)
  local keys =
    { { column = { type = "int64", values = counts }, descending = true }, { column = values } }
  local best = sorting.order_in_groups(ids:cast("int64"), keys, places)
  local sizes = bw.bincount(ids:take(best), { minlength = #order })
  local starts, found = (sizes:cumsum(1) - sizes):take(order), {}
  local codes = bw.concat({ values.values:take(best), bw.full(1, -1, "int32") })
  local amounts = bw.concat({ counts:take(best):cast("float64"), bw.full(1, 0 / 0) })
  for place = 1, places do
    local offsets = bw.where(sizes:take(order):ge(place), starts + place - 1, #best)
    found[place] = { type = "category", values = codes:take(offsets), levels = values.levels }
    found[place].counts = amounts:take(offsets)
  end
  return found
end

-- Each column has its own levels, so they are joined one after another, and then put in turn.
local function commonest_values(described, count, place)
  local parts = {}
  for k, column in ipairs(described) do
    local none = columns.of_codes({}, bw.full(count, -1, "int32"))
    parts[k] = { column.commonest and columns.compact(column.commonest[place]) or none }
  end
  if #parts == 0 then return columns.of_codes({}, bw.zeros(0, "int32")) end
  local in_turn =
    bw.arange(0, count * #parts):reshape({ #parts, count }):transpose(1, 2):reshape(-1)
  return columns.take(rows.join(parts), in_turn)[1]
end

---@param add binwise.AddColumn
---@param aggregation binwise.Aggregation
---@param described table[]
---@param order binwise.Tensor
---@param places integer how many of the commonest values are wanted
function details.add_text(add, aggregation, described, order, places)
  local has_given_up = false
  add("distinct", function(column)
    if not column.distinct then return nil end
    local values, ids, counts = aggregation:distinct_values(column.distinct)
    has_given_up = has_given_up or not values
    column.commonest = values and places > 0 and commonest(values, ids, counts, order, places)
    return values and bw.bincount(ids, { minlength = #order }):take(order)
  end)
  if has_given_up then
    add("distinct_over", function(column)
      local least = aggregation.ranks:max(bw.tensor({ column.distinct_over or -1 }))
      return least[1] >= 0 and least:expand(#order)
    end)
  end
  for place = 1, places do
    add("value" .. place, commonest_values(described, #order, place))
    add(
      "count" .. place,
      function(column) return column.commonest and column.commonest[place].counts end
    )
  end
end

-- Numbers

local function finite_extremes(aggregation, column)
  local groups = aggregation.groups
  local mins, maxs = groups:read(column.aggregate, "min"), groups:read(column.aggregate, "max")
  local lo, hi = math.huge, -math.huge
  local function widen(values)
    values = values:masked_select(values:isfinite())
    if #values > 0 then
      lo, hi = math.min(lo, values:min()), math.max(hi, values:max())
    end
  end
  if not (mins:isinf():any() or maxs:isinf():any()) then
    widen(bw.concat({ mins, maxs }))
    return lo, hi
  end
  aggregation:replay(widen, column.kept, column.kept)
  local most = aggregation.ranks:max(bw.tensor({ -lo, hi }))
  return -most[1], most[2]
end

-- The bins are those that `histogram` would give the column, and an infinity goes in the one at its end.
local function empty_histogram(aggregation, column, count, bins)
  local edges =
    require("binwise.frame.bins").equal_edges(bins, finite_extremes(aggregation, column))
  edges[1], edges[-1] = -math.huge, math.huge
  return bw.accumulator(bw.axis.integer(0, count), bw.axis.edges(edges))
end

---@param add binwise.AddColumn
---@param aggregation binwise.Aggregation
---@param described table[]
---@param order binwise.Tensor
---@param bins integer
function details.add_histograms(add, aggregation, described, order, bins)
  local histograms = {}
  for _, column in ipairs(#order > 0 and described or {}) do
    if column.kept then
      histograms[column.kept] = empty_histogram(aggregation, column, #order, bins)
    end
  end
  if #histograms > 0 then
    aggregation:replay(function(values, ids, k) histograms[k]:fill(ids, values) end, 1, #histograms)
  end
  for k, h in ipairs(histograms) do
    histograms[k] = aggregation.ranks:sum(h:counts()):transpose(1, 2)
  end
  for bin = 1, bins do
    add(
      "bin" .. bin,
      function(column) return histograms[column.kept] and histograms[column.kept][bin]:take(order) end
    )
  end
end

return details
