local bw = require("binwise")
local caffe2 = require("binwise.compat.caffe2")
local h = require("spec.support.helpers")
local paddle = require("binwise.compat.paddle")
local torch = require("binwise.compat.torch")

local T, same, refuses = h.T, h.same, h.refuses

describe("the ports #device", function()
  it("follow Paddle", function()
    same(
      { 0, 2, 1, 0 },
      paddle.histogram(T({ 1, 2, 1 }, "int64"), { bins = 4, min = 0, max = 3 }),
      "int64"
    )
    same({ 0, 0.5 }, paddle.histogram(T({ 3 }), { bins = 2, weight = { 0.5 } }), "float32")
    same({ 0, 0 }, paddle.histogram(T({}), { bins = 2, density = true }), "float32")
    same(
      { 1.5, 2, 2.5 },
      paddle.histogram_bin_edges(T({ 0, 9 }), { bins = 2, min = 2, max = 2 }),
      "float32"
    )
    refuses("binwise.compat.paddle.histogram: max", paddle.histogram, { 1 }, { min = 2, max = 1 })
  end)

  it("follow PyTorch", function()
    same({ 1, 2 }, torch.histc(T({ 0, 5, 9 }, "int8"), { bins = 2, min = 4, max = 4 }), "int8")
    local hist, edges =
      torch.histogram(T({ 0.7, 2 }, "float32"), { bins = { 0.7, 1, 2 }, weight = { 2, 3 } })
    same({ 2, 3 }, hist, "float32")
    assert.equal("float32", edges:dtype())
    same(
      { { 1 }, { 0 } },
      (torch.histogramdd(T({ { 1, 6 } }), { bins = { 2, 1 }, range = { 0, 4, 5, 9 } }))
    )
    refuses("binwise.compat.torch.histc: bins must be at least 1", torch.histc, { 1 }, { bins = 0 })
    assert.equal(2, torch.histc(T({ 1e6, 1e6 }, "float32"))[51])
    refuses("nan", torch.histc, { 1, 0 / 0 })
    refuses("uint8 cannot hold the value 256", torch.histc, bw.ones(256, "uint8"))
    refuses("float16 cannot hold", torch.histc, bw.ones(70000, "float16"))
  end)

  it("follow Caffe2", function()
    same({ 2, 1 }, caffe2.histogram({ T({ 0, 2 }), T({ 0.5, 1 }) }, { 0, 1, 2 }), "int64")
    refuses("bin_edges", caffe2.histogram, { T({ 1 }) }, { 1, 1 + 1e-12 })
    refuses("dtype", caffe2.histogram, { T({ 1 }), T({ 1 }, "float32") }, { 0, 1 })
  end)
end)
