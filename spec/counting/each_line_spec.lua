-- What the lines of a count can share, and what each can have for itself.
local bw = require("binwise")
local h = require("spec.support.helpers")

local same, refuses = h.same, h.refuses

describe("one line of weights #device", function()
  it("serves every line as its copies would", function()
    local random = bw.random(1)
    for _, shape in ipairs({ { 4, 4 }, { 3, 2, 500 } }) do
      local ids = random:integers(shape, 0, 5):to(h.device)
      for dim = 1, #shape do
        local line = random:integers(shape[dim], 0, 9):to(h.device) / 8
        local copies = (ids:transpose(dim, -1) * 0 + line):transpose(dim, -1)
        for _, count in ipairs({
          function(weights) return bw.bincount(ids, { dim = dim, weights = weights }) end,
          function(weights) return bw.int_bincount(ids, 1, 4, { dim = dim, weights = weights }) end,
          function(weights) return bw.histogram(ids, { dim = dim, weights = weights }) end,
        }) do
          same(count(copies):totable(), count(line), "float64")
        end
      end
    end
    local t = h.T({ { 0, 1, 2 } }, "int8")
    refuses("or a line's length 3, got {2}", bw.bincount, t, { dim = 2, weights = { 1, 2 } })
    refuses("weights must have the shape", bw.histogram, t, { weights = { 1, 2, 3 } })
  end)
end)

describe("a range for each line", function()
  it("gives what each line gives alone #device", function()
    local x = bw.random(2):normal({ 3, 6, 2 }, 0, 9)
    x[1]:fill(0.1)
    x[2]:select(2, 1):fill(0 / 0)
    for case, dtype in ipairs({ "float64", "float32", "float16", "int16" }) do
      local t = (dtype == "int16" and bw.where(x:isnan(), 0, x) or x):cast(dtype):to(h.device)
      local weights = case % 2 == 0 and h.T({ 1, 2, 3, 4, 5, 6 }, "float32") or nil
      local options =
        { bins = 3, weights = weights, density = case == 4, decimal_edges = case == 2 }
      local alone = {}
      for i = 0, 5 do
        alone[i] = { bw.histogram(t[1 + i % 3]:select(2, 1 + i % 2), options) }
      end
      options.dim, options.range = 2, "each"
      for k, result in ipairs({ bw.histogram(t, options) }) do
        assert.same({ 3, 2, 2 + k }, result:shape())
        for i = 0, 5 do
          same(alone[i][k]:totable(), result[1 + i % 3][1 + i % 2], alone[i][k]:dtype())
        end
      end
    end
  end)

  it("is the same on threads, and names the first line's fault", function()
    local x, first = bw.random(3):normal({ 2000, 50 }), nil
    h.with_kernels(h.KERNELS[1], function()
      local counts, edges = bw.histogram(x, { dim = 2, range = "each" })
      first = first or counts:bytes() .. edges:bytes()
      assert.is_true(first == counts:bytes() .. edges:bytes() and counts:sum(2):eq(50):all())
      local spoiled = x:clone():set(1500, 1, -math.huge):set(1999, 1, math.huge)
      refuses("x reaches from -inf", bw.histogram, spoiled, { dim = 2, range = "each" })
    end)
  end)

  it("takes lines that are empty, or none, and needs dim and a count", function()
    same({ { 0, 1 } }, select(2, bw.histogram({ {} }, { bins = 1, dim = 2, range = "each" })))
    assert.same({ 0, 10 }, bw.histogram({ {} }, { dim = 1, range = "each" }):shape())
    refuses("needs dim", bw.histogram, { 1 }, { range = "each" })
    refuses("bins must be a count", bw.histogram, { 1 }, { range = "each", dim = 1, bins = "fd" })
    refuses("bins must be at least 1", bw.histogram, { 1 }, { range = "each", dim = 1, bins = 0 })
  end)
end)
