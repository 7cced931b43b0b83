local bw = require("binwise")
local command = require("spec.support.command")
local h = require("spec.support.helpers")
local json = require("binwise.io.json")

local gives, on, run = command.gives, command.on, h.output_of

describe("stats #process", function()
  local TABLE = "g,x,note,y\nb,1,u,\nb,2,v,\na,7,v,0.5\n,NA,,1\nb,6,v,\n"

  it("describes each numeric column", function()
    gives(
      "column,count,missing,mean,std,min,p50,p90,p99,max x,4,1,4,2.943920288775949,1,4,6.7,6.97,7",
      TABLE,
      "stats -c x"
    )
    gives(
      "group,column,count,missing,mean,std,min,p25,p99.9,max a,x,1,0,7,,7,7,7,7 a,y,1,0,0.5,,0.5,0.5,0.5,0.5 "
        .. "b,x,3,0,3,2.6457513110645907,1,1.5,5.992,6 b,y,0,3,,,,,, ,x,0,1,,,,,, ,y,1,0,1,,1,1,1,1",
      TABLE,
      "stats --by g --quantiles 0.25,0.999"
    )
    gives("column,count,missing,mean,std,min,p50,p90,p99,max", "", "stats")
  end)

  it("shows small histograms, and the commonest text", function()
    local shown = run(on(TABLE, "stats"))
    assert.matches("\nx +4 +1 +4 +2.944 +1 +4 +6.7 +6.97 +7  ██      ██\n", shown)
    assert.matches("\nnote +4 +1 +2  v %(3%), u %(1%)\n$", shown)
    local saved = json.decode(run(on(TABLE, "stats --by g -f json")))
    assert.same(
      { "a", 7, "b", 2 },
      { saved.numeric[1].group, saved.numeric[1].p50, saved.text[2].group, saved.text[2].distinct }
    )
    assert.is_true(json.is_null(saved.numeric[1].std))
    assert.matches("^<svg .*>note</text>.*</svg>\n$", run(on(TABLE, "stats -f svg")))
  end)

  it("puts a typed decimal in the bin that hist would", function()
    local tenths = "x\n1.0\n1.1\n1.2\n1.3\n1.4\n1.5\n1.6\n1.7\n1.8\n1.9\n2.0\n"
    assert.matches("  ▄▄▄▄▄▄▄▄▄█\n", run(on(tenths, "stats")), 1, true)
    assert.matches("  █        █\n", run(on("x\n-inf\n1\n2\ninf\n", "stats")), 1, true)
  end)

  it("has a mean between the extremes, however large they are", function()
    local function mean_of(fields)
      return json.decode(run(on(fields, "stats -f json"))).numeric[1].mean
    end
    assert.equal(
      1700000000000123.5,
      mean_of("x\n" .. ("1700000000000123\n1700000000000124\n"):rep(5e4))
    )
    h.close(5e307, mean_of("x\n1e308\n1.5e308\n-1e308\n"), 1e-15)
  end)

  it("finds the columns of later files by name, and those of .npy by position", function()
    local a, b, npy = h.path("a", "x,y\n1,2\n"), h.path("b", "y,x\n4,3\n"), h.path("a.npy")
    assert.matches(
      "\nx,2,0,2,.*\ny,2,0,3,",
      run(("cat %s | binwise stats - %s -f csv"):format(a, b))
    )
    local after_empty = run(("binwise stats --by 1 -f csv %s %s"):format(h.path("empty", ""), a))
    assert.matches("\n1,y,1,0,2,", after_empty)
    bw.save_npy(npy, bw.tensor({ { 1, 2 }, { 3, 4 } }, "uint8"))
    assert.matches("\n1,2,0,2,.*\n2,2,0,3,", run("binwise stats -f csv " .. npy))
  end)

  it("describes times, and the text of each group", function()
    local visits = "g,t,page\na,2024-01-01,x\na,2024-01-03,y\na,2024-01-05,y\nb,,x\n"
    gives(
      "column,count,missing,mean,std,min,p50,max t,3,1,2024-01-03,172800,2024-01-01,2024-01-03,2024-01-05",
      visits,
      "stats --quantiles 0.5"
    )
    local shown = run(on(visits, "stats --by g"))
    assert.matches("\nt +a +3 +0 +2024%-01%-03 +172800 +2024%-01%-01 ", shown)
    assert.matches("\npage +a +3 +0 +2  y %(2%), x %(1%)\npage +b +1 +0 +1  x %(1%)\n$", shown)
    local saved = json.decode(run(on(visits, "stats -f json")))
    assert.same({ "t", 1704067200 }, { saved.times[1].column, saved.times[1].min })
    local late = "t\n" .. ("2024-01-01T00:00:00Z\n"):rep(11e4) .. "soon\n"
    assert.matches("\nt +110001 +0 +2 ", run(on(late, "stats")))
  end)
end)

describe("under MPI #process #mpi", function()
  -- The second file's codes start as numbers, and a rank is left with no file.
  local paths = table.concat({
    h.path("a.csv", "t,code,g,x\n2015-01-31,ok,b,1\n2015-02-01,404,a,2\n"),
    h.path("b.csv", "x,g,code,t\n8,c,404,2014-12-01\n4,,lost,2015-01-01\n"),
    h.path("c.csv", "t,code,g,x\n2015-03-01,ok,a,5\nbad\n"),
  }, " ")

  for _, words in ipairs({
    "count -c code --by g --mean x",
    "hist -c t -c x --every month -b fd --by-file",
    "count -c x --values",
    "stats --by g",
    "agg --by g --by 'year(t)' -a 'median(x)' -a 'distinct(code)' -a 'std(x)' -a 'count()'",
    "rows -c x -c g --sort 'x % 2' --top 4",
  }) do
    it(words .. " gives one process's result", function()
      local line = ("binwise %s --skip-bad -f %s %s"):format(
        words,
        words:find("stats") and "text" or "csv",
        paths
      )
      local alone = { h.shell(line) }
      assert.matches("1 bad row", alone[2])
      assert.same(alone, { h.shell(command.MPIRUN .. line .. " --mpi") })
    end)
  end
end)
