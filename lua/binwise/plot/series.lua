-- The numbers of one histogram or profile in a picture, and making them few enough to draw.
local bw = require("binwise.calls")
local errors = require("binwise.errors")

local fail = errors.fail

---@class binwise.SeriesAxis
---@field edges binwise.Tensor categories stand at 0 to 1, 1 to 2 and so on
---@field names? string[] of categories
---@field is_float32? boolean whether the edges were
---@field kind? string
---@field closed? string
---@field include_end? boolean
---@field zero? number of an exponential axis
---@field time? boolean

---@class binwise.SeriesOptions
---@field density boolean
---@field errors? boolean by default only means have them

---@class binwise.Series
---@field values binwise.Tensor float64, one dimension for each axis
---@field errors? binwise.Tensor standard errors, or NaN
---@field counts binwise.Tensor float64
---@field axes binwise.SeriesAxis[]
---@field name? string for the legend
---@field source? binwise.Accumulator
---@field options binwise.SeriesOptions

local series = {}

---@param count integer
function series.check_axis_count(count)
  if count < 1 or count > 2 then
    fail("a picture needs one or two axes, got %d; project first", count)
  end
end

---@param categories binwise.Category[]
---@return string[]
function series.names_of(categories)
  local names = {}
  for i, category in ipairs(categories) do
    names[i] = type(category) == "string" and category or errors.plain(category --[[@as number]])
  end
  return names
end

