-- Quantiles, profiles, sketches and binned_statistic.
local bw = require("binwise")
local h = require("spec.support.helpers")

local same, refuses, axis, T = h.same, h.refuses, bw.axis, h.T
local FLOW, nan, inf = { flow = true }, 0 / 0, math.huge

describe("quantile and cdf #device", function()
  it("read q as its shortest decimal", function()
    for rank = 1, 99 do
      local a = bw.accumulator(axis.regular(100, 0, 100))
        :fill(T(bw.full(rank, 0.5)))
        :fill(T(bw.full(100 - rank, 99.5)))
      assert.equal(1, a:quantile(rank / 100), rank)
    end
  end)

  it("are steps on an integer axis, also after a slice or a file", function()
    local a = bw.accumulator(axis.integer(0, 10)):fill(T({ 5, 5, 5, 7 }))
    for _, kept in ipairs({ a, a:slice(1, 3, 9), h.deserialize(a:serialize()) }) do
      same({ 5, 5, 5, 7, 7 }, kept:quantile({ 0, 0.5, 0.75, 0.76, 1 }))
      same({ 0, 0.75, 0.75, 1 }, kept:cdf({ 4.9, 5, 6.5, 7 }))
    end
  end)

  it("are linear inside a bin, with the flow at the infinities and NaN left out", function()
    local a = bw.accumulator(axis.regular(2, 0, 2)):fill(T({ -1, 0.5, 1.5, 9, nan }))
    same({ { -inf, 0.5 }, { 2, inf } }, a:quantile({ { 0.25, 0.375 }, { 0.75, 0.8 } }))
    same({ 0.25, 0.25, 0.375, 0.75, 0.75, 1 }, a:cdf({ -inf, 0, 0.5, 2, 1e9, inf }))
    same({ nan, nan }, bw.tensor({ a:reset():cdf(1), bw.accumulator(axis.step(1)):quantile(0.5) }))
    refuses("q must be from 0 to 1, got 2", a.quantile, a, { 0.5, 2 })
    refuses("x must not be NaN", a.cdf, a, nan)
  end)
end)

