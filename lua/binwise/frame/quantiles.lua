-- Exact quantiles of some columns in each group. A series is the values of one column in one group,
-- and the series go by column and then by group.
local ffi = require("ffi")
local bw = require("binwise.calls")
local columns = require("binwise.frame.columns")
local core = require("binwise.tensor.core")
local memory = require("binwise.memory")
local native = require("binwise.native")

local C = native.C
local quantiles = { most_held = 2 ^ 22 }

local MOST_PASSES = 16

---Calls its argument with each chunk of the columns from `first` to `last`. NaN is missing.
---@alias binwise.ValuesPass fun(visit: fun(values: binwise.Tensor, ids: binwise.Tensor, column: integer), first: integer, last: integer)

---@class binwise.QuantileSeries
---@field groups integer
---@field columns integer
---@field pass binwise.ValuesPass
---@field read fun(statistic: "count"|"min"|"max"): binwise.Tensor of each series
---@field is_in_memory boolean
---@field ranks binwise.Ranks

local function select_in_groups(placed, ends, shares)
  local q = ffi.new("double[?]", #shares + 1, shares)
  local wanted = ffi.new("bw_quantiles", { q, #shares, C.BW_QUANTILE_LINEAR })
  local found = core.make(C.bw_group_quantiles, placed, ends, wanted)
  assert(#shares == 0 or q[0] == shares[1]) -- C has been reading them until here
  return found
end

-- One pass puts the values of some series, the first of which has this offset, side by side.
local function of_some_series(series, first, counts, shares)
  local ends = counts:cumsum(1)
  local placed, cursors = bw.zeros(ends[-1]), ends - counts
  local function column_of(offset) return math.floor(offset / series.groups) + 1 end
  series.pass(function(values, ids, column)
    local first_id = first - (column - 1) * series.groups
    local whole = values:contiguous()
    memory.call(C.bw_place_by_group, placed, cursors, whole, ids, first_id)
    whole:release()
  end, column_of(first), column_of(first + #counts - 1))
  local found = select_in_groups(placed, ends, shares)
  columns.release({ placed, cursors, ends })
  return found
end

local function by_holding(series, counts, most_held, shares)
  local ends, found, first = counts:cumsum(1), bw.zeros({ #shares, #counts }), 0
  while first < #counts do
    local before = first > 0 and ends[first] or 0
    local last = bw.searchsorted(ends, { before + most_held }, { side = "right" })[1]
    local some_counts = counts:slice(1, first + 1, last)
    local some = of_some_series(series, first, some_counts, shares)
    found:slice(2, first + 1, last):copy(some)
    columns.release({ some_counts, some })
    first = last
  end
  columns.release({ counts, ends })
  return found
end

local function by_narrowing(series, counts, shares)
  local function pass(visit)
    series.pass(function(values, ids, column)
      local numbers, is_missing = ids + (column - 1) * series.groups, values:isnan()
      if not is_missing:any() then return visit(values, numbers) end
      local is_present = is_missing:logical_not()
      visit(values:masked_select(is_present), numbers:masked_select(is_present))
    end, 1, series.columns)
  end
  local intervals = { counts = counts, mins = series.read("min"), maxs = series.read("max") }
  local order_statistics = require("binwise.frame.order_statistics")
  return order_statistics
    .quantiles(pass, intervals, shares, series.ranks)
    :transpose(1, 2)
    :contiguous()
end

---By the method `linear`.
---@param series binwise.QuantileSeries
---@param shares number[]
---@return binwise.Tensor # [shares, columns * groups], with NaN for an empty series
function quantiles.find(series, shares)
  if series.groups * series.columns * #shares == 0 then
    return bw.zeros({ #shares, series.groups * series.columns })
  end
  local counts = series.read("count")
  local total = counts:sum()
  -- Narrowing takes far more memory for each series than a few values do.
  local most_held = series.is_in_memory and total or math.max(quantiles.most_held, 4 * #counts)
  if series.ranks.mpi or total > MOST_PASSES * most_held or counts:max() > most_held then
    return by_narrowing(series, counts, shares)
  end
  return by_holding(series, counts, most_held, shares)
end

return quantiles
