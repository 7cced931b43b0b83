-- Seeded comparisons with the reference, aimed at the methods that only long, contiguous input gets.
local bw = require("binwise")
local h = require("spec.support.helpers")
local properties = require("spec.support.properties")
local reference = require("spec.support.reference")

local values_around, exact_weights = properties.values_around, properties.exact_weights
local check_everywhere, check_histogram = properties.check_everywhere, properties.check_histogram

local function edges_for(dtype, options) return bw.histogram_bin_edges(bw.zeros(0, dtype), options) end

local it_with_avx2 = h.can_run("avx2") and it or pending

describe("long, contiguous input equals the reference #device", function()
  it_with_avx2(
    "around the lengths where it is first read in parts",
    properties.by_strategy("fused", function()
      local random = bw.random(11)
      for _, dtype in ipairs({ "float32", "float64", "int32", "int64" }) do
        for _, length in ipairs({ 8191, 8192, 8193, 9215, 9216, 9344, 9471, 10381 }) do
          local x = values_around(random, bw.linspace(-3, 97, 101), length, dtype, 0.001)
          if dtype:find("float") then
            check_histogram(x, { bins = 100, range = { -3, 97 } }, 1, dtype .. length)
          else
            local expected, on_device = reference.int_bincount(x:totable(), -3, 97), x:to(h.device)
            check_everywhere(
              expected,
              dtype .. length,
              function() return bw.int_bincount(on_device, -3, 97) end
            )
          end
        end
      end
    end)
  )

  it_with_avx2(
    "around the numbers of cells that are counted in pairs",
    properties.by_strategy("pairs", function()
      local random = bw.random(12)
      for case, bins in ipairs({ 1, 2, 10, 34, 35, 50, 51, 4 }) do
        local dtype, options =
          case % 2 == 0 and "float32" or "float64", { bins = bins, range = { -1, 3 } }
        local x = values_around(random, edges_for(dtype, options), 50003, dtype, 0.001)
        x:slice(1, 20000, 49000):fill(0.5)
        check_histogram(x, options, 1, bins .. " bins")
        local ids = random:integers(70001, 0, bins, "int32"):set(7777, bins + 40)
        local on_device = ids:to(h.device)
        check_everywhere(
          reference.int_bincount(ids:totable(), 0, bins + 41),
          bins .. " ids",
          function() return bw.bincount(on_device) end
        )
      end
    end)
  )

  it("around the most cells that fit in 16 bits, with values past the last", function()
    local random = bw.random(18)
    for bins = 65533, 65536 do
      local ids = random:integers(80000, -9, 9, "int32") % bins
      ids:slice(1, 5000, -1, 3):fill(bins + 7)
      local on_device = ids:to(h.device)
      check_everywhere(
        reference.int_bincount(ids:totable(), 0, bins),
        bins .. " ids",
        function() return bw.int_bincount(on_device, 0, bins) end
      )
    end
  end)

  it_with_avx2(
    "for contiguous lines of many lengths, numbers and spacings",
    properties.by_strategy("fused lines", function()
      local pick, random = h.picker(19), bw.random(19)
      local lengths = { 8, 7, 9, 31, 32, 33, 39, 40, 63, 64, 127, 128, 511, 512, 1001, 8192, 8193 }
      for case = 1, 3 * #lengths do
        local length, dtype = lengths[case % #lengths + 1], pick({ "float32", "float64", "int64" })
        local lines = pick({ 15, 16, 17, 19, length < 8000 and math.ceil(70000 / length) or 18 })
        local bins =
          pick({ 1, 4, 16, 64, 65, math.min(2 * length, 1024), math.min(2 * length, 1024) + 1 })
        local edges, margin = edges_for(dtype, { bins = bins, range = { 0, bins } }), pick({ 0, 3 })
        local x =
          values_around(random, edges, lines * (length + margin), dtype, pick({ 0.01, 0.9 }))
        x = x:reshape({ lines, -1 })
        x[pick(1, lines)]:fill(pick({ 0, -1, bins + 1 }))
        x = x:to(h.device):slice(2, 1, length)
        x = case % 4 == 0 and x:flip(1) or x
        local options =
          pick({ { bins = bins, range = { 0, bins }, dim = 2 }, { bins = edges, dim = 2 } })
        local expected, listed = {}, edges:totable()
        for i, line in ipairs(x:totable()) do
          expected[i] = dtype == "int64" and reference.int_bincount(line, 0, bins)
            or reference.histogram(line, listed)
        end
        check_everywhere(bw.tensor(expected):reshape(-1), "case " .. case, function()
          if dtype == "int64" then return bw.int_bincount(x, 0, bins, { dim = 2 }) end
          return (bw.histogram(x, options))
        end)
      end
    end)
  )

  it_with_avx2(
    "for lines that follow those left over from a four",
    properties.by_strategy("fused lines", function()
      local x = bw.random(20):integers({ 3, 19, 40 }, 0, 5):to(h.device):slice(2, 1, 18)
      local expected = {}
      for i, line in ipairs(x:reshape({ -1, 40 }):totable()) do
        expected[i] = reference.int_bincount(line, 0, 5)
      end
      check_everywhere(
        bw.tensor(expected):reshape(-1),
        "3 by 18 lines",
        function() return bw.bincount(x, { dim = 3 }) end
      )
    end)
  )

  it("as the points outside come and go", function()
    local random = bw.random(13)
    for _, bins in ipairs({ 100, 3000, 140000 }) do
      for _, shares in ipairs({ { 1, 0.9, 0 }, { 0.7, 0.64, 1 }, { 0.15, 0.1, 0.9 }, { 1, 1, 1 } }) do
        local parts = {}
        for k, share in ipairs(shares) do
          local inside = random:uniform(7001)
          parts[k] =
            bw.where(random:uniform(7001):lt(share), inside * 9 + (k == 2 and -10 or 2), inside)
        end
        local x = bw.concat(parts):cast("float32")
        check_histogram(x, { bins = bins, range = { 0, 1 } }, 1, bins .. h.show(shares))
      end
    end
  end)

  it("next to every float32 edge, whether or not float32 arithmetic can find it", function()
    local pick, random = h.picker(14), bw.random(14)
    for case = 1, 60 do
      local size, bins = pick({ 1, 1, 1e-20, 1e20, 3e37 }), pick({ 1, 7, 10, 78, 100, 100, 256 })
      local lo = pick({ -1, -3.7, 0, 0.1, 5, -pick(1, 999) / 100 })
      local hi = pick({ -lo, 0, 4.1, lo + pick(1, 500) / 100 })
      if case <= 2 then -- float32 arithmetic gets an edge of these wrong
        size, bins, lo, hi = 1, unpack(({ { 703, -2.3, 4.3 }, { 1263, 0.8, 5.2 } })[case])
      end
      local options = { bins = bins, range = { lo * size, math.max(hi, lo + 0.5) * size } }
      local x =
        values_around(random, edges_for("float32", options), 256 * bins + 200, "float32", 0.95)
      check_histogram(x, options, 1, "case " .. case)
    end
  end)

  it("on explicit edges, with few or many values tied with one", function()
    local pick, random = h.picker(15), bw.random(15)
    for case = 1, 40 do
      local steps = (random:uniform(pick({ 2, 3, 4, 257, 3000 })) ^ pick({ 0, 1, 9 })):cumsum()
      local edges = pick({
        steps - 1,
        10 ^ (steps / steps[-1] * 8 - 4),
        -(10 ^ (steps / steps[-1] * 30)):flip(1),
      })
      local dtype = pick({ "float32", "float64" })
      local x = values_around(random, edges, 12000 + case, dtype, pick({ 0.01, 0.9 }))
      local weights = case % 4 == 0 and exact_weights(random, #x):cast(dtype) or nil
      check_histogram(x, { bins = edges, weights = weights }, 1, "case " .. case)
    end
  end)

  it("for points of two coordinates, on axes that differ", function()
    local pick, random = h.picker(16), bw.random(16)
    for case = 1, 40 do
      local dtype, length = pick({ "float32", "float64" }), pick({ 136, 1000, 12007, 45000 })
      local bins, ranges, edges, columns, values = {}, {}, {}, {}, {}
      local share_near = pick({ 0, 0.001, 0.5 })
      for k = 1, 2 do
        bins[k] = pick({ 1, 3, 7, 60, 128 })
        ranges[k] = pick({ { -3.7, 4.1 }, { 0, 1 }, { -900, 3 }, { 1e6, 1e6 + 64 } })
        local own = edges_for(dtype, { bins = bins[k], range = ranges[k] })
        columns[k] = values_around(random, own, length, dtype, share_near)
        edges[k], values[k] = own:totable(), columns[k]:totable()
      end
      local weights = case % 2 == 0 and exact_weights(random, length):cast(dtype) or nil
      local x = bw.stack(columns, 2):to(h.device)
      local options = { bins = bins, range = ranges, weights = weights and weights:to(h.device) }
      check_everywhere(
        reference.histogramdd(values, edges, weights and weights:totable()),
        "case " .. case,
        function() return (bw.histogramdd(x, options)) end
      )
    end
  end)

  it("in an accumulator, which tells NaN from underflow", function()
    local random = bw.random(17)
    for case, axis in ipairs({
      bw.axis.regular(10, -1, 3),
      bw.axis.regular(3000, -1, 3),
      bw.axis.edges({ -1, 0, 0.1, 3 }),
      bw.axis.log(100, 1e-3, 1e3),
    }) do
      local edges = bw.accumulator(axis):edges()
      for _, dtype in ipairs({ "float32", "float64" }) do
        local x = values_around(random, edges, 40003, dtype, 0.01)
        local one_by_one, on_device = bw.accumulator(axis), x:to(h.device)
        for _, value in ipairs(x:totable()) do
          one_by_one:add(value)
        end
        h.in_every_setting(function(setting)
          local filled = bw.accumulator(axis):fill(on_device)
          assert.is_true(filled:serialize() == one_by_one:serialize(), case .. ", " .. setting)
        end)
      end
    end
  end)

  it("for its extremes and its sum, wherever a value lies among the parts", function()
    for _, dtype in ipairs({ "uint8", "int32", "int64", "float32", "float64" }) do
      for _, length in ipairs({ 7, 8, 9, 33, 63, 64, 65, 257 }) do
        local x = bw.full(length, 5, dtype):to(h.device)
        for i = 1, length, h.device == "cpu" and 1 or 64 do
          assert.equal(1, x:set(i, 1):min())
          assert.equal(9, x:set(i, 9):max())
          assert.equal(5 * length + 4, x:sum())
          x:set(i, 5)
        end
      end
    end
  end)
end)
