-- Edges that people mean: decimal ones, exact logarithmic ones, and merging across rounding.
local bw = require("binwise")
local h = require("spec.support.helpers")
local properties = require("spec.support.properties")
local reference = require("spec.support.reference")

local T, same, refuses, axis = h.T, h.same, h.refuses, bw.axis

local function decimal_edges(bins, lo, hi, dtype)
  return bw.histogram_bin_edges(
    T({}, dtype),
    { bins = bins, range = { lo, hi }, decimal_edges = true }
  )
end

local function edges_of(along) return bw.accumulator(along):edges() end

describe("decimal edges #device", function()
  it("are the numbers that their text reads as, at any power of ten", function()
    local pick = h.picker(1)
    for _ = 1, 300 do
      local bins, first, step, power =
        pick(1, 40), pick(-99999, 99999), pick(1, 999), pick(-307, 300)
      local expected = {}
      for i = 0, bins do
        expected[i + 1] = tonumber(("%de%d"):format(first + i * step, power))
      end
      same(expected, decimal_edges(bins, expected[1], expected[bins + 1]), "float64")
    end
  end)

  it("are rounded once where a step has no end in decimal", function()
    local pick = h.picker(2)
    for _ = 1, 300 do
      local bins, lo, span = pick(1, 300), pick(-9999, 9999), pick(1, 9999)
      local expected = (bw.arange(0, bins + 1) * span + lo * bins) / (100 * bins) -- exact until it divides
      same(expected:totable(), decimal_edges(bins, lo / 100, (lo + span) / 100))
    end
  end)

  it("settle ties and near ties exactly", function()
    same({ 2 ^ 53, 2 ^ 53 + 4, 2 ^ 53 + 6 }, decimal_edges(2, 2 ^ 53, 2 ^ 53 + 6))
    for _, case in ipairs({ { 0, 2 ^ 24 }, { 1e-300, 2 ^ 24 + 2 }, { -1e-300, 2 ^ 24 } }) do
      assert.equal(case[2], decimal_edges(2, case[1], 2 ^ 25 + 2, "float32")[2])
    end
    same({ -1.5e308, -5e307, 5e307, 1.5e308 }, decimal_edges(3, -1.5e308, 1.5e308))
    same({ 0, 5e-324, 1e-323 }, decimal_edges(2, 0, 1e-323))
  end)

  it("put each typed value in its own bin, in every call that takes them", function()
    for _, dtype in ipairs({ "float32", "float64" }) do
      local x, ones = T(bw.arange(1, 102) / 100, dtype), bw.ones(100):set(-1, 2):totable()
      local counts, edges = bw.histogram(x, { bins = 100, decimal_edges = true })
      same(ones, counts)
      same(x:totable(), edges, dtype)
      same(
        ones,
        bw.histogramdd(bw.stack({ x, x }, 2), { bins = { 100, { 0, 9 } }, decimal_edges = true })
          :sum(2)
      )
    end
    local along = axis.regular(10, 0, 1, { decimal_edges = true })
    same(
      { 0, 0, 0, 2, 0, 0, 1, 1, 0, 0 },
      bw.accumulator(along):add(0.3):add(0.6):fill(T({ 0.3, 0.7 })):counts()
    )
    same(
      { 0.1, 0.2, 0.3, 0.4 },
      bw.histogram_bin_edges(T(bw.linspace(0.1, 0.4, 9)), { bins = "sqrt", decimal_edges = true })
    )
  end)

  it("are the default in every call, for ends of up to 11 digits", function()
    local x, range = T({ 0, 0.3, 1 }), { 0, 1 }
    local in_fourth = { 1, 0, 0, 1, 0, 0, 0, 0, 0, 1 }
    same(in_fourth, (bw.histogram(x)))
    same(in_fourth, (bw.histogram(x, { range = range })))
    same({ in_fourth }, (bw.histogram(x:unsqueeze(1), { dim = 2, range = "each" })))
    same(in_fourth, (bw.histogramdd(x:unsqueeze(2))))
    same(in_fourth, (bw.binned_statistic(x, x, { statistic = "count" })))
    same(in_fourth, bw.accumulator(axis.regular(10, 0, 1)):fill(x):counts())
    for _, case in ipairs({ { 1.2345678901, true }, { 1.23456789012, false }, { 7e-40, true } }) do
      local hi, is_decimal = unpack(case)
      local numpys, decimals = bw.linspace(0, hi, 101), decimal_edges(100, 0, hi)
      assert.not_same(numpys:totable(), decimals:totable())
      local expected = (is_decimal and decimals or numpys):totable()
      same(expected, bw.histogram_bin_edges(T({ 0, hi }), { bins = 100 }))
      same(expected, edges_of(axis.regular(100, 0, hi)))
      assert.equal(is_decimal, axis.regular(100, 0, hi).decimal_edges)
    end
  end)

  it("give way to NumPy's on request, in the ports, and in a file that has those", function()
    local x, in_third = T({ 0, 0.3, 1 }), { 1, 0, 1, 0, 0, 0, 0, 0, 0, 1 }
    local torch, paddle = require("binwise.compat.torch"), require("binwise.compat.paddle")
    same(in_third, (bw.histogram(x, { decimal_edges = false })))
    same(in_third, torch.histc(x, { bins = 10 }))
    same(in_third, (torch.histogram(x, { bins = 10 })))
    same(in_third, (torch.histogramdd(x:unsqueeze(2), { bins = 10 })))
    same(in_third, paddle.histogram(x, { bins = 10 }))
    local saved = bw.accumulator(axis.regular(10, 0, 1, { decimal_edges = false })):serialize()
    assert.not_matches("decimal_edges", saved)
    same(in_third, h.deserialize(saved):fill(x):counts())
  end)

  it("of many digits are exact, and count what is on and beside each", function()
    local pick = h.picker(3)
    for case = 1, 200 do
      local dtype, bins = h.FLOATS[3 + case % 2], pick({ 3, 7, 100, 256, 1000, 4099 })
      local digits, places = pick(3, dtype == "float32" and 7 or 11), pick(0, 11)
      local function some_digits() return (pick(1, 999999) * 1e5 + pick(0, 99999)) % 10 ^ digits end
      local first = some_digits() * pick(-1, 1)
      local last = first + some_digits() + bins * 10
      local edges = decimal_edges(bins, first / 10 ^ places, last / 10 ^ places, dtype)
      if dtype == "float64" and (math.abs(first) + math.abs(last)) * bins < 2 ^ 53 then
        local exact = (bw.arange(0, bins + 1) * (last - first) + first * bins)
          / (10 ^ places * bins)
        same(exact:totable(), edges)
      end
      local x = properties.values_around(bw.random(case), edges:to("cpu"), 2000, dtype, 1)
      local options = { bins = bins, range = { first / 10 ^ places, last / 10 ^ places } }
      options.decimal_edges = true
      local expected = reference.histogram(x:totable(), edges:totable())
      same(expected, (bw.histogram(x:to(h.device), options)))
    end
  end)

  it("widen a point in decimal, and refuse what has no room", function()
    same({ 0.0001, 0.5001, 1.0001 }, decimal_edges(2, 0.5001, 0.5001))
    assert.equal(1, bw.histogram(T({ 1e6 }, "float32"), { bins = 100, decimal_edges = true }):sum())
    refuses("no finite, distinct float64", decimal_edges, 4, 1, 1 + 2 ^ -52)
    refuses("no finite, distinct float32", decimal_edges, 4, 1e300, 1e300, "float32")
    refuses("decimal_edges must be true or false", bw.histogram, { 1 }, { decimal_edges = 1 })
    refuses("unknown option", axis.log, 1, 1, 2, { decimal_edges = true })
  end)

  it("stay regular through rebinning and a file", function()
    local a = bw.accumulator(axis.regular(100, 0, 1, { decimal_edges = true })):rebin(10)
    assert.matches('"type":"regular".*"decimal_edges":true', a:serialize())
    local loaded = h.deserialize(a:serialize())
    assert.same({ "regular", true }, { loaded:axes()[1].kind, loaded:axes()[1].decimal_edges })
    same((bw.arange(0, 11) / 10):totable(), loaded:edges())
  end)
end)

