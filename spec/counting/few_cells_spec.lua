-- Seeded comparisons with the reference, aimed at AVX-512's methods for small tables: the positional
-- popcount, with its partitions of 64 cells, and the tree search of up to 256 explicit bins.
local bw = require("binwise")
local h = require("spec.support.helpers")
local properties = require("spec.support.properties")
local reference = require("spec.support.reference")

local values_around = properties.values_around
local check_everywhere, check_histogram = properties.check_everywhere, properties.check_histogram

local function check_ids(ids, low, high, layout, context)
  local laid_out = h.laid_out(ids, layout)
  check_everywhere(
    reference.int_bincount(ids:totable(), low, high),
    context,
    function() return bw.int_bincount(laid_out, low, high) end
  )
end

local it = h.can_run("avx512") and it or pending

describe("a small table equals the reference #device", function()
  it(
    "around whole partitions, tiles and blocks",
    properties.by_strategy("popcount", function()
      local pick, random = h.picker(21), bw.random(21)
      for _, bins in ipairs({ 1, 63, 64, 65, 128, 255, 256, 257, 577, 575, 576 }) do
        for _, length in ipairs({ 1, 63, 64, 65, 2047, 2048, 2049, 2111, 2113, 4097, 6000 }) do
          local dtype = pick({ "float32", "float64", "int32", "int64", "int16" })
          local layout, context = pick({ 1, 1, 2, 4 }), ("%d in %d bins"):format(length, bins)
          if dtype:find("float") then
            local x = values_around(random, bw.linspace(-3, 4, bins + 1), length, dtype, 0.001)
            check_histogram(x, { bins = bins, range = { -3, 4 } }, layout, context)
          else
            check_ids(random:integers(length, -7, bins - 2, dtype), -5, bins - 5, layout, context)
          end
        end
      end
    end)
  )

  it(
    "when all but one point of a block share a cell, or are outside",
    properties.by_strategy("popcount", function()
      for _, common in ipairs({ -1, 0, 63, 64, 255, 256, 1000 }) do
        for _, length in ipairs({ 1984, 1985, 2048, 5000 }) do
          local ids = bw.full(length, common, "int32")
          check_ids(ids, 0, 256, 1, length .. " of " .. common)
          check_ids(ids:set(999, 130), 0, 256, 1, length .. " of " .. common .. " but one")
        end
      end
    end)
  )

  it(
    "for bytes, of which a block's last vector may hold any number",
    properties.by_strategy("patterns", function()
      local pick, random = h.picker(22), bw.random(22)
      for _, tail in ipairs({ 0, 1, 2, 63, 64, 65, 1024, 1985, 2047 }) do
        for _, range in ipairs({ { 0, 256 }, { 0, 2 }, { 190, 194 }, { 255, 256 } }) do
          local bytes = random:integers(6144 + tail, range[1], range[2], "uint8"):set(5, 77)
          check_ids(bytes, 0, 256, pick({ 1, 2, 4 }), tail .. " more in " .. h.show(range))
        end
      end
    end)
  )

  it("for ids past the last, which a bincount must come back for", function()
    for _, usual in ipairs({ 58, 59, 60, 61, 256 }) do -- the guess then fills a partition, or nearly
      local ids = bw.random(23):integers(70001, 0, usual, "int32"):set(4321, 700)
      local on_device = ids:to(h.device)
      check_everywhere(
        reference.int_bincount(ids:totable(), 0, 701),
        usual .. " ids",
        function() return bw.bincount(on_device) end
      )
      h.refuses("must not be negative", bw.bincount, on_device:set(4321, -1))
    end
  end)

  it("on and next to each explicit edge, among values that tie with none", function()
    local random = bw.random(25)
    for _, bins in ipairs({ 1, 255, 256 }) do
      for _, dtype in ipairs({ "float32", "float64" }) do
        local gap = dtype == "float32" and 2 ^ -22 or 2 ^ -51
        local steps = random:uniform(bins + 1, 1, 2):cumsum() / bins
        for _, edges in ipairs({ steps:cast(dtype), (10 ^ (steps * 8)):cast(dtype) }) do
          local near = bw.concat({ edges * (1 - gap), edges, edges * (1 + gap) })
          local x = bw.full(20000, (edges[1] + edges[2]) / 2, dtype)
          x:slice(1, 1, 19 * #near, 19):copy(near)
          check_histogram(x, { bins = edges }, 1, bins .. " bins of " .. dtype)
        end
      end
    end
  end)

  it("on explicit edges that fill the tree, share keys or are infinite", function()
    local pick, random = h.picker(24), bw.random(24)
    for case = 1, 48 do
      local bins = ({ 1, 2, 127, 128, 129, 255, 256, 257 })[case % 8 + 1]
      local steps = (random:uniform(bins + 1) ^ pick({ 1, 12 })):cumsum()
      steps = steps / steps[-1]
      local edges = pick({
        steps - 0.3,
        steps + 1.7e9,
        10 ^ (steps * 12 - 6),
        (steps * 2 - 1):abs() ^ 9 * (steps * 2 - 1),
      })
      local dtype, length = pick({ "float32", "float64" }), pick({ 8191, 8192, 8447, 11000 })
      local x = values_around(random, edges, length, dtype, pick({ 0, 0.05, 0.12, 0.5 }))
      if case % 3 == 0 then edges:set(-1, math.huge) end
      if case % 5 == 0 then edges:set(1, -math.huge) end
      check_histogram(x, { bins = edges }, pick({ 1, 1, 2 }), "case " .. case)
    end
  end)
end)
