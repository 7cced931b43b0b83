-- What a picture shows, whichever way it is drawn.
local bw = require("binwise.calls")
local errors = require("binwise.errors")

local fail = errors.fail

---@class binwise.FigureAxis
---@field edges binwise.Tensor
---@field is_float32? boolean whether the edges were
---@field kind? string
---@field closed? string
---@field include_end? boolean

---@class binwise.Figure
---@field values binwise.Tensor float64, one dimension for each axis
---@field axes binwise.FigureAxis[]
---@field quantity string what the values are
---@field summary? string
---@field note? string
---@field title? string
---@field xlabel? string
---@field ylabel? string
---@field log? boolean

local figure = {}

---An amount as it is written beside a picture.
---@param amount any
---@return string
function figure.show(amount)
  local number = tonumber(amount) --[[@as number]]
  return (number % 1 == 0 and math.abs(number) < 1e18 and "%.0f" or "%.6g"):format(number)
end

---Where everything that was filled went.
---@param h binwise.Accumulator
---@return string
function figure.summary(h)
  local total, nans, all = h:total(), h:nans(), h:total({ flow = true })
  local is_weighted, outside = h:counts():dtype() == "float64", all - total - nans
  if is_weighted and math.abs(outside) < 1e-12 * math.abs(all) then outside = 0 end -- rounding
  return ("%s counted, %s outside, %s missing%s"):format(
    figure.show(total),
    figure.show(outside),
    figure.show(nans),
    is_weighted and " (by weight)" or ""
  )
end

local function check_axis_count(count)
  if count < 1 or count > 2 then
    fail("a picture needs one or two axes, got %d; project first", count)
  end
end

---@param h binwise.Accumulator
---@param density boolean
---@return binwise.Figure
function figure.of_accumulator(h, density)
  local given, axes = h:axes(), {}
  check_axis_count(#given)
  for k, axis in ipairs(given) do
    axes[k] = {
      edges = h:edges(k):to("cpu"),
      kind = axis.kind,
      closed = axis.closed,
      include_end = axis.include_end,
    }
  end
  local counts = h:counts()
  return {
    values = (density and h:density() or counts):to("cpu"):cast("float64"),
    axes = axes,
    quantity = density and "density" or counts:dtype() == "float64" and "weight" or "count",
    summary = figure.summary(h),
    xlabel = given[1].label,
    ylabel = given[2] and given[2].label,
  }
end

---@param counts any
---@param edges any a tensor; an array of two for two axes; or nil for counts of ids from 0
---@return binwise.Figure
function figure.of_counts(counts, edges)
  local values, axes = bw.tensor(counts, "float64"):to("cpu"), {}
  check_axis_count(values:ndim())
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
  return { values = values, axes = axes, quantity = "count" }
end

---Adds to what the picture says of itself, unless it says that already.
---@param drawn binwise.Figure
---@param note string
function figure.add_note(drawn, note)
  if drawn.note and drawn.note:find(note, 1, true) then return end
  drawn.note = drawn.note and drawn.note .. "; " .. note or note
end

---Joins neighbouring bins of axis k until at most `most` are left. Densities are averaged.
---@param drawn binwise.Figure
---@param k integer
---@param most integer
function figure.coarsen(drawn, k, most)
  local axis, bins = drawn.axes[k], drawn.values:shape()[k]
  if bins <= most then return end
  local factor = math.ceil(bins / most)
  local joined = {}
  for first = 1, bins, factor do
    local group = drawn.values:slice(k, first, math.min(first + factor - 1, bins))
    joined[#joined + 1] = drawn.quantity == "density" and group:mean(k) or group:sum(k)
  end
  drawn.values = bw.stack(joined, k)
  axis.edges = bw.concat({ axis.edges:slice(1, 1, -2, factor), axis.edges:slice(1, -1, -1) })
  if axis.kind == "integer" then
    axis.kind, axis.closed, axis.include_end = "regular", "left", false
  end
  figure.add_note(drawn, ("%d bins drawn %d at a time"):format(bins, factor))
end

---The least and greatest value worth drawing: finite, and on a log scale positive.
---@param drawn binwise.Figure
---@return number least
---@return number greatest
function figure.extent(drawn)
  local values = drawn.values
  values =
    values:masked_select(values:gt(drawn.log and 0 or -math.huge):logical_and(values:lt(math.huge)))
  if #values == 0 then return drawn.log and 1 or 0, 1 end
  return values:min(), values:max()
end

return figure
