-- histogram, histogram_bin_edges, binned_statistic and histogramdd.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local estimators = require("binwise.counting.estimators")
local from_lua = require("binwise.tensor.from_lua")
local lazy = require("binwise.expr.lazy")
local memory = require("binwise.memory")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local C, fail, show = native.C, errors.fail, errors.show
local Bins, BinsList = ffi.typeof("bw_bins"), ffi.typeof("bw_bins[16]")

---A count of equal bins, their edges, or the name of an estimator of the count.
---@alias binwise.Bins integer|binwise.Tensor|binwise.Number[]|binwise.Estimator

---@class binwise.EdgeOptions
---@field bins? binwise.Bins 10 by default
---@field range? binwise.Number[] `{lo, hi}`; by default the data's
---@field decimal_edges? boolean true for decimal edges and false for NumPy's, whatever the range

---@class binwise.HistogramOptions: binwise.EdgeOptions
---@field range? binwise.Number[]|"each" with `dim`, "each" gives every line its own
---@field weights? binwise.ExprLike of x's shape, a number, or with `dim` one line for all
---@field where? binwise.ExprLike bools that choose the points
---@field density? boolean
---@field dim? integer count each line along this dimension on its own

---@class binwise.HistogramddOptions
---@field bins? integer|binwise.Bins[] for all axes, or for each
---@field range? (binwise.Number[]|false)[]
---@field decimal_edges? boolean
---@field weights? binwise.ExprLike
---@field where? binwise.ExprLike
---@field density? boolean

---@class binwise.histogram
local bw = {}

local function set_range(into, range)
  range = from_lua.evaluated("range", range)
  if core.is_tensor(range) and range:numel() == 2 then range = range:totable() end
  if type(range) ~= "table" or #range ~= 2 then
    fail("range must be {lo, hi}, got %s", show(range))
  end
  if not (check.is_number(range[1]) and check.is_number(range[2])) then
    fail("range must hold two numbers, got %s and %s", show(range[1]), show(range[2]))
  end
  into.has_range = true
  check.scalar("range", range[1], into.range[0])
  check.scalar("range", range[2], into.range[1])
end

local function is_listed(bins)
  return type(bins) == "table" or core.is_tensor(bins) or node.is_expr(bins)
end

-- Fills a bw_bins. Returns the edges that it points to, if any, which must outlive it.
local function set_bins(into, x, bins, range, options, where)
  into.rule = check.edge_rule(options.decimal_edges)
  if type(range) ~= "nil" then set_range(into, range) end
  if is_listed(bins) then
    local edges = from_lua.argument("bins", bins)
    into.edges = edges
    return edges
  end
  if type(bins) == "string" then
    if type(options.weights) ~= "nil" then
      fail("weights cannot be given with an estimator as bins, got %s", show(bins))
    end
    into.count = estimators.count(bins, lazy.chosen(x, where), range)
  else
    into.count = check.integer("bins", check.default(bins, 10))
  end
  return nil
end

local function over_each_range(values, weights, where, dim, density, options)
  if dim == native.ALL then fail('range = "each" needs dim') end
  local bins = check.default(options.bins, 10)
  if not check.is_number(bins) then
    fail('with range = "each", bins must be a count, got %s', show(bins))
  end
  local count, rule = check.integer("bins", bins), check.edge_rule(options.decimal_edges)
  if lazy.is_needed(values, weights, where) then
    local points = { values, weights = weights, where = where }
    return require("binwise.counting.each_line")(points, dim, options)
  end
  return core.make_two(C.bw_histogram_each, values, count, weights, dim, density, rule)
end

local histogram_options =
  check.options("bins", "range", "weights", "where", "density", "dim", "decimal_edges")

---Counts the values in each bin. Bin i holds `edges[i] <= x < edges[i+1]`, the last its right edge too.
---@param x binwise.TensorLike
---@param options? binwise.HistogramOptions
---@return binwise.Tensor counts
---@return binwise.Tensor edges
function bw.histogram(x, options)
  options = histogram_options(options)
  local values, weights, where = lazy.counted(x, options)
  local dim, density =
    check.optional_dim(values, options.dim), check.boolean("density", options.density)
  if options.range == "each" then
    return over_each_range(values, weights, where, dim, density, options)
  end
  local bins = Bins()
  local given = set_bins(bins, values, options.bins, options.range, options, where)
  local counts, edges
  if lazy.is_needed(values, weights, where) then
    local points = { values, weights = weights, where = where }
    counts, edges = lazy.count(core.make_two, C.bw_histogram_expr, points, 1, bins, dim, density)
  else
    counts, edges = core.make_two(C.bw_histogram, values, bins, weights, dim, density)
  end
  if given then memory.keep_until_here(given) end
  return counts, edges
end

local edge_options = check.options("bins", "range", "decimal_edges")

---The edges that `histogram` would use.
---@param x binwise.TensorLike
---@param options? binwise.EdgeOptions
---@return binwise.Tensor
function bw.histogram_bin_edges(x, options)
  options = edge_options(options)
  local values, bins = from_lua.argument("x", x), Bins()
  local given = set_bins(bins, values, options.bins, options.range, options)
  local edges = core.make(C.bw_histogram_bin_edges, values, bins)
  if given then memory.keep_until_here(given) end
  return edges
