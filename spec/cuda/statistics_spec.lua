-- Categories, axes that grow, profiles and sketches give on a GPU what they give on the CPU.
local bw = require("binwise")
local h = require("spec.support.helpers")
local on_both = require("spec.support.on_both")
local statistics = require("spec.support.statistics")

local axis, FLOW, GROW, nan, inf = bw.axis, { flow = true }, { grow = true }, 0 / 0, math.huge
local LEAST, GREATEST = h.int64(-2 ^ 63), h.int64(-2 ^ 63, -1)

local function with_some(random, odd, x)
  return bw.where(random:uniform(#x):lt(0.01), bw.tensor(odd):take(random:integers(#x, 0, #odd)), x)
end

local function all_of(p)
  local found = {}
  for i, name in ipairs(statistics.OF_A_PROFILE) do
    found[i] = p[name](p, FLOW)
  end
  return p:missing(), p:total(FLOW), p:nans(), unpack(found)
end

describe("an axis with no fast method #cuda", function()
  it("finds categories among integers of each dtype", function()
    local random = bw.random(1)
    for _, dtype in ipairs({ "bool", unpack(h.INTEGERS) }) do
      local x = random:integers({ 30, 7 }, 0, dtype == "bool" and 2 or 9):cast(dtype)
      on_both(dtype, function(put)
        local a = bw.accumulator(axis.category({ 7, 1, 2, -4, 5 }), axis.integer(0, 4))
        return a:fill(put(x):transpose(), put(x):flip(1):transpose()):slots().counts
      end)
    end
    local ends = bw.tensor({ LEAST, LEAST + 1, GREATEST - 1, GREATEST, GREATEST })
    on_both(
      "the ends of int64",
      function(put)
        return bw.accumulator(axis.category({ GREATEST, LEAST })):fill(put(ends)):counts(FLOW)
      end
    )
  end)

  it("grows by categories in order of first appearance, however late that is", function()
    local random = bw.random(2)
    local x = bw.concat({ random:integers(5e4, 0, 9), random:integers(4e4, -2e4, 2e4) * 3 })
    on_both("ids", function(put)
      local a = bw.accumulator(axis.category({ 3 }, GROW)):fill(put(x)):fill(put(x))
      return a:counts(FLOW), a:categories()
    end)
    local codes = random:integers(900, -1, 3)
    for _, options in ipairs({ GROW, {} }) do
      on_both("codes", function(put)
        local a = bw.accumulator(axis.category({ "c" }, options))
        a:fill(bw.categorical(put(codes), { "a", "b", "c", "unused" }), { weights = put(codes) })
        return a:counts(FLOW), a:nans(), a:categories()
      end)
    end
  end)

  it("wraps round a circular axis", function()
    local text = bw.accumulator(axis.regular(8, 0, 360)):serialize()
    local circular, changed = text:gsub('"circular":%s*false', '"circular":true')
    assert.equal(1, changed)
    local x =
      with_some(bw.random(3), { nan, inf, 360, -1e-300 }, bw.random(4):uniform(3000, -999, 999))
    on_both("angles", function(put) return h.deserialize(circular):fill(put(x)):slots().counts end)
  end)
end)

describe("a profile #cuda", function()
  for _, case in ipairs({ { 1, 10 }, { 33, 10 }, { 5e4, 10 }, { 5e4, 1e9 } }) do
    it("describes " .. case[1] .. " samples near " .. case[2], function()
      local n, random = case[1], bw.random(case[1])
      local x = with_some(random, { nan, inf }, random:normal(n))
      local y, weights =
        with_some(random, { nan }, random:normal(n, case[2], 1)), random:integers(n, 0, 9) / 8
      on_both("plain, then weighted", function(put)
        local p = bw.profile(axis.regular(20, -3, 3)):fill(put(x), { sample = put(y) })
        local means = p:means()
        return means, all_of(p:fill(put(x), { sample = put(y), weights = put(weights) }))
      end, 1e-9)
    end)
  end

  it("takes infinite, huge and constant samples", function()
    local x, y =
      bw.tensor({ 0, 0, 1, 1, 2, 2, 3, 3, 3 }), { inf, 1, 1, -inf, 1.5e308, 1.7e308, 0.1, 0.1, 0.1 }
    on_both("odd samples", function(put)
      local p = bw.profile(axis.integer(0, 5)):fill(put(x), { sample = y })
      return p:means(), p:mins(), p:maxs(), p:stds():slice(1, 4, 5)
    end)
  end)

  it("counts by months on the device", function()
    local random = bw.random(6)
    local t = with_some(random, { nan, inf, 0 }, random:uniform(5000, -1e8, 2e8))
    for _, times in ipairs({ t, t:cast("float32"), random:integers(5000, -1e8, 2e8) }) do
      on_both(times:dtype(), function(put)
        local months = bw.accumulator(axis.calendar("month")):fill(put(times))
        months:merge(bw.accumulator(axis.calendar("month")):add(3e8))
        return months:counts(FLOW), months:edges()
      end)
    end
  end)

  it("grows, merges, projects, rebins, resets and saves on the device", function()
    local random = bw.random(5)
    local ids, x, y =
      random:integers(3000, 0, 4), random:normal(3000), random:integers(3000, 0, 99, "int16")
    local function filled(put)
      local p = bw.profile(axis.category({}, GROW), axis.step(0.125))
      return p:fill(put(ids), put(x), { sample = put(y) })
        :fill(put(ids + 1), put(x * 2), { sample = put(y) })
    end
    for number, change in ipairs({
      function(p)
        return p:merge(p):merge(filled(function(t) return t end))
      end,
      function(p) return p:project(1) end,
      function(p) return p:project(2):between(1, -1, 1):rebin(4) end,
      function(p) return p:at(1, 2) end,
      function(p) return p:clone():set_slots(p:slots()) end,
      function(p) return p:project(2):between(1, -1, 1):reset() end,
    }) do
      on_both("change " .. number, function(put) return all_of(change(filled(put))) end, 1e-12)
    end
    on_both(
      "a picture",
      function(put) return bw.plot.text(filled(put):project(2), { errors = true }) end
    )
    on_both(
      "a file",
      function(put) return h.deserialize(filled(put):serialize()):maxs():totable() end
    )
  end)

  it("serves binned_statistic, as a sort does its medians", function()
    local random = bw.random(6)
    local x = with_some(random, { nan, inf, 3 }, random:normal(9000)):cast("float32")
    local y = with_some(random, { nan }, random:integers(9000, -50, 900) / 8)
    for name in ("count sum mean std min max median"):gmatch("%a+") do
      for _, options in ipairs({
        { bins = 30, range = { -6, 3 } },
        { bins = { -9, -8, 0, 0.1, 3 } },
      }) do
        options.statistic = name
        on_both(name, function(put) return bw.binned_statistic(put(x), put(y), options) end, 1e-12)
      end
    end
    on_both(
      "nothing",
      function(put) return bw.binned_statistic(put(bw.zeros(0)), {}, { statistic = "median" }) end
    )
  end)
end)

describe("a sketch and the axes that grow by extremes #cuda", function()
  it("survey the values on the device", function()
    local random = bw.random(7)
    for _, dtype in ipairs({ "float32", "float64", "int16" }) do
      local x = random:normal(6000, 20, 30)
      x = (dtype == "int16" and x or with_some(random, { nan, 0 }, x))
        :cast(dtype)
        :reshape({ 60, 100 })
      local weights = random:integers({ 60, 100 }, 0, 4)
      on_both(dtype, function(put)
        local s, crop = bw.sketch():fill(put(x)), put(x):slice(2, 3, 50)
        local weighted = bw.sketch():fill(put(x), { weights = put(weights) })
        local steps = bw.accumulator(axis.step(2.5)):fill(crop)
        local zeroed = bw.accumulator(axis.exponential({ scale = 1, zero = 2 })):fill(crop)
        return s:counts(FLOW),
          s:sum(),
          s:min(),
          s:max(),
          s:quantile(0.9),
          weighted:counts(),
          weighted:sum(),
          weighted:min(),
          weighted:max(),
          steps:counts(FLOW),
          steps:edges(),
          zeroed:counts(FLOW),
          zeroed:edges()
      end, 1e-12)
    end
  end)
end)
