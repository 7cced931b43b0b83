-- The options that reductions share, and the ways in which they walk many lines at once.
local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses = h.T, h.same, h.refuses
local nan, inf = 0 / 0, math.huge
local NAMES = {
  "sum",
  "prod",
  "mean",
  "min",
  "max",
  "argmin",
  "argmax",
  "any",
  "all",
  "var",
  "std",
  "median",
  "logsumexp",
}

local function number_of(value) return value == true and 1 or value == false and 0 or value end

local function assert_close(expected, got, context)
  expected, got = number_of(expected), number_of(got)
  local is_close = h.show(expected) == h.show(got)
    or math.abs(got - expected) <= 1e-12 * math.abs(expected) + 1e-15
  assert.is_true(is_close, ("%s: expected %s, got %s"):format(context, expected, got))
end

describe("a reduction #device", function()
  it("takes dim as an option, and as an array", function()
    local t = T(bw.random(1):integers({ 2, 3, 2 }, 0, 4))
    for _, name in ipairs(NAMES) do
      local merged = t:transpose(1, 2):reshape({ 3, 4 })
      local expected = merged[name](merged, 2)
      same(expected:totable(), t[name](t, { -1, 1 }), expected:dtype(), name)
      same(expected:reshape({ 1, 3, 1 }):totable(), t[name](t, { dim = { 1, 3 }, keepdim = true }))
      same(t[name](t, 2):totable(), t[name](bw.lazy(t):eval(), { dim = 2 }))
      assert.same({}, t[name](t, { 1, 2, 3 }):shape())
    end
    assert.same({ 2, 3 }, t:quantile({ 0, 1 }, { 1, 3 }):shape())
    same(t:sort(1):totable(), t:sort({ dim = 1 }))
    same(t:cumsum(1):totable(), t:cumsum({ dim = 1 }))
    refuses("dim is given twice", t.sum, t, 1, { dim = 1 })
    refuses("names the dimension 3 twice", t.sum, t, { 3, -1 })
    refuses('unknown option "axis"; there are dim,', t.sum, t, { axis = 0 })
  end)

  it("skips NaN as if the line had none", function()
    local t = T({
      { nan, 3, -1, nan, 3 },
      { 0, 0.5, 2, 4, 8 },
      { nan, inf, nan, nan, nan },
      { nan, 0, nan, 0, nan },
    })
    for _, name in ipairs(NAMES) do
      local by_line = t[name](t, 2, { skip_nan = true })
      for i = 1, #t do
        local offsets = t[i]:eq(t[i]):nonzero()
        local numbers = t[i]:take(offsets)
        local expected = numbers[name](numbers)
        if name:find("^arg") then expected = offsets[expected + 1] end
        assert_close(expected, by_line[i], name)
        assert_close(expected, t[name](t[i], { skip_nan = true }), name)
        local e = bw.lazy(t[i])
        assert_close(
          expected,
          e[name](e, { skip_nan = true, where = e:ne(99), keepdim = true })[1],
          name
        )
      end
    end
  end)

  it("skips a whole line of NaN", function()
    local t, skip = T({ { nan, nan }, { 1, 2 } }, "float32"), { skip_nan = true }
    for name, expected in pairs({
      sum = 0,
      prod = 1,
      mean = nan,
      min = nan,
      std = nan,
      logsumexp = -inf,
    }) do
      same(expected, t[name](t, 2, skip):slice(1, 1, 1):squeeze(), "float32", name)
      assert_close(expected, t[name](t[1], skip), name)
    end
    refuses("nothing but NaN", t.argmax, t, 2, skip)
  end)

  it("takes whole weights as repeats", function()
    local random = bw.random(2)
    local t, weights = T(random:integers({ 3, 7 }, -9, 9)), T(random:integers({ 3, 7 }, 0, 4))
    for _, name in ipairs({ "mean", "var", "std", "quantile" }) do
      local function find(x, options)
        if name == "quantile" then options.method = "inverted_cdf" end
        if name == "var" then options.ddof = 1 end
        if name ~= "quantile" then return x[name](x, options) end
        return x:quantile(bw.arange(11) / 10, options):sum(1)
      end
      local by_line, shared =
        find(t, { dim = 2, weights = weights }),
        find(t:transpose(), { dim = 1, weights = weights[1] })
      local function repeated(x, counts)
        return bw.tensor(find(x:repeat_interleave(counts:flatten()), {})):item()
      end
      for i = 1, #t do
        assert_close(repeated(t[i], weights[i]), by_line[i], name)
        assert_close(repeated(t[i], weights[1]), shared[i], name)
      end
      assert_close(repeated(t, weights), bw.tensor(find(t, { weights = weights })):item(), name)
      assert_close(
        repeated(t, weights),
        find(t, { dim = { 1, 2 }, weights = weights }):item(),
        name
      )
      assert_close(
        repeated(t, weights * t:gt(0)),
        bw.tensor(find(t, { weights = weights, where = t:gt(0) })):item(),
        name
      )
    end
  end)

  it("keeps the digits of weighted means and spreads", function()
    local weighted = { weights = T({ 0.3, 0.1, 0.7 }) }
    assert.same(
      { 0.1, 0 },
      { T({ 0.1, 0.1, 0.1 }):mean(weighted), T({ 0.1, 0.1, 0.1 }):std(weighted) }
    )
    assert_close(T({ 0, 1, 3 }):var(weighted), (T({ 0, 1, 3 }) + 1e15):var(weighted), "an offset")
    assert_close(
      T({ 1, -1, 1 }):std(weighted) * 1e308,
      T({ 1e308, -1e308, 1e308 }):std(weighted),
      "huge values"
    )
    assert.equal(1, T({ 1e16, 3, -1e16 }):mean({ weights = 2 }))
    assert.equal(-1, T({ 1, 3 }):mean({ weights = { 2, -1 } }))
    assert.equal(2, T({ nan, 2, inf }):mean({ weights = { 0, 1, 0 } }))
    same({ 1.5 }, T({ { 1, 2 } }, "float16"):mean(2, { weights = { 1, 1 } }), "float16")
  end)

  it("gives NaN where no weight is left, and refuses weights that do not fit", function()
    local t, method = T({ 1, 2, nan }), "inverted_cdf"
    assert_close(nan, t:mean({ weights = 0 }), "no weight")
    assert_close(nan, t:var({ weights = 1, where = t:gt(5) }), "nothing chosen")
    assert_close(nan, t:quantile(0.5, { weights = 0, method = method }), "no weight")
    assert_close(nan, t:quantile(0, { weights = 1, method = method }), "a NaN")
    assert.equal(2, t:quantile(1, { weights = 1, method = method, skip_nan = true }))
    refuses("weights must have the shape {3}", t.mean, t, { weights = { 1, 2 } })
    refuses('method = "inverted_cdf"', t.quantile, t, 0.5, { weights = 1 })
    refuses("finite and not negative", t.quantile, t, 0.5, { weights = -1, method = method })
    refuses("q must be from 0 to 1", t.quantile, t, 2, { weights = 1, method = method })
  end)

  it("finds logsumexp without overflow", function()
    local t = T({ { 1000, 1000 }, { -inf, -inf }, { inf, 1 }, { nan, 1 }, { -inf, -1000 } })
    same({ 1000 + math.log(2), -inf, inf, nan, -1000 }, t:logsumexp(2))
    assert.equal(-inf, T({}):logsumexp())
    same({ 3 }, T({ { 3 } }, "int8"):logsumexp(1), "float64")
  end)
end)

