-- Seeded comparisons of sorting, selecting and grouping with a naive stable sort.
local bw = require("binwise")
local h = require("spec.support.helpers")
local naive = require("spec.support.naive_sort")

local nan, inf = 0 / 0, math.huge
local LEAST, GREATEST = h.int64(-2 ^ 63), h.int64(-2 ^ 63, -1)
local FAST_KERNELS = h.KERNELS[h.can_run("avx2") and 2 or 1]
local THREADED_LENGTH = 310077

local function among(random, n, choices)
  return bw.tensor(choices):take(random:integers(n, 0, #choices))
end

local function mixed(random, share, some, others)
  return bw.where(random:uniform(#some):lt(share), some, others)
end

local function increasing(random, n) return random:uniform(n):cumsum() - n / 4 end

-- Each makes n values. Those with no dtype of their own are for any.
local KINDS = {
  { "normal", function(random, n) return random:normal(n, 0, 30) end, "float32" },
  { "ties", function(random, n) return random:integers(n, -3, 4) end, "int16" },
  {
    "NaN, infinities and -0",
    function(random, n)
      local odd = among(random, n, { nan, -nan, inf, -inf, 0, -1 / inf, 5e-324, -1e-45 })
      return mixed(random, 0.4, odd, random:normal(n))
    end,
    "float64",
  },
  {
    "int64 extremes",
    function(random, n)
      local ends = among(random, n, { LEAST, LEAST + 1, GREATEST - 1, GREATEST })
      return mixed(random, 0.1, ends, random:integers(n, -1e6, 1e6))
    end,
    "int64",
    is_fixed = true,
  },
  {
    "neighbouring floats among far ones",
    function(random, n)
      return mixed(
        random,
        0.01,
        2 ^ random:uniform(n, -999, 999),
        1 + random:integers(n, 0, n) * 2 ^ -52
      )
    end,
    "float64",
    is_fixed = true,
  },
  { "sorted", increasing, "float64" },
  { "reversed", function(random, n) return -increasing(random, n) end, "float32" },
  { "constant", function(_, n) return bw.full(n, 7) end, "float32" },
}

local function in_dtype(x, dtype)
  if dtype:find("float") or x:dtype() == dtype then return x:cast(dtype) end
  local whole = bw.where(x:isfinite(), x, 0):floor()
  if dtype == "bool" then return whole:gt(0) end
  return (dtype:find("^u") and whole:abs() or whole):clamp(-128, 127):cast(dtype)
end

-- It tells -0 from 0, but not one NaN from another.
local function check(expected, got, what, context)
  local is_same = expected:dtype() == got:dtype()
    and h.show(expected:shape()) == h.show(got:shape())
  if is_same and not expected:eq(got):all() then
    is_same = expected:eq(got):logical_or(expected:isnan():logical_and(got:isnan())):all()
  end
  if is_same and expected:dtype():find("float") then
    local zeros = expected:eq(0)
    is_same = (1 / expected:masked_select(zeros)):eq(1 / got:masked_select(zeros)):all()
  end
  if not is_same then
    error(("%s of %s: expected %s, got %s"):format(what, context, expected, got))
  end
end

local function quantiles_of(sorted, qs, method, skip_nan)
  local numbers, n, expected = sorted:cast("float64"), #sorted - sorted:isnan():sum(), {}
  for i, q in ipairs(qs) do
    expected[i] = (n == 0 or n < #sorted and not skip_nan) and nan
      or naive.quantile(numbers, n, q, method)
  end
  return bw.tensor(expected) + 0 -- which leaves no -0
end

-- Works out what one line must give, and returns the function that checks it.
local function checker(pick, line)
  local descending = pick({ false, true })
  local order = naive.argsort(line, descending)
  local sorted = line:take(descending and naive.argsort(line) or order)
  local starts, counts = naive.runs(sorted)
  local ks = { pick(1, math.min(#line, 8)), pick(0, math.min(#line, 300)), pick(0, #line) }
  local few, many =
    { pick({ 0, 0.5, 1, 0.999 }), pick(0, 100) / 100 }, { 0.5, 1, 0, 0.25, 0.5, 0.07 }
  local options = { method = pick(naive.METHODS), skip_nan = pick(1, 4) > 1 }
  return function(x, context)
    check(order, x:argsort({ descending = descending }), "argsort", context)
    check(line:take(order), x:sort({ descending = descending }), "sort", context)
    for _, k in ipairs(ks) do
      local values, offsets = x:topk(k, { largest = descending })
      check(order:slice(1, 1, k), offsets, "the offsets of the top " .. k, context)
      check(line:take(offsets), values, "the top " .. k, context)
    end
    local values, occurrences = bw.unique(x)
    check(sorted:take(starts), values, "the distinct values", context)
    check(counts, occurrences, "their counts", context)
    for _, qs in ipairs({ few, many }) do
      local expected = quantiles_of(sorted, qs, options.method, options.skip_nan)
      check(expected, x:quantile(qs, options) + 0, options.method .. " quantiles", context)
    end
  end
end

describe("sorting and selecting", function()
  for number, kind in ipairs(KINDS) do
    local name, make, own_dtype = unpack(kind)

    it("equal a naive sort of " .. name .. " values, in each dtype and layout", function()
      local random, pick = bw.random(number), h.picker(number)
      for _, dtype in ipairs(kind.is_fixed and { own_dtype } or h.DTYPES) do
        for _, n in ipairs({
          pick(1, 16),
          pick(17, 25),
          pick(26, 200),
          pick(1000, 1100),
          pick({ 3e3, 34e3 }),
        }) do
          local line = in_dtype(make(random, n), dtype)
          checker(pick, line)(h.laid_out(line, pick(1, 4)), ("%d %s"):format(n, dtype))
        end
      end
    end)

    it("do so for a long line of them, on any number of threads", function()
      local line = in_dtype(make(bw.random(number), THREADED_LENGTH), own_dtype)
      local check_line = checker(h.picker(number * 977), line)
      local kernels = h.KERNELS[number % 3 + 1]
      h.with_kernels(
        kernels.can_run and kernels or FAST_KERNELS,
        function(setting) check_line(line, setting) end
      )
    end)
  end

  it("treat each line along any dimension as they would alone", function()
    local random, pick = bw.random(20), h.picker(20)
    for _, shape in ipairs({ { 3, 4, 5 }, { 40, 1, 2 }, { 700, 3, 130 } }) do
      local t = h.laid_out(KINDS[3][2](random, shape[1] * shape[2] * shape[3]):reshape(shape), 5)
      for dim = 1, 3 do
        local k, first, second = pick(1, math.min(shape[dim], 9)), pick(1, 2), nil
        local function one_line(of)
          local lines = of:transpose(dim, 3)
          first, second = math.min(first, #lines), second or pick(1, lines:shape()[2])
          return lines[first][second]
        end
        local line = one_line(t)
        h.with_kernels(h.KERNELS[1], function(setting)
          check(line:sort(), one_line(t:sort(dim)), "sort", setting)
          check(line:argsort(), one_line(t:argsort(dim)), "argsort", setting)
          check(select(2, line:topk(k)), one_line(select(2, t:topk(k, dim))), "topk", setting)
          local quantiles = t:quantile({ 0.3, 0.6 }, dim, { skip_nan = true, keepdim = true })
          check(
            line:quantile({ 0.6 }, { skip_nan = true }),
            one_line(quantiles[2]),
            "quantile",
            setting
          )
        end)
      end
    end
  end)

  it("find a quantile that the sample gives no hint of", function()
    local n, part, golden_ratio = 2 ^ 15, 32, h.int64(0x9e3779b9) * 2 ^ 32 + 0x7f4a7c15
    for _, outlier in ipairs({ -inf, inf }) do
      local x = bw.random(21):uniform(n)
      for i = 0, n / part - 1 do -- the places that core/cpu/sort/bracket.c samples
        local fraction = bit.rshift(i * golden_ratio, 32)
        x[1 + i * part + tonumber(bit.rshift(fraction * part, 32))] = outlier
      end
      assert.equal(naive.quantile(x:take(naive.argsort(x)), n, 0.5, "linear"), x:quantile(0.5))
    end
  end)
end)

describe("grouping", function()
  it("equals a naive sort of the ids, with those outside last", function()
    local random, pick = bw.random(22), h.picker(22)
    for case, dtype in ipairs({ "bool", "int64", "int64", unpack(h.INTEGERS) }) do
      local n = case % 3 == 0 and THREADED_LENGTH or pick(1, 3000)
      local groups = case == 3 and 2e5 or pick({ 0, 1, 5, 128 })
      local ids = in_dtype(random:integers(n, -2, groups + 2), dtype)
      if case == 2 then ids = mixed(random, 0.1, among(random, n, { LEAST, GREATEST }), ids) end
      local wide = ids:cast("int64")
      local group_of = bw.where(wide:ge(0):logical_and(wide:lt(groups)), wide, groups)
      local expected = naive.argsort(group_of)
      local starts = bw.searchsorted(group_of:take(expected), bw.arange(0, groups + 1))
      ids = h.laid_out(ids, pick(1, 4))
      h.with_kernels(FAST_KERNELS, function(setting)
        local order, offsets = bw.group(ids, groups)
        check(expected, order, "the order", dtype .. ", " .. setting)
        check(starts, offsets, "the offsets", dtype .. ", " .. setting)
      end)
    end
  end)
end)

describe("softmax", function()
  it("equals the formula in float64, with the same bits on any kernels and threads", function()
    local random = bw.random(23)
    for _, case in ipairs({ { "float32", 6e-7, 2 ^ -149 }, { "float64", 4e-15, 2 ^ -1074 } }) do
      local dtype, tolerance, least = unpack(case)
      for _, shape in ipairs({
        { 9, 1 },
        { 300, 7 },
        { 3000, 128 },
        { 3, 1024 },
        { 5, 1025 },
        { 1, 4e5 },
      }) do
        -- Sixty-fourths subtract without rounding. The spread reaches past the least subnormal.
        local spread = bw.where(random:uniform(shape):lt(0.1), dtype == "float32" and 110 or 750, 5)
        local x = (random:uniform(shape) * spread * -64):floor() / 64 + 1000
        local powers = (x - x:max(2, { keepdim = true })):exp()
        local expected, first = powers / powers:sum(2, { keepdim = true }), nil
        h.in_every_setting(function(setting)
          local got = x:cast(dtype):softmax()
          first = first or got
          check(first, got, "softmax", setting)
        end)
        assert.is_true(
          (first - expected):abs():le(expected * tolerance + 2 * least):all(),
          h.show(shape)
        )
      end
    end
  end)
end)
