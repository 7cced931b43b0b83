-- Weighted input that stays in one cell for a while, which tables without sub-histograms treat apart.
local bw = require("binwise")
local h = require("spec.support.helpers")
local properties = require("spec.support.properties")
local reference = require("spec.support.reference")

local exact_weights, check_everywhere = properties.exact_weights, properties.check_everywhere

-- The middles of bins from 0 up, and of some outside. Each part has runs of another mean length.
local function runs(random, length, bins)
  local parts = {}
  for k, mean in ipairs({ 1, 40, 5000, 3, 1, 16, 300 }) do
    local count = math.ceil(length / 7)
    local numbers = random:uniform(count):lt(1 / mean):cast("int64"):cumsum()
    local cells = random:integers(count + 1, -math.floor(bins / 9), bins + math.floor(bins / 9))
    parts[k] = cells:take_along_axis(numbers, 1) + 0.5
  end
  local x = bw.concat(parts):slice(1, 1, length):clone()
  for k, value in ipairs({ 0.5, -1, bins - 0.5, bins + 1, 0 / 0 }) do
    x:slice(1, 1100 * k, 1100 * (k + 1)):fill(value)
  end
  return x
end

local function expected_sums(x, bins, weights)
  local ids = bw.where(x:ge(0), x, -1):cast("int64")
  return reference.int_bincount(ids:totable(), 0, bins, weights:totable())
end

-- Sub-histograms; one table for each slice; straight into the result, on one thread and in stripes.
local SIZES = {
  { 1024, 70001 },
  { 1025, 2 ^ 18 + 3 },
  { 9000, 20011 },
  { 2 ^ 17, 2 ^ 18 },
  { 2 ^ 17 + 1, 2 ^ 18 + 33 },
}

describe("weights in runs", function()
  it("equal the reference, with their squares #device", function()
    local random = bw.random(21)
    for case, size in ipairs(SIZES) do
      local bins, length = unpack(size)
      local x, weights = runs(random, length, bins), exact_weights(random, length)
      local sums, squares = expected_sums(x, bins, weights), expected_sums(x, bins, weights ^ 2)
      local dtype = case % 2 == 0 and "float32" or "float64"
      x, weights = x:cast(dtype):to(h.device), h.laid_out(weights:cast(dtype), case == 3 and 2 or 1)
      check_everywhere(
        sums,
        bins .. " bins",
        function() return (bw.histogram(x, { bins = bins, range = { 0, bins }, weights = weights })) end
      )
      local function filled()
        return bw.accumulator(bw.axis.regular(bins, 0, bins)):fill(x, { weights = weights })
      end
      check_everywhere(squares, bins .. " variances", function() return filled():variances() end)
    end
  end)

  it("are added in input order, where there is one table", function()
    local random = bw.random(22)
    for case = 3, #SIZES do
      local bins, length = unpack(SIZES[case])
      local x, weights = runs(random, length, bins), random:normal(length)
      check_everywhere(
        expected_sums(x, bins, weights),
        bins .. " bins",
        function() return (bw.histogram(x, { bins = bins, range = { 0, bins }, weights = weights })) end
      )
    end
  end)

  it("give the same bits in every setting, where there are slices", function()
    local random = bw.random(23)
    local x = runs(random, 2 ^ 19, 3000)
    local options = { bins = 3000, range = { 0, 3000 }, weights = random:normal(#x) }
    local function count() return (bw.histogram(x, options)) end
    h.close(expected_sums(x, 3000, options.weights), count(), 1e-9)
    check_everywhere(count():totable(), "3000 bins", count)
  end)
end)