describe("many lines at once", function()
  local SHAPES = {
    { 3000, 2 },
    { 700, 7 },
    { 600, 9 },
    { 90, 33 },
    { 70, 130 },
    { 5, 1025 },
    { 1100, 600 },
    { 2, 3000 },
    { 140000, 4 },
  }

  it("reduce as each does alone, with the same bits in every setting", function()
    local random, pick = bw.random(3), h.picker(3)
    for _, shape in ipairs(SHAPES) do
      for _, dtype in ipairs({ "float32", "float64", pick(h.DTYPES), pick(h.INTEGERS) }) do
        local t = random:uniform(shape, 0, pick({ 3, 100 })):cast(dtype)
        if dtype:find("float") then
          t[random:uniform(shape):lt(pick({ 0, 1e-3 }))] = pick({ nan, inf })
        end
        t = h.in_layout(t, pick({ 1, 1, 2, 3, 4, 5 }))
        for _, name in ipairs({ "sum", "mean", "min", "max", "argmin", "argmax" }) do
          local dim = pick(1, 2)
          local found = t[name](t, dim)
          for _, i in ipairs({ 1, pick(1, #found), #found }) do
            local line = t:select(3 - dim, i):clone()
            local alone = line[name](line, 1)
            assert.is_true(
              found:select(1, i):allclose(alone, { rtol = 1e-15, atol = 0, equal_nan = true }),
              name .. dtype .. h.show(shape)
            )
          end
          h.in_every_setting(
            function(setting)
              assert.is_true(found:bytes() == t[name](t, dim):bytes(), name .. setting)
            end
          )
        end
      end
    end
  end)

  it("give softmax and sort as each does alone", function()
    local random, pick = bw.random(4), h.picker(4)
    for _, shape in ipairs({ { 2, 9, 17 }, { 1, 300, 1100 }, { 33, 1024, 1 }, { 3, 129, 8 } }) do
      for _, dtype in ipairs({ "float32", "float64" }) do
        local t = random:normal(shape, 0, 9):round():cast(dtype)
        t[random:uniform(shape):lt(0.002)] = pick({ math.abs(nan), inf, -inf })
        local shares, lines = t:softmax(2), t:transpose(2, 3):clone()
        assert.is_true(
          shares:transpose(2, 3):allclose(
            lines:softmax(),
            { rtol = dtype == "float32" and 2e-6 or 1e-14, atol = 0, equal_nan = true }
          )
        )
        local options = { descending = pick({ true, false }) }
        local sorted = lines:take_along_axis(lines:argsort(options), 3):bytes()
        h.in_every_setting(function(setting)
          assert.is_true(
            h.show(shares:sum({ skip_nan = true })) == h.show(t:softmax(2):sum({ skip_nan = true })),
            setting
          )
          assert.is_true(sorted == lines:sort(options):bytes(), setting)
        end)
      end
    end
  end)

  it("sort at every length of a network", function()
    local random, pick = bw.random(5), h.picker(5)
    for length = 1, 140 do
      local dtype = pick({ "int32", "uint32", "int64" })
      local low, options =
        dtype == "uint32" and 0 or -2 ^ 31, { descending = pick({ true, false }) }
      local t = random:integers({ pick(4, 40), length }, low, low + 2 ^ 32, dtype)
      assert.equal(t:take_along_axis(t:argsort(options), 2):bytes(), t:sort(options):bytes())
    end
  end)

  it("find the first extreme of a long line, and count a long mask", function()
    local t = bw.zeros(1200000, "float32")
    for _, position in ipairs({ 1200000, 600001, 524289, 65537, 1 }) do
      t[position] = 1
      h.in_every_setting(function() assert.equal(position - 1, t:argmax()) end)
    end
    t[700000], t[900000] = nan, nan
    assert.equal(699999, t:argmin())
    for _, n in ipairs({ 255, 256, 16128, 16129, 100003 }) do
      local mask = bw.from_bytes(("\255"):rep(n), "bool")
      h.in_every_setting(function() assert.equal(n, mask:sum()) end)
    end
  end)
end)