describe("arange", function()
  it("reads a decimal step as it was typed, and leaves out its end", function()
    same({ 0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06 }, bw.arange(0, 0.07, 0.01))
    local pick = h.picker(4)
    for _ = 1, 300 do
      local first, step, count = pick(-999, 999), pick(1, 99) * pick({ -1, 1 }), pick(0, 30)
      local power, expected = pick({ -1, -2, -3, -30, 25 }), {}
      local function after(steps) return tonumber(("%de%d"):format(first + steps * step, power)) end
      for i = 1, count do
        expected[i] = after(i - 1)
      end
      same(expected, bw.arange(after(0), after(count), tonumber(step .. "e" .. power)))
    end
  end)

  it("spans more than float64 holds", function()
    same({ -1.7e308, -7e307, 3e307, 1.3e308 }, bw.arange(-1.7e308, 1.7e308, 1e308))
    same({ -1.5, -0.5, 0.5 }, bw.arange(-1.5 * 2 ^ 1023, 1.5 * 2 ^ 1023, 2 ^ 1023) / 2 ^ 1023)
  end)

  it("takes a computed step as NumPy does", function()
    same({ 0, 1 / 3, 2 / 3 }, bw.arange(0, 1, 1 / 3))
    assert.equal(8, #bw.arange(0, 2 * math.pi, math.pi / 4))
  end)
end)

describe("a log axis", function()
  it("has exact edges wherever they are floats or short decimals", function()
    same({ 2, 10, 50 }, edges_of(axis.log(2, 2, 50)))
    same({ 0.1, 0.3, 0.9, 2.7 }, edges_of(axis.log(3, 0.1, 2.7)))
    same(
      { 0.005, 0.0075, 0.01125, 0.016875 },
      edges_of(axis.log(6, 0.005, 0.016875)):slice(1, 1, -1, 2)
    )
    same({ 8, 12, 18, 27 }, edges_of(axis.log(3, 8, 27)))
    local twos, tens =
      edges_of(axis.log(2 * 2045, 2 ^ -1022, 2 ^ 1023)), edges_of(axis.log(600, 1e-300, 1e300))
    for power = -1022, 1023 do
      assert.equal(math.ldexp(1, power), twos[2 * (power + 1022) + 1])
    end
    for power = -300, 300 do
      assert.equal(tonumber("1e" .. power), tens[power + 301])
    end
  end)

  it("has the others close, and refuses what has no room", function()
    h.close({ 1, math.sqrt(2), 2 }, edges_of(axis.log(2, 1, 2)), 1e-15)
    refuses("no distinct edges", axis.log, 9, 1, 1 + 2 ^ -50)
    refuses("above 0", axis.log, 2, 0, 1)
  end)
end)

describe("merge", function()
  local function one_in(along) return bw.accumulator(along):add(1) end

  it(
    "accepts edges that differ by rounding, and another include_end, and keeps its own axis",
    function()
      for _, pair in ipairs({
        {
          axis.regular(10, 0, 3, { decimal_edges = false }),
          axis.regular(10, 0, 3, { include_end = false }),
        },
        { axis.log(3, 1, 8), axis.edges({ 1, 2, 4, 7.999999999999999 }) },
        { axis.edges({ -math.huge, 0, 5 }), axis.edges({ -math.huge, 4e-12, 5 }) },
      }) do
        local merged = one_in(pair[1]):merge(one_in(pair[2]))
        assert.equal(2, merged:counts():max())
        assert.equal(pair[1], merged:axes()[1])
      end
    end
  )

  it("refuses any larger difference", function()
    for _, pair in ipairs({
      { { 0, 5, 9 }, { 0, 5 + 1e-11, 9 } },
      { { 0, 1e-9, 1e6 }, { 0, 1.00001e-9, 1e6 } },
      { { 0, math.huge }, { 0, 1e308 } },
    }) do
      local a, b = one_in(axis.edges(pair[1])), one_in(axis.edges(pair[2]))
      refuses("the edges", a.merge, a, b)
      refuses("the edges", b.merge, b, a)
    end
    local left = one_in(axis.regular(1, 0, 2))
    refuses("closed", left.merge, left, one_in(axis.regular(1, 0, 2, { closed = "right" })))
  end)
end)
