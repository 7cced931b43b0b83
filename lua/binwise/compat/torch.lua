-- PyTorch's histogram calls.
local bw = require("binwise")
local check = require("binwise.check")
local common = require("binwise.compat.common")
local errors = require("binwise.errors")

local fail = errors.fail

---@class binwise.compat.torch
local torch = {}

local histc_options = check.options("bins", "min", "max")

---@param x binwise.TensorLike
---@param options? { bins?: integer, min?: number, max?: number }
---@return binwise.Tensor counts in x's dtype
function torch.histc(x, options)
  options = histc_options(options)
  local values = common.tensor(x)
  if values:dtype() == "bool" then fail("x must not have the dtype bool") end
  local counts = bw.histogram(values, {
    bins = common.count(options),
    range = common.histc_range(values, options),
    decimal_edges = false,
  })
  local result = counts:cast(values:dtype())
  if values:dtype() == "float16" and result:max() == math.huge then
    fail("float16 cannot hold the count %d", counts:max())
  end
  return result
end

local function floats(x)
  local values = common.tensor(x)
  check.choice("the dtype of x", values:dtype(), { float32 = true, float64 = true })
  return values
end

local function in_dtype_of(x, name, value)
  if type(value) == "nil" then return nil end
  local t = bw.is_tensor(value) and value or bw.tensor(value, x:dtype()):to(x:device())
  if t:dtype() ~= x:dtype() then
    fail("%s must have x's dtype %s, got %s", name, x:dtype(), t:dtype())
  end
  return t
end

-- The bins and range of the axis with these values.
local function axis_of(values, bins, range)
  if type(bins) == "table" or bw.is_tensor(bins) then return in_dtype_of(values, "bins", bins) end
  if type(range) == "nil" and values:numel() > 0 then range = { common.own_range(values) } end
  return check.integer("bins", bins), range
end

local histogram_options = check.options("bins", "range", "weight", "density")

---@param x binwise.TensorLike float32 or float64
---@param options? { bins?: integer|binwise.TensorLike, range?: number[], weight?: binwise.TensorLike, density?: boolean }
---@return binwise.Tensor hist
---@return binwise.Tensor edges
function torch.histogram(x, options)
  options = histogram_options(options)
  local values = floats(x)
  local bins, range = axis_of(values, check.default(options.bins, 100), options.range)
  local hist, edges = bw.histogram(values, {
    bins = bins,
    range = range or options.range,
    decimal_edges = false,
    weights = in_dtype_of(values, "weight", options.weight),
    density = options.density,
  })
  return hist:cast(values:dtype()), edges
end

---@param x binwise.TensorLike float32 or float64 points
---@param options { bins: integer|table, range?: number[], weight?: binwise.TensorLike, density?: boolean } `range` is flat: lo1, hi1, lo2, ...
---@return binwise.Tensor hist
---@return binwise.Tensor[] edges
function torch.histogramdd(x, options)
  options = histogram_options(options)
  local points = floats(x)
  local axes = points:shape()[points:ndim()]
  if points:ndim() < 2 or axes > 16 then
    fail(
      "x must have two or more dimensions, the last at most 16 long, got shape {%s}",
      table.concat(points:shape(), ",")
    )
  end
  local given, flat = options.bins, options.range
  if type(given) == "table" and #given ~= axes then
    fail("bins must have an entry for each of the %d axes, got %d", axes, #given)
  end

  local bins, ranges = {}, {}
  for k = 1, axes do
    local own, range = type(given) == "table" and given[k] or check.integer("bins", given), nil
    if type(flat) ~= "nil" and check.is_number(own) then
      if #check.array("range", flat) ~= 2 * axes then
        fail("range must have two numbers for each of the %d axes, got %d", axes, #flat)
      end
      range = { flat[2 * k - 1], flat[2 * k] }
    end
    bins[k], range = axis_of(points:select(-1, k), own, range)
    ranges[k] = range or false
  end
  local hist, edges = bw.histogramdd(points, {
    bins = bins,
    range = ranges,
    decimal_edges = false,
    weights = in_dtype_of(points, "weight", options.weight),
    density = options.density,
  })
  return hist:cast(points:dtype()), edges
end

return errors.publish(torch, "compat.torch.", torch)
