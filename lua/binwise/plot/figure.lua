-- What a picture shows, whichever way it is drawn.
local errors = require("binwise.errors")
local flow = require("binwise.plot.flow")
local series = require("binwise.plot.series")

local fail = errors.fail

---@class binwise.Figure
---@field series binwise.Series[] one with two axes, or up to ten with one
---@field quantity string what the values are
---@field has_means boolean then 0 is a value like any other, and NaN marks an empty cell
---@field notes string[] what the picture has to say of itself
---@field summary? string
---@field title? string
---@field xlabel? string
---@field ylabel? string
---@field legend_title? string
---@field log? boolean
---@field log_x? boolean
---@field top? integer the most categories to draw

local figure = {}

-- More colours than this cannot be told apart.
local MOST_SERIES = 10

---An amount as it is written beside a picture.
---@param amount any
---@return string
function figure.show(amount)
  local number = tonumber(amount) --[[@as number]]
  return (number % 1 == 0 and math.abs(number) < 1e18 and "%.0f" or "%.6g"):format(number)
end

---The same with its error, if it has one.
---@param amount number
---@param error? number
---@return string
function figure.show_with_error(amount, error)
  if not (error and error >= 0) then return figure.show(amount) end
  return ("%s ± %s"):format(figure.show(amount), figure.show(("%.2g"):format(error)))
end

---A group as pictures call it. The missing one has no text of its own.
---@param name string
---@return string
function figure.group_name(name) return name == "" and "(missing)" or name end

---Where everything that was filled went.
---@param accumulators binwise.Accumulator[]
---@return string
function figure.summary(accumulators)
  local total, outside, nans, left_out, is_weighted = 0, 0, 0, 0, false
  for _, h in ipairs(accumulators) do
    total, nans = total + tonumber(h:total()), nans + tonumber(h:nans())
    outside = outside + flow.outside(h)
    left_out = left_out + (h:kind() == "profile" and h:missing() or 0)
    is_weighted = is_weighted or h:counts():dtype() == "float64"
  end
  return ("%s counted, %s outside, %s missing%s%s"):format(
    figure.show(total),
    figure.show(outside),
    figure.show(nans),
    is_weighted and " (by weight)" or "",
    left_out > 0 and (", %s without a sample"):format(figure.show(left_out)) or ""
  )
end

