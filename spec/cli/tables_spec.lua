-- binwise agg and binwise rows.
local bw = require("binwise")
local command = require("spec.support.command")
local h = require("spec.support.helpers")
local json = require("binwise.io.json")

local fails, gives, on, run = command.fails, command.gives, command.on, h.output_of

local LOG = [[
time,ip,route,path,status,bytes,ms
2025-03-01T09:10:00Z,10.0.0.1,cart,/cart?id=1,200,100,10
2025-03-01T09:20:00Z,10.0.0.2,cart,/cart?id=2,503,200,20
2025-03-01T09:30:00Z,10.0.0.1,search,/search?q=a,500,900,300
2025-03-01T10:00:00Z,10.0.0.1,search,/search?q=b,502,400,100
2025-03-01T10:30:00Z,10.0.0.1,search,/search,200,1000,200
2025-03-02T09:00:00Z,10.0.0.3,home,/,200,20,5
]]

describe("one command line gives #process", function()
  for _, question in ipairs({
    {
      "the top routes among 5xx",
      "agg --where 'status >= 500' --by route --top 1",
      "route,count() search,2",
    },
    {
      "the error rate by route",
      "agg --by route -a 'mean(status >= 500) as rate'",
      "route,rate cart,0.5 home,0 search,0.6666666666666666",
    },
    {
      "p99 by route and hour",
      "agg --by route --by 'hour(time)' -a 'quantile(ms, 0.99) as p99'",
      "route,hour(time),p99 cart,9,19.9 home,9,5 search,9,300 search,10,199",
    },
    {
      "quantiles of bytes over time taken",
      "agg -a 'median(bytes / ms)' -a 'quantile(bytes / ms, 0.9) as p90'",
      "median(bytes / ms),p90 4.5,10",
    },
    {
      "distinct addresses by route",
      "agg --by route -a 'distinct(ip)'",
      "route,distinct(ip) cart,2 home,1 search,1",
    },
    { "requests by hour of the day", "agg --by 'hour(time) as hour'", "hour,count() 9,4 10,2" },
    {
      "the slowest requests",
      "rows -c time -c path -c ms --sort ms --top 2",
      "time,path,ms 2025-03-01T09:30:00Z,/search?q=a,300 2025-03-01T10:30:00Z,/search,200",
    },
    {
      "a correlation",
      "agg -a 'corr(bytes, ms) as r' --where 'ms < 50' --where \"route == 'cart'\"",
      "r 1",
    },
    {
      "top paths without their query",
      "count -c \"extract(path, '^([^?]*)')\" --top 2",
      "value,count /search,3 /cart,2",
    },
    {
      "the slowest routes by mean",
      "agg --by route -a 'mean(ms)' -a 'count()' --sort 'mean(ms)' --top 2",
      "route,mean(ms),count() search,200,3 cart,15,2",
    },
    {
      "route by status as a grid",
      "agg --by route --by status --wide",
      "route,200,500,502,503 cart,1,0,0,1 home,1,0,0,0 search,1,1,1,0",
    },
  }) do
    it(question[1], function() gives(question[3], LOG, question[2]) end)
  end

  local function check_p99(content)
    gives("path,p99 /a,1.99 /b,7", content, "agg --by path -a 'quantile(rt, 0.99) as p99'")
  end
  local LINES = '{"path":"/a","rt":1}\n{"path":"/b","rt":7}\n{"path":"/a","rt":2}\n'

  it("p99 by path from an access log, and from JSON Lines", function()
    local line =
      '10.0.0.1 - - [01/Mar/2025:09:10:00 +0000] "GET %s HTTP/1.1" 200 5 "-" "curl" rt=%d\n'
    check_p99(line:format("/a", 1) .. line:format("/b", 7) .. line:format("/a", 2))
    check_p99(LINES)
  end)

  it("p99 by path from Parquet #arrow", function()
    local path = h.path("a.parquet")
    run(on(LINES, "rows -q -o " .. path))
    check_p99(h.read(path))
  end)
end)

describe("agg and rows #process", function()
  it(
    "line their tables up, say what --top goes by, and pick the same rows in every format",
    function()
      local content, words =
        "k,x\n東京,1\n東京,2\nOslo,9\n,4\n", "agg --by k -a 'sum(x)' --ascending --top 2"
      assert.equal(
        "k          sum(x)\n東京            3\n(missing)       4\nthe first 2 of 3 groups, by sum(x), least first\n",
        run(on(content, words))
      )
      gives("k,sum(x) 東京,3 ,4", content, words)
      local rows = json.decode(run(on(content, words .. " -f json")))
      assert.same({ 2, "東京", true }, { #rows, rows[1].k, json.is_null(rows[2].k) })
      local picture = run(on(content, words .. " -f svg"))
      assert.is_truthy(
        picture:find(">東京<") and picture:find(">%(missing%)<") and not picture:find("Oslo")
      )
      assert.equal(
        "k     x\nOslo  9\nthe first 1, by x, greatest first\n",
        run(on(content, "rows --sort x --top 1"))
      )
    end
  )

  it("keep text as text", function()
    local hostile = 'v,=n\n=1+1,1\n"\27[2J,<b>",2\n'
    gives("v,'=n '=1+1,1 \"�[2J,<b>\",2", hostile, "rows")
    gives('"�[2J,<b>",\'=1+1 1,1', hostile, "agg --by v --wide")
    for _, words in ipairs({ "rows", "agg --by v", "agg --by v --wide" }) do
      for _, format in ipairs({ "text", "json", "svg" }) do
        local output = run(on(hostile, words .. " -f " .. format))
        assert.is_falsy(output:find("\27") or format == "svg" and output:find("<b>"))
      end
    end
  end)

  it("print and write the rows of a pipe, and stop reading at --top", function()
    local path = h.path("a.jsonl")
    assert.equal("x\n2\n", run("printf 'x\\n1\\n2\\n' | binwise rows --where 'x > 1' -o " .. path))
    assert.same({ 2 }, bw.scan(path):collect().x:totable())
    assert.equal("1\n7\n7\n", run("yes 7 | timeout 20 binwise rows --top 2 -f csv"))
  end)

  it("take columns by position, by a loose name, and by file", function()
    local a, b = h.path("a", "Body Mass,k\n1,x\n"), h.path("b", "other,names\n5,x\n")
    assert.equal(
      "k,max\nx,5\n",
      run(("binwise agg --by 2 -a 'max(`#1`) as max' -f csv %s %s"):format(a, b))
    )
    assert.equal(
      ("file,sum(body_mass)\n%s,2\n"):format(a),
      run(("binwise agg --by-file -a 'sum(body_mass)' -f csv %s %s"):format(a, a))
    )
  end)

  it("say what is wrong, in one line or with the place", function()
    fails('there is no column "speed"', on(LOG, "agg --by speed"))
    fails("--wide needs --by", "binwise agg --wide")
    local path = h.path("a.csv", LOG)
    fails("is also the input", ("binwise rows %s -o %s"):format(path, path))
    fails("10001 values, past the limit of 10000", "seq 10001 | binwise agg --by 1 --wide")
    local _, complaint = h.shell(on(LOG, "agg -a 'sum(bytes) / ms'"))
    assert.equal(
      'binwise: "ms" must be inside an aggregate, as in mean(ms)\n  sum(bytes) / ms\n               ^\n',
      complaint
    )
  end)
end)
