-- A histogram of each line of an expression, over the range of that line's chosen values.
local from_lua = require("binwise.tensor.from_lua")
local histogram = require("binwise.counting.histogram").histogram
local lazy = require("binwise.expr.lazy")
local node = require("binwise.expr.node")

local OPTIONS = { "weights", "where" }

-- One position along dimension d of x. An option of one line, or of none, serves every position.
local function part_of(points, d, offset)
  local part = { node.select(points[1], d, offset) }
  for _, name in ipairs(OPTIONS) do
    local e = points[name]
    part[name] = e and e._ndim > 1 and node.select(e, d, offset) or e
  end
  return part
end

local function count_lines(counts, edges, points, dim, options)
  if points[1]._ndim == 1 then
    options.weights, options.where = points.weights, points.where
    local own_counts, own_edges = histogram(points[1], options)
    counts:copy(own_counts)
    edges:copy(own_edges)
    return
  end
  local d = dim == 0 and 1 or 0
  for i = 1, #counts do
    local part = part_of(points, d, i - 1)
    count_lines(counts:select(1, i), edges:select(1, i), part, math.max(dim - 1, 0), options)
  end
end

---@param given binwise.Points
---@param dim integer counted from 0
---@param options binwise.HistogramOptions
---@return binwise.Tensor counts
---@return binwise.Tensor edges
local function over_each_range(given, dim, options)
  local x, where = lazy.expression("x", given[1]), lazy.expression("where", given.where or true)
  local points = { x, weights = given.weights and lazy.expression("weights", given.weights) }
  local own =
    { bins = options.bins, density = options.density, decimal_edges = options.decimal_edges }
  -- With no point chosen, this checks the arguments, and gives results of the right shapes.
  local counts, edges = histogram(x, {
    bins = own.bins,
    density = own.density,
    weights = points.weights,
    where = where:logical_and(false),
    dim = dim + 1,
  })
  local shape = counts:shape()
  shape[#shape] = #edges
  edges = edges:expand(shape):clone()

  -- So that a `where` which broadcasts has every position to select.
  points.where = where
  if where._ndim > 1 then
    points.where = where:logical_and(from_lua.argument("where", true, x._device):expand(x:shape()))
  end
  count_lines(counts, edges, points, dim, own)
  return counts, edges
end

return over_each_range
