-- Seeded comparisons of growing axes, profiles and sketches with the naive reference, at sizes that
-- use threads.
local bw = require("binwise")
local h = require("spec.support.helpers")
local reference = require("spec.support.reference")
local statistics = require("spec.support.statistics")

local axis, N = bw.axis, 2 ^ 19 + 77

-- Cuts n points into pieces, each of which is filled, added point by point, or merged from another
-- accumulator, which may have been through a file. `fill(a, first, last)` and `add(a, i)` take them.
local function in_pieces(seed, n, new, fill, add)
  local pick, a, first = h.picker(seed), new(), 1
  while first <= n do
    local way = pick(1, 4)
    local length = way == 1 and pick(1, 40) or pick({ 1, 7, 999, 20000, math.floor(n / 2) })
    local last = math.min(first + length - 1, n)
    for i = first, way == 1 and last or 0 do
      add(a, i)
    end
    if way == 2 then fill(a, first, last) end
    if way == 3 then a = a + fill(new(), first, last) end
    if way == 4 then a:merge(bw.deserialize(fill(new(), first, last):serialize())) end
    first = last + 1
  end
  return a
end

local function cut_up(seed, x, new)
  local function fill(a, first, last) return a:fill(x:slice(1, first, last)) end
  return in_pieces(seed, #x, new, fill, function(a, i) a:add(x[i]) end)
end

local function with_odd_values(random, x)
  local odd = bw.tensor({ 0 / 0, math.huge, -math.huge })
    :take_along_axis(random:integers(#x, 0, 3), 1)
  return bw.where(random:uniform(#x):lt(0.001), odd, x)
end

-- One fill gives the same file in every setting, which is returned.
local function equal_everywhere(fill)
  local first
  h.in_every_setting(function(setting)
    local text = fill():serialize()
    first = first or text
    assert.is_true(first == text, setting)
  end)
  return bw.deserialize(first)
end

local function check_any_cutting(x, new)
  local whole = equal_everywhere(function() return new():fill(x) end)
  for seed = 1, 3 do
    assert.is_true(whole:serialize() == cut_up(seed, x, new):serialize(), "cutting " .. seed)
  end
  assert.equal(#x, whole:total({ flow = true }))
  return whole
end

describe("any cutting into fills and merges gives the reference's counts", function()
  for _, case in ipairs({ { 10, 0, "float64" }, { 70, -13, "float32" }, { 2500, 500, "int16" } }) do
    local width, origin, dtype = unpack(case)
    it("on a step axis, for " .. dtype, function()
      local random = bw.random(width)
      local x = (random:normal(N, 3, 9) * 100):floor() / 100 -- so that many are on edges
      x = (dtype == "int16" and x or with_odd_values(random, x)):cast(dtype)
      local a = check_any_cutting(
        x,
        function() return bw.accumulator(axis.step(width / 1000, { origin = origin / 1000 })) end
      )
      local counts, edges = statistics.steps(x:totable(), width, origin)
      h.same(counts, a:counts(), "int64")
      h.same(edges, a:edges())
    end)
  end

  for _, options in ipairs({
    { scale = 3, max_bins = 4096, zero = 0, dtype = "float64" },
    { scale = 6, max_bins = 160, zero = 0.01, dtype = "float32" },
    { scale = 0, max_bins = 3, zero = 0, dtype = "int32" },
  }) do
    it("on an exponential axis, for " .. options.dtype, function()
      local random = bw.random(options.max_bins)
      local x = bw.where(
        random:uniform(N):lt(0.2),
        2 ^ random:integers(N, -4, 9, "float64"),
        random:normal(N, 0, 3):exp()
      )
      x = x * (random:integers(N, -2, 9):clamp(-1, 1))
      x = (options.dtype == "int32" and x or with_odd_values(random, x)):cast(options.dtype)
      local a = check_any_cutting(
        x,
        function()
          return bw.accumulator(axis.exponential({
            scale = options.scale,
            max_bins = options.max_bins,
            zero = options.zero,
          }))
        end
      )
      local counts, scale = statistics.exponential(x:totable(), options)
      h.same(counts, a:counts(), "int64")
      assert.equal(scale, a:axes()[1].scale)
    end)
  end

  local function categories() return bw.accumulator(axis.category({}, { grow = true })) end

  for _, case in ipairs({ { "uint8", 1 }, { "int32", -1 }, { "int64", 2 ^ 40 + 1 } }) do
    it("on a category axis, for " .. case[1], function()
      local x = (bw.random(3):normal(N, 0, 1.2):exp():floor() % 251 * case[2]):cast(case[1])
      local a, counts, expected =
        check_any_cutting(x, categories), statistics.categories(x:totable())
      h.same(counts, a:counts(), "int64")
      assert.equal(h.show(expected), h.show(a:categories()))
    end)
  end

  it("on a category axis, for strings and for codes", function()
    local codes, names, strings =
      bw.random(4):normal(N, 0, 1.6):exp():floor():cast("int64") % 900, {}, {}
    for i = 1, 900 do
      names[i] = "#" .. 900 - i
    end
    for i, code in ipairs(codes:totable()) do
      strings[i] = names[code + 1]
    end
    local whole = equal_everywhere(
      function() return categories():fill(bw.categorical(codes, names)) end
    )
    local counts, expected = statistics.categories(strings)
    h.same(counts, whole:counts())
    assert.same(expected, whole:categories())
    local function fill(a, first, last)
      return a:fill(
        last - first < 999 and { unpack(strings, first, last) }
          or bw.categorical(codes:slice(1, first, last), names)
      )
    end
    for seed = 1, 3 do
      local cut = in_pieces(seed, N, categories, fill, function(a, i) a:add(strings[i]) end)
      assert.is_true(whole:serialize() == cut:serialize())
    end
    assert.is_true(whole:serialize() == categories():fill(strings):serialize())
  end)

  it("where three axes grow at once, with weights", function()
    local random = bw.random(5)
    local x = { random:integers(N, 0, 5), random:normal(N), random:normal(N):exp() }
    local weights = random:integers(N, 1, 64) / 8
    local function new()
      return bw.accumulator(
        axis.category({}, { grow = true }),
        axis.step(0.5),
        axis.exponential({ max_bins = 12 })
      )
    end
    local function fill(a, first, last)
      local function part(t) return t:slice(1, first, last) end
      return a:fill(part(x[1]), part(x[2]), part(x[3]), { weights = part(weights) })
    end
    local whole = equal_everywhere(function() return fill(new(), 1, N) end)
    local cut = in_pieces(
      6,
      N,
      new,
      fill,
      function(a, i) a:add(x[1][i], x[2][i], x[3][i], weights[i]) end
    )
    assert.is_true(whole:serialize() == cut:serialize())
    local edges = { whole:edges(2):totable(), whole:edges(3):totable() }
    local chosen = weights * x[1]:eq(3)
    local expected =
      reference.histogramdd({ x[2]:totable(), x[3]:totable() }, edges, chosen:totable())
    h.same(expected, whole:at(1, 3):counts():reshape(-1))
  end)
end)

describe(
  "a profile equals the reference, in one fill and in pieces, with equal bits everywhere",
  function()
    local function check(expected, p, tolerances)
      for _, name in ipairs(statistics.OF_A_PROFILE) do
        local want, got = bw.tensor(expected[name]), p[name](p)
        assert.equal(0, want:isnan():ne(got:isnan()):sum(), name)
        h.close(
          bw.where(want:isnan(), 0, want),
          bw.where(got:isnan(), 0, got),
          tolerances[name] or 0
        )
      end
    end

    local ROUNDING = { sums = 1e-11, means = 1e-11, stds = 1e-10 }
    -- With 2^17 bins the table is too large for slices, so threads take stripes of it.
    for _, case in ipairs({
      { "of 256 bins", bins = 256, center = 10 },
      { "with weights", bins = 40, center = -10, weighted = true },
      { "of 1e9 +- 1", bins = 7, center = 1e9 },
      { "of 1e9 +- 1 with weights", bins = 7, center = 1e9, weighted = true },
      { "of many bins", bins = 2 ^ 17, center = 10, in_memory = true },
    }) do
      it(case[1], function()
        local random, along = bw.random(case.bins), axis.regular(case.bins, -4, 4)
        local x = case.in_memory and random:uniform(N, -4.1, 4) or random:normal(N)
        local y = bw.where(random:uniform(N):lt(0.01), 0 / 0, random:normal(N, case.center, 1))
        local weights = case.weighted and random:integers(N, 0, 64) / 8 or nil
        local function new() return bw.profile(along) end
        local function fill(p, first, last)
          local function part(t) return t and t:slice(1, first, last) end
          return p:fill(part(x), { sample = part(y), weights = part(weights) })
        end
        local cells, edges = x:totable(), new():edges():totable()
        for i, value in ipairs(cells) do
          cells[i] = reference.slot(edges, value)
        end
        local expected =
          statistics.profile(case.bins, cells, y:totable(), weights and weights:totable())

        local whole = fill(new(), 1, N)
        check(expected, whole, ROUNDING)
        assert.equal(y:isnan():sum(), whole:missing())
        h.in_every_setting(function(setting)
          local p = fill(new(), 1, N)
          for _, name in ipairs(statistics.OF_A_PROFILE) do
            assert.is_true(
              whole[name](whole):bytes() == p[name](p):bytes(),
              name .. ", " .. setting
            )
          end
        end)
        if case.in_memory then return end
        local cut = in_pieces(
          7,
          N,
          new,
          fill,
          function(p, i) p:add(x[i], y[i], weights and weights[i]) end
        )
        check(expected, cut, ROUNDING)
        assert.equal(whole:missing(), cut:missing())
      end)
    end
  end
)

describe("a sketch keeps its bound, however it is filled, on", function()
  local random = bw.random(8)
  local function mixed(share, a, b) return bw.where(random:uniform(N):lt(share), a, b) end
  for _, case in ipairs({
    { "lognormal data", function() return random:normal(N, 0, 3):exp() end, 0.01 },
    {
      "bimodal data",
      function() return mixed(0.5, random:normal(N, 1e-3, 1e-4), random:normal(N, 1e4, 9)) end,
      0.002,
    },
    { "signed data", function() return random:normal(N, 1, 50):cast("float32") end, 0.05 },
    { "constant data", function() return bw.full(N, 0.1) end, 0.01 },
    { "mostly zeros", function() return mixed(0.97, 0, random:normal(N):exp()) end, 0.01 },
    {
      "powers of two, which are edges",
      function() return 2 ^ random:integers(N, -9, 9, "float64") end,
      0.01,
    },
    {
      "data too wide for its scale",
      function() return random:uniform(N, -600, 600):exp() end,
      0.01,
      is_coarser = true,
    },
  }) do
    it(case[1], function()
      local x = case[2]()
      local function new() return bw.sketch({ relative_error = case[3] }) end
      local whole, cut = equal_everywhere(function() return new():fill(x) end), cut_up(9, x, new)
      assert.is_true(
        whole:counts():bytes() .. whole:edges():bytes()
          == cut:counts():bytes() .. cut:edges():bytes()
      )
      local sorted, bound = x:totable(), whole:relative_error()
      table.sort(sorted)
      assert.equal(case.is_coarser or false, bound > case[3])
      for _, s in ipairs({ whole, cut }) do
        assert.same({ N, sorted[1], sorted[N] }, { s:count(), s:min(), s:max() })
        h.close(x:cast("float64"):sum(), s:sum(), 1e-10)
        for thousandths = 0, 1000 do
          local exact, found =
            sorted[math.max(math.ceil(thousandths * N / 1000), 1)], s:quantile(thousandths / 1000)
          assert(math.abs(found - exact) <= bound * math.abs(exact), thousandths)
          assert(found >= sorted[1] and found <= sorted[N], thousandths)
        end
      end
    end)
  end
end)

describe("binned_statistic equals the reference", function()
  it("for every statistic, with ties and NaN, in every setting", function()
    local random = bw.random(10)
    local x = with_odd_values(random, random:normal(N)):cast("float32")
    local y = bw.where(random:uniform(N):lt(0.01), 0 / 0, random:integers(N, -50, 900) / 8)
    local options = { bins = 30, range = { -6, 3 } }
    local cells, edges, listed, groups =
      x:totable(), bw.histogram_bin_edges(x, options):totable(), y:totable(), {}
    for i, value in ipairs(cells) do
      cells[i] = reference.slot(edges, value)
      groups[cells[i]] = groups[cells[i]] or {}
      if listed[i] == listed[i] then table.insert(groups[cells[i]], listed[i]) end
    end
    local found, medians = statistics.profile(30, cells, listed), {}
    for bin = 1, 30 do
      local sorted = groups[bin] or {}
      table.sort(sorted)
      medians[bin] = #sorted == 0 and 0 / 0
        or (sorted[math.ceil(#sorted / 2)] + sorted[math.floor(#sorted / 2) + 1]) / 2
    end
    local expected = {
      count = found.counts,
      sum = found.sums,
      mean = found.means,
      min = found.mins,
      max = found.maxs,
      median = medians,
    }
    h.in_every_setting(function(setting)
      for name in ("count sum mean min max median"):gmatch("%a+") do
        options.statistic = name
        h.same(
          expected[name],
          (bw.binned_statistic(x, y, options)),
          "float64",
          name .. ", " .. setting
        )
      end
    end)
  end)
end)
