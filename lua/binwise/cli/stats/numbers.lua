-- The moments, quantiles and a small histogram of each numeric column in each group.
local bins = require("binwise.cli.bins")
local bw = require("binwise")
local quantiles = require("binwise.cli.stats.quantiles")
local ranks = require("binwise.cli.ranks")

---A statistic that does not exist is NaN.
---@class binwise.NumberSummary
---@field group string
---@field column string
---@field count integer
---@field missing integer
---@field mean number
---@field std number
---@field min number
---@field max number
---@field quantiles number[]
---@field histogram integer[] equal bins from the column's least value in any group to its greatest

local numbers = {}

local HISTOGRAM_BINS = 10

---Calls its argument with each chunk. `matrix` has a row for each column, and NaN for a missing value.
---`series` has the same shape, and goes by group and then by column. `columns` has each row's offset.
---@alias binwise.ChunkPass fun(visit: fun(matrix: binwise.Tensor, series: binwise.Tensor, columns: binwise.Tensor))

-- Flattens tensors of the matrix's shape, and leaves out the places where it has no value.
local function where_present(matrix, first, second)
  local has_value = matrix:eq(matrix)
  if has_value:all() then return first:reshape(first:numel()), second:reshape(first:numel()) end
  return first:masked_select(has_value), second:masked_select(has_value)
end

local function new_profile(count) return bw.profile(bw.axis.integer(0, count)) end

-- The least and greatest finite value of each series. They take another pass if any is infinite.
local function finite_extremes(pass, series)
  local mins, maxs = series.mins, series.maxs
  if mins:eq(-math.huge):logical_or(maxs:eq(math.huge)):any() then
    local finite = new_profile(#mins)
    pass(
      function(values, number)
        finite:fill(number, { sample = bw.where(values:isfinite(), values, 0 / 0) })
      end
    )
    finite = ranks.sum(finite)
    mins, maxs = finite:mins(), finite:maxs()
  end
  return bw.where(mins:isnan(), math.huge, mins), bw.where(maxs:isnan(), -math.huge, maxs)
end

-- For each column, the edges between the bins that `binwise hist` would give it.
local function inner_edges(pass, series, width)
  local mins, maxs = finite_extremes(pass, series)
  local lo, hi = mins:reshape({ -1, width }):min(1), maxs:reshape({ -1, width }):max(1)
  local edges = bw.zeros({ width, HISTOGRAM_BINS + 1 })
  for column = 1, width do
    edges[column]:copy(bins.equal_edges(HISTOGRAM_BINS, lo[column], hi[column]))
  end
  return edges:slice(2, 2, -2)
end

-- An infinity goes in the bin at its end.
local function small_histograms(chunks, edges, count)
  local counts = bw.accumulator(bw.axis.integer(0, count * HISTOGRAM_BINS))
  chunks(function(matrix, number, columns)
    local bin = bw.zeros(matrix:shape(), "int64")
    for row, column in ipairs(columns:totable()) do
      bin[row]:copy(bw.searchsorted(edges[column + 1], matrix[row], { side = "right" }))
    end
    bin, number = where_present(matrix, bin, number)
    counts:fill(bin + number * HISTOGRAM_BINS)
  end)
  return ranks.sum(counts:counts()):reshape({ count, HISTOGRAM_BINS })
end

---@param chunks binwise.ChunkPass
---@param groups string[]
---@param names string[] of the columns
---@param rows binwise.Tensor of each group
---@param shares number[]
---@return binwise.NumberSummary[]
function numbers.summarize(chunks, groups, names, rows, shares)
  local function pass(visit)
    chunks(function(matrix, series) visit(where_present(matrix, matrix, series)) end)
  end
  local profile = new_profile(#groups * #names)
  pass(function(values, series) profile:fill(series, { sample = values }) end)
  profile = ranks.sum(profile)
  local series = { counts = profile:counts(), mins = profile:mins(), maxs = profile:maxs() }
  local found = quantiles.find(pass, series, shares):totable()
  local histograms = small_histograms(chunks, inner_edges(pass, series, #names), #series.counts)
  local means, stds, summaries = profile:means(), profile:stds(), {}
  for i, count in ipairs(series.counts:totable()) do
    local group = math.floor((i - 1) / #names) + 1
    summaries[i] = {
      group = groups[group],
      column = names[(i - 1) % #names + 1],
      count = count,
      missing = rows[group] - count,
      mean = means[i],
      std = stds[i],
      min = series.mins[i],
      max = series.maxs[i],
      quantiles = found[i],
      histogram = histograms[i]:totable(),
    }
  end
  return summaries
end

return numbers
