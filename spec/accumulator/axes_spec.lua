-- Names, and the category, step and exponential axes.
local bw = require("binwise")
local h = require("spec.support.helpers")
local statistics = require("spec.support.statistics")

local same, refuses, axis, T = h.same, h.refuses, bw.axis, h.T
local FLOW, GROW, nan, inf = { flow = true }, { grow = true }, 0 / 0, math.huge

-- The call is refused, and `a` stays as it was.
local function leaves_alone(a, words, method, ...)
  local before = a:serialize()
  refuses(words, a[method], a, ...)
  assert.equal(before, a:serialize())
end

describe("an axis's name", function()
  local a =
    bw.accumulator(axis.category({ "u" }, { name = "kind" }), axis.regular(2, 0, 2, { name = "x" }))
      :add("u", 1)

  it("serves wherever its number does", function()
    for _, call in ipairs({
      function(k) return bw.stack({ a:centers(k), a:widths(k), a:edges(k):slice(1, 2, 3) }):bytes() end,
      function(k)
        return a:project(k, 1):serialize() .. a:rebin(2, k):serialize() .. a:at(k, 1):serialize()
      end,
      function(k) return a:slice(k, 2):serialize() .. a:between(k, 0, 1):serialize() end,
    }) do
      assert.equal(call(2), call("x"))
    end
    assert.same({ "u" }, a:project("x", "kind"):rebin(2):categories("kind"))
    assert.is_nil(a:axes()[2].label)
  end)

  it("must be that of one axis", function()
    refuses('no axis is named "y"; there are "kind", "x"', a.project, a, "y")
    local twice = bw.accumulator(a:axes()[2], a:axes()[2])
    refuses('several axes are named "x"', twice.edges, twice, "x")
    refuses("name must be a string, got 1", axis.step, 1, { name = 1 })
  end)
end)

