local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses, int64, nan, inf = h.T, h.same, h.refuses, h.int64, 0 / 0, math.huge

describe("histogram #device", function()
  it("counts a right edge only in the last bin, and neither NaN nor outsiders", function()
    local counts, edges =
      bw.histogram(T({ -1, 0, 1, 1.5, 2, 2.5, nan }), { bins = 2, range = { 0, 2 } })
    same({ 1, 3 }, counts, "int64")
    same({ 0, 1, 2 }, edges, "float64")
  end)

  it("takes its range from the data, and widens a single point", function()
    same({ 1, 2, 3 }, bw.histogram_bin_edges(T({ nan, 3, 1 }), { bins = 2 }))
    same({ 0, 0.5, 1 }, bw.histogram_bin_edges(T({}), { bins = 2 }))
    same({ 6.5, 7, 7.5 }, bw.histogram_bin_edges(T({ 7 }), { bins = 2 }))
    same({ 1e17 - 16, 1e17, 1e17 + 16 }, bw.histogram_bin_edges(T({ 1e17 }), { bins = 2 }))
  end)

  it("places values that an estimate would round into the wrong bin", function()
    same({ 0, 1 }, (bw.histogram(T({ 49 }), { bins = 2, range = { 0, 98 } })))
    same({ 0 }, (bw.histogram(T({ 0.7 }, "float32"), { bins = { 0.7, 1 } })))
    same(
      { 1, 0 },
      (bw.histogram(T({ int64(2 ^ 53, 3) }), { bins = { 2 ^ 53, 2 ^ 53 + 4, 2 ^ 53 + 8 } }))
    )
  end)

  it("loses no int64 to a rounded range", function()
    assert.equal(
      2,
      bw.histogram(T({ int64(2 ^ 60, 200), int64(2 ^ 60, 100100) }), { bins = 2 }):sum()
    )
    same({ 1, 1 }, (bw.histogram(T({ int64(-2 ^ 63), int64(-2 ^ 63, -1) }), { bins = 2 })))
  end)

  it("survives spans that overflow or are subnormal", function()
    same({ 1, 2 }, (bw.histogram(T({ -1.5e308, 0, 1.5e308 }), { bins = 2 })))
    same({ 1, 1 }, (bw.histogram(T({ 0, 1e-310 }), { bins = 2 })))
    same({ 1, 2 }, (bw.histogram(T({ -inf, 0, inf }), { bins = { -inf, 0, inf } })))
  end)

  it("sums weights in float64 and rounds once", function()
    same(
      { 1 },
      bw.histogram(T({ 1, 1, 1 }), { bins = 1, weights = T({ 1e8, 1, -1e8 }, "float32") }),
      "float32"
    )
    same(
      { 300 },
      bw.histogram(T({ 1, 1 }), { bins = 1, weights = T({ 200, 100 }, "uint8") }),
      "float64"
    )
  end)

  it("gives densities for each line, and NaN for a total of 0", function()
    same(
      { { 0.5, 0.25 }, { nan, nan } },
      (bw.histogram(T({ { 0, 2 }, { 9, 9 } }), { bins = { 0, 1, 3 }, density = true, dim = 2 }))
    )
    same(
      { nan, nan },
      (bw.histogram(T({ 0, 1 }), { bins = 2, weights = { 1, -1 }, density = true }))
    )
    same(
      { { 0.125 } },
      (bw.histogramdd(T({ { 1, 1 } }), { bins = { { 0, 2 }, { 0, 4 } }, density = true }))
    )
  end)

  it("estimates bin counts as NumPy does", function()
    local x = T(bw.arange(0, 500) ^ 2 % 1009 + bw.arange(0, 500) ^ 3 / 1e5)
    for name, bins in pairs(dofile("spec/fixtures/estimators.lua")) do
      assert.equal(bins + 1, #bw.histogram_bin_edges(x, { bins = name }), name)
      assert.equal(2, #bw.histogram_bin_edges(T({ 3, 3, nan }), { bins = name }), name)
    end
    assert.equal(2, #bw.histogram_bin_edges(T(bw.arange(0, 400) % 2), { bins = "sqrt" }))
    assert.equal(
      4,
      #bw.histogram_bin_edges(T(bw.arange(0, 400)), { bins = "sqrt", range = { 0, 8 } })
    )
  end)

  it("names what is wrong", function()
    refuses("bins must be at least 1, got 0", bw.histogram, { 1 }, { bins = 0 })
    refuses('unknown option "binz"', bw.histogram, { 1 }, { binz = 3 })
    refuses("give a finite range", bw.histogram, T({ 1, inf }))
    refuses("got {2, 1}", bw.histogram, { 1 }, { range = { 2, 1 } })
    refuses("got 2 and then 1", bw.histogram, { 1 }, { bins = { 0, 2, 1 } })
    refuses("range cannot", bw.histogram, { 1 }, { bins = { 0, 1 }, range = { 0, 1 } })
    refuses("distinct float64 edges", bw.histogram, { 1, 1 + 2 ^ -52 }, { bins = 4 })
    refuses("weights must have the shape {2}", bw.histogram, { 1, 2 }, { weights = { 1 } })
    refuses("weights cannot", bw.histogram, { 1 }, { bins = "fd", weights = { 1 } })
    refuses("bw.set_max_bins", bw.histogram, bw.zeros({ 2 ^ 10, 1 }), { bins = 2 ^ 19, dim = 2 })
    refuses("bw.set_max_bins", bw.histogramdd, bw.zeros({ 1, 8 }), { bins = 1000 })
  end)
end)

describe("counting ids #device", function()
  it("bincount counts from 0 to the largest id", function()
    same({ 1, 2, 0, 1 }, bw.bincount(T({ 0, 1, 1, 3 }, "uint8")), "int64")
    same({ 1, 2, 0 }, bw.bincount(T({ true, false, true }), { minlength = 3 }))
    same(
      { 0, 0 },
      bw.bincount(T({}, "int8"), { minlength = 2, weights = T({}, "float32") }),
      "float32"
    )
    refuses("got -1", bw.bincount, T({ 1, -1 }, "int32"))
    refuses("the id 1099511627776", bw.bincount, { 2 ^ 40 })
    refuses("whole numbers", bw.bincount, { 0.5 })
  end)

  it("int_bincount and its composed twin leave out other ids", function()
    for _, count in ipairs({ bw.int_bincount, bw.math_int_bincount }) do
      same({ 0, 0, 1, 2 }, count(T({ { 0, 1 }, { 1, 9 } }, "int32"), -2, 2), "int32")
      same({ 2, 0 }, count(T({ 0, 1, 1 }, "int64"), 1, 3, "int32"), "int32")
      same({ 0, 0 }, count(T({ 0 }, "int64"), -5, -3), "int64")
      same({}, count(T({ 0 }, "int64"), 4, 4))
      refuses("high", count, { 1 }, 3, 2)
      refuses("set_max_bins", count, { 1 }, -2 ^ 62, 2 ^ 62)
    end
    same({ 0, 1 }, bw.int_bincount(T({ int64(2 ^ 62, 1), 1 }), int64(2 ^ 62), int64(2 ^ 62, 2)))
    same({ 1, 0 }, bw.int_bincount(T({ 2 ^ 31 - 1, -2 ^ 31 }, "int32"), 2 ^ 31 - 1, 2 ^ 31 + 1))
  end)

  it("searchsorted is exact across dtypes, with NaN last", function()
    same({ 0, 1, 3, 3 }, bw.searchsorted(T({ 1, 2, 2, nan }), T({ 1, 2, inf, nan })))
    same(
      { 1, 3, 3, 4 },
      bw.searchsorted({ 1, 2, 2, nan }, T({ 1, 2, inf, nan }), { side = "right" })
    )
    same({ 1 }, bw.searchsorted({ 2 ^ 53, 2 ^ 53 + 2 }, T({ int64(2 ^ 53, 1) })))
  end)
end)

describe("long input #slow", function()
  it("counts 2^32 + 3 equal uint8 values", function()
    local x, threads = bw.full(2 ^ 32 + 3, 7, "uint8"), bw.threads()
    for _, count in ipairs({ 1, threads }) do
      bw.set_threads(count)
      assert.equal(2 ^ 32 + 3, bw.bincount(x)[8])
      same({ 2 ^ 32 + 3 }, (bw.histogram(x, { bins = 1 })))
    end
    refuses("int32 cannot hold the value 4294967299", bw.int_bincount, x, 0, 8, "int32")
  end)
end)
