-- Everyday array calls: making, rearranging, masks, searching and bits.
local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses = h.T, h.same, h.refuses
local nan, inf = 0 / 0, math.huge

local function matrix() return T({ { 1, 2, 3 }, { 4, 5, 6 } }, "uint8") end

describe("making tensors #device", function()
  it("stacks an array of tensors", function()
    local t = T({ 1, 2 }, "int8")
    same({ { 1, 2 }, { 2, 4 } }, bw.tensor({ t, bw.lazy(t) * 2 }), "int64")
    same({ { { 1, 2 } }, { { 1, 2 } } }, bw.tensor({ { t }, { t } }, "float32"), "float32")
    same({ { 0.5, 0 }, { 1, 2 } }, bw.tensor({ { 0.5, 0 }, t }))
    refuses("one shape", bw.tensor, { t, matrix() })
    refuses("bw.stack joins tensors", bw.histogram, { t, t })
  end)

  it("prints shapes, and takes a single end for arange", function()
    assert.equal(
      "{2, 3} {3, 1} {}",
      matrix():shape() .. " " .. matrix():strides() .. " " .. T(1):shape()
    )
    assert.equal("{2, 3}", tostring(bw.lazy(matrix()):shape()))
    same({ 0, 1, 2 }, bw.arange(3), "int64")
    same({ 0, 1, 2 }, bw.arange(2.5), "float64")
  end)

  it("makes identity matrices and grids", function()
    same({ { 1, 0, 0 }, { 0, 1, 0 } }, bw.eye(2, 3), "float64")
    same({ { true } }, bw.eye(1, "bool"))
    same({}, bw.eye(0))
    local x, y = bw.meshgrid(T({ 1, 2, 3 }, "int8"), { 7, 8 })
    same({ { 1, 2, 3 }, { 1, 2, 3 } }, x, "int8")
    same({ { 7, 7, 7 }, { 8, 8, 8 } }, y:set(1, 1, 7), "float64")
    same(
      { { 1, 1 }, { 2, 2 }, { 3, 3 } },
      (bw.meshgrid({ 1, 2, 3 }, { 7, 8 }, { indexing = "ij" }))
    )
    assert.same({ 2, 1, 3 }, select(3, bw.meshgrid({ 1 }, { 1, 2 }, { 1, 2, 3 })):shape())
  end)
end)

