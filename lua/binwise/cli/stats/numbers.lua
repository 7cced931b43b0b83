-- The moments, quantiles and a small histogram of each numeric column in each group.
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

local function finite_or(values, other) return bw.where(values:isfinite(), values, other) end

-- An infinity goes in the bin at its end.
local function small_histograms(pass, series, width)
  local lo = finite_or(series.mins, math.huge):reshape({ -1, width }):min(1) / 2
  local hi = finite_or(series.maxs, -math.huge):reshape({ -1, width }):max(1) / 2
  local count = #series.counts
  local column = bw.arange(0, count) % width
  local origins, scales =
    finite_or(lo, 0):take(column), finite_or(HISTOGRAM_BINS / (hi - lo), 1):take(column)
  local counts = bw.accumulator(bw.axis.integer(0, count * HISTOGRAM_BINS))
  pass(function(values, number)
    local place = (values / 2 - origins:take(number)) * scales:take(number)
    counts:fill(place:clamp(0, HISTOGRAM_BINS - 1):floor() + number * HISTOGRAM_BINS)
  end)
  return ranks.sum(counts:counts()):reshape({ count, HISTOGRAM_BINS })
end

---@param pass binwise.SeriesPass whose series go by group, and then by column
---@param groups string[]
---@param names string[] of the columns
---@param rows binwise.Tensor of each group
---@param shares number[]
---@return binwise.NumberSummary[]
function numbers.summarize(pass, groups, names, rows, shares)
  local profile = bw.profile(bw.axis.integer(0, #groups * #names))
  pass(function(values, series) profile:fill(series, { sample = values }) end)
  profile = ranks.sum(profile)
  local series = { counts = profile:counts(), mins = profile:mins(), maxs = profile:maxs() }
  local found, histograms =
    quantiles.find(pass, series, shares):totable(), small_histograms(pass, series, #names)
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
