-- Exact order statistics of series that are too long to hold, or that the ranks of MPI share.
--
-- Each wanted rank lies in a cell, which at first is its whole series. A pass over the data splits
-- those cells into bins, and the bin that holds the rank is its next cell. That ends when a cell has
-- one distinct value, or all the cells together have few enough values to sort.
local bw = require("binwise.calls")

local order_statistics = { most_sorted = 2 ^ 20 }

local MOST_BINS, LEAST_BINS, MOST_CELLS = 4096, 6, 2 ^ 18

---Calls its argument with each chunk's values, and with the series that each belongs to. None is NaN.
---@alias binwise.SeriesPass fun(visit: fun(values: binwise.Tensor, series: binwise.Tensor))

---@class binwise.Cells
---@field counts binwise.Tensor
---@field mins binwise.Tensor
---@field maxs binwise.Tensor

-- Integers in the order of the floats. 4,096 equal bins of them shrink any range to one value in six passes.
local function as_integers(values)
  local sizes = bw.from_bytes(values:abs():bytes(), "int64")
  return bw.where(values:lt(0), -sizes, sizes)
end

-- Follows values down the splits so far, and keeps those in the cells that are still wanted.
local function descend(splits, values, cell)
  for _, split in ipairs(splits) do
    local part = split.part_of_cell:take(cell)
    local kept = part:ge(0):nonzero()
    values, cell = values:take(kept), part:take(kept)
    if split.widths then
      cell = split.origins:take(cell) + as_integers(values):floor_divide(split.widths:take(cell))
    end
  end
  return values, cell
end

local function choose_bins(split, mins, maxs)
  local bins = math.max(LEAST_BINS, math.min(MOST_BINS, 2 * math.floor(MOST_CELLS / #mins / 2)))
  local lo, hi = as_integers(mins), as_integers(maxs)
  split.widths = hi:floor_divide(bins - 2) - lo:floor_divide(bins - 2) + 1 -- hi - lo could overflow
  split.origins = bw.arange(0, #mins) * bins - lo:floor_divide(split.widths)
  return bins
end

local function count_cells(pass, splits, count, ranks)
  local profile = bw.profile(bw.axis.integer(0, count))
  pass(function(all_values, series)
    local values, cell = descend(splits, all_values, series)
    profile:fill(cell, { sample = values })
  end)
  local is_empty = profile:counts():eq(0)
  return {
    counts = ranks:sum(profile:counts()),
    mins = -ranks:max(bw.where(is_empty, -math.huge, -profile:mins())),
    maxs = ranks:max(bw.where(is_empty, -math.huge, profile:maxs())),
  }
end

-- The values of the wanted cells, by cell and then in order.
local function sort_cells(pass, splits, count, ranks)
  local all_values, all_cells = { bw.zeros(0) }, { bw.zeros(0, "int64") }
  pass(function(values, series)
    values, series = descend(splits, values, series)
    if #values == 0 then return end
    all_values[#all_values + 1], all_cells[#all_cells + 1] = values, series
  end)
  local values, cells = ranks:concat(bw.concat(all_values)), ranks:concat(bw.concat(all_cells))
  local by_value = values:argsort()
  return values:take(by_value:take((bw.group(cells:take(by_value), count))))
end

local function counts_before(counts) return counts:cumsum(1) - counts end

---@param pass binwise.SeriesPass
---@param cells binwise.Cells of the whole series
---@param cell binwise.Tensor for each wanted value its series
---@param rank binwise.Tensor and its rank there, from 0
---@param ranks binwise.Ranks the processes
---@return binwise.Tensor
local function values_at(pass, cells, cell, rank, ranks)
  local found, open, splits = bw.zeros(#cell), bw.arange(0, #cell), {}
  while true do
    local least = cells.mins:take(cell)
    local undecided = least:lt(cells.maxs:take(cell)):nonzero()
    found = found:put_along_axis(open, least, 1)
    if #undecided == 0 then return found end
    open, cell, rank = open:take(undecided), cell:take(undecided), rank:take(undecided)

    local wanted = bw.unique(cell)
    local split = {
      part_of_cell = bw.full(#cells.counts, -1, "int64")
        :put_along_axis(wanted, bw.arange(0, #wanted), 1),
    }
    splits[#splits + 1] = split
    local counts = cells.counts:take(wanted)
    local overall_rank = counts_before(counts):take(split.part_of_cell:take(cell)) + rank
    if counts:sum() <= order_statistics.most_sorted then
      return found:put_along_axis(
        open,
        sort_cells(pass, splits, #wanted, ranks):take(overall_rank),
        1
      )
    end

    local bins = choose_bins(split, cells.mins:take(wanted), cells.maxs:take(wanted))
    cells = count_cells(pass, splits, bins * #wanted, ranks)
    cell = bw.searchsorted(cells.counts:cumsum(1), overall_rank, { side = "right" })
    rank = overall_rank - counts_before(cells.counts):take(cell)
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
---@param series binwise.Cells one at least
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
