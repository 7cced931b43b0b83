-- The corners of sorting, selecting and grouping, and what they refuse.
local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses = bw.tensor, h.same, h.refuses
local nan, inf = 0 / 0, math.huge

describe("sorting", function()
  it("is stable in both directions, with NaN greatest and -0 equal to 0", function()
    local t = T({ 0, nan, -1 / inf, inf, 0, -nan, -1 })
    same({ 6, 0, 2, 4, 3, 1, 5 }, t:argsort(), "int64")
    same({ 1, 5, 3, 0, 2, 4, 6 }, t:argsort({ descending = true }))
    same({ -1, inf, -inf, inf, 0, nan, nan }, 1 / t:sort())
    same({ 1, 5, 3, 0 }, select(2, t:topk(4)))
    same({ -1, 0, inf, nan }, (bw.unique(t)))
    same({ 1, 3, 1, 2 }, select(2, bw.unique(t)), "int64")
  end)

  it("takes any byte but 0 for true", function()
    local truths = bw.from_bytes("\2\0\1", "bool")
    same({ 1, 0, 2 }, truths:argsort())
    same({ 1, 2 }, select(2, bw.unique(truths)))
    same({ 1, 0, 2 }, (bw.group(truths, 2)))
  end)

  it("keeps the shape of what is empty", function()
    local empty = bw.zeros({ 2, 0, 3 }, "float32")
    assert.same({ 2, 0, 3 }, empty:sort(2):shape())
    assert.same({ 2, 0, 3 }, empty:softmax(2):shape())
    assert.same({ 2, 0, 2 }, empty:topk(2):shape())
    assert.same({ 2, 0 }, bw.ones({ 2, 3 }):topk(0):shape())
    same({}, (bw.unique(empty)), "float32")
    same({ 0, 0, 0 }, select(2, bw.group({}, 2)))
    same({ 0, 1 }, (bw.group({ 5, 0 }, 0)))
  end)

  it("refuses what has no meaning", function()
    local t = bw.ones({ 2, 3 }, "int32")
    refuses("k must be from 0 to the length 3, got 4", t.topk, t, 4)
    refuses("k must be from 0", t.topk, t, -1)
    refuses("dim must be from 1 to 2", t.sort, t, 3)
    refuses("got true as an extra argument", t.sort, t, 1, true)
    refuses('unknown option "largest"', t.argsort, t, { largest = true })
    refuses("must have a dimension", t.sort, T(1))
    refuses("must have a float dtype, got int32", t.softmax, t)
    refuses("ids must have an integer or bool dtype", bw.group, bw.ones(1), 2)
    refuses("groups must not be negative", bw.group, t, -1)
    refuses("bw.set_max_bins", bw.group, t, 2 ^ 40)
  end)
end)

describe("softmax", function()
  it("takes large values and masks, and is NaN where PyTorch's is", function()
    for _, dtype in ipairs(h.FLOATS) do
      for _, padding in ipairs({ 0, 2000 }) do
        local function first_three(values)
          local line = bw.concat({ values, bw.full(padding, -inf) }):cast(dtype)
          return line:softmax():slice(1, 1, 3)
        end
        same({ 0.5, 0.5, 0 }, first_three({ 1000, 1000, -inf }), dtype)
        for _, values in ipairs({
          { 1, nan, 2 },
          { nan, 1, 2 },
          { 1, inf, 2 },
          { -inf, -inf, -inf },
        }) do
          same({ nan, nan, nan }, first_three(values))
        end
      end
    end
    same({ { 0.5, 0 }, { 0.5, 1 } }, T({ { 3, -inf }, { 3, 0 } }):softmax(1))
  end)
end)

describe("a quantile", function()
  local t = T({ { 1, 2, 3, 10 }, { 4, nan, 6, 5 } })

  it("is a number, or has a dimension for an array of q and for what is kept", function()
    assert.equal(2.5, t[1]:median())
    assert.equal(4, t:quantile(0.5, { skip_nan = true }))
    same({ 2.5, nan }, t:median(2), "float64")
    same({ { 1, 4 }, { 10, 6 } }, t:quantile(T({ 0, 1 }, "int8"), 2, { skip_nan = true }))
    same({ { { 10 } } }, t:quantile({ 1 }, { skip_nan = true, keepdim = true }))
    same({ { 2.5 }, { nan } }, t:median(-1, { keepdim = true }))
    assert.same({ 0, 4 }, t:quantile({}, 1):shape())
    assert.equal(7, T(7):median())
  end)

  it("is NaN of no values, and meets infinities and overflow", function()
    same({ nan, nan }, bw.zeros({ 2, 0 }):median(2))
    same({ nan }, bw.full(2e4, nan):quantile({ 0.5 }, { skip_nan = true }))
    same({ 1, inf, inf }, T({ 1, inf }):quantile({ 0, 0.25, 1 }))
    same({ -inf, nan }, T({ -inf, inf }):quantile({ 0, 0.5 }))
    same({ -2 ^ 1022, 0 }, T({ -2 ^ 1023, 2 ^ 1023 }):quantile({ 0.25, 0.5 }))
    assert.equal(1.25 * 2 ^ 1023, T({ 2 ^ 1023, 1.5 * 2 ^ 1023 }):median())
  end)

  it("refuses a bad q or method", function()
    refuses("q must be from 0 to 1, got 50", t.quantile, t, 50)
    refuses("q must be from 0 to 1, got nan", t.quantile, t, { 0.5, nan })
    refuses("q must be a number or an array of numbers", t.quantile, t, { { 0.5 } })
    refuses("method must be one of", t.quantile, t, 0.5, { method = "hazen" })
    refuses("dim must be from 1 to 2", t.quantile, t, 0.5, 3)
  end)
end)
