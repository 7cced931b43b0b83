-- NumPy's estimators of a bin width, composed from tensor operations so that they run on any device.
local ffi = require("ffi")

ffi.cdef('double bw_libm_pow(double, double) __asm__("pow");')
local pow = (ffi.C --[[@as table<string, any>]]).bw_libm_pow

---@alias binwise.Estimator "auto"|"fd"|"doane"|"scott"|"stone"|"rice"|"sturges"|"sqrt"

---@class binwise.EstimatorSample
---@field values binwise.Tensor float64: all of the n values, or an even share of them
---@field n integer
---@field span number from the least to the greatest
---@field range number[] of the bins

-- Loaded late: histogram.lua loads this file.
local function histogram(x, options)
  return require("binwise.counting.histogram").histogram(x, options)
end

local function log2(value) return math.log(value, 2) end

---Each gives a bin width, or 0 for one bin.
---@type table<string, fun(sample: binwise.EstimatorSample): number>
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
  local n, best, least_risk = #sample.values, 1, math.huge
  for bins = 1, math.max(100, math.floor(math.sqrt(n))) do
    local as_numpy = { bins = bins, range = sample.range, decimal_edges = false }
    local shares = histogram(sample.values, as_numpy) / n
    local risk = (2 - (n + 1) * (shares * shares):sum()) / (sample.span / bins)
    if risk < least_risk then
      best, least_risk = bins, risk
    end
  end
  return sample.span / best
end

return widths