---@param names string[]
---@return binwise.SeriesAxis
local function category_axis(names)
  return { kind = "category", names = names, edges = bw.arange(0, #names + 1, 1, "float64") }
end

series.category_axis = category_axis

local function describe_axis(h, k, axis)
  if axis.kind == "category" then return category_axis(series.names_of(h:categories(k))) end
  local edges = h:edges(k):to("cpu")
  if axis.bins == 1 and edges[1] == edges[2] then -- zeros alone, in a bin of no width
    return { kind = "integer", edges = bw.tensor({ 0, 1 }) }
  end
  return {
    edges = edges,
    kind = axis.kind,
    closed = axis.closed,
    include_end = axis.include_end,
    zero = axis.zero,
    time = axis.time,
  }
end

local function wants_errors(axes, options, by_default)
  if options.errors and #axes > 1 then fail("errors cannot be drawn on a grid of two axes") end
  return options.errors or by_default and #axes == 1 and options.errors == nil
end

local function read_source(one)
  local h, options = one.source, one.options
  one.axes, one.counts = {}, h:counts():to("cpu"):cast("float64")
  for k, axis in ipairs(h:axes()) do
    one.axes[k] = describe_axis(h, k, axis)
  end
  local is_profile = h:kind() == "profile"
  one.values = is_profile and h:means():to("cpu")
    or options.density and h:density():to("cpu")
    or one.counts
  if not wants_errors(one.axes, options, is_profile) then return one end
  local spread = h:variances():to("cpu"):sqrt()
  one.errors = is_profile and h:stds():to("cpu") * spread / one.counts:abs()
    or options.density and (spread * one.values / one.counts):abs()
    or spread
  return one
end

---@param h binwise.Accumulator
---@param options binwise.SeriesOptions
---@return binwise.Series
function series.of_accumulator(h, options) return read_source({ source = h, options = options }) end

---@param counts any
---@param edges any a tensor; an array of two for two axes; or nil for counts of ids from 0
---@param options binwise.SeriesOptions
---@return binwise.Series
function series.of_counts(counts, edges, options)
  local values, axes = bw.tensor(counts, "float64"):to("cpu"), {}
  series.check_axis_count(values:ndim())
  local is_list = type(edges) == "table" and (type(edges[1]) == "table" or bw.is_tensor(edges[1]))
  for k, bins in ipairs(values:shape()) do
    if type(edges) == "nil" then
      axes[k] = { edges = bw.arange(0, bins + 1, 1, "float64"), kind = "integer" }
    else
      local own = bw.tensor(is_list and edges[k] or edges):to("cpu")
      axes[k] = {
        edges = bw.histogram_bin_edges({}, { bins = own:cast("float64") }),
        is_float32 = own:dtype() == "float32",
        closed = "left",
        include_end = true,
      }
    end
    if bins == 0 or #axes[k].edges ~= bins + 1 then
      fail(
        "edges must be one more than the counts, and those one or more, got %d and %d",
        #axes[k].edges,
        bins
      )
    end
  end
  local spread = wants_errors(axes, options) and values:sqrt() or nil
  return { values = values, counts = values, errors = spread, axes = axes, options = options }
end

-- Fewer bins

local function every(edges, step)
  return bw.concat({ edges:slice(1, 1, -2, step), edges:slice(1, -1, -1) })
end

local function join_counts(one, k, factor)
  local axis, joined = one.axes[k], {}
  for first = 1, #axis.edges - 1, factor do
    joined[#joined + 1] =
      one.values:slice(k, first, math.min(first + factor, #axis.edges) - 1):sum(k)
  end
  one.values, axis.edges = bw.stack(joined, k), every(axis.edges, factor)
  one.counts, one.errors = one.values, one.errors and one.values:sqrt()
  if axis.kind == "integer" then
    axis.kind, axis.closed, axis.include_end = "regular", "left", false
  end
end

---Joins every `factor` neighbouring bins of axis k, and then any that are left over.
---@param one binwise.Series
---@param k integer
---@param factor integer
function series.coarsen(one, k, factor)
  local axis, other = one.axes[k], one.axes[3 - k]
  if #axis.edges <= 2 then return end
  if not one.source then return join_counts(one, k, factor) end
  local lowers_scale = axis.kind == "exponential" and math.log(factor, 2) % 1 == 0
  one.source = one.source:rebin(lowers_scale and factor or every(axis.edges, factor), k)
  read_source(one).axes[3 - k] = other
  if axis.kind == "log" then one.axes[k].kind = "log" end -- though its last bin may be narrower
end

-- Fewer categories

---The positions of the largest totals, in order.
---@param totals number[]
---@param most integer
---@return integer[]
function series.largest(totals, most)
  local positions, sizes = {}, {}
  for i, total in ipairs(totals) do
    positions[i], sizes[i] = i, total == total and math.abs(total) or 0
  end
  table.sort(
    positions,
    function(a, b) return sizes[a] > sizes[b] or sizes[a] == sizes[b] and a < b end
  )
  for i = #positions, most + 1, -1 do
    positions[i] = nil
  end
  table.sort(positions)
  return positions
end

local function unite_categories(all, k)
  local names, totals, number_of = {}, {}, {}
  for _, one in ipairs(all) do
    local own = (#one.axes == 2 and one.counts:sum(3 - k) or one.counts):totable()
    for i, name in ipairs(one.axes[k].names) do
      local number = number_of[name] or #names + 1
      number_of[name], names[number], totals[number] = number, name, (totals[number] or 0) + own[i]
    end
  end
  return names, totals
end

local function rearrange(one, k, names)
  local position_of = {}
  for i, name in ipairs(one.axes[k].names) do
    position_of[name] = i
  end
  for _, field in ipairs({ "values", "counts", "errors" }) do
    local parts = {}
    for i, name in ipairs(one[field] and names or {}) do
      local absent = field == "counts" and 0 or 0 / 0
      parts[i] = position_of[name] and one[field]:slice(k, position_of[name], position_of[name])
        or bw.full(1, absent)
    end
    one[field] = one[field] and bw.concat(parts, k)
  end
  one.axes[k] = category_axis(names)
end

---Gives all series the same categories along axis k: the `most` largest of any. A series has NaN
---for those that it lacks.
---@param all binwise.Series[]
---@param k integer
---@param most integer
---@return string? note
function series.share_categories(all, k, most)
  local names, totals = unite_categories(all, k)
  local kept = {}
  for i, number in ipairs(series.largest(totals, most)) do
    kept[i] = names[number]
  end
  for _, one in ipairs(all) do
    rearrange(one, k, kept)
  end
  return #names > most and ("the %d largest of %d categories"):format(most, #names) or nil
end

return series
