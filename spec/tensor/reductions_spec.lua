-- Reductions and their options, taking by offsets, and rounding.
local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses = h.T, h.same, h.refuses
local nan, inf = 0 / 0, math.huge

describe("reductions #device", function()
  it("keep what they reduce, as dimensions of length 1", function()
    local t = T({ { 1, 5, 0 }, { 3, 3, 6 } }, "float32")
    for name in ("sum mean min max argmax argmin any all var std"):gmatch("%a+") do
      for dim = 1, 2 do
        local dropped = t[name](t, dim)
        same(dropped:unsqueeze(dim):totable(), t[name](t, dim, { keepdim = true }), dropped:dtype())
      end
      local kept = t[name](t, { keepdim = true })
      assert.same({ { 1, 1 }, t[name](t, 1):dtype() }, { kept:shape(), kept:dtype() })
      same({ { t[name](t) } }, t:cast("float64")[name](t:cast("float64"), { keepdim = true }))
    end
    refuses("keepdim must be true or false", t.sum, t, 1, { keepdim = 1 })
    refuses('unknown option "ddof"', t.mean, t, { ddof = 1 })
  end)

  it("find the first least value, or the first NaN, as argmax does of the negatives", function()
    local random = bw.random(1)
    for _, shape in ipairs({ { 3, 5 }, { 40, 2100 } }) do
      local ids = random:integers(shape, -500, 500, "int16")
      local values = bw.where(random:uniform(shape):lt(0.001), nan, ids:cast("float32"))
      for _, t in ipairs({ ids:to(h.device), values:to(h.device) }) do
        assert.equal((-t):argmax(), t:argmin())
        same((-t):argmax(1):totable(), t:argmin(1), "int64")
        same((-t):argmax(2):totable(), t:argmin(2))
      end
    end
    assert.equal(1, T({ 0, h.int64(-2 ^ 63), h.int64(-2 ^ 63) }):argmin())
    assert.equal(0, T({ inf, inf }):argmin())
    refuses("no elements to choose from", T({}).argmin, T({}))
  end)

  it("say whether any or all are not 0", function()
    local t = T({ { 0, nan }, { -1 / inf, 5e-324 } })
    assert.same({ true, false }, { t:any(), t:all() })
    same({ false, true }, t:any(1), "bool")
    same({ false, true }, t:all(1), "bool")
    assert.same({ false, true }, { T({}):any(), T({}):all() })
    same({ true, true }, T({ {}, {} }):all(2))
    assert.is_true(T(256, "int32"):expand(2 ^ 40):all())
  end)

  it("give spreads that a large mean does not spoil", function()
    local t = T({ { 1, 2, 6 }, { 4, 4, 4 } }, "int64") + 1e15
    same({ 14 / 3, 0 }, t:var(2), "float64")
    same({ math.sqrt(7), 0 }, t:std(2, { ddof = 1 }))
    same({ 2.25, 1, 1 }, (t - 1e15):cast("float16"):var(1), "float16")
    assert.equal(3.1, t:transpose():var({ ddof = 1 }))
    same({ nan, nan }, t:var(2, { ddof = 3 }))
    same({ nan, nan }, T({ {}, {} }):std(2))
    assert.equal(0, T(5):var())
    refuses("ddof must be finite", t.var, t, { ddof = inf })
  end)
end)

describe("indexing #device", function()
  it("takes slices, with the index's dimensions in place of one", function()
    local source = bw.arange(0, 3 * 4 * 9):reshape({ 3, 4, 9 })
    for layout = 1, 5 do
      local t = h.laid_out(source:cast(h.INTEGERS[layout]), layout)
      for dim = 1, 3 do
        local rows = { bw.stack({ t:select(dim, 3), t:select(dim, 1) }, dim) }
        rows[2] = bw.stack({ t:select(dim, 2), t:select(dim, 2) }, dim)
        same(bw.stack(rows, dim):totable(), t:take({ { 2, 0 }, { 1, 1 } }, dim), t:dtype())
        same(t:select(dim, 2):totable(), t:take(1, dim))
      end
      same({ { 107 }, { 10 } }, t:take({ { 107 }, { 10 } }))
      assert.same({ 3, 0, 9 }, t:take({}, 2):shape())
    end
  end)

  it("refuses an index outside the tensor, and too many dimensions", function()
    local t = T({ { 1, 2 } })
    refuses("below the length 2, got 2", t.take, t, { 2 })
    refuses("at least 0", t.take, t, { -1 }, 1)
    refuses("integer dtype", t.take, t, t)
    refuses("17 dimensions", t.take, t, t:new_zeros(bw.ones(16):totable(), "int8"), 1)
  end)

  it("lists what is not 0, by its offset in row-major order", function()
    same({ 1, 2 }, T({ { 0, nan }, { -2, -1 / inf } }):transpose():nonzero(), "int64")
    same({}, T({ 0 }):nonzero(), "int64")
    same(bw.arange(0, 5000, 7):totable(), (bw.arange(0, 5000):to(h.device) % 7):eq(0):nonzero())
  end)
end)

describe("rounding and dividing #device", function()
  it("go as in NumPy", function()
    local t = T({ 0.5, 1.5, -2.5, -0.2, inf, nan }, "float32")
    same({ 0, 2, -2, 0, inf, nan }, t:round(), "float32")
    same({ 1, 2, -2, 0, inf, nan }, t:ceil())
    same({ true, true, true, true, false, false }, t:isfinite(), "bool")
    same({ 0.5, 1, -2.5, -0.2, 1, nan }, T({ 0.5, 1.5, -2.5, -0.2, inf, nan }):minimum(1))
    same({ 3, 4 }, T({ 1, 4 }, "uint8"):maximum(3), "uint8")
    same({ h.int64(2 ^ 60, 1) }, T({ h.int64(2 ^ 60, 1) }):round(), "int64")
    same({ 3, -inf }, T({ 8, 0 }, "uint8"):log2(), "float64")
    same({ 3, nan }, T({ 1000, -1 }):log10())
  end)

  it("floor the quotient that goes with the remainder", function()
    local least = h.int64(-2 ^ 63)
    same(
      { -4, 3, 0, h.int64(2 ^ 62), 2 ^ 39 },
      T({ 7, -7, 5, least, 2 ^ 40 }):floor_divide(T({ -2, -2, 0, -2, 2 }, "int8"))
    )
    same({ 9, -1, 0, inf, nan }, T({ 1, -1, 1, 1, inf }):floor_divide({ 0.1, inf, inf, 0, 2 }))
  end)
end)