describe("a category axis", function()
  it("puts other and missing values last", function()
    local a = bw.accumulator(axis.category({ "a", "", "b\0c" }))
    a:fill({ "b\0c", "b", "" })
      :fill(bw.categorical({ 1, -1, 1 }, { "z", "a" }))
      :add("y", 2)
      :add(nan)
    same({ 2, 1, 1, 5 }, a:counts(FLOW))
    assert.same({ 2, 4, { "a", "", "b\0c" } }, { a:nans(), a:total(), a:categories() })
    assert.same({ 2, "a" }, { a:bins()() })
    same({ 0.5, 0.25, 0.25 }, a:density())
  end)

  it("holds any int64", function()
    local large = h.int64(2 ^ 62, 1)
    local a =
      bw.accumulator(axis.category({ 404, -1 }, GROW)):fill({ large, large - 1, 404 }):add(large)
    assert.equal("{404,-1,4611686018427387905,4611686018427387904}", h.show(a:categories()))
    same({ 1, 0, 2, 1 }, h.deserialize(a:serialize()):counts(), "int64")
  end)

  it("grows only by the categories that occur, and a reset undoes that", function()
    local a = bw.accumulator(axis.category({ "b" }, GROW))
    local copy = a:clone()
    a:fill(bw.categorical({ 2, -1, 0 }, { "x", "unused", "y" }))
    assert.same(
      { { "b", "y", "x" }, 3, 1 },
      { a:categories(), a:axes()[1].bins, copy:axes()[1].bins }
    )
    assert.same({ "b" }, a:reset():categories())
  end)

  it("grows apart from the copies that it shares its categories with", function()
    for _, category in ipairs({ tostring, function(i) return i end, function(i) return -i end }) do
      local all, lists, pick = { bw.accumulator(axis.category({}, GROW)) }, { {} }, h.picker(2)
      for _ = 1, 600 do
        local k, value = pick(1, #all), category(pick(1, 90))
        if pick(1, 30) == 1 then
          all[#all + 1], lists[#all + 1] = all[k]:clone(), { unpack(lists[k]) }
        end
        all[k]:add(value)
        table.insert(lists[k], value)
      end
      for k, a in ipairs(all) do
        local counts, categories = statistics.categories(lists[k])
        same(counts, a:counts())
        assert.same(categories, a:categories())
        same(counts, a:clone():set_counts(bw.zeros(#counts, "int64")):fill(lists[k]):counts())
      end
    end
  end)

  it("merges by name, in any order", function()
    local ab, ba =
      bw.accumulator(axis.category({ "a", "b" })), bw.accumulator(axis.category({ "b", "a" }))
    same({ 1, 3, 1 }, ab:add("b"):merge(ba:fill({ "b", "b", "a", "c" })):counts(FLOW))
    leaves_alone(
      ab,
      'only one has the category "b"',
      "merge",
      bw.accumulator(axis.category({ "a" }))
    )
    leaves_alone(ab, "the kinds category and integer", "merge", bw.accumulator(axis.integer(0, 2)))
  end)

  it("refuses values of the wrong sort", function()
    local words, ids =
      bw.accumulator(axis.category({ "a" }, GROW)), bw.accumulator(axis.category({ 1 }, GROW))
    leaves_alone(words, "cannot take integers", "fill", { 1 })
    leaves_alone(words, "cannot take integers", "add", 1)
    leaves_alone(words, "x must hold only strings, got 1", "fill", { "b", 1 })
    leaves_alone(words, "cannot take integers", "merge", ids)
    leaves_alone(ids, "cannot take strings", "fill", { "2" })
    leaves_alone(ids, "got float64", "fill", bw.tensor({ 2 }))
    leaves_alone(ids, "whole number within int64, got 2.5", "add", 2.5)
    leaves_alone(bw.accumulator(axis.step(1)), "takes numbers", "fill", bw.categorical({ "a" }))
    leaves_alone(bw.accumulator(axis.step(1)), 'value must be a number, got "1"', "add", "1")
    refuses('distinct, got "a" twice', axis.category, { "a", "a" })
    refuses("all strings or all integers", axis.category, { "a", 1 })
    refuses("needs edges", words.quantile, words, 0.5)
  end)
end)

describe("a categorical", function()
  it("has int32 codes and its values", function()
    local made = bw.categorical({ "b", "a", "b" })
    same({ 0, 1, 0 }, made.codes, "int32")
    assert.same({ "b", "a" }, made.values)
    same({ { 1, -1 } }, bw.categorical(bw.tensor({ { 1, -1 } }, "int8"), { 7, 9 }).codes, "int32")
    assert.equal(
      0,
      bw.accumulator(axis.category({}, GROW)):fill(bw.categorical({})):fill({}):total(FLOW)
    )
  end)

  it("refuses codes that stand for nothing, also once it has been changed", function()
    refuses("from -1 to 0, got 1", bw.categorical, { 1 }, { "a" })
    refuses("from -1 to 0, got -2", bw.categorical, { -2 }, { "a" })
    refuses("distinct", bw.categorical, { 0 }, { "a", "a" })
    local made = bw.categorical({ "a", "b" })
    made.values[2] = nil
    leaves_alone(bw.accumulator(axis.category({}, GROW)), "from -1 to 0, got 1", "fill", made)
  end)
end)

describe("a step axis #device", function()
  it("has decimal edges, and leaves what is not finite in the flow", function()
    local a = bw.accumulator(axis.step(0.1)):fill(T({ inf, nan, -inf }))
    same({}, a:edges())
    same({ 1, 2 }, a:counts(FLOW))
    a:fill(T({ 0.3 })):fill(T({ 0.5, 0.29999999999999993 }))
    same({ 0.2, 0.3, 0.4, 0.5, 0.6 }, a:edges())
    same({ 1, 1, 1, 0, 1, 2 }, a:counts(FLOW), "int64")
    assert.same({ h.device, 0 }, { a:counts():device():match("%a+"), a:reset():axes()[1].bins })
  end)

  it("places integers that float64 would round", function()
    local edge = h.int64(2 ^ 60)
    local a = bw.accumulator(axis.step(1e18, { origin = 0.5e18 })):fill(T({ edge }))
    same({ 2, 1 }, a:fill(T({ h.int64(1.5e18, -1), h.int64(1.5e18) })):counts())
  end)

  it(
    "grows to the right side of an edge for an integer that float64 would round onto it",
    function()
      local function edges(along, offset, sign)
        local a = bw.accumulator(along):fill(T({ h.int64(2 ^ 60, offset) * sign }))
        assert.equal(1, a:total())
        return a:edges():totable()
      end
      local octaves, steps = axis.exponential({ scale = 0 }), axis.step(2 ^ 20)
      assert.same({ 2 ^ 60, 2 ^ 61 }, edges(octaves, 1, 1))
      assert.same({ 2 ^ 59, 2 ^ 60 }, edges(octaves, -1, 1))
      assert.same({ -2 ^ 61, -2 ^ 60 }, edges(octaves, 1, -1))
      assert.same({ 2 ^ 60 - 2 ^ 20, 2 ^ 60 }, edges(steps, -1, 1))
      assert.same({ -2 ^ 60 - 2 ^ 20, -2 ^ 60 }, edges(steps, 1, -1))
    end
  )

  it("merges only with equal steps", function()
    local a = bw.accumulator(axis.step(1)):add(0)
    leaves_alone(a, "steps of 1 from 0, and of 2 from 0", "merge", bw.accumulator(axis.step(2)))
    leaves_alone(a, "cannot take the bins", "merge", bw.accumulator(axis.regular(3, 0, 3)))
    for _, width in ipairs({ 0, -1, nan, inf }) do
      refuses("width must be above 0 and finite", axis.step, width)
    end
  end)
end)

describe("an exponential axis #device", function()
  local function filled(values, options)
    return bw.accumulator(axis.exponential(options or { scale = 0 })):fill(T(values))
  end

  it("has a middle bin once there is a zero or both signs", function()
    for _, case in ipairs({
      { { 4, 5 }, { 2, 4, 8 }, { 1, 1 } },
      { { -4, -5 }, { -8, -4, -2 }, { 1, 1 } },
      { { -3, 0, 5 }, { -4, -2, 4, 8 }, { 1, 1, 1 } },
      { { -2, 2 }, { -2, -1, 1, 2 }, { 1, 0, 1 } },
      { { -0.0, 0, 5 }, { 0, 4, 8 }, { 2, 1 } },
      { { -5, 0 }, { -8, -4, 0 }, { 1, 1 } },
      { { 0 }, { 0, 0 }, { 1 } },
    }) do
      for _, a in ipairs({ filled(case[1]), h.deserialize(filled(case[1]):serialize()) }) do
        same(case[2], a:edges())
        same(case[3], a:counts())
      end
    end
  end)

  it("keeps only zeros in the middle bin, whose quantile is 0", function()
    local a = filled({ -3, 0, 5 })
    assert.same({ 0, 1 / 3, 2 / 3 }, { a:quantile(0.5), a:cdf(-1), a:cdf(0) })
    same({ 1, 2, 1, 0, 1 }, a:add(0):add(2):counts())
    same({ -0.25, 0.25, 0.5 }, filled({ 0.25, -0.25, 0.3 }, { scale = 0, zero = 0.25 }):edges())
  end)

  it("holds the least and the greatest float", function()
    local a = filled(
      { 5e-324, 1.7976931348623157e308, -1.7976931348623157e308, inf },
      { max_bins = 2 }
    )
    assert.same({ 3, 4 }, { a:total(), h.deserialize(a:serialize()):total(FLOW) })
    a = filled({ 5e-324, 1e-323, 1e-322 }, { scale = 6 })
    assert.equal(a:serialize(), h.deserialize(a:serialize()):serialize())
  end)

  it("merges and rebins to the coarser scale", function()
    local fine, coarse = filled({ 1.2, 1.9 }, { scale = 1 }), filled({ 7 })
    same({ 2, 0, 1 }, (fine + coarse):counts())
    assert.equal((fine + coarse):counts():bytes(), (coarse + fine):counts():bytes())
    same({ 2, 0, 1 }, fine:rebin(2):add(7):counts())
    assert.same({ 1, 1 }, { fine:axes()[1].scale, (fine + coarse):reset():axes()[1].scale })
    leaves_alone(fine, "a zero of 0 and of 1", "merge", filled({}, { zero = 1 }))
  end)

  it("refuses options that it cannot keep", function()
    refuses("scale must be from -11 to 20, got 21", axis.exponential, { scale = 21 })
    refuses("scale must be a small", axis.exponential, { scale = 2 ^ 32 })
    refuses("max_bins must be at least 2, got 1", axis.exponential, { max_bins = 1 })
    refuses("zero must be finite and not negative", axis.exponential, { zero = -1 })
  end)
end)

describe("growth past the limit", function()
  local limit = bw.max_bins()
  after_each(function() bw.set_max_bins(limit) end)

  it("changes nothing, though an earlier axis had grown", function()
    local function new() return bw.profile(axis.category({}, GROW), axis.step(1)) end
    local p, far = new():add("a", 0, 1), new():add("b", 60, 1)
    bw.set_max_bins(100)
    leaves_alone(
      p,
      "past the limit of 100",
      "fill",
      { "b" },
      { 60 },
      { sample = { 1 }, weights = { 2 } }
    )
    leaves_alone(p, "past the limit of 100", "add", "b", 60, 1, 2)
    leaves_alone(p, "past the limit of 100", "merge", far)
    leaves_alone(p, "too large for float64 edges", "add", "b", 1e300, 1)
    leaves_alone(bw.sketch():add(1), "past the limit of 100", "fill", { 2, 1e9 })
    leaves_alone(
      bw.accumulator(axis.category({}, GROW)),
      "past the limit of 100",
      "fill",
      bw.arange(0, 101)
    )
  end)
end)
