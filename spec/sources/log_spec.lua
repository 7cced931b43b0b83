local frames = require("spec.support.frames")
local h = require("spec.support.helpers")

local scan, shown = frames.scan, frames.shown

local COMMON = '192.0.2.1 - ann lee [05/Jan/2024:10:00:00 -0700] "GET /a b HTTP/1.1" 200 512'
local COMBINED = COMMON .. ' "-" "M (a; b, \\"c\\")"'

describe("a web server's log", function()
  it(
    "needs no option in the common format",
    function()
      assert.equal(
        "ip:category{192.0.2.1} user:category{ann lee} time:time{1704474000} method:category{GET}"
          .. " path:category{/a b} protocol:category{HTTP/1.1} status:number{200} bytes:number{512}",
        shown(scan(COMMON .. "  \r\n\n"))
      )
    end
  )

  it("has a referrer, an agent and any further words in the combined one", function()
    local f =
      scan(COMBINED .. ' "10.0.0.1" rt=0.25 up="a b"\n' .. COMBINED .. ' "-" up=- cache=HIT\n')
    assert.equal(
      'referrer:category{false,false} agent:category{M (a; b, \\"c\\"),M (a; b, \\"c\\")} 11:category{10.0.0.1,false}'
        .. " rt:number{0.25,nan} up:category{a b,false} cache:category{false,HIT}",
      shown(f:select(unpack(f:names(), 9)))
    )
  end)

  it("keeps what a client sent in place of a request", function()
    local lines = {}
    for i, request in ipairs({ "-", "\\x16\\x03", "GET /old", "" }) do
      lines[i] = COMMON:gsub("GET /a b HTTP/1.1", request):gsub("512", "-")
    end
    assert.equal(
      "method:category{false,false,GET,false} path:category{false,\\x16\\x03,/old,false} bytes:number{nan,nan,nan,nan}",
      shown(scan(table.concat(lines, "\n")):select("method", "path", "bytes"))
    )
  end)

  it("may have nginx's own format", function()
    local format = "[$time_iso8601] $host|${request_time}s $status"
    assert.equal(
      "time:time{86400} host:category{a.example} request_time:number{0.5} status:number{404}",
      shown(scan("[1970-01-02T00:00:00+00:00] a.example|0.5s 404\n", { log_format = format }))
    )
    assert.equal(
      "status:number{200} agent:category{a b}",
      shown(scan("200 a b", { log_format = "$status $http_user_agent" }))
    )
    h.refuses("must have a variable", scan, "a", { log_format = "combined!" })
    h.refuses("nothing parts $b", scan, "a", { log_format = "$a$b" })
  end)

  it("is refused at a line that is cut, or is something else", function()
    for _, bad in ipairs({ COMBINED:sub(1, -3), COMMON, "a warning", COMBINED .. ' up="a' }) do
      local content = (COMBINED .. "\n"):rep(3) .. bad
      local f = scan(content)
      h.refuses("line 4 is cut short, or is not in the log's format; skip_bad = true", f.count, f)
      f = scan(content, { skip_bad = true })
      assert.equal(3, f:count())
      assert.matches("1 bad row(s) skipped, the first in ", f:notes()[1], 1, true)
    end
  end)

  it("is read in pieces", function()
    local f = scan((COMBINED .. "\n" .. COMBINED:gsub(" 200 ", " 503 ") .. "\n"):rep(25000))
    assert.equal(25000, f:where("status >= 500 and hour(time) == 17"):count())
  end)
end)
