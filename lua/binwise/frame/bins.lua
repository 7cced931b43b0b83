-- From what is asked of a numeric axis, and any survey of its column, to the axis.
local Survey = require("binwise.frame.survey")
local bin_widths = require("binwise.bin_widths")
local bw = require("binwise.calls")
local errors = require("binwise.errors")
local round_step = require("binwise.plot.scale").round_step

local bins = {}

local MOST_NICE_BINS = 20

---@param wanted binwise.WantedBins
---@return binwise.Survey? # nil if the bins do not depend on the data, or grow to hold it
function bins.survey_for(wanted)
  if wanted.rule then return Survey.new(false, true, wanted.range) end
  if wanted.range or wanted.edges or wanted.width or wanted.every then return nil end
  return Survey.new(wanted.is_log, false)
end

-- A number of bins

local function equal_bins(wanted, lo, hi, label)
  if wanted.is_log then return bw.axis.log(wanted.count, lo, hi, { label = label }) end
  return bw.axis.regular(wanted.count, lo, hi, { label = label, decimal_edges = true })
end

local LEAST_POSITIVE, GREATEST = 2 ^ -1022 * 2 ^ -52, 1.7976931348623157e308

-- Each end is widened as a range of one point is.
local function widened(wanted, lo, hi)
  if wanted.is_log then return math.max(lo / 2, LEAST_POSITIVE), math.min(hi * 2, GREATEST) end
  local options = { bins = wanted.count, decimal_edges = true }
  return bw.histogram_bin_edges({ lo }, options)[1], bw.histogram_bin_edges({ hi }, options)[-1]
end

local function range_for_count(wanted, survey)
  local lo, hi = survey.lo, survey.hi
  if lo > hi then return unpack(wanted.is_log and { 1, 10 } or { 0, 1 }) end
  if pcall(equal_bins, wanted, lo, hi) then return lo, hi end
  return widened(wanted, lo, hi)
end

---The edges of equal bins for values from `lo` to `hi`. With no values, `lo` is above `hi`.
---@param count integer
---@param lo number
---@param hi number
---@return binwise.Tensor
function bins.equal_edges(count, lo, hi)
  local range = { range_for_count({ count = count }, { lo = lo, hi = hi }) }
  return bw.histogram_bin_edges({}, { bins = count, range = range, decimal_edges = true })
end

-- A width of bins

-- With a range they are those of a growing axis that cover it, and do not grow.
local function covering(growing, range)
  if not range then return growing end
  local edges = bw.accumulator(growing):fill(range):edges()
  if edges[-2] == range[2] then edges = edges:slice(1, 1, -2) end
  local options = { label = growing.label, time = growing.time, include_end = not growing.time }
  if growing.kind == "calendar" then return bw.axis.edges(edges, options) end
  options.decimal_edges = true
  return bw.axis.regular(#edges - 1, edges[1], edges[-1], options)
end

local function width_by_rule(wanted, survey)
  local lo, hi = unpack(wanted.range or { survey.lo, survey.hi })
  if lo > hi then return 1 end
  local size = math.max(-lo, hi)
  local width = lo < hi and hi / MOST_NICE_BINS - lo / MOST_NICE_BINS
    or (size > 0 and size / 100 or 1)
  local span = survey.hi - survey.lo
  if wanted.rule ~= "nice" and span > 0 and span < math.huge and #survey.sample > 0 then
    local estimate = bin_widths[wanted.rule]({
      values = survey.sample,
      n = survey.count,
      span = span,
      range = { lo, hi },
    })
    -- Rounding up from two thirds of it gives about the nearest round width.
    if estimate > 0 and estimate < math.huge then width = estimate / 1.5 end
  end
  -- Edges must differ as float64.
  return round_step(0, math.max(width, size * 1e-13), 1, survey.is_whole)
end

-- The axis

local function id_bins(wanted, survey, label)
  local range = wanted.range
    or survey.lo > survey.hi and { 0, 1 }
    or { math.floor(survey.lo), math.floor(survey.hi) + 1 }
  local is_made, axis = pcall(bw.axis.integer, range[1], range[2], { label = label })
  if not is_made then
    local advice = wanted.spell("bins", "values") .. " counts only the ids that occur"
    errors.fail("%s; %s", errors.reason(axis):gsub(";.*", ""), advice)
  end
  return axis
end

---@param wanted binwise.WantedBins
---@param survey? binwise.Survey if `survey_for` gives one
---@param label? string
---@return binwise.Axis
function bins.axis(wanted, survey, label)
  if wanted.is_ids then return id_bins(wanted, survey, label) end
  if wanted.edges then return bw.axis.edges(wanted.edges, { label = label }) end
  if wanted.every then
    return covering(bw.axis.calendar(wanted.every, { label = label }), wanted.range)
  end
  if wanted.count then
    local range = wanted.range or { range_for_count(wanted, survey) }
    return equal_bins(wanted, range[1], range[2], label)
  end
  local width = wanted.width or width_by_rule(wanted, survey)
  return covering(bw.axis.step(width, { label = label }), wanted.range)
end

return bins
