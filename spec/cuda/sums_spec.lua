-- A GPU's sums of floats are exact until they are rounded once, and so have the same bits on every run.
local bw = require("binwise")
local h = require("spec.support.helpers")
local on_both = require("spec.support.on_both")

local axis, T, nan, inf = bw.axis, h.T, 0 / 0, math.huge

-- The float nearest to the true sum. The parts never overlap, and together they are exact.
local function exact_sum(terms)
  local parts = {}
  for _, x in ipairs(terms) do
    local kept = {}
    for _, part in ipairs(parts) do
      local sum = x + part
      local lost = math.abs(x) < math.abs(part) and x - (sum - part) or part - (sum - x)
      kept[#kept + 1], x = lost ~= 0 and lost or nil, sum
    end
    table.insert(kept, x)
    parts = kept
  end
  local sum, lost = table.remove(parts) or 0, 0
  while lost == 0 and #parts > 0 do
    local before, part = sum, table.remove(parts)
    sum = before + part
    lost = part - (sum - before)
  end
  local breaks_tie = #parts > 0 and (lost < 0) == (parts[#parts] < 0)
  return breaks_tie and sum + 2 * lost - sum == 2 * lost and sum + 2 * lost or sum
end

local function exact_sums(ids, weights, count)
  local terms, sums = {}, {}
  for i, weight in ipairs(weights:totable()) do
    terms[ids[i] + 1] = terms[ids[i] + 1] or {}
    table.insert(terms[ids[i] + 1], weight)
  end
  for cell = 1, count do
    sums[cell] = exact_sum(terms[cell] or {})
  end
  return sums
end

-- Of both signs, and of sizes that are so many powers of 2 apart.
local function spread(random, n, least, most, dtype)
  local sizes = bw.tensor(2) ^ random:integers(n, least, most):cast("float64")
  return (random:normal(n) * sizes):cast(dtype)
end

describe("a sum of weights #cuda", function()
  for _, case in ipairs({
    { "float32", 0, 1 },
    { "float32", -155, 120 },
    { "float16", -26, 12 },
    { "float64", -40, 40 },
    { "float64", -1080, -1000 },
    { "float64", -1080, 500 },
  }) do
    it(("is the nearest float64, for %s from 2^%d to 2^%d #races"):format(unpack(case)), function()
      local random = bw.random(case[3] % 97)
      for _, cells in ipairs({ 1, 7, 12000 }) do
        local ids = random:integers(9001, 0, cells, "int32")
        local weights = spread(random, #ids, case[2], case[3], case[1])
        local wide = weights:cast("float64")
        local sums, squares = exact_sums(ids, wide, cells), exact_sums(ids, wide * wide, cells)
        for _, dtype in ipairs({ "int32", "float32", "uint16" }) do
          local a = bw.accumulator(axis.regular(cells, 0, cells))
          a:fill(T(ids, dtype), { weights = T(weights) })
          h.same(sums, a:counts())
          h.same(squares, a:variances())
        end
        local a = bw.accumulator(axis.integer(0, cells)):fill(T(ids), { weights = T(weights) })
        h.same(sums, a:counts())
        local chosen = bw.lazy(T(ids)):ge(0)
        h.same(sums, bw.int_bincount(T(ids), 0, cells, { weights = T(wide), where = chosen }))
        h.same(sums, T(bw.zeros(cells)):scatter_add(T(ids), T(weights), 1))
      end
    end)
  end

  it("survives cancelling, rounds ties to even, and keeps what is not finite", function()
    local greatest, least = 2 ^ 1023 * (2 - 2 ^ -52), 2 ^ -1074
    for _, case in ipairs({
      { 1, { 1e300, 1, -1e300 } },
      { -least, { greatest, greatest, -least, -greatest, -greatest } },
      { 1, { 1, 2 ^ -53 } },
      { 1 + 2 ^ -52, { 1, 2 ^ -53, least } },
      { -1 - 2 ^ -51, { -1, -2 ^ -52, -2 ^ -53 } },
      { 1 - 2 ^ -53, { 1, -2 ^ -54, -least } },
      { 0, { 0.1, -0.1 } },
      { inf, { greatest, 2 ^ 970 } },
      { -inf, { 1, -inf, -inf } },
      { nan, { inf, 1, -inf } },
      { nan, { nan, 1 } },
    }) do
      local ids = T(bw.zeros(#case[2], "int32"))
      h.same({ case[1], 0 }, bw.int_bincount(ids, 0, 2, { weights = T(case[2]) }))
    end
  end)

  it(
    "equals the CPU's where nothing rounds, in a table so large that the points are sorted",
    function()
      local random = bw.random(5)
      for _, n in ipairs({ 1, 32, 33, 1025 }) do
        local ids, weights =
          random:integers({ 2, n }, -1, 4) * 9e4, random:integers({ 2, n }, -9, 40) / 8
        on_both(n .. " points", function(put)
          local options = { weights = put(weights) }
          local a, p = bw.accumulator(axis.integer(0, 3e5)), bw.profile(axis.integer(0, 3e5))
          p:fill(put(ids), { sample = put(weights) })
          return bw.int_bincount(put(ids), 0, 3e5, { weights = put(weights), dim = 2 }),
            put(bw.ones({ 2, 3e5 })):scatter_add(put(ids:abs()), put(weights), 2),
            a:fill(put(ids), options):variances(),
            p:sums(),
            p:maxs()
        end)
      end
    end
  )

  it("goes on from one sorted batch of points to the next #long", function()
    local ids = bw.random(7):integers(2 ^ 24 + 999, 0, 5, "uint8")
    on_both(
      "batches",
      function(put) return bw.int_bincount(put(ids), 0, 2 ^ 22, { weights = put(ids) }) end
    )
  end)

  it("is scattered into a view without touching its gaps", function()
    local memory = T({ 1, -1 / inf, 2, -1 / inf, 3 })
    memory:flip(1):slice(1, 1, 5, 2):scatter_add({ 0, 0, 2 }, { 10, 20, 40 }, 1)
    assert.equal(bw.tensor({ 41, -1 / inf, 2, -1 / inf, 33 }):bytes(), memory:bytes())
  end)

  it("has the same bits in ten orders of running, on three shapes of GPU #long", function()
    local script = [[
      local bw = require("binwise")
      local random, n = bw.random(6), 70001
      local x, ids = random:normal(n, 0, 1, "float32"):to("cuda"), random:integers(n, 0, 3000):to("cuda")
      local w = random:normal(n) * bw.tensor(2) ^ random:uniform(n, -60, 60)
      w = w:set(1, 0 / 0):set(2, 1 / 0):set(3, -1 / 0):set(4, 1 / 0):to("cuda")
      local function bits(...)
        local all = {}
        for k, t in ipairs({ ... }) do
          assert(t:isfinite():any() and not t:isfinite():all())
          all[k] = t:bytes()
        end
        return table.concat(all)
      end
      local function results()
        local a = bw.accumulator(bw.axis.regular(64, -3, 3)):fill(x, { weights = w:cast("float32") })
        local p = bw.profile(bw.axis.regular(64, -3, 3)):fill(x, { sample = x, weights = w })
        return bits(a:counts(), a:variances(), p:means(), p:stds(),
          bw.int_bincount(ids, 0, 3000, { weights = w }),
          bw.int_bincount(ids, 0, 3000, { weights = w, where = bw.lazy(x):gt(-9) }),
          bw.int_bincount(ids, 0, 1e5, { weights = w }),
          w:new_zeros(3000):scatter_add(ids, w, 1))
      end
      local first = results()
      for _ = 2, 10 do assert(results() == first, "another run has other bits") end
      print(bw.from_bytes(first, "int32"):cumsum():sum(), #first)
    ]]
    local expected = h.output_of_lua(script, "BINWISE_STAND_IN=H100")
    for _, shape in ipairs(h.stand_in and { "T4", "3,48" } or {}) do
      assert.equal(expected, h.output_of_lua(script, "BINWISE_STAND_IN=" .. shape))
    end
  end)
end)
