-- Seeded comparisons with the naive reference, aimed at the places where the method changes.
local bw = require("binwise")
local h = require("spec.support.helpers")
local properties = require("spec.support.properties")
local reference = require("spec.support.reference")

local values_around, exact_weights = properties.values_around, properties.exact_weights
local check_everywhere, check_histogram = properties.check_everywhere, properties.check_histogram

local LENGTHS = {
  0,
  1,
  7,
  8,
  9,
  15,
  16,
  17,
  31,
  32,
  33,
  127,
  128,
  129,
  255,
  256,
  257,
  350,
  1023,
  1024,
  1025,
  2049,
  4097,
}
local RANGES = {
  { 0, 1 },
  { -3.7, 4.1 },
  { 0, 98 },
  { -100, 127 },
  { 1e6, 1e6 + 64 },
  { -1e-3, 3e4 },
  { 1e-30, 3e-30 },
  { -3e38, 3e38 },
  { 0, 1e-40 },
  { 1e15, 1e15 + 4096 },
  { 2 ^ 60, 2 ^ 60 + 2 ^ 22 },
}

describe("counting equals the reference #device", function()
  it("on regular bins, for every dtype, layout and short length", function()
    local pick, random, checked = h.picker(1), bw.random(1), 0
    for case = 1, 700 do
      local dtype, options =
        pick(h.DTYPES), { bins = pick({ 1, 2, 3, 22, 100, 256, 1000 }), range = pick(RANGES) }
      local possible, edges = pcall(bw.histogram_bin_edges, bw.zeros(0, dtype), options)
      if possible then
        local x = values_around(random, edges, pick(LENGTHS), dtype, pick({ 0.002, 0.05, 1 }))
        options.weights = case % 4 == 0 and exact_weights(random, #x) or nil
        check_histogram(x, options, pick(1, 4), "case " .. case)
        checked = checked + 1
      end
    end
    assert.is_true(checked > 500)
  end)

  it(
    "as bins narrow to the gaps between floats, where each estimate gives way to the next",
    function()
      local pick, random, checked = h.picker(2), bw.random(2), 0
      for dtype, digits in pairs({ float32 = 23, float64 = 52 }) do
        for _, gaps in ipairs({
          0.8,
          1,
          1.01,
          1.3,
          2,
          3.3,
          9,
          17,
          21,
          33,
          47,
          100,
          700,
          4000,
          5000,
          9000,
          1e5,
        }) do
          for _, start in ipairs({ 1, 1.9, -1.37, 2 - 2 ^ (6 - digits) }) do
            local bins = pick({ 3, 50, 333 })
            local options = { bins = bins, range = { start, start + bins * gaps * 2 ^ -digits } }
            local possible, edges = pcall(bw.histogram_bin_edges, bw.zeros(0, dtype), options)
            if possible then
              check_histogram(
                values_around(random, edges, 3000, dtype, 0.9),
                options,
                1,
                ("%s %g %g"):format(dtype, gaps, start)
              )
              checked = checked + 1
            end
          end
        end
      end
      assert.is_true(checked > 100)
    end
  )

  it("on explicit edges: uneven, logarithmic, clustered, repeated, infinite and huge", function()
    local pick, random = h.picker(3), bw.random(3)
    local shapes = {
      function(steps) return steps - 40 end,
      function(steps) return (steps / steps[-1] * 60 - 30):exp() end,
      function(steps) return (steps / steps[-1] * 2 - 1) ^ 9 * 1e4 end,
      function(steps) return (steps / 3):floor():cast("int16") end,
      function(steps) return bw.concat({ { -math.huge }, steps, { 1e300, math.huge } }) end,
      function(steps) return (steps * 1000):cast("int64") + h.int64(2 ^ 60, 1) end,
      function(steps) return (steps * 1e-42):cast("float32") end,
    }
    for case = 1, 400 do
      local edges = pick(shapes)(random:uniform(pick({ 2, 3, 5, 40, 257 })):cumsum())
      local x = values_around(
        random,
        edges,
        pick(LENGTHS),
        pick({ "float32", "float64", "int64", pick(h.DTYPES) }),
        0.7
      )
      check_histogram(
        x,
        { bins = edges, weights = case % 4 == 0 and exact_weights(random, #x) or nil },
        pick(1, 4),
        "case " .. case
      )
    end
  end)

  it("on long input, around each size of table and each thread boundary", function()
    local pick, random = h.picker(4), bw.random(4)
    for case, bins in ipairs({
      2,
      1024,
      1025,
      2048,
      2049,
      12289,
      58112,
      58113,
      2 ^ 17,
      2 ^ 17 + 1,
      2 ^ 21,
      2 ^ 22 + 1,
    }) do
      local dtype, range = case % 2 == 0 and "float32" or "float64", { 0.1, 0.9 }
      local length = pick({ 2 ^ 18 - 1, 2 ^ 18, 2 ^ 18 + 1, 3 * 2 ^ 17 + 5 })
      local x = values_around(
        random,
        bw.histogram_bin_edges(bw.zeros(0, dtype), { bins = bins, range = range }),
        length,
        dtype,
        0.3
      )
      x:slice(1, 5000, 9000):fill(0.5)
      x:slice(1, 9000, 20000, 2):fill(0.25)
      check_histogram(x, { bins = bins, range = range }, pick(1, 4), bins .. " bins")
      if bins < 2 ^ 21 then
        check_histogram(
          x,
          { bins = bins, range = range, weights = exact_weights(random, length) },
          1,
          bins .. " weighted"
        )
      end
    end
  end)

  it(
    "on narrow dtypes, counted by bit pattern",
    properties.by_strategy("patterns", function()
      local random = bw.random(5)
      for dtype, length in pairs({
        bool = 9,
        int8 = 4095,
        uint8 = 7 * 2 ^ 17,
        int16 = 2 ^ 18,
        float16 = 70001,
      }) do
        local options = { bins = 37, range = { -50.5, 120 } }
        check_histogram(
          values_around(random, bw.linspace(-50.5, 120, 38), length, dtype, 0.3),
          options,
          1,
          dtype
        )
      end
    end)
  )

  it("for ids", function()
    local pick, random = h.picker(6), bw.random(6)
    for case = 1, 200 do
      local dtype, low, length =
        pick(h.INTEGERS), pick({ 0, 0, 3, -20 }), case <= 12 and 2 ^ 18 + case or pick(LENGTHS)
      local high = low + pick({ 1, 64, 256, 3000, 140000 })
      local x = values_around(random, bw.tensor({ low, high }), length, dtype, 0.2)
      local weights = case % 3 == 0 and exact_weights(random, length) or nil
      local expected = reference.int_bincount(x:totable(), low, high, weights and weights:totable())
      x, weights = h.laid_out(x, pick(1, 4)), weights and weights:to(h.device)
      check_everywhere(
        expected,
        "case " .. case,
        function() return bw.int_bincount(x, low, high, { weights = weights }) end
      )
    end
  end)

  it("for bincount, whose guessed table is trimmed, grown or given up", function()
    local random = bw.random(7)
    for _, case in ipairs({
      { "uint8", 0 },
      { "int8", 1 },
      { "int32", 0 },
      { "int32", 1 },
      { "int64", 4096 },
      { "uint16", 4097 },
    }) do
      local dtype, outliers = unpack(case)
      local x = random:integers(2 ^ 18, 0, 100, dtype)
      if outliers > 0 then x:slice(1, 2, 2 * outliers, 2):fill(dtype == "int8" and 127 or 5000) end
      local on_device = x:to(h.device)
      check_everywhere(
        reference.int_bincount(x:totable(), 0, x:max() + 1),
        dtype .. outliers,
        function() return bw.bincount(on_device) end
      )
      assert.equal(6000, #bw.bincount(on_device, { minlength = 6000 }))
      if dtype:find("^int") then
        h.refuses("got -1", bw.bincount, on_device:set(30000, -1))
        h.refuses("got -3", bw.bincount, on_device:set(4, -3))
      end
    end
  end)

  it("along every dimension, for short, long and interleaved lines", function()
    local pick, random = h.picker(8), bw.random(8)
    for _, shape in ipairs({
      { 5, 1, 7 },
      { 3000, 5 },
      { 40, 255 },
      { 40, 256 },
      { 3, 1030, 4 },
      { 100000, 3 },
      { 2, 2 ^ 18 },
    }) do
      for dim = 1, #shape do
        local x = random:integers(shape, 0, 12, pick({ "uint8", "float32", "int64" }))
        local weights = pick(0, 1) == 1 and exact_weights(random, shape) or nil
        local function lines(t)
          for d = dim, #shape - 1 do
            t = t:transpose(d, d + 1)
          end
          return t:reshape({ -1, shape[dim] }):totable()
        end
        local expected, line_weights = {}, weights and lines(weights) or {}
        for i, line in ipairs(lines(x)) do
          expected[i] = reference.histogram(line, { 1, 4, 7, 10 }, line_weights[i])
        end
        x, weights = h.laid_out(x, pick(1, 5)), weights and h.laid_out(weights, pick(1, 5))
        check_everywhere(
          bw.tensor(expected):reshape(-1),
          h.show(shape) .. dim,
          function()
            return (bw.histogram(x, { bins = 3, range = { 1, 10 }, dim = dim, weights = weights }))
          end
        )
      end
    end
  end)

  it("when a line left over from its batch has values past the last bin", function()
    for _, bins in ipairs({ 1, 3 }) do
      local x = bw.full({ 3, 40, 1025 }, 99, "float32"):to(h.device)
      local options = { bins = bins, range = { 0, 1 }, dim = 2 }
      h.in_every_setting(
        function(setting) assert.equal(0, bw.histogram(x, options):sum(), setting) end
      )
    end
  end)

  it("for histogramdd with regular and explicit axes", function()
    local pick, random = h.picker(9), bw.random(9)
    for case = 1, 60 do
      local dtype, length = pick(h.DTYPES), case <= 3 and 2 ^ 18 + 3 or pick(LENGTHS)
      local bins, ranges, edges, columns, values = {}, {}, {}, {}, {}
      for k = 1, pick(1, 4) do
        bins[k] = pick({ 1, 5, 20, { -2, 0, 0.3, 7, 90 } })
        ranges[k] = type(bins[k]) == "number" and { -3.7, 41 }
        local own =
          bw.histogram_bin_edges(bw.zeros(0, dtype), { bins = bins[k], range = ranges[k] or nil })
        columns[k] = values_around(random, own, length, dtype, 0.5)
        edges[k], values[k] = own:totable(), columns[k]:totable()
      end
      local weights = case % 3 == 0 and exact_weights(random, length) or nil
      local expected = reference.histogramdd(values, edges, weights and weights:totable())
      local x, options =
        h.laid_out(bw.stack(columns, 2), pick(1, 5)),
        { bins = bins, range = ranges, weights = weights and weights:to(h.device) }
      check_everywhere(
        expected,
        "case " .. case,
        function() return (bw.histogramdd(x, options)) end
      )
    end
  end)
end)

describe("sums that round", function()
  local function check_same_bits(compute)
    local first
    h.in_every_setting(function(setting)
      local bytes = compute():bytes()
      first = first or bytes
      assert.is_true(bytes == first, setting)
    end)
  end

  it("have the same bits for every thread count and instruction set", function()
    local random = bw.random(10)
    local x, weights = random:normal(2 ^ 20 + 2), random:normal(2 ^ 20 + 2)
    for _, bins in ipairs({ 3, 1024, 1025, 2 ^ 16, 2 ^ 18 }) do
      check_same_bits(function() return (bw.histogram(x, { bins = bins, weights = weights })) end)
      check_same_bits(
        function()
          return bw.accumulator(bw.axis.regular(bins, -2, 2))
            :fill(x, { weights = weights })
            :variances()
        end
      )
    end
    for _, dtype in ipairs({ "float32", "float64" }) do
      local points, own = x:cast(dtype):reshape({ -1, 2 }), weights:slice(1, 1, #x / 2):cast(dtype)
      for _, bins in ipairs({ 8, 64 }) do
        check_same_bits(
          function() return (bw.histogramdd(points, { bins = bins, weights = own })) end
        )
      end
    end
    for _, shape in ipairs({ { 2, -1 }, { -1, 3 }, { 6, -1 } }) do
      for dim = 1, 2 do
        check_same_bits(
          function()
            return (
              bw.histogram(
                x:reshape(shape),
                { bins = 2, dim = dim, weights = weights:reshape(shape) }
              )
            )
          end
        )
        check_same_bits(function() return weights:reshape(shape):sum(dim) end)
      end
    end
    check_same_bits(function() return bw.tensor({ weights:sum(), weights:mean() }) end)
    check_same_bits(function() return bw.random(3):normal(2 ^ 18) end)
  end)
end)
