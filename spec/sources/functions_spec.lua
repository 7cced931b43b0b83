-- The functions of text and of times.
local bw = require("binwise")
local frames = require("spec.support.frames")
local h = require("spec.support.helpers")

local function gives(expected, text, variables)
  assert.equal(expected, h.show(frames.listed(bw.expr(text, variables):eval())), text)
end

describe("the functions of text", function()
  local columns =
    { s = bw.categorical({ 0, 1, -1, 2, 3 }, { "/Api/12?q", "ÉTÉ", "1,234.5", "\255A" }) }

  it("work on each value, and leave a missing one missing", function()
    gives("{/api/12?q,été,false,1,234.5,\255a}", "lower(s)", columns)
    gives("{/API/12?Q,ÉTÉ,false,1,234.5,\255A}", "upper(lower(s))", columns)
    gives("{9,3,nan,7,2}", "length(s)", columns)
    gives("{true,false,false,false,false}", "startswith(s, '/A')", columns)
    gives("{false,false,false,true,false}", "endswith(s, '.5')", columns)
    gives("{true,false,false,false,false}", "contains(s, '?')", columns)
    gives("{true,true,false,true,true}", "endswith(s, '')", columns)
    gives("{false,true,false,false,false}", [[matches(s, '^\\w{3}$')]], columns)
    gives("{12,false,false,false,false}", "extract(s, '/([0-9]+)')", columns)
    gives("{12,false,false,1,false}", "extract(s, '[0-9]+')", columns)
    gives("{nan,nan,nan,1234.5,nan}", "number(s)", columns)
    gives("{false,true,true,true,true}", "missing(extract(s, '(q)|5'))", columns)
  end)

  it("say what is wrong", function()
    h.refuses("the pattern is not valid: missing closing", bw.expr, "matches(s, '(')", columns)
    h.refuses("must be a string in quotes", bw.expr, "contains(s, s)", columns)
    h.refuses("lower takes text", bw.expr, "lower(x)", { x = { 1 } })
    h.refuses("time takes 1 or 2 arguments", bw.expr, "time()")
    h.refuses("write time(s)", bw.expr, "hour(s)", columns)
    h.refuses(
      "takes too much work",
      bw.expr,
      "matches(s, '(a+)+$')",
      { s = bw.categorical({ ("a"):rep(40) .. "!" }) }
    )
  end)
end)

describe("the functions of times", function()
  local seconds =
    bw.concat({ bw.random(1):integers(3000, -6e10, 2.5e11), bw.arange(10950, 11400) * 86400 - 1 })
  local columns = { t = seconds + 0.5 }

  local function each(text)
    local found = bw.expr(text, columns):eval():totable()
    local i = 0
    return function()
      i = i + 1
      return found[i], found[i] and os.date("!*t", seconds[i]), found[i] and seconds[i]
    end
  end

  it("agree with the C library's calendar", function()
    for name, field in pairs({
      year = "year",
      month = "month",
      day = "day",
      hour = "hour",
      minute = "min",
    }) do
      for found, fields in each(name .. "(t)") do
        assert.equal(fields[field], found)
      end
    end
    for found, fields in each("weekday(t)") do
      assert.equal((fields.wday + 5) % 7 + 1, found)
    end
    for found, fields, time in each("every(t, 'year')") do
      assert.equal(time - time % 86400 - (fields.yday - 1) * 86400, found)
    end
    for found, fields in each("every(t, '3 months')") do
      assert.equal(fields.year, os.date("!*t", found).year)
      assert.equal(
        ("%02d 01 00:00:00"):format(fields.month - (fields.month - 1) % 3),
        os.date("!%m %d %X", found)
      )
    end
  end)

  it("give the start of a period, as a time", function()
    local at = { s = bw.categorical({ "2024-02-29T10:23:45.5Z", "never" }) }
    for period, start in pairs({
      second = "10:23:45",
      ["5 minutes"] = "10:20",
      ["6 hours"] = "06:00",
      day = "00:00",
    }) do
      gives("{true,false}", ("every(time(s), '%s') == '2024-02-29 %s'"):format(period, start), at)
    end
    gives("{true,false}", "every(time(s), 'week') == '2024-02-26'", at)
    gives("{2,nan}", "month(time(s))", at)
    for _, period in ipairs({ "'0 days'", "'fortnight'", "'1.5 hours'", "5" }) do
      h.refuses("the period must be", bw.expr, ("every(1, %s)"):format(period))
    end
  end)
end)

describe("a time's format", function()
  local function read(text, format)
    return bw.expr("time(s, format)", { s = bw.categorical({ text }), format = format }):eval()[1]
  end

  it("has every field honoured", function()
    -- stylua: ignore
    for _, case in ipairs({
      { "01/31/2015 10:00:00.25 PM", "%m/%d/%Y %I:%M:%S.%f %p", 1422741600.25 },
      { "2015-01-31 10:00:00,5", "%F %T,%f", 1422698400.5 },
      { "2024-W10-1", "%G-W%V-%u", 1709510400 },
      { "2024 10 1", "%Y %W %u", 1709510400 },
      { "2024-064", "%Y-%j", 1709510400 },
      { "Mon 4 march 24", "%a %-d %B %y", 1709510400 },
      { "2024-03", "%Y-%m", 1709251200 },
      { "Jan  2 00:00:01", "%b %e %H:%M:%S", 86401 },
      { "1970-01-01 01:00 +0100", "%F %R %z", 0 },
      { "1970-01-01 01:30+01:30", "%F %R%z", 0 },
      { "1970-01-01 00:00Z", "%F %R%z", 0 },
      { "1970-01-01 00:01 UTC", "%F %R %Z", 60 },
      { "12:00 am 100%", "%I:%M %p 100%%", 0 },
      { "60.5", "%s", 60.5 },
    }) do
      assert.equal(case[3], read(case[1], case[2]), case[2])
    end
  end)

  it("does not take what it cannot honour", function()
    -- stylua: ignore
    for _, case in ipairs({
      { "03/15/24", "%m/%d/%Y" }, { "2024-01-05 23:30 EST", "%F %R %Z" }, { "Tue 2024-03-04", "%a %F" },
      { "2023-02-29", "%F" }, { "2024-13", "%Y-%m" }, { "32", "%d" }, { "2024-03-04 more", "%F" },
      { "25:00", "%R" }, { "2023-400", "%Y-%j" }, { "2024-W54-1", "%G-W%V-%u" },
    }) do
      assert.equal("nan", h.show(read(case[1], case[2])), case[1])
    end
    for _, format in ipairs({
      "%I:%M",
      "%H %p",
      "%Y-W%V-%u",
      "%G-W%V",
      "%j",
      "%a",
      "%Q",
      "%",
      "%s %f",
    }) do
      h.refuses("the format", read, "1", format)
    end
    h.refuses("is ambiguous; give a format", bw.expr, "time('01/02/2015')")
  end)
end)
