-- Arithmetic, slicing, rebinning onto edges, and replacing counts.
local bw = require("binwise")
local h = require("spec.support.helpers")

local same, refuses, axis, T = h.same, h.refuses, bw.axis, h.T
local FLOW, nan, inf = { flow = true }, 0 / 0, math.huge

local function filled(values, options)
  return bw.accumulator(axis.regular(4, 0, 4, options))
    :fill(T(values or { -1, 0, 1, 1, 2, 2, 2, 4, 9, nan }))
end

local function counts_and_variances(a) return bw.stack({ a:counts(FLOW), a:variances(FLOW) }) end

describe("arithmetic #device", function()
  it("gives a new accumulator, with the variances of independent operands", function()
    local a, b = filled(), filled({ 0, 0, 1, 1, 2, 2, 2, 2, 9 })
    local before = a:serialize() .. b:serialize()
    same({ 1, 3, 4, 7, 1, 3 }, (a + b):counts(FLOW), "int64")
    same({ { 1, -1, 0, -1, 1, 1 }, { 1, 3, 4, 7, 1, 3 } }, counts_and_variances(a - b), "float64")
    same({ { 3, 3, 6, 9, 3, 6 }, { 9, 9, 18, 27, 9, 18 } }, counts_and_variances(3 * a))
    same(
      { { 0.5, 0.5, 1, 1.5, 0.5, 1 }, { 0.25, 0.25, 0.5, 0.75, 0.25, 0.5 } },
      counts_and_variances(a / 2)
    )
    same(
      { { inf, 0.5, 1, 0.75, inf, 2 }, { nan, 0.375, 1, 0.328125, nan, 6 } },
      counts_and_variances(a / b)
    )
    assert.equal(before, a:serialize() .. b:serialize())
  end)

  it("takes the union of axes that grow", function()
    local a, b =
      bw.accumulator(axis.step(1)):add(0):add(1), bw.accumulator(axis.step(1)):add(1, 4):add(2)
    same({ 1, -3, -1 }, (a - b):counts())
    same({ inf, 0.25, 0 }, (a / b):counts())
    same({ 0, 1, 2, 3 }, (a / b):edges())
  end)

  it("refuses what has no meaning", function()
    local a, p, s = filled(), bw.profile(axis.regular(4, 0, 4)), bw.sketch()
    refuses("two accumulators, got an accumulator and 1", function() return a + 1 end)
    refuses("an accumulator and a number", function() return a * a end)
    refuses("got 1 and an accumulator", function() return 1 / a end)
    refuses("finite and not 0, got 0", function() return a / 0 end)
    refuses("must be finite, got nan", function() return a * nan end)
    refuses("equal axes", function() return a - a:rebin(2) end)
    refuses("profiles can be added, but not", function() return p - p end)
    refuses("sketches can be added, but not", function() return s * 2 end)
  end)
end)

describe("a projection #device", function()
  it("leaves out the flow of the other axes on request, and keeps its own", function()
    local a = bw.accumulator(axis.integer(0, 2), axis.regular(4, 0, 4), axis.category({ 1 }))
    a:fill(h.T({ 0, 0, 0, 1, 1, 5, 0 }), { 0, 1, 3, 3, 0 / 0, 1, 1 }, { 1, 1, 1, 1, 1, 1, 2 })
    local cut = a:between(2, 0, 2)
    same({ 0, 4, 2, 1 }, cut:project(1):counts({ flow = true }))
    same({ 0, 4, 2, 1 }, cut:project(1, { flow = true }):counts({ flow = true }))
    same({ 0, 2, 0, 1 }, cut:project(1, { flow = false }):counts({ flow = true }))
    same({ { 1, 0 }, { 1, 0 } }, cut:project(2, 1, { flow = false }):counts())
    same(
      { 0, 0 },
      bw.profile(axis.integer(0, 2), axis.step(1)):project(1, { flow = false }):counts()
    )
    refuses("unknown option", a.project, a, 1, { flows = false })
  end)
end)

