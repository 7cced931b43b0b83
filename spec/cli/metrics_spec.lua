local bw = require("binwise")
local command = require("spec.support.command")
local h = require("spec.support.helpers")
local open = require("binwise.metrics").open

describe("binwise metrics #process", function()
  local path, line, seconds

  before_each(function()
    path = h.path("metrics")
    line = "binwise metrics " .. path
    local metrics = open(path)
    seconds = metrics:histogram("seconds", { help = "Time\27[2J.", labels = { "route", "status" } })
    for i = 1, 100 do
      seconds:observe(i / 1000, i <= 90 and "/a" or "=<b>\27", i % 2 == 0 and 200 or 500)
    end
    local bytes = metrics:histogram("bytes", { buckets = { 10, 100 } })
    bytes:observe(50)
    bytes:observe(500)
  end)

  it("draws each histogram of a file that is in use, and changes nothing", function()
    seconds:observe(0, "/a", 200)
    seconds:observe(-1, "/a", 200)
    local before = h.read(path)
    local output, remarks, status = h.shell(line)
    assert.equal(0, status)
    assert.matches(
      "^Time[^\n\27]*\nseconds\n%[ *0, +1e%-06%] +1 %S+\n%( +1e%-06, +0.0009765625%] +0\n.*p50 0.0[45]%d*, p90 0.0%d+, p99 0.%d+",
      output
    )
    assert.matches(
      "101 counted, 0 outside.*\n\nbytes\n.*p99 above 100\n1 counted, 1 outside",
      output
    )
    assert.is_true(select(2, output:gsub("\n", "")) < 55)
    assert.equal('binwise: seconds has dropped 1 observation(s) for the reason "value"\n', remarks)
    assert.is_true(before == h.read(path))
  end)

  it("chooses by name and by label, and groups", function()
    assert.equal("lo,hi,count\n0,10,0\n10,100,1\n", h.output_of(line .. " --name bytes -f csv"))
    assert.matches("\n45 counted", h.output_of(line .. " --where route=/a --where status=200"))
    assert.matches("0 counted", h.output_of(line .. " --where route=none"))
    assert.matches("0 counted", h.output_of(line .. " --where route=none --by status"))
    assert.matches("route: /a\n.*route: =<b>\239", h.output_of(line .. " --by route"))
    assert.matches("\n'=<b>", h.output_of(line .. " --by route -f csv"))
    assert.matches("=&lt;b&gt;", h.output_of(line .. " --by route -f svg"))
  end)

  it("lists counters and gauges", function()
    local hits =
      open(path):counter("hits_total", { help = "Hits\27.", labels = { "route", "status" } })
    hits:inc(12345678901, "/b", 200)
    hits:inc(2, "/a\27", 500)
    hits:inc(3, "/b", 500)
    open(path):gauge("depth"):set(-0.5)
    local output = h.output_of(line)
    assert.matches(
      "\n\nHits[^\n\27]*\nhits_total, a counter\nroute +status +value\n/a[^\n\27]* 2\n/b +200 +12,?345,?678,?901\n",
      output
    )
    assert.matches("\n\ndepth, a gauge\nvalue\n *%-0.5\n$", output)
    assert.equal(
      "status,value\n200,12345678901\n500,5\n",
      h.output_of(line .. " --name hits_total --by status -f csv")
    )
    assert.same(
      { { route = "/b", status = "200", value = 12345678901 } },
      (
        require("dkjson").decode(
          h.output_of(line .. " --name hits_total --where status=200 -f json")
        )
      )
    )
    assert.matches("hits_total", h.output_of(line .. " --where route=none"))
    command.fails("only a histogram has a picture", line .. " --name depth -f svg")
  end)

  it("saves what merges with another server's", function()
    local saved = h.path("a.json")
    h.output_of(line .. " --by route -q -o " .. saved)
    local merged = bw.deserialize(h.output_of(("binwise merge %s %s -f json"):format(saved, saved)))
    h.same({ 180, 20 }, merged:project("group"):counts())
  end)

  it("says what is wrong", function()
    command.fails("there are seconds, bytes", line .. " --name second")
    command.fails("give --name one of seconds, bytes", line .. " -f svg")
    command.fails("its labels are route, status", line .. " --by path")
    command.fails("LABEL=VALUE", line .. " --where route")
    command.fails("twice", line .. " --where route=a --where route=b")
    command.fails("No such file", line .. ".gone")
    command.fails("not a file of binwise metrics", command.on("a\n1\n", "metrics"))
    local empty = h.path("a.json")
    open(empty)
    command.fails("no metric has been declared", "binwise metrics " .. empty)
    command.fails("is also the input", ("binwise metrics %s -o %s"):format(empty, empty))
  end)
end)