describe("a profile", function()
  local function filled()
    return bw.profile(axis.regular(4, 0, 4))
      :fill({ 0, 0, 0, 1, 2, 9, nan }, { sample = { 1, 2, 6, 5, nan, 3, 4 } })
  end

  it("describes the sample in each cell", function()
    local p = filled()
    same({ 3, 1, 0, 0 }, p:counts(), "int64")
    same({ 0, 9, 5, 0, 0, 7 }, p:sums(FLOW), "float64")
    same({ 3, 5, nan, nan }, p:means())
    same({ math.sqrt(7), nan, nan, nan }, p:stds())
    same({ nan, math.sqrt(14 / 3), 0, nan, nan, 0.5 }, p:stds({ ddof = 0, flow = true }))
    same({ { 1, 5, nan, nan }, { 6, 5, nan, nan } }, bw.stack({ p:mins(), p:maxs() }))
    assert.same({ "profile", 1, 1, 3 }, { p:kind(), p:missing(), p:nans(), p:at(1, 0.5) })
  end)

  it("takes weights after points without, and leaves out a weight of 0", function()
    local p = bw.profile(axis.integer(0, 2)):add(0, 1):add(0, 4, 2):add(0, 99, 0):add(1, 0.1, 0.3)
    same(
      { { 3, 0.3 }, { 5, 0.09 }, { 3, 0.1 }, { 4, 0.1 } },
      bw.stack({ p:counts(), p:variances(), p:means(), p:maxs() })
    )
    same({ math.sqrt(6 / (3 - 5 / 3)), nan }, p:stds())
    assert.equal("int64", p:reset():counts():dtype())
  end)

  it("is exact for constant samples and for sums of integers", function()
    local p = bw.profile(axis.integer(0, 1)):fill(bw.zeros(1e5), { sample = bw.full(1e5, 0.1) })
    assert.same({ 0.1, 0 }, { p:means():item(), p:stds():item() })
    local y = bw.random(1):integers(1e5, -1e9, 1e9):set(1, -1e15)
    assert.equal(y:sum(), p:reset():fill(bw.zeros(1e5), { sample = y }):sums():item())
  end)

  it("keeps its digits after a first sample that is far off", function()
    local y = bw.random(2):normal(2e5, 1e9, 1)
    local near = bw.profile(axis.integer(0, 1)):fill(bw.zeros(#y), { sample = y })
    local after = bw.profile(axis.integer(0, 1)):add(0, 0, 1e-40):fill(bw.zeros(#y), { sample = y })
    h.close(near:stds(), after:stds(), 1e-9)
    local deviations = y:set(1, 0) - y:mean()
    local exact = math.sqrt((deviations ^ 2):sum() / (#y - 1))
    h.close({ exact }, near:reset():fill(bw.zeros(#y), { sample = y }):stds(), 1e-9)
    near:reset()
    for i = 1, #y do
      near:add(0, y[i])
    end
    h.close({ exact }, near:stds(), 1e-9)
  end)

  it("takes infinite and huge samples", function()
    local p = bw.profile(axis.integer(0, 3))
      :fill({ 0, 0, 1, 1, 2, 2 }, { sample = { inf, 1, 1, -inf, 1.5e308, 1.7e308 } })
    same({ inf, -inf, 1.6e308 }, (p + p):means())
    same({ 1, -inf, 1.5e308 }, p:mins())
  end)

  it("projects, rebins, slices and merges with itself", function()
    local p = filled()
    same({ nan, 3.5, nan, 3.5 }, p:rebin(2):means(FLOW))
    same({ 6, 5, 4 }, p:slice(1, 2, 2):maxs(FLOW))
    assert.equal(1, p:slice(1, 1, 1):missing())
    same({ math.sqrt(28 / 5), 0, nan, nan }, p:merge(p):stds())
    local two = bw.profile(axis.category({ "a", "b" }), axis.step(1))
      :add("a", 0, 1)
      :add("b", 0, 3)
      :add("b", 1, 8)
    same(
      { { 1, 5.5 }, { 2, 8 }, { 3, 8 } },
      bw.stack({ two:project(1):means(), two:project(2):means(), two:at(1, "b"):means() })
    )
  end)

  it("refuses a count that would pass int64", function()
    local slots = filled():slots()
    slots.counts[2] = h.int64(-2 ^ 63, -1)
    local p = filled():set_slots(slots)
    local before = p:serialize()
    refuses("would pass 2^63", p.add, p, 0, 1)
    refuses("would pass 2^63", p.fill, p, { 1, 0 }, { sample = { 1, 1 } })
    refuses("would pass 2^63", p.merge, p, filled())
    assert.equal(before, p:serialize())
  end)

  it("needs a sample, which a histogram refuses", function()
    local p, a = filled(), bw.accumulator(axis.regular(4, 0, 4))
    refuses("needs a sample", p.fill, p, { 1 })
    refuses("sample must have the shape {1}, got {2}", p.fill, p, { 1 }, { sample = { 1, 2 } })
    refuses("sample must be a number, got nil", p.add, p, 1)
    refuses('sample must be a number, got "1"', p.add, p, 1, "1")
    refuses("ddof must be", p.stds, p, { ddof = -1 })
    refuses("must be a profile too", p.merge, p, a)
    refuses("must be a histogram too", a.merge, a, p)
    refuses('unknown option "sample"', a.fill, a, { 1 }, { sample = { 1 } })
    refuses("must be a profile, got a histogram", a.means, a)
    refuses("must be a sketch, got a profile", p.max, p)
  end)
end)

describe("a sketch #device", function()
  it("keeps the exact count, sum and extremes", function()
    local s = bw.sketch()
    same(
      { 0, 0, nan, nan, nan },
      bw.tensor({ s:count(), s:sum(), s:min(), s:max(), s:quantile(0.5) })
    )
    s:fill(T({ 3, nan, -7.5 })):add(120)
    assert.same({ 3, 115.5, -7.5, 120, 1 }, { s:count(), s:sum(), s:min(), s:max(), s:nans() })
    same({ -7.5, 120 }, s:quantile({ 0, 1 }))
    same({ 0, 1 / 3, 2 / 3, 1 }, s:cdf({ -7.51, 0, 50, 120 }))
    assert.same({ 0, 5 }, { s:reset():sum(), s:add(5):min() })
  end)

  it("takes weights and infinities", function()
    local s =
      bw.sketch():fill(T({ 1, 100, 1e6 }), { weights = T({ 3, 1, 0 }) }):add(2, 0.5):add(-9, 0)
    assert.same({ 4.5, 104, 1, 100 }, { s:count(), s:sum(), s:min(), s:max() })
    h.close({ 1, 2, 100 }, s:quantile({ 0.6, 0.7, 0.8 }), 0.01)
    s = bw.sketch():fill(T({ 1, inf }))
    assert.same({ 2, inf, 1, inf }, { s:count(), s:max(), s:quantile(0.5), s:quantile(0.6) })
  end)

  it("says which bound holds, and stays a sketch where its summary does", function()
    local s = bw.sketch({ relative_error = 0.02 }):fill(T({ 1, 50 }))
    assert.is_true(s:relative_error() <= 0.02 and s:rebin(2):relative_error() > 0.02)
    assert.equal(s:relative_error(), (bw.sketch() + s):relative_error())
    assert.same(
      { 51, 51, "histogram" },
      { s:rebin(4):sum(), s:project(1):sum(), s:slice(1, 2):kind() }
    )
    local plain = bw.accumulator(unpack(s:axes()))
    refuses("must be a sketch too", s.merge, s, plain)
    assert.equal(2, plain:merge(s):total())
    for _, bound in ipairs({ 0, 1, nan }) do
      refuses(
        "relative_error must be at least 1e-06 and below 1",
        bw.sketch,
        { relative_error = bound }
      )
    end
  end)
end)

describe("binned_statistic", function()
  local x, y = { 0, 0.3, 0.3, 1, 0.3 }, { 5, 1, 4, 2, nan }

  it("gives means by default, on the edges of histogram", function()
    local means, edges = bw.binned_statistic(x, y)
    assert.equal(bw.histogram_bin_edges(x):bytes(), edges:bytes())
    assert.same({ 2.5, 2.5 }, { means[4], bw.binned_statistic(x, y, { decimal_edges = false })[3] })
    same(
      { 0, 1.5, nan },
      (bw.binned_statistic(x, y, { statistic = "std", bins = { 0, 0.1, 0.5, 0.9 } }))
    )
    same({ nan }, (bw.binned_statistic({}, {}, { statistic = "median", bins = 1 })))
  end)

  it("refuses what it cannot do", function()
    refuses("values must have the shape {5}, got {1}", bw.binned_statistic, x, { 1 })
    refuses("statistic must be one of", bw.binned_statistic, x, y, { statistic = "mode" })
  end)
end)

describe("look-ups in many bins #device", function()
  it("give what a first look-up gives, and follow every change", function()
    local random = bw.random(9)
    local a, shares = bw.accumulator(axis.regular(1000, 0, 1)), bw.linspace(0, 1, 41)
    for _, change in ipairs({
      function() a:fill(h.T(random:normal(300, 0.5, 0.3))) end,
      function() a:add(0.25) end,
      function() a:merge(a:clone():add(2)) end,
      function() a:fill(random:uniform(900), { weights = random:normal(900, 1, 9) }) end,
      function() a:add(0.7, -50) end,
      function() a:reset():add(0.999) end,
    }) do
      change()
      local quantiles, cdfs = a:quantile(shares), a:cdf(shares)
      for i, q in ipairs(shares:totable()) do
        assert.same({ a:clone():quantile(q), a:clone():cdf(q) }, { quantiles[i], cdfs[i] })
      end
    end
  end)

  it("give rank k of n for the share k / n, as a tensor's inverted_cdf does", function()
    for _, n in ipairs({ 6, 100, 700 }) do
      local x = h.T(bw.arange(1, n + 1))
      local shares, a = (x / n):to("cpu"), bw.accumulator(axis.integer(1, n + 1)):fill(x)
      same(x:totable(), a:quantile(shares))
      same(x:totable(), x:quantile(shares, { method = "inverted_cdf" }))
    end
  end)
end)
