-- NumPy's estimators of a bin count, composed from tensor operations so that they run on any device.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local native = require("binwise.native")

ffi.cdef('double bw_libm_pow(double, double) __asm__("pow");')
local C, pow = native.C, (ffi.C --[[@as table<string, any>]]).bw_libm_pow

---@alias binwise.Estimator "auto"|"fd"|"doane"|"scott"|"stone"|"rice"|"sturges"|"sqrt"

-- Loaded late: histogram.lua loads this file.
local function histogram(x, options)
  return require("binwise.counting.histogram").histogram(x, options)
end

local function log2(value) return math.log(value, 2) end

-- Each gives a bin width for the sample {values, n, span, range}, or 0 for one bin.
local widths = {}

function widths.sqrt(sample) return sample.span / math.sqrt(sample.n) end

function widths.sturges(sample) return sample.span / (log2(sample.n) + 1) end

function widths.rice(sample) return sample.span / (2 * pow(sample.n, 1 / 3)) end

function widths.scott(sample)
  return pow(24 * math.sqrt(math.pi) / sample.n, 1 / 3) * sample.values:std()
end

function widths.fd(sample)
  local quartiles = sample.values:to("cpu"):quantile({ 0.25, 0.75 })
  return 2 * (quartiles[2] - quartiles[1]) * pow(sample.n, -1 / 3)
end

function widths.auto(sample)
  return math.min(math.max(widths.fd(sample), widths.sqrt(sample) / 2), widths.sturges(sample))
end

function widths.doane(sample)
  local n, values = sample.n, sample.values
  local sd = values:std()
  if n <= 2 or sd == 0 then return 0 end
  local skewness = (((values - values:mean()) / sd) ^ 3):mean()
  local its_error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
  return sample.span / (1 + log2(n) + log2(1 + math.abs(skewness) / its_error))
end

function widths.stone(sample)
  local n, best, least_risk = sample.n, 1, math.huge
  for bins = 1, math.max(100, math.floor(math.sqrt(n))) do
    local shares = histogram(sample.values, { bins = bins, range = sample.range }) / n
    local risk = (2 - (n + 1) * (shares * shares):sum()) / (sample.span / bins)
    if risk < least_risk then
      best, least_risk = bins, risk
    end
  end
  return sample.span / best
end

local function bounds(values)
  local ends, has_nan = ffi.new("bw_scalar[2]"), ffi.new("bool[1]")
  memory.call(C.bw_bounds, ends, ends + 1, has_nan, values)
  return ends[0].real, ends[1].real, has_nan[0]
end

local estimators = {}

---@param name string
---@param x binwise.Tensor
---@param range? binwise.Number[]
---@return integer
function estimators.count(name, x, range)
  local estimate = check.choice("bins, as an estimator,", name, widths)
  local values = (x:dtype() == "float64" and x or x:cast("float64")):reshape(-1)
  local ends =
    require("binwise.counting.histogram").histogram_bin_edges(values, { bins = 1, range = range })
  local lo, hi = ends[1], ends[2]
  local least, greatest, has_nan = bounds(values)
  if has_nan or least < lo or greatest > hi then
    values = values:masked_select(values:ge(lo):logical_and(values:le(hi)))
    least, greatest = bounds(values)
  end
  if least >= greatest then return 1 end

  local width =
    estimate({ values = values, n = #values, span = greatest - least, range = { lo, hi } })
  if width == 0 then return 1 end
  if not core.dtype_of(x).is_float then width = math.max(width, 1) end
  local count = math.ceil((hi - lo) / width)
  if count ~= count or width == math.huge then
    errors.fail(
      "bins = %q overflows float64 over the range {%s, %s}",
      name,
      errors.show(lo),
      errors.show(hi)
    )
  end
  check.bin_limit(("bins = %q"):format(name), count)
  return math.max(count, 1)
end

return estimators