end

---@class binwise.StatisticOptions: binwise.EdgeOptions
---@field statistic? "count"|"sum"|"mean"|"std"|"median"|"min"|"max" "mean" by default
---@field where? binwise.ExprLike

local statistic_options = check.options("statistic", "where", "bins", "range", "decimal_edges")
local STATISTICS = {}
for name in ("count sum mean std median min max"):gmatch("%a+") do
  STATISTICS[name] = C["BW_STATISTIC_" .. name:upper()]
end

---A statistic of the values in each bin of x, as SciPy's, with NaN values left out.
---@param x binwise.TensorLike
---@param values binwise.TensorLike of the same shape
---@param options? binwise.StatisticOptions
---@return binwise.Tensor result float64
---@return binwise.Tensor edges
function bw.binned_statistic(x, values, options)
  options = statistic_options(options)
  local statistic = check.choice("statistic", check.default(options.statistic, "mean"), STATISTICS)
  local places = lazy.argument("x", x, from_lua.device_among(values, options.where))
  local samples = lazy.argument("values", values, places._device)
  local where, bins = lazy.where(options.where, places._device), Bins()
  local given = set_bins(bins, places, options.bins, options.range, options, where)
  local result, edges
  if lazy.is_needed(places, samples, where) then
    local points = { places, samples, where = where }
    result, edges = lazy.count(core.make_two, C.bw_binned_statistic_expr, points, bins, statistic)
  else
    result, edges = core.make_two(C.bw_binned_statistic, places, samples, bins, statistic)
  end
  if given then memory.keep_until_here(given) end
  return result, edges
end

local function for_each_axis(name, value, axes)
  value = from_lua.evaluated(name, value)
  if core.is_tensor(value) and value:ndim() > 0 then value = value:totable() end
  if #check.array(name, value) ~= axes then
    fail("%s must have an entry for each of the %d axes, got %d", name, axes, #value)
  end
  return value
end

-- A Lua array of plain arrays is points, so only a tensor or an expression in it marks columns.
local function has_columns(x)
  for _, entry in ipairs(type(x) == "table" and x or {}) do
    if core.is_tensor(entry) or node.is_expr(entry) then return true end
  end
  return false
end

local function given_columns(x)
  local columns, device = {}, from_lua.device_in(x)
  if #check.array("x", x) > native.MAX_DIMS then
    fail("x must have at most 16 columns, got %d", #x)
  end
  for k, column in ipairs(x) do
    columns[k] = lazy.argument("x", column, device)
  end
  return columns
end

local function columns_of(points)
  local last = points._ndim - 1
  local axes, columns = last >= 1 and core.length(points, last) or 0, {}
  if axes < 1 or axes > native.MAX_DIMS then
    local shape = table.concat(points:shape(), ",")
    fail("x must have two or more dimensions, the last of length 1 to 16, got shape {%s}", shape)
  end
  for k = 1, axes do
    columns[k] = node.is_expr(points) and node.select(points, last, k - 1) or points:select(-1, k)
  end
  return columns
end

local function make_with_edges(c_function, points, edges, ...)
  return core.make(c_function, edges, points, ...)
end

local histogramdd_options =
  check.options("bins", "range", "weights", "where", "density", "decimal_edges")

---Counts points in a grid of cells.
---@param x binwise.ExprLike points, with their coordinates along the last dimension; or an array of columns
---@param options? binwise.HistogramddOptions
---@return binwise.Tensor counts
---@return binwise.Tensor[] edges
function bw.histogramdd(x, options)
  options = histogramdd_options(options)
  local columns = has_columns(x) and given_columns(x)
  local points, weights, where = lazy.counted(columns and columns[1] or x, options)
  local is_lazy = columns or lazy.is_needed(points, weights, where)
  columns = columns or columns_of(points)
  local axes, density = #columns, check.boolean("density", options.density)

  local bins = is_listed(options.bins) and for_each_axis("bins", options.bins, axes)
  local ranges = type(options.range) ~= "nil" and for_each_axis("range", options.range, axes) or {}
  local list, given = BinsList(), {}
  for k = 1, axes do
    local own = options.bins
    if bins then own = bins[k] end
    given[k] = set_bins(list[k - 1], columns[k], own, ranges[k] or nil, options, where)
  end

  local edges = core.Tensors(axes)
  local counts
  if is_lazy then
    local chosen = { weights = weights, where = where, unpack(columns) }
    counts = lazy.count(
      make_with_edges,
      C.bw_histogram_expr,
      chosen,
      edges,
      axes,
      list,
      native.ALL,
      density
    )
  else
    counts = core.make(C.bw_histogramdd, edges, points, list, weights, density)
  end
  for k = 1, axes do
    if given[k] then memory.keep_until_here(given[k]) end
  end
  return counts, core.adopt_all(edges, axes)
end

return bw
