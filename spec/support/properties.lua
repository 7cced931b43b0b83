-- What the seeded comparisons with the reference share.
local assert = require("luassert")
local bw = require("binwise")
local h = require("spec.support.helpers")
local reference = require("spec.support.reference")
local strategies = require("spec.support.strategies")

local LIMITS = {
  bool = { 0, 1 },
  uint8 = { 0, 255 },
  int8 = { -128, 127 },
  uint16 = { 0, 65535 },
  int16 = { -32768, 32767 },
  uint32 = { 0, 2 ^ 32 - 1 },
  int32 = { -2 ^ 31, 2 ^ 31 - 1 },
  int64 = { -2 ^ 62, 2 ^ 62 },
}

-- Values on the edges, next to them, between and outside them, with some NaN and infinities.
local function values_around(random, edges, length, dtype, share_near)
  local finite = edges:cast("float64"):clamp(-1e300, 1e300)
  local near = finite:take_along_axis(random:integers(length, 0, #finite), 1)
  local gap = dtype == "float64" and 2 ^ -53 or 2 ^ -24
  near = near * (1 + random:integers(length, -3, 4) * gap)
  local span = finite[-1] - finite[1]
  local x = bw.where(
    random:uniform(length):lt(share_near),
    near,
    random:uniform(length, finite[1] - span / 8, finite[-1] + span / 8)
  )
  if LIMITS[dtype] then
    x = x:clamp(unpack(LIMITS[dtype])):cast(dtype)
    return dtype == "int64" and x + random:integers(length, -1, 2) or x
  end
  local odd = bw.tensor({ 0 / 0, -(0 / 0), math.huge, -math.huge, -1e-320 })
    :take_along_axis(random:integers(length, 0, 5), 1)
  return bw.where(random:uniform(length):lt(0.02), odd, x):cast(dtype)
end

-- Eighths add without rounding, so any order of adding must give the reference's sums.
local function exact_weights(random, shape) return random:integers(shape, -8, 64) / 8 end

local function check_everywhere(expected, context, count)
  local want = bw.tensor(expected)
  h.in_every_setting(function(setting)
    local got = count():to("cpu"):reshape(-1)
    assert.equal(#want, #got, context)
    assert.equal(0, got:ne(want):sum(), context .. ", " .. setting)
  end)
end

local function check_histogram(x, options, layout, context)
  local edges = bw.histogram_bin_edges(x, { bins = options.bins, range = options.range })
  local expected =
    reference.histogram(x:totable(), edges:totable(), options.weights and options.weights:totable())
  x, options.weights =
    h.laid_out(x, layout), options.weights and h.laid_out(options.weights, 5 - layout)
  check_everywhere(expected, context, function() return (bw.histogram(x, options)) end)
end

-- A spec that runs with a strategy forced, and fails if its last call did not use that.
local function by_strategy(name, spec)
  return function()
    strategies.forcing(name, spec)
    if h.device == "cpu" then assert.equal(name, strategies.latest()) end
  end
end

return {
  LIMITS = LIMITS,
  by_strategy = by_strategy,
  values_around = values_around,
  exact_weights = exact_weights,
  check_everywhere = check_everywhere,
  check_histogram = check_histogram,
}
