-- Exact order statistics of series that are too long to hold, or that the ranks of MPI share.
--
-- Each wanted rank lies in an interval, which at first is its whole series. A pass over the data splits
-- those intervals into bins, and the bin that holds the rank is its next interval. That ends when an interval has
-- one distinct value, or all the intervals together have few enough values to sort.
local bw = require("binwise.calls")

local order_statistics = { most_sorted = 2 ^ 20 }

local MOST_BINS, LEAST_BINS, MOST_INTERVALS = 4096, 6, 2 ^ 18

---Calls its argument with each chunk's values, and with the series that each belongs to. None is NaN.
---@alias binwise.SeriesPass fun(visit: fun(values: binwise.Tensor, series: binwise.Tensor))

---@class binwise.Intervals
---@field counts binwise.Tensor
---@field mins binwise.Tensor
---@field maxs binwise.Tensor

-- Integers in the order of the floats. 4,096 equal bins of them shrink any range to one value in six passes.
local function as_integers(values)
  local sizes = bw.from_bytes(values:abs():bytes(), "int64")
  return bw.where(values:lt(0), -sizes, sizes)
end

-- Follows values down the splits so far, and keeps those in the intervals that are still wanted.
local function descend(splits, values, interval)
  for _, split in ipairs(splits) do
    local part = split.part_of_interval:take(interval)
    local kept = part:ge(0):nonzero()
    values, interval = values:take(kept), part:take(kept)
    if split.widths then
      interval = split.origins:take(interval)
        + as_integers(values):floor_divide(split.widths:take(interval))
    end
  end
  return values, interval
end

local function choose_bins(split, mins, maxs)
  local bins = math.max(LEAST_BINS, math.min(MOST_BINS, 2 * math.floor(MOST_INTERVALS / #mins / 2)))
  local lo, hi = as_integers(mins), as_integers(maxs)
  split.widths = hi:floor_divide(bins - 2) - lo:floor_divide(bins - 2) + 1 -- hi - lo could overflow
  split.origins = bw.arange(0, #mins) * bins - lo:floor_divide(split.widths)
  return bins
end

local function count_intervals(pass, splits, count, ranks)
  local profile = bw.profile(bw.axis.integer(0, count))
  pass(function(all_values, series)
    local values, interval = descend(splits, all_values, series)
    profile:fill(interval, { sample = values })
  end)
  local is_empty = profile:counts():eq(0)
  return {
    counts = ranks:sum(profile:counts()),
    mins = -ranks:max(bw.where(is_empty, -math.huge, -profile:mins())),
    maxs = ranks:max(bw.where(is_empty, -math.huge, profile:maxs())),
  }
end

-- The values of the wanted intervals, by interval and then in order.
local function sort_intervals(pass, splits, count, ranks)
  local all_values, all_intervals = { bw.zeros(0) }, { bw.zeros(0, "int64") }
  pass(function(values, series)
    values, series = descend(splits, values, series)
    if #values == 0 then return end
    all_values[#all_values + 1], all_intervals[#all_intervals + 1] = values, series
  end)
  local values, intervals =
    ranks:concat(bw.concat(all_values)), ranks:concat(bw.concat(all_intervals))
  local by_value = values:argsort()
  return values:take(by_value:take((bw.group(intervals:take(by_value), count))))
end

local function counts_before(counts) return counts:cumsum(1) - counts end

---@param pass binwise.SeriesPass
---@param intervals binwise.Intervals of the whole series
---@param interval binwise.Tensor for each wanted value its series
---@param rank binwise.Tensor and its rank there, from 0
---@param ranks binwise.Ranks the processes
---@return binwise.Tensor
local function values_at(pass, intervals, interval, rank, ranks)
  local found, open, splits = bw.zeros(#interval), bw.arange(0, #interval), {}
  while true do
    local least = intervals.mins:take(interval)
    local undecided = least:lt(intervals.maxs:take(interval)):nonzero()
    found = found:put_along_axis(open, least, 1)
    if #undecided == 0 then return found end
    open, interval, rank = open:take(undecided), interval:take(undecided), rank:take(undecided)

    local wanted = bw.unique(interval)
    local split = {
      part_of_interval = bw.full(#intervals.counts, -1, "int64")
        :put_along_axis(wanted, bw.arange(0, #wanted), 1),
    }
    splits[#splits + 1] = split
    local counts = intervals.counts:take(wanted)
    local overall_rank = counts_before(counts):take(split.part_of_interval:take(interval)) + rank
    if counts:sum() <= order_statistics.most_sorted then
      return found:put_along_axis(
        open,
        sort_intervals(pass, splits, #wanted, ranks):take(overall_rank),
        1
      )
    end

    local bins = choose_bins(split, intervals.mins:take(wanted), intervals.maxs:take(wanted))
    intervals = count_intervals(pass, splits, bins * #wanted, ranks)
    interval = bw.searchsorted(intervals.counts:cumsum(1), overall_rank, { side = "right" })
    rank = overall_rank - counts_before(intervals.counts):take(interval)
  end
end

-- As NumPy does, from the nearer end.
local function interpolate(lower, upper, share)
  local span = upper - lower
  local between = bw.where(share:lt(0.5), lower + span * share, upper - span * (1 - share))
  between = bw.where(span:isfinite(), between, lower * (1 - share) + upper * share)
  return bw.where(lower:eq(upper), lower, between)
end

---By the method `linear`.
---@param pass binwise.SeriesPass
---@param series binwise.Intervals one at least
---@param shares number[]
---@param ranks binwise.Ranks
---@return binwise.Tensor # [series, shares], with NaN for an empty series
function order_statistics.quantiles(pass, series, shares, ranks)
  local count = #series.counts
  local last = (series.counts - 1):maximum(0):cast("float64")
  local positions = last:unsqueeze(2) * bw.tensor(shares)
  local wanted = bw.stack({ positions:floor(), positions:ceil() }):cast("int64")
  local numbers = bw.arange(0, count):reshape({ 1, count, 1 }):expand(wanted:shape())
  local found =
    values_at(pass, series, numbers:reshape(-1), wanted:reshape(-1), ranks):reshape(wanted:shape())
  return interpolate(found[1], found[2], positions - positions:floor())
end

return order_statistics
