local bw = require("binwise")
local h = require("spec.support.helpers")

local MOST, HALF, OVERFLOW =
  "9223372036854775807", "4611686018427387904", "a count would pass 2^63 - 1"

local function loaded(storage)
  return h.deserialize(
    ([[{"uhi_schema":1, "storage":{"type":"int", %s},
    "axes":[{"type":"regular", "lower":0, "upper":2, "bins":2, "underflow":false, "overflow":true}]}]]):format(
      storage
    )
  )
end

local function holding(first, second, above)
  return loaded(('"values":[%s,%s,%s]'):format(first, second, above))
end

describe("counts that would pass int64 #device", function()
  it("are refused by add, fill and merge, which change nothing", function()
    local a = holding(MOST, 0, 0):clone()
    h.refuses(OVERFLOW, a.add, a, 0)
    h.refuses(OVERFLOW, a.fill, a, h.T({ 1, 0 }))
    h.refuses(OVERFLOW, a.merge, a, holding(1, 0, 0))
    assert.equal("{" .. MOST .. ",2}", h.show(a:add(1):fill(h.T({ 1 })):counts():totable()))
    assert.equal(1, a:reset():add(0):total())
  end)

  it("are refused however they were reached", function()
    local a = holding(0, 0, 0):fill(h.T({ 0 }))
    for _ = 1, 62 do
      a:merge(a)
    end
    assert.equal(HALF, h.show(a:total()))
    h.refuses(OVERFLOW, a.merge, a, a)
    h.refuses(
      "would pass what int64 holds",
      loaded,
      ('"index":[[0,0]], "values":[%s,%s]'):format(HALF, HALF)
    )
  end)

  it("are refused wherever cells are added up", function()
    local a = holding(MOST, MOST, MOST):add(0 / 0)
    h.refuses(OVERFLOW, a.total, a)
    h.refuses(OVERFLOW, a.rebin, a, 2)
    h.refuses(OVERFLOW, a.counts, a, { flow = true })
    h.refuses(OVERFLOW, a.serialize, a)
    assert.same({ 1, MOST }, { a:nans(), h.show(a:counts()[2]) })
    local along = bw.axis.integer(0, 2)
    local grid = bw.accumulator(along, along):fill({ 0, 0, 0 / 0, 1 }, { 0, 1, 1, 0 / 0 })
    for _ = 1, 62 do
      grid:merge(grid)
    end
    h.refuses(OVERFLOW, grid.project, grid, 1)
    h.refuses(OVERFLOW, grid.nans, grid)
  end)

  it(
    "go on in float64 after a weight",
    function() assert.equal(2 ^ 63, holding(MOST, 0, 0):add(0, 1):total()) end
  )
end)
