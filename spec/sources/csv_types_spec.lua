local bw = require("binwise")
local calendar = require("binwise.calendar")
local h = require("spec.support.helpers")

local function read(content, options) return bw.read_csv(h.path("a.csv", content), options) end

describe("typed CSV columns", function()
  it("are categories, times and int64, by name or position", function()
    local columns = read(
      'kind,day,id,x\nb,1970-01-02,9007199254740993,?\n"a ""1""",,-3.0,2\n,?,0,3\nb,1970,1e3,4\n',
      { types = { kind = "category", Day = "time", [3] = "int64" }, na = { "?" } }
    )
    h.same({ 0, 1, -1, 0 }, columns.kind.codes, "int32")
    assert.same({ "b", 'a "1"' }, columns.kind.values)
    h.same(
      { 2, 1 },
      bw.accumulator(bw.axis.category({}, { grow = true })):fill(columns.kind):counts()
    )
    h.same({ 86400, 0 / 0, 0 / 0, 0 }, columns.day)
    h.same({ h.int64(2 ^ 53, 1), -3, 0, 1000 }, columns.id, "int64")
    h.same({ 0 / 0, 2, 3, 4 }, columns.x)
    h.same({}, read("", { columns = { 2 }, types = { [2] = "int64" } })[1], "int64")
    h.refuses("is missing, which int64 cannot say", read, "a\nNA\n", { types = { a = "int64" } })
    h.refuses('"1.5" is not an integer', read, "a\n1.5\n", { types = { a = "int64" } })
    h.refuses('no column "b"', read, "a\n1\n", { types = { b = "time" } })
    h.refuses("a type must be", read, "a\n1\n", { types = { a = "text" } })
  end)

  it("have codes that mean the same in every chunk", function()
    local padding = (" "):rep(200)
    local path = h.path("a.csv", "k\n" .. ("a" .. padding .. "\n"):rep(24000) .. "b\na\n")
    local chunks = {}
    for chunk in bw.csv_chunks(path, { types = { k = "category" } }) do
      chunks[#chunks + 1] = chunk.k
    end
    assert.same({ 2, { "a", "b" } }, { #chunks, chunks[2].values })
    h.same({ 0, 1, 0 }, chunks[2].codes:slice(1, -3, -1))
  end)
end)

describe("times in CSV", function()
  local function times(fields, time_format)
    local content = "t\n" .. table.concat(fields, "\n")
    return read(content, { types = { t = "time" }, delimiter = "|", time_format = time_format }).t
  end
  local JANUARY_31, TEN = 1422662400, 36000

  it("are read in the usual forms", function()
    local dates = {
      "2015-01-31",
      "2015/1/31",
      "20150131",
      "Jan 31 2015",
      "January 31, 2015",
      "31 Jan 2015",
      "31-Jan-2015",
    }
    h.same(bw.full(#dates, JANUARY_31):totable(), times(dates))
    -- stylua: ignore
    local clocks = {
      "2015-01-31T10:00:00", "2015-01-31T10:00Z", "2015-01-31 11:30:00+01:30", "2015-01-31T05:00:00.000-0500",
      "2015/01/31 10:00:00", "20150131T100000Z", "Jan 31 2015 10:00 AM", "Sat, 31 Jan 2015 10:00:00 GMT",
      "31/Jan/2015:03:00:00 -0700", "1422698400", "1422698400000",
    }
    h.same(bw.full(#clocks, JANUARY_31 + TEN):totable(), times(clocks))
    h.same({ JANUARY_31 + TEN + 0.25 }, times({ "31.01.15 10h00.25" }, "%d.%m.%y %Hh%M.%f"))
  end)

  it("take the order of day and month from a date that shows it, or else ask", function()
    h.same({ JANUARY_31 + 86400, JANUARY_31 }, times({ "01/02/2015", "31/01/2015" }))
    h.same({ JANUARY_31 - 29 * 86400, JANUARY_31 }, times({ "01/02/2015", "1/31/2015" }))
    h.refuses(
      "is ambiguous, as the day or the month may come first; give time_format",
      times,
      { "01/02/2015" }
    )
    h.refuses('line 3, column "t": "1/31/2015" is not a time', times, { "31/01/2015", "1/31/2015" })
  end)

  it("must exist", function()
    for _, field in ipairs({
      "2015-02-29",
      "2015-13-01",
      "2015-01-31T25:00",
      "2015-01-31T10:00 PST",
      "Jan 2015",
      "12",
    }) do
      h.refuses("is not a time", times, { field })
    end
  end)

  it("agree with the C library's calendar", function()
    local seconds, fields = bw.random(1):integers(500, -6e10, 2.5e11):totable(), {}
    for i, time in ipairs(seconds) do
      fields[i] = calendar.text(time, "second")
    end
    h.same(seconds, times(fields))
  end)
end)
