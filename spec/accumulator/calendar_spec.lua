-- The calendar axis, and the merging of months that were saved as fixed edges.
local bw = require("binwise")
local command = require("spec.support.command")
local h = require("spec.support.helpers")

local calendar, FLOW, DAY = bw.axis.calendar, { flow = true }, 86400
local YEAR_0, YEAR_10000 = -62167219200, 253402300800

local function times(...) return bw.expr("time(s)", { s = bw.categorical({ ... }) }):eval() end

local function counted(period, ...) return bw.accumulator(calendar(period)):fill(times(...)) end

local function has(accumulator, counts, ...)
  h.same(counts, accumulator:counts())
  h.same(times(...):totable(), accumulator:edges())
end

describe("a calendar axis", function()
  it("grows at both ends by months, quarters and decades", function()
    local months = counted("month", "2024-02-29 23:59:59", "2024-03-01")
    has(months, { 1, 1 }, "2024-02-01", "2024-03-01", "2024-04-01")
    months:add(times("2024-01-31")[1]):add(times("2024-04-01")[1] - 2 ^ -20)
    has(months, { 1, 1, 2 }, "2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01")
    has(counted("3 months", "1969-12-31"), { 1 }, "1969-10-01", "1970-01-01")
    has(counted("10 years", "1999-12-31"), { 1 }, "1990-01-01", "2000-01-01")
  end)

  it("says what it is", function()
    local a = calendar("2 years", { name = "t", label = "when" })
    assert.same(
      { "calendar", 24, 0, true, true, "left", false, "t", "when" },
      { a.kind, a.months, a.bins, a.time, a.grow, a.closed, a.include_end, a.name, a.label }
    )
    a = calendar("2 weeks", { name = "t" })
    assert.same(
      { "step", 14 * DAY, 4 * DAY, true, "t" },
      { a.kind, a.width, a.origin, a.time, a.name }
    )
  end)

  it("has the bins of every(), at each edge and just before it", function()
    local random = bw.random(3)
    for _, case in ipairs({
      { "second", -500, 500 },
      { "5 minutes", -1e5, 1e5 },
      { "hour", 1.7e9, 1.701e9 },
      { "3 days", -1e8, 1e8 },
      { "2 weeks", -1e8, 1e8 },
      { "month", YEAR_0, YEAR_10000 },
      { "5 months", -3e9, 5e9 },
      { "year", YEAR_0, YEAR_10000 },
      { "7 years", -3e9, 5e9 },
    }) do
      local period, spread = case[1], random:uniform(2000, case[2], case[3])
      local edges = bw.accumulator(calendar(period)):fill(spread):edges()
      local t = bw.concat({ spread, edges:slice(1, 1, -2), edges:slice(1, 2, -1) - 0.25 })
      local starts = bw.expr(("every(t, '%s')"):format(period), { t = t }):eval()
      local distinct, counts = bw.unique(starts)
      assert.equal(distinct:bytes(), edges:slice(1, 1, -2):bytes(), period)
      h.with_kernels(
        h.KERNELS[1],
        function()
          assert.equal(
            counts:bytes(),
            bw.accumulator(calendar(period)):fill(t):counts():bytes(),
            period
          )
        end
      )
    end
  end)

  it("takes integers, and puts infinities and NaN in the flow", function()
    local a = bw.accumulator(calendar("year")):fill({ -math.huge, math.huge, 0 / 0 })
    assert.equal(0, #a:edges())
    a:fill(bw.tensor({ -1, 0 }, "int64")):fill(bw.tensor({ 1 }, "uint8"))
    h.same({ 1, 1, 2, 2 }, a:counts(FLOW))
    h.same({ -365 * DAY, 0, 365 * DAY }, a:edges())
  end)

  it("refuses a time outside the years 0 to 9999, and stays as it was", function()
    local a = bw.accumulator(calendar("5000 years")):fill({ YEAR_0, YEAR_10000 - 1 })
    h.refuses(
      "in the years 0 to 9999, as seconds since 1970, got 1700000000000",
      a.fill,
      a,
      { 0, 1.7e12 }
    )
    h.refuses("in the years 0 to 9999", a.add, a, YEAR_10000)
    h.refuses("in the years 0 to 9999", a.add, a, YEAR_0 - 1)
    h.refuses("in the years 0 to 9999", a.fill, a, bw.tensor({ 2 ^ 62 }, "int64"))
    h.same({ 0, 1, 1, 0 }, a:counts(FLOW))
  end)

  it("refuses what is no period", function()
    for _, period in ipairs({ "fortnight", "0 days", "1.5 months", "", 5 }) do
      h.refuses('the period must be such as "hour" or "5 minutes"', calendar, period)
    end
    h.refuses("origin", calendar, "month", { origin = 1 })
  end)

  it("merges other ranges of the same period, and resets", function()
    local a = counted("year", "2021-05-05"):merge(counted("12 months", "2019-01-01", "2019-12-31"))
    has(
      a:merge(bw.accumulator(calendar("year"))),
      { 2, 0, 1 },
      "2019-01",
      "2020-01",
      "2021-01",
      "2022-01"
    )
    h.same({ 2, 0, 2 }, (a + counted("year", "2021-01")):counts())
    h.refuses("got periods of 12 and 1 months", a.merge, a, counted("month", "2021-01"))
    h.refuses("cannot take the bins of the step axis", a.merge, a, counted("day", "2021-01"))
    has(a:reset():fill(times("1900-06")), { 1 }, "1900-01", "1901-01")
  end)

  it("is sliced and rebinned onto fixed edges of times", function()
    local a = counted("month", "2023-06", "2023-07", "2023-08", "2023-08", "2023-09")
    has(a:rebin(2), { 2, 3 }, "2023-06", "2023-08", "2023-10")
    local summer = a:slice(1, 2, 3)
    has(summer, { 1, 2 }, "2023-07", "2023-08", "2023-09")
    local along = summer:axes()[1]
    assert.same({ "edges", true, false }, { along.kind, along.time, along.grow })
    assert.equal(2, a:at(1, times("2023-08-15")[1]))
  end)

  it("is drawn with dates", function()
    local a = counted("month", "2023-12-24", "2024-01-01")
    assert.matches("2023%-12 +1 .*\n2024%-01 +1 ", bw.plot.text(a))
    assert.matches("<title>2024-01", bw.plot.svg(a), 1, true)
    assert.matches("0 counted", bw.plot.text(a:reset()))
  end)

  it("is saved as a variable axis, and goes on growing when it is loaded", function()
    local p = bw.profile(calendar("3 months", { name = "t" }))
    local empty = h.deserialize(p:serialize())
    local text = p:fill(times("2024-02", "2024-05"), { sample = { 3, 4 } }):serialize()
    assert.matches('"type": ?"variable"', text)
    assert.equal(text, h.deserialize(text):serialize())
    local loaded = empty:merge(h.deserialize(text)):add(times("2023-12")[1], 5)
    has(loaded, { 1, 1, 1 }, "2023-10", "2024-01", "2024-04", "2024-07")
    h.same({ 5, 3, 4 }, loaded:means())
    h.refuses("do not match the edges", bw.deserialize, (text:gsub('"months": ?3', '"months":2')))
  end)

  it("is summed over ranks #process #mpi", function()
    local code = [[
      local mpi = require("binwise.mpi")
      local a = bw.accumulator(bw.axis.calendar("month"))
      if mpi.rank() > 0 then a:add(mpi.rank() * 45 * 86400) end
      io.write(tostring(mpi.sum(a):counts()) .. "\n")
      mpi.finalize()]]
    assert.equal(("int64[4] {1, 0, 1, 1}\n"):rep(4), h.output_of_lua(code, command.MPIRUN))
  end)
end)

describe("months and years on fixed edges", function()
  -- `binwise hist -c t --by k --every month` wrote it before there was a calendar axis.
  local function released() return h.deserialize(h.read("spec/fixtures/months.json")) end

  local function fixed(...)
    return bw.accumulator(bw.axis.edges(times(...), { time = true, include_end = false }))
  end

  local function newer(date)
    local groups = bw.axis.category({}, { grow = true })
    return bw.accumulator(groups, calendar("month")):fill({ "b" }, times(date))
  end

  it("open whole, and do not grow when they are filled", function()
    local old = released()
    h.same({ { 1, 1 }, { 0, 1 } }, old:counts())
    assert.same({ "edges", 1 }, { old:axes()[2].kind, old:nans() })
    old:merge(released()):fill({ "a" }, times("2030-01")):fill({ "a" }, { 1e15 })
    h.same({ 0, 2, 4, 4 }, old:project(2):counts(FLOW))
  end)

  it("merge with a calendar axis either way round", function()
    for _, sum in ipairs({ released():merge(newer("2024-03")), newer("2024-03"):merge(released()) }) do
      has(sum:at(1, "b"), { 0, 1, 0, 1 }, "2023-12", "2024-01", "2024-02", "2024-03", "2024-04")
      assert.same({ "calendar", 4, 1 }, { sum:axes()[2].kind, sum:total(), sum:nans() })
    end
    local sum = released():merge(newer("2024-03"))
    assert.equal("t", h.deserialize(sum:serialize()):axes()[2].label)
  end)

  it("merge with each other across ranges, and leave the other as it was", function()
    local later = fixed("2022-01", "2023-01"):fill(times("2022-06"), { weights = 0.5 })
    local sum = fixed("2020-01", "2021-01"):fill(times("2020-06")):merge(later)
    has(sum, { 1, 0, 0.5 }, "2020-01", "2021-01", "2022-01", "2023-01")
    assert.equal("edges", later:axes()[1].kind)
  end)

  it("are refused if a point is in the flow, or the bins are not a calendar's", function()
    local cancelled = fixed("2020-01", "2020-02"):fill({ 0, 0 }, { weights = { 1, -1 } })
    for _, other in ipairs({
      fixed("2020-01", "2020-02"):fill(times("2020-02")),
      cancelled,
      fixed("2020-01", "2020-02", "2020-04"),
      fixed("2020-01-02", "2020-02-02"),
      fixed("2020-01", "2021-01"),
      bw.accumulator(bw.axis.edges(times("2020-01", "2020-02"), { time = true })),
      bw.accumulator(bw.axis.edges({ 0, math.huge }, { time = true, include_end = false })),
    }) do
      local own = fixed("2019-01", "2019-02")
      h.refuses("other must have equal axes", own.merge, own, other)
      assert.equal("edges", own:axes()[1].kind)
    end
  end)
end)