describe("fewer bins #device", function()
  it("leave what is cut off in the flow", function()
    local a = filled()
    same({ 2, 2, 3, 3 }, a:slice(1, 2, -2):counts(FLOW), "int64")
    assert.equal(a:slice(1, 2, 3):serialize(), a:between(1, 1, 3):serialize())
    same({ 2, 2, 4, 2 }, a:rebin({ 1, 2, 4 }):counts(FLOW))
    assert.equal(1, a:rebin({ 1, 2 }):nans())
    local kinds =
      bw.accumulator(axis.category({ "a", "b", "c" })):fill({ "a", "b", "c", "d" }):slice(1, 2, 2)
    same({ 1, 3 }, kinds:counts(FLOW))
    assert.same({ "b" }, kinds:categories())
  end)

  it("keep each edge on its side, so that filling them gives the same", function()
    local x, pick = T(bw.arange(-10, 11) / 2), h.picker(1)
    for _, along in ipairs({
      axis.regular(4, 0, 4),
      axis.regular(4, 0, 4, { include_end = false }),
      axis.regular(4, 0, 4, { closed = "right" }),
      axis.edges({ -inf, -1, 0, 2, inf }, { closed = "right", include_end = false }),
      axis.log(3, 0.5, 4),
      axis.integer(-2, 3),
      axis.step(1.5),
      axis.exponential({ scale = 0 }),
    }) do
      local a = bw.accumulator(along):fill(x)
      for _ = 1, 12 do
        local edges, kept = a:edges():totable(), {}
        while #edges > 2 and (#kept == 0 or pick(0, 3) > 0) do
          kept[1] = table.remove(edges, pick({ 1, #edges, pick(1, #edges) }))
        end
        local fewer = a:rebin(edges)
        same(edges, fewer:edges())
        for _, empty in ipairs({ fewer:clone():reset(), h.deserialize(fewer:serialize()):reset() }) do
          assert.equal(fewer:serialize(), empty:fill(x):serialize())
        end
      end
    end
  end)

  it("stay closed outward where they have become equal", function()
    local x = T({ -4, -2, -1, 1, 2, 4 })
    local equal = bw.accumulator(axis.exponential({ scale = 0 })):fill(x):fill(T({ -16, 16 }))
    for _, edges in ipairs({ { -2, 2 }, { -8, -2, 4 } }) do
      local fewer = equal:rebin(edges)
      local loaded = h.deserialize(fewer:serialize()):reset()
      same(fewer:counts():totable(), loaded:fill(x):counts())
    end
  end)

  it("find an edge that differs by rounding, and refuse others", function()
    local a = bw.accumulator(axis.regular(10, 0, 1, { decimal_edges = false }))
    same({ 0.30000000000000004, 0.4 }, a:between(1, 0.3, 0.4):edges())
    refuses("0.35 is no edge of the axis; the nearest are", a.between, a, 1, 0.35, 1)
    refuses("lo must be below hi", a.between, a, 1, 1, 0)
    refuses("edges must increase strictly", a.rebin, a, { 0.5, 0.5 })
    refuses("two or more", a.rebin, a, { 0.5 })
    refuses("first must not be after last", a.slice, a, 1, 3, 2)
    refuses("last must be from 1 to 10", a.slice, a, 1, 3, 11)
  end)

  it("work along any axis", function()
    local a = bw.accumulator(axis.integer(0, 2), axis.integer(0, 3))
      :set_counts(T({ { 1, 2, 3 }, { 4, 5, 6 } }, "int64"))
    same({ { 1, 5 }, { 4, 11 } }, a:rebin({ 0, 1, 3 }, 2):counts())
    same({ 2, 5 }, a:at(2, 1.5):counts())
    same({ 0, 0, 0 }, a:at(1, 7):counts())
    assert.equal(6, a:at(1, 1):at(1, 2))
    local kinds = bw.accumulator(axis.category({ "a" }), axis.step(1))
    refuses('there is no category "b"', kinds.at, kinds, 1, "b")
    refuses("no bin yet for 5", kinds.at, kinds, 2, 5)
  end)
end)

describe("centers and widths", function()
  it("follow the axis", function()
    for _, case in ipairs({
      { axis.edges({ 0, 1, 4 }), { 0.5, 2.5 }, { 1, 3 } },
      { axis.log(2, 1, 16), { 2, 8 }, { 3, 12 } },
      { axis.category({ "a", "b" }), { 0.5, 1.5 }, { 1, 1 } },
      { axis.step(1), {}, {} },
    }) do
      same(case[2], bw.accumulator(case[1]):centers(), "float64")
      same(case[3], bw.accumulator(case[1]):widths(), "float64")
    end
  end)
end)

describe("set_counts #device", function()
  it("holds a copy, in int64 for integers without variances", function()
    local given = T({ 1, 2, 3, 4 }, "uint8")
    local a = filled():set_counts(given)
    given:fill(0)
    same({ 0, 1, 2, 3, 4, 0 }, a:counts(FLOW), "int64")
    same({ 9, 1, 2, 3, 4, 7 }, a:set_counts({ 9, 1, 2, 3, 4, 7 }, FLOW):counts(FLOW), "int64")
    a:set_counts({ 1, 2, 3, 4 }, { variances = { 0, 0, 0.5, 1 } })
    same({ { 0, 1, 2, 3, 4, 0 }, { 0, 0, 0, 0.5, 1, 0 } }, counts_and_variances(a), "float64")
    assert.matches('"type":"double"', a:set_counts({ 0.5, -1, 0, 0 }):serialize())
    same({ 1, 2 }, bw.accumulator(axis.category({ "a" })):set_counts({ 1, 2 }, FLOW):counts(FLOW))
  end)

  it("refuses the wrong shape, and what cannot be a count", function()
    local a, s, kinds = filled(), bw.sketch(), bw.accumulator(axis.category({ "a" }))
    refuses("counts must have the shape {4}, got {1}", a.set_counts, a, { 1 })
    refuses(
      "variances must have the shape {4}, got {}",
      a.set_counts,
      a,
      { 1, 2, 3, 4 },
      { variances = 1 }
    )
    refuses(
      "variances must not be negative",
      a.set_counts,
      a,
      { 1, 2, 3, 4 },
      { variances = { 1, 1, -1, 1 } }
    )
    refuses("must not be negative, got -1", a.set_counts, a, T({ -1, 0, 0, 0 }, "int8"))
    refuses("a sketch holds more than counts", s.set_counts, s, {})
    refuses("has no underflow", kinds.set_slots, kinds, { counts = { 1, 0, 0, 0 } })
    assert.equal(filled():serialize(), a:serialize())
  end)
end)