describe("a permutation", function()
  it("has each offset once, and every order equally often", function()
    local random, seen = bw.random(1), {}
    same(bw.arange(1000):totable(), random:permutation(1000):sort(), "int64")
    same({}, random:permutation(0))
    for k = 1, 6000 do
      seen[k] = random:permutation(3):dot({ 1, 3, 9 })
    end
    local orders, counts = bw.unique(seen)
    assert.is_true(#orders == 6 and counts:min() > 880 and counts:max() < 1120)
    refuses("n must not be negative", random.permutation, random, -1)
  end)
end)

describe("rearranging #device", function()
  it("gives views for permute, diagonal and flatten", function()
    local t = T(bw.arange(24)):reshape({ 2, 3, 4 })
    assert.equal(t:get(2, 3, 1), t:permute({ -1, 1, 2 }):get(1, 2, 3))
    same({ { 4, 9 }, { 16, 21 } }, t:diagonal(-1, 2, 3))
    same({ { 4, 9 }, { 16, 21 } }, t:diagonal(1, 3, 2))
    same({ { 0, 13 }, { 4, 17 }, { 8, 21 } }, t:flip(1):flip(1):diagonal(0, 1, 3))
    same({}, matrix():diagonal(2 ^ 62))
    local m = matrix()
    m:diagonal(1):fill(0)
    m:flatten()[1] = 9
    same({ { 9, 0, 3 }, { 4, 5, 0 } }, m)
    refuses("names the dimension 1 twice", m.permute, m, { 1, -2 })
    refuses("must name all 2 dimensions", m.permute, m, { 1 })
    refuses("must differ", m.diagonal, m, 0, 1, 1)
  end)

  it("gives copies for roll, tile and repeat_interleave", function()
    local m = matrix()
    same({ { 6, 1, 2 }, { 3, 4, 5 } }, m:roll(1), "uint8")
    same({ { 2, 3, 1 }, { 5, 6, 4 } }, m:roll(-7, { dim = 2 }))
    same({ { 1, 2, 1, 2 } }, T({ 1, 2 }):tile({ 1, 2 }))
    same({ { 1, 2, 3, 1, 2, 3 }, { 4, 5, 6, 4, 5, 6 } }, m:tile(2))
    same({ 1, 1, 2, 2 }, m:slice(2, 1, 2)[1]:repeat_interleave(2))
    same({ { 1, 1, 3 }, { 4, 4, 6 } }, m:repeat_interleave({ 2, 0, 1 }, 2), "uint8")
    assert.same(
      { { 0, 3 }, { 0 }, { 0 } },
      { m:tile({ 0, 1 }):shape(), T({}):roll(3):shape(), T({}):repeat_interleave({}):shape() }
    )
    for _, copy in ipairs({ m:roll(0), m:tile({ 1, 1 }), m:tile({}), m:repeat_interleave(1) }) do
      copy:fill(0)
    end
    same(matrix():totable(), m)
    refuses("counts must not be negative", m.repeat_interleave, m, { 1, -1 }, 1)
    refuses("counts must be a whole number or 2 of them", m.repeat_interleave, m, { 1 }, 1)
  end)

  it("takes differences without wrapping", function()
    same({ { -1, -1 }, { -1, -1 } }, matrix():flip(2):diff(), "int64")
    same({ { 3, 3, 3 } }, matrix():diff(1))
    same({}, T({}):diff())
  end)

  it("takes and copies as single elements would, in every layout", function()
    local random, pick = bw.random(3), h.picker(3)
    for _, shape in ipairs({
      { 40, 2 },
      { 300, 8 },
      { 70, 33 },
      { 3, 1100 },
      { 9, 5, 4 },
      { 530, 37 },
    }) do
      for layout = 1, 5 do
        local t = random:integers(shape, 0, 100):cast(pick(h.DTYPES))
        local laid_out = h.laid_out(t, layout)
        assert.equal(t:bytes(), laid_out:clone():bytes())
        for dim = 1, #shape do
          local index, slices = random:integers(pick({ 1, 3, 50 }), 0, shape[dim], "int16"), {}
          for k = 1, #index do
            slices[k] = t:select(dim, index[k] + 1)
          end
          assert.equal(
            bw.stack(slices, dim):bytes(),
            laid_out:take(index:to(h.device), dim):bytes()
          )
        end
      end
    end
  end)
end)

describe("a mask as a key #device", function()
  it("reads elements, or rows if it has fewer dimensions", function()
    local m = matrix()
    same({ 3, 4, 5, 6 }, m[m:gt(2)], "uint8")
    same({ 2, 4 }, (bw.lazy(m) * 2)[bw.lazy(m):lt(3)])
    same({ { 4, 5, 6 } }, m[{ false, true }])
    same({ 1, 4 }, m[{ { true, false, false } }])
    same({ { 1, 2 } }, T({ { 1, 2 }, { 3, 4 } })[{ true, false }])
    refuses("masked_select broadcasts", function() return m[{ true, false, true }] end)
    refuses("write t:get(i, j)", function() return m[{ 1, 2 }] end)
    refuses("t:take(offsets, dim)", function() return m[bw.arange(2)] end)
  end)

  it("writes one value, or one for each that is chosen", function()
    local m = matrix()
    m[m:gt(4)] = 0
    same({ { 1, 2, 3 }, { 4, 0, 0 } }, m)
    m:transpose()[m:transpose():eq(0)] = { 7, 8 }
    m[m:lt(3)] = m[m:lt(3)] * 10
    same({ { 10, 20, 3 }, { 4, 7, 8 } }, m)
    m[{ false, true }] = { 1, 2, 3 }
    m[{ true, false }] = 5
    m[m:gt(99)] = {}
    same({ { 5, 5, 5 }, { 1, 2, 3 } }, m)
    refuses("uint8 cannot hold", function() m[m:gt(1)] = 256 end)
    refuses("cannot be broadcast", function() m[m:gt(1)] = { 1, 2 } end)
    same({ { 5, 5, 5 }, { 1, 2, 3 } }, m)
  end)
end)

describe("searching #device", function()
  it("ranks many values as it does a few, with ties, infinities and NaN", function()
    local random, pick = bw.random(4), h.picker(4)
    local odd = bw.tensor({ nan, inf, -inf, 0, -0.0, 1e300, 5e-324, 0.1 })
    local function draw(n, dtype)
      if dtype == "int64" then
        return random:integers(n, -30, 30) + pick({ 0, 0, h.int64(2 ^ 53) })
      end
      if not dtype:find("float") then return random:integers(n, 0, 100):cast(dtype) end
      local plain = pick({ random:normal(n, 0, 20), random:normal(n, 0, 20):round() })
      return bw.where(
        random:uniform(n):lt(pick({ 0, 0.1 })),
        odd:take(random:integers(n, 0, #odd)),
        plain
      )
        :cast(dtype)
    end
    for round = 1, h.device == "cpu" and 150 or 12 do
      local sorted = draw(pick({ 1, 2, 3, 40, 255, 256, 257, 600 }), pick(h.DTYPES)):sort()
      local few =
        bw.concat({ draw(30, pick(h.DTYPES)), sorted:take(random:integers(10, 0, #sorted)) })
      few = pick({ few, draw(40, pick(h.DTYPES)) })
      local copies, options =
        pick({ 40, 300 }), { side = pick({ "left", "right" }), dtype = pick({ "int16", "int64" }) }
      local expected = bw.searchsorted(sorted, few, options):tile(copies):bytes()
      local many = h.laid_out(few:tile(copies), pick(1, 4))
      h.in_every_setting(
        function(setting)
          assert.is_true(
            expected == bw.searchsorted(sorted:to(h.device), many, options):bytes(),
            setting .. ", round " .. round
          )
        end
      )
    end
  end)

  it("stays within the length for values that are not sorted", function()
    local random = bw.random(5)
    local ranks = bw.searchsorted(T(random:normal(100)), T(random:normal(9000)))
    assert.is_true(ranks:min() >= 0 and ranks:max() <= 100)
  end)

  it("refuses a dtype that cannot hold every rank", function()
    same({ 255 }, bw.searchsorted(T(bw.arange(255)), { 999 }, { dtype = "uint8" }), "uint8")
    refuses(
      "holds the length 256, got uint8",
      bw.searchsorted,
      T(bw.arange(256)),
      { 0 },
      { dtype = "uint8" }
    )
    refuses("an integer dtype", bw.searchsorted, T({ 1 }), { 0 }, { dtype = "float32" })
  end)

  it("finds members exactly, and inverts unique", function()
    same({ true, false, false, true }, T({ 1, 2, nan, -0.0 }):isin({ { nan, 0 }, { 1, 1 } }))
    same({ false, true }, T({ h.int64(2 ^ 53, 1), 2 ^ 53 }):isin({ 2 ^ 53 }))
    same({ false }, T({ 1 }):isin({}))
    same(
      { { 1, 2 }, { 0, 2 } },
      select(3, bw.unique(T({ { 5, nan }, { -1, nan } }), { inverse = true }))
    )
    assert.equal(2, select("#", bw.unique(T({ 1 }))))
  end)

  it("interpolates between known points", function()
    local x = T({ -inf, 0, 0.5, 1, 2, 3, inf, nan })
    same({ 2, 2, 3, 8, 7, 6, 6, nan }, bw.interp(x, { 0, 1, 1, 3 }, { 2, 4, 8, 6 }), "float64")
    same({ -1, 5, 9, 9, 9, 9, 9, nan }, bw.interp(x, { 0 }, { 5 }, { left = -1, right = 9 }))
    same({ -inf, -inf, -inf, 1, inf, inf, inf, nan }, bw.interp(x, { 0, 1, 3 }, { -inf, 1, inf }))
    refuses("never decrease", bw.interp, x, { 1, 0 }, { 0, 0 })
    refuses("one length above 0", bw.interp, x, { 0, 1 }, { 0 })
  end)
end)

describe("elementwise calls #device", function()
  it("are functions too, of tensors, arrays and expressions", function()
    same({ 2, 3 }, bw.sqrt(T({ 4, 9 })))
    same({ 2, 3 }, bw.sqrt({ 4, 9 }))
    same({ 1, 2 }, bw.clamp({ 0, 9 }, 1, 2))
    same({ true, false }, bw.gt(3, T({ 2, 4 })))
    assert.is_true(bw.is_expr(bw.maximum(0, bw.lazy(T({ 1 })))))
    refuses("as an extra argument", bw.round, T({ 1 }), 2)
  end)

  it("tell whether all elements are close", function()
    local t = T({ 1, inf, nan })
    assert.is_false(t:allclose(t))
    assert.is_true(t:allclose({ 1 + 9e-6, inf, nan }, { equal_nan = true }))
    assert.is_false(t:allclose({ 1 + 2e-5, inf, nan }, { equal_nan = true }))
    assert.is_false(T({ 1 }):allclose(inf))
    assert.is_true(T({ 1, 3 }, "uint8"):allclose(2, { rtol = 0, atol = 1 }))
  end)

  it("work on bits, alone and inside expressions", function()
    local bit = require("bit")
    for _, dtype in ipairs(h.INTEGERS) do
      local values = dtype:find("^u") and { 0, 1, 90, 255 } or { 0, 1, 90, -1, -128 }
      local t, mask = T(values, dtype), ({ uint8 = 2 ^ 8, uint16 = 2 ^ 16, uint32 = 2 ^ 32 })[dtype]
      for _, case in ipairs({
        { "bitwise_and(t, 27)", function(x) return bit.band(x, 27) end },
        { "bitwise_or(t, 27)", function(x) return bit.bor(x, 27) end },
        { "bitwise_xor(t, 27)", function(x) return bit.bxor(x, 27) end },
        {
          "bitwise_right_shift(bitwise_not(t), 2)",
          function(x) return math.floor(((mask or 0) - 1 - x) / 4) end,
        },
        { "bitwise_right_shift(t, 100)", function(x) return x < 0 and -1 or 0 end },
        { "bitwise_left_shift(t, 40)", function(x) return x * 2 ^ 40 end, "int64" },
      }) do
        local expected = {}
        for k, value in ipairs(values) do
          expected[k] = case[2](value)
        end
        same(
          expected,
          setfenv(loadstring("return " .. case[1]), setmetatable({ t = t }, { __index = bw }))(),
          case[3] or dtype,
          case[1]
        )
        same(expected, bw.expr(case[1], { t = t }):eval(), case[3] or dtype, case[1])
      end
    end
    same({ false, true }, T({ true, false }):bitwise_not():bitwise_or({ false, true }), "bool")
    same({ 1, 2 }, T({ 3, 6 }, "int8"):bitwise_and({ 1, 3 }))
    same(
      { 16 },
      bw.expr("bitwise_and(t, bitwise_left_shift(1, 4))", { t = T({ 17 }, "uint8") }):eval()
    )
  end)

  it("refuse bits of floats, negative shifts, and a shift past int64", function()
    local one = T({ 1, 0 }, "int8")
    refuses("must be integers or bools, got float64", bw.bitwise_and, one, 0.5)
    refuses("must be integers or bools, got float32", bw.bitwise_not, bw.lazy(one:cast("float32")))
    refuses("a shift must not be negative, got -1", bw.bitwise_right_shift, one, -1)
    refuses("a shift must not be negative, got -1", bw.bitwise_left_shift, one, -1)
    for _, count in ipairs({ 63, 64, 5000 }) do
      refuses("would pass what int64 holds", bw.bitwise_left_shift, one, count)
      same({ 0 }, one:slice(1, 2, 2):bitwise_left_shift(count))
    end
    same({ h.int64(-2 ^ 63), 0 }, (-one):bitwise_left_shift(63))
  end)
end)