---Adds to what the picture says of itself, unless it says that already.
---@param drawn binwise.Figure
---@param note? string
function figure.add_note(drawn, note)
  for _, said in ipairs(drawn.notes) do
    if said == note then return end
  end
  drawn.notes[#drawn.notes + 1] = note
end

---@class binwise.FigureOptions: binwise.SeriesOptions
---@field labels? string[]
---@field has_category_grids boolean whether two category axes can be drawn as a grid

local function label_of(axis) return axis and (axis.label or axis.name) end

local function frame_for(accumulators, axes, options)
  local first = accumulators[1]
  local has_means = first:kind() == "profile"
  if has_means and options.density then fail("a profile shows means, which have no density") end
  local amount = first:counts():dtype() == "float64" and "weight" or "count"
  return {
    series = {},
    quantity = has_means and "mean" or options.density and "density" or amount,
    has_means = has_means,
    notes = {},
    summary = figure.summary(accumulators),
    xlabel = label_of(axes[1]),
    ylabel = label_of(axes[2]),
  }
end

-- `part(i)` is the accumulator of the series that has names[i].
local function add_largest_series(drawn, names, totals, part, options)
  for _, i in ipairs(series.largest(totals, MOST_SERIES)) do
    local added = series.of_accumulator(part(i), options)
    added.name, drawn.series[#drawn.series + 1] = figure.group_name(names[i]), added
  end
  if #names > MOST_SERIES then
    figure.add_note(drawn, ("the %d largest of %d series"):format(MOST_SERIES, #names))
  end
  return drawn
end

local function by_category(h, k, options)
  local axes, categories = h:axes(), h:categories(k)
  local drawn = frame_for({ h }, { axes[3 - k] }, options)
  drawn.legend_title = label_of(axes[k])
  local function part(i) return h:at(k, categories[i]) end
  local totals = h:counts():cast("float64"):sum(3 - k):totable()
  return add_largest_series(drawn, series.names_of(categories), totals, part, options)
end

---@param h binwise.Accumulator
---@param options binwise.FigureOptions
---@return binwise.Figure
function figure.of_accumulator(h, options)
  local axes = h:axes()
  series.check_axis_count(#axes)
  if #axes == 2 then
    local first, second = axes[1].kind == "category", axes[2].kind == "category"
    local is_grid = first and second and options.has_category_grids and axes[1].name ~= "group"
    if (first or second) and not is_grid then return by_category(h, first and 1 or 2, options) end
  end
  local drawn = frame_for({ h }, axes, options)
  drawn.series[1] = series.of_accumulator(h, options)
  return drawn
end

local function manner_of(h)
  return ("%s of %s"):format(
    h:kind() == "profile" and "means" or "counts",
    h:axes()[1].kind == "category" and "categories" or "numbers"
  )
end

---@param accumulators binwise.Accumulator[]
---@param options binwise.FigureOptions
---@return binwise.Figure
function figure.of_accumulators(accumulators, options)
  local names, totals = {}, {}
  for i, h in ipairs(accumulators) do
    if #h:axes() > 1 then
      fail("each of several accumulators must have one axis, got %d", #h:axes())
    end
    if manner_of(h) ~= manner_of(accumulators[1]) then
      fail("%s and %s cannot share a picture", manner_of(accumulators[1]), manner_of(h))
    end
    names[i], totals[i] =
      options.labels and options.labels[i] or "series " .. i, tonumber(h:total())
  end
  local drawn = frame_for(accumulators, accumulators[1]:axes(), options)
  return add_largest_series(drawn, names, totals, function(i) return accumulators[i] end, options)
end

---@param counts any
---@param edges any
---@param options binwise.FigureOptions
---@return binwise.Figure
function figure.of_counts(counts, edges, options)
  return {
    series = { series.of_counts(counts, edges, options) },
    quantity = "count",
    has_means = false,
    notes = {},
  }
end

---Whether it has no cell to draw, as before any axis has grown.
---@param drawn binwise.Figure
---@return boolean
function figure.is_blank(drawn)
  for _, one in ipairs(drawn.series) do
    if one.values:numel() > 0 then return false end
  end
  return true
end

---Leaves each series at most this many bins along axis k, and says so if that took any away.
---@param drawn binwise.Figure
---@param k integer
---@param most integer
---@param most_buckets? integer fewer, for an exponential axis, whose fine bins nobody has chosen
function figure.fit(drawn, k, most, most_buckets)
  if drawn.series[1].axes[k].kind == "category" then
    most = math.min(most, drawn.top or most)
    return figure.add_note(drawn, series.share_categories(drawn.series, k, most))
  end
  local factor, bins = 1, nil -- one factor for all, so that their heights can still be compared
  for _, one in ipairs(drawn.series) do
    bins = one.values:shape()[k]
    local is_exponential = one.axes[k].kind == "exponential"
    factor = math.max(factor, math.ceil(bins / (is_exponential and most_buckets or most)))
    if is_exponential then factor = 2 ^ math.ceil(math.log(factor, 2)) end
  end
  if factor == 1 then return end
  for _, one in ipairs(drawn.series) do
    series.coarsen(one, k, factor)
  end
  figure.add_note(
    drawn,
    ("%sbins drawn %d at a time"):format(#drawn.series == 1 and bins .. " " or "", factor)
  )
end

---The least and greatest value worth drawing, errors included: finite, and on a log scale positive.
---@param drawn binwise.Figure
---@return number least
---@return number greatest
function figure.extent(drawn)
  local least, greatest = math.huge, -math.huge
  for _, one in ipairs(drawn.series) do
    local values, spread = one.values, one.errors
    for _, ends in ipairs({
      values,
      spread and values + spread,
      spread and not drawn.log and values - spread or nil,
    }) do
      ends =
        ends:masked_select(ends:gt(drawn.log and 0 or -math.huge):logical_and(ends:lt(math.huge)))
      if #ends > 0 then
        least, greatest = math.min(least, ends:min()), math.max(greatest, ends:max())
      end
    end
  end
  if least > greatest then return drawn.log and 1 or 0, 1 end
  return least, greatest
end

---Whether a value leaves a mark.
---@param drawn binwise.Figure
---@param value number
---@return boolean
function figure.shows(drawn, value)
  return value > 0 or not drawn.log and (value < 0 or drawn.has_means and value == 0)
end

return figure
