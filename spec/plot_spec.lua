local bw = require("binwise")
local h = require("spec.support.helpers")

local axis, refuses = bw.axis, h.refuses

local function texts(svg)
  local found = {}
  for words in svg:gmatch("<text[^>]*>(.-)</text>") do
    found[#found + 1] = words
  end
  return table.concat(found, "|")
end

describe("plot.text", function()
  it("draws bars to scale, and shows which ends are closed", function()
    local a = bw.accumulator(axis.regular(2, 0, 1, { closed = "right", label = "ms" }))
      :fill({ 0, 1, 1, 1, 1, 5, 0 / 0 })
    assert.equal(
      "ms\n[  0, 0.5]  1 ██▌\n(0.5,   1]  4 ██████████\n5 counted, 1 outside, 1 missing",
      bw.plot.text(a, { width = 24 })
    )
    assert.equal(bw.plot.text(a), tostring(a))
  end)

  it("says what lay outside and was missing, beside a huge or infinite total too", function()
    local function summary(a) return bw.plot.text(a):match("[^\n]*$") end
    for _, case in ipairs({ { 1e300, "1e+300" }, { math.huge, "inf" } }) do
      local a = bw.accumulator(axis.regular(2, 0, 1)):add(0.5, case[1])
      assert.equal(case[2] .. " counted, 0 outside, 0 missing (by weight)", summary(a))
      a:add(-1, 0.25):add(2, 1):add(0 / 0, 3)
      assert.equal(case[2] .. " counted, 1.25 outside, 3 missing (by weight)", summary(a))
    end
    local counts = bw.tensor({ 1, 2 ^ 60, 2 }, "int64")
    local many = bw.accumulator(axis.integer(0, 1)):set_counts(counts, { flow = true })
    assert.matches(" 3 outside", summary(many))
    local grid = bw.accumulator(axis.integer(0, 1), axis.integer(0, 1))
    grid:add(0, 0):add(5, 5):add(0, -5):add(5, 0 / 0)
    assert.equal("1 counted, 2 outside, 1 missing", summary(grid))
  end)

  it("tells close edges apart, and joins bins when there are too many", function()
    assert.matches("1000000.25", bw.plot.text({ 1, 1 }, { 1e6, 1e6 + 0.25, 1e6 + 0.5 }), 1, true)
    assert.matches("5000 bins drawn 5 at a time", bw.plot.text(bw.ones(5000), bw.arange(0, 5001)))
  end)

  it("shades a grid within the width", function()
    local a = bw.accumulator(axis.regular(500, 0, 1), axis.integer(0, 2)):add(0, 1):add(1, 0, 0.2)
    assert.matches("^1 │█\n0 │ +░\n", bw.plot.text(a, { width = 40 }))
    assert.equal(37, #bw.plot.text(a, { width = 40 }):match("└(.-)\n") / 3 + 1)
  end)

  it("lets no control character through", function()
    local drawn = bw.plot.text({ 1 }, { 0, 1 }, { title = "a\27[2J\194\155\r\255\226\128\174µ" })
    assert.equal("a�[2J����µ", drawn:match("^[^\n]*"))
  end)
end)

describe("labels", function()
  -- The intervals that a picture prints, and whether it says that they are rounded.
  local function labels(draw, edges)
    local drawn, found = draw(bw.ones(#edges - 1), edges), {}
    for lo, hi in drawn:gmatch("%[ *([%w.+-]+), +([%w.+-]+)[])]") do
      found[math.max(#found, 1)], found[math.max(#found, 1) + 1] = lo, hi
    end
    return found, drawn:find("edges are rounded") ~= nil
  end

  for _, name in ipairs({ "text", "svg" }) do
    local draw = bw.plot[name]

    it("in " .. name .. " are the edges themselves, up to 9 digits", function()
      for _, case in ipairs({
        { "1900", "1935.1", "2017" },
        { "-inf", "-1.23456789e-07", "0", "7.00000001", "123456789000", "inf" },
      }) do
        local edges = {}
        for i, text in ipairs(case) do
          edges[i] = tonumber(text)
        end
        assert.same({ case, false }, { labels(draw, edges) })
      end
      assert.same({ { "0.1", "0.7" }, false }, { labels(draw, bw.tensor({ 0.1, 0.7 }, "float32")) })
    end)

    it("in " .. name .. " are otherwise rounded, the ends outwards, with a note", function()
      assert.same(
        { { "-0.333334", "0.3", "0.333334" }, true },
        { labels(draw, { -1 / 3, 0.1 + 0.2, 1 / 3 }) }
      )
      local random = bw.random(1)
      for power = -300, 300, 7 do
        local edges = (random:uniform(6, 0, 10 ^ -(power % 14)):cumsum() + random:normal(1))
          * 10 ^ power
        local found, is_noted = labels(draw, edges)
        assert.is_true(
          #found == 6 and tonumber(found[1]) <= edges[1] and tonumber(found[6]) >= edges[6]
        )
        for i = 1, 6 do
          assert.is_true(is_noted or tonumber(found[i]) == edges[i])
          assert.is_true(i == 6 or tonumber(found[i]) < tonumber(found[i + 1]))
        end
      end
    end)

    it("in " .. name .. " are as careful on two axes", function()
      local drawn = draw({ { 1 } }, { { 0, 1 / 3 }, { 0, 7.0002 } })
      assert.truthy(
        drawn:find("0.333334") and drawn:find("7.0002]") and drawn:find("edges are rounded")
      )
    end)
  end
end)

describe("plot.svg", function()
  it("has round ticks, and bars to scale", function()
    local svg = bw.plot.svg({ 30, 0, 60 }, { 0.13, 0.4, 0.6, 0.97 }, { xlabel = "x" })
    assert.equal("0.2|0.4|0.6|0.8|0|10|20|30|40|50|60|x|count|", texts(svg))
    local first, last =
      svg:match('height="([%d.]+)" fill="#3b6fb6"/>.-height="([%d.]+)" fill="#3b6fb6"')
    assert.near(2, last / first, 1e-3)
  end)

  it("puts any bins on a log scale with log_x, even from 0", function()
    for _, first in ipairs({ 0, 0.001 }) do
      local a = bw.accumulator(axis.edges({ first, 0.01, 1, 1e4 })):fill({ 0.5 })
      assert.matches("|0.1|1|10|100|1000|", texts(bw.plot.svg(a, { log_x = true })), 1, true)
      assert.matches("|4000|6000|", texts(bw.plot.svg(a)), 1, true)
    end
  end)

  it("has decades on log scales, and a colour bar on a heat map", function()
    local a = bw.accumulator(axis.log(8, 0.01, 100)):add(1, 500):add(20, 2)
    assert.matches(
      "0.01|0.1|1|10|100|1|10|100|1000|weight",
      texts(bw.plot.svg(a, { log = true })),
      1,
      true
    )
    local map =
      bw.accumulator(axis.integer(0, 2, { label = "a" }), axis.integer(5, 7, { label = "b" }))
        :add(0, 5)
        :add(0, 5)
    assert.matches("0|1|5|6|a|b|0|1|2|count", texts(bw.plot.svg(map)), 1, true)
  end)

  it(
    "escapes labels",
    function()
      assert.matches(
        "&lt;a&gt; &amp; &quot;%s�",
        bw.plot.svg({ 1 }, { 0, 1 }, { title = '<a> & "%s\0' }),
        1,
        true
      )
    end
  )

  it("has finite coordinates for infinite edges, NaN, negative and no counts", function()
    for _, counts in ipairs({ { 0, 0 }, { 0 / 0, math.huge }, { -3, 1e308 } }) do
      for _, edges in ipairs({ { -math.huge, 0, math.huge }, { -1e308, 0, 1e308 }, { 1, 1, 1 } }) do
        for _, log in ipairs({ false, true }) do
          local svg = bw.plot.svg(counts, edges, { log = log }):gsub("<title>.-</title>", "")
          assert.is_nil(svg:find("nan") or svg:find("inf"))
        end
      end
    end
  end)
end)

describe("pictures of groups and means", function()
  local HOSTILE = "<b>&\27[2J"
  local function kinds() return axis.category({}, { grow = true, name = "kind" }) end
  local function grouped()
    return bw.accumulator(kinds(), axis.step(1, { name = "x" }))
      :fill({ "é", HOSTILE, HOSTILE }, { 0, 1, 1 })
  end
  local function means()
    return bw.profile(axis.integer(0, 3)):fill({ 0, 0, 2, 2 }, { sample = { -1, 1, 7, 0 / 0 } })
  end

  it("draw a category axis as bars, whose names stay text", function()
    local bars = grouped():project("kind")
    assert.equal(
      "kind\né         1 █████████\n<b>&�[2J  2 ██████████████████\n3 counted, 0 outside, 0 missing",
      bw.plot.text(bars, { width = 30 })
    )
    local drawn = bw.plot.svg(bars)
    assert.matches("|é|&lt;b&gt;&amp;�[2J|count|kind|", texts(drawn), 1, true)
    assert.matches("<title>&lt;b&gt;&amp;�[2J: 2</title>", drawn, 1, true)
    assert.is_nil(drawn:find("<b>") or drawn:find("\27"))
  end)

  it("draw it beside a numeric axis as series, with a legend", function()
    for _, a in ipairs({ grouped(), grouped():project(2, 1) }) do
      assert.matches("^kind|é|&lt;b&gt;&amp;�%[2J|.*|x|count|", texts(bw.plot.svg(a)))
      assert.equal(2, select(2, bw.plot.svg(a):gsub("<path ", "")))
      assert.matches("^x\nkind: é\n%[0, 1%)  1 %C+\n%[1, 2%)  0\n\nkind: <b>", bw.plot.text(a))
    end
  end)

  it("take an array of accumulators, and join the bins of all alike", function()
    local narrow, wide = bw.sketch():fill({ 1, 1.1 }), bw.sketch():fill({ 1, 4 })
    local drawn = bw.plot.text({ narrow, wide }, { labels = { "narrow", "wide" } })
    assert.matches("^narrow\n%(0.957603, +1%]  1 .*\nwide\n%(0.957603, +1%]  1 ", drawn)
    assert.matches("bins drawn 4 at a time.*\n4 counted", drawn)
    assert.matches("^series 1|series 2|", texts(bw.plot.svg({ narrow, bw.sketch() })))
    refuses("labels must be one for each", bw.plot.svg, { narrow }, { labels = { "a", "b" } })
    refuses("counts of numbers and means of numbers cannot share", bw.plot.svg, { narrow, means() })
    refuses("must have one axis", bw.plot.svg, { grouped() })
  end)

  it("draw means with their standard errors, and nothing for an empty cell", function()
    assert.equal(
      "0  0 ± 1 ─●──\n1\n2      7           ●\n3 counted, 0 outside, 0 missing, 1 without a sample",
      bw.plot.text(means(), { width = 20 })
    )
    local drawn = bw.plot.svg(means())
    assert.equal(2, select(2, drawn:gsub("<circle ", "")))
    assert.matches("<title>0: 0 ± 1</title>", drawn)
    assert.matches("<title>0: 0</title>", bw.plot.svg(means(), { errors = false }))
    assert.matches("<title>0: 16 ± 4</title>", bw.plot.svg({ 16 }, nil, { errors = true }))
    refuses("no density", bw.plot.text, means(), { density = true })
    refuses("cannot be drawn on a grid", bw.plot.svg, { { 1 } }, nil, { errors = true })
  end)

  it("say what they leave out", function()
    local ids = bw.arange(0, 60)
    local many = bw.accumulator(kinds(), axis.step(9)):fill(ids, ids, { weights = ids })
    assert.matches("^kind|50|51|.*the 10 largest of 60 series$", texts(bw.plot.svg(many)))
    assert.matches("|35|36|.*the 25 largest of 60 categories$", texts(bw.plot.svg(many:project(1))))
    assert.equal("0 counted, 0 outside, 0 missing", tostring(bw.sketch()))
    assert.matches("no bins yet", bw.plot.svg(grouped():reset()))
  end)

  it("put a signed sketch on a log scale on both sides", function()
    local s = bw.sketch():fill({ -100, -0.1, 0, 0.1, 100 })
    assert.matches("^0|%-1|%-10|%-100|1|10|100|", texts(bw.plot.svg(s)))
    assert.matches("\n +0  1 ", bw.plot.text(s))
  end)

  it("start the log colour bar of counts at 1", function()
    local function colour_bar(counts)
      return texts(bw.plot.svg(counts, nil, { log = true })):match("^0|0|(.*)|count")
    end
    assert.equal("1|2|5|10|20|50|100", colour_bar({ { 70 } }))
    assert.equal("1|2|5|10", colour_bar({ { 1 } }))
    assert.equal("0.1|0.2|0.5|1", colour_bar({ { 0.5 } }))
  end)
end)
