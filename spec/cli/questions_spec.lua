-- Groups, means, widths, times and values.
local bw = require("binwise")
local command = require("spec.support.command")
local h = require("spec.support.helpers")

local fails, gives, on, run = command.fails, command.gives, command.on, h.output_of

local PETS =
  "kind,age,mass,home\ncat,1,4,b\ndog,3,20,a\ncat,3,6,a\n,1,1,a\nDog,2,NA,a\ncat,NA,5,b\n"

describe("hist #process", function()
  it("gives groups in byte order on shared edges, and the missing one last", function()
    gives(
      "group,lo,hi,count Dog,1,2,0 Dog,2,3,1 cat,1,2,1 cat,2,3,1 dog,1,2,0 dog,2,3,1 ,1,2,1 ,2,3,0",
      PETS,
      "hist -c age -b 2 --by kind",
      "5 counted, 0 outside, 1 missing"
    )
    gives(
      "group,lo,hi,density a,0,2,0.5 b,0,2,0.5",
      "g,x\nb,1\na,1\nb,2\n",
      "hist -c x -b 0,2 --by g --density"
    )
    assert.matches("\nkind: %(missing%)\n", run(on(PETS, "hist -c age --by kind")))
    assert.matches("^home: a\n.*\nhome: b\n", run(on(PETS, "hist -c age -c mass --by home")))
    assert.equal(
      3,
      select(2, run(on(PETS, "hist -c age -c mass --by home -f svg")):gsub("<svg", ""))
    )
  end)

  it(
    "keeps a group whose rows are all missing or weigh nothing",
    function()
      gives(
        "group,lo,hi,count a,0,2,0 b,0,2,3 c,0,2,0",
        "g,x,w\na,,1\nb,1,3\nc,1,0\n",
        "hist -c x -b 0,2 --by g -w w",
        "1 missing"
      )
    end
  )

  it("sets files side by side, empty ones too", function()
    local a, b, c = h.path("a", "1\n"), h.path("b", ""), h.path("c", "3\n3\n")
    local by_file =
      bw.deserialize(run(("binwise hist --by-file -b 2 -f json %s %s %s"):format(c, b, a)))
    for path, counts in pairs({ [a] = { 1, 0 }, [b] = { 0, 0 }, [c] = { 0, 2 } }) do
      h.same(counts, by_file:at("group", path):counts())
    end
  end)

  it(
    "gives means, with empty fields for what does not exist",
    function()
      gives(
        "lo,hi,count,mean,std 1,2,2,2.5,2.1213203435596424 2,3,0,, 3,4,2,13,9.899494936611665",
        PETS,
        "hist -c age --width 1 --mean mass",
        "1 without a sample"
      )
    end
  )

  it("puts edges at multiples of a width", function()
    gives(
      "lo,hi,count -0.1,0,1 0,0.1,0 0.1,0.2,0 0.2,0.3,0 0.3,0.4,1",
      "-0.05\n0.3\n",
      "hist --width 0.1"
    )
    gives(
      "lo,hi,count 0,5,0 5,10,1",
      "10\n11\n-1\n",
      "hist --width 5 -r 1 10",
      "outside: 1 below, 1 above"
    )
    gives("lo,hi,count", "v\n", "hist --width 5 -c v")
    fails("more than 16777216 bins", on("0\n1e12\n", "hist --width 1"))
  end)

  it("chooses round widths, and whole ones for whole data", function()
    local function width(content, rule)
      return bw.deserialize(run(on(content, "hist -f json -b " .. rule))):axes()[1].width
    end
    local hundred = table.concat(bw.arange(0, 100):totable(), "\n")
    assert.same({ 1, 0.1, 5, 10, 0.1, 1 }, {
      width("1\n3\n", "nice"),
      width("1\n2.5\n", "nice"),
      width(hundred, "nice"),
      width(hundred, "sqrt"),
      width("7.5\n", "fd"),
      width("NA\n", "auto"),
    })
    assert.matches("\n2 counted", run(on("0.3\n0.30000000000000004\n", "hist -b nice")))
  end)

  it("makes one axis logarithmic", function()
    local saved = run(on("x,y\n1,1\n9,9\n", "hist -c x -c y --log-y -f json"))
    local axes = bw.deserialize(saved):axes()
    assert.same({ "regular", "log" }, { axes[1].kind, axes[2].kind })
  end)

  local DAYS = "t,y\n2016-02-28T23:59:59Z,1\n2016-02-29T01:30:00+01:00,3\n2016-04-01,5\n"

  it("counts over time", function()
    gives(
      "lo,hi,count 2016-02-01,2016-03-01,2 2016-03-01,2016-04-01,0 2016-04-01,2016-05-01,1",
      DAYS,
      "hist -c t --every month"
    )
    gives(
      "lo,hi,count,mean,std 2016-01-01,2017-01-01,3,3,2",
      DAYS,
      "hist -c t --every year --mean y"
    )
    gives(
      "lo,hi,count 2016-02-22,2016-02-29,1 2016-02-29,2016-03-07,1",
      DAYS,
      "hist -c t --every week -r 2016-02-28 2016-03-07",
      "1 above"
    )
    gives(
      "lo,hi,count 1969-12-31T23:00:00Z,1970-01-01T00:00:00Z,1",
      "31.12.69 23:59\n",
      "hist --every hour --time-format '%d.%m.%y %H:%M'"
    )
    assert.matches(
      "^t\n2016%-02  2 █%S+\n2016%-03  0\n",
      run(on(DAYS, "hist -c t --every month"))
    )
    assert.matches(">2016%-03%-07</text>", run(on(DAYS, "hist -c t --every day -f svg")))
    fails(
      "ambiguous, as the day or the month may come first; give --time-format '%d/%m/%Y'",
      on("01/02/2015\n", "hist --every day")
    )
    fails("for times give --every", on(DAYS, "hist -c t"))
  end)

  it("counts over seconds, and multiples of a unit", function()
    gives(
      "lo,hi,count 2016-02-28T23:15:00Z,2016-02-29T00:00:00Z,1 2016-02-29T00:00:00Z,2016-02-29T00:45:00Z,1",
      DAYS,
      "hist -c t --every '45 minutes' --where 'y < 5'"
    )
    gives(
      "lo,hi,count 2016-01-01,2016-04-01,2 2016-04-01,2016-07-01,1",
      DAYS,
      "hist -c t --every '3 months'"
    )
    gives(
      "lo,hi,count 2016-02-28T23:59:59Z,2016-02-29T00:00:00Z,1",
      DAYS,
      "hist -c t --every second --where 'y == 1'"
    )
    fails('such as "hour" or "5 minutes"', "binwise hist --every fortnight")
  end)

  it("takes expressions, and several groups", function()
    local words = "hist -c 'mass / age' -b 0,3,9 --by home --by 'age > 1' --where 'mass > 0'"
    gives(
      "group1,group2,lo,hi,count a,false,0,3,1 a,false,3,9,0 a,true,0,3,1 a,true,3,9,1 b,false,0,3,0 b,false,3,9,1",
      PETS,
      words,
      "1 missing"
    )
    assert.matches("\nhome, age > 1: a, true\n", run(on(PETS, words)))
  end)

  it("merges counts over different months and days", function()
    local earlier = "t,y\n2015-12-31,7\n"
    for _, unit in ipairs({ "month", "year", "day" }) do
      local words, a, b = "hist -c t --by y --every " .. unit, h.path("a.json"), h.path("b.json")
      run(on(DAYS, words .. " -o " .. a) .. " && " .. on(earlier, words .. " -o " .. b))
      assert.equal(
        run(on(DAYS .. earlier:sub(5), words .. " -f csv")),
        run(("binwise merge %s %s -f csv"):format(a, b))
      )
    end
  end)
end)

describe("count #process", function()
  it("lists text from the most frequent down, with ties in byte order", function()
    gives("value,count cat,3 Dog,1 dog,1", PETS, "count -c kind", "1 missing")
    gives(
      "group,value,count a,Dog,1 a,cat,1 b,cat,2",
      PETS,
      "count -c kind --by home --top 2",
      "1 missing"
    )
    gives("value1,value2,count cat,b,2 Dog,a,1", PETS, "count -c kind -c home --top 2", "1 missing")
    gives(
      "value,count,mean,std a,3,9,9.848857801796104 b,2,4.5,0.7071067811865476",
      PETS,
      "count -c home --mean mass",
      "1 without"
    )
    gives("value,count b,2 a,1", "b\na\nb\n", "count")
    gives("value,count 007,1 7,1 x,1", "7\n007\nx\n", "count --text 1")
    gives("value,count 7,2 x,1", "7\n7\nx\n", "count", "column 1 is taken as text, as line 3")
    fails("--range is for ids", on(PETS, "count -c kind -r 0 2"))
  end)

  it("reads a file again if a column turns out to be text, which a pipe cannot be", function()
    local content = "k,x\n" .. ("1,a long field to fill the first piece\n"):rep(60000)
    local late, coded = h.path("a", content .. "a,1\n"), h.path("b", "k,x\n007,a\n")
    gives("value,count 1,60000 a,1", content .. "a,1\n", "count -c k", '"k" is taken as text')
    assert.matches("\nk +60001 +0 +2 ", run("binwise stats " .. late))
    assert.matches("\n007,1\n", run(on(content, "count -c k -f csv") .. " " .. coded))
    fails(
      'line 60002, column "k": "a" is not a number; give --na a',
      "cat " .. late .. " | binwise stats"
    )
    assert.matches("\nk +60001 +0 +2 ", run("cat " .. late .. " | binwise stats --text k"))
  end)

  it("shows the top values, and saves and merges all", function()
    local a, b = h.path("a.json"), h.path("b.json")
    assert.matches(
      "^kind\ncat  3 █%S+\nthe 1 largest of 3",
      run(on(PETS, "count -c kind --top 1 -o " .. a))
    )
    assert.equal("", run(on("kind\nemu\ndog\ndog\ndog\n", "count -c kind -q -o " .. b)))
    assert.equal(
      "value,count\ndog,4\ncat,3\nDog,1\nemu,1\n",
      run(("binwise merge %s %s -f csv"):format(a, b))
    )
  end)

  it("keeps apart integers that float64 cannot hold, or says that it cannot", function()
    local ids = "9007199254740993\n9007199254740992\n9007199254740993\n10\n9.0\n"
    gives("value,count 9007199254740993,2 10,1 9,1 9007199254740992,1", ids, "count --values")
    fails("binwise count --values keeps such values apart", on(ids, "count"))
    assert.matches("float64 cannot hold", select(2, command.table_of(ids, "hist")))
    assert.matches("float64 cannot hold", select(2, command.table_of(ids, "stats")))
    gives("value,count 18446744073709551615,1", "18446744073709551615\n", "count --values")
    fails("is not an integer that fits int64", on("1.5\n", "count --values"))

    local npy = h.path("a.npy")
    bw.save_npy(
      npy,
      { { h.int64(2 ^ 53, 1), 5 }, { h.int64(2 ^ 53), 5 }, { h.int64(2 ^ 53, 1), 10 } }
    )
    assert.equal(
      "group,value,count\n10,9007199254740993,1\n5,9007199254740992,1\n5,9007199254740993,1\n",
      run("binwise count --values -c 1 --by 2 -f csv " .. npy)
    )
    assert.matches("float64 cannot hold", select(2, h.shell("binwise stats " .. npy)))
  end)

  it("counts a million distinct values, past which stats gives up", function()
    assert.equal("value,count\n1,1\n", run("seq 1048577 | binwise count --text 1 --top 1 -f csv"))
    assert.matches("1048577 +0 +over 1048576\n", run("seq 1048577 | binwise stats --text 1"))
  end)

  it("picks the same values for a picture as for CSV, in each group", function()
    local content = "g,v\nA,x\nA,x\nA,z\nB,y\n"
    gives("group,value,count A,x,2 B,y,1", content, "count -c v --by g --top 1")
    local expected =
      "^g, v\nA, x  2 █%S+\nB, y  1 █%S+\nthe 1 largest in each group, of 3 categories, by count\n4 counted"
    assert.matches(expected, run(on(content, "count -c v --by g --top 1")))
    assert.matches(
      expected,
      run(on(content, "count -c v --by g -f json") .. " | binwise show --top 1")
    )
  end)

  it("keeps text as text", function()
    local hostile = 'v\n=1+1\n-inf x\n@a\n"\27[2J,<b>"\n-2\n'
    gives("value,count \"�[2J,<b>\",1 -2,1 '-inf x,1 '=1+1,1 '@a,1", hostile, "count -c v")
    for _, words in ipairs({ "count -c v", "stats -c v", "count -c v -f svg", "stats -c v -f svg" }) do
      local output = run(on(hostile, words))
      assert.is_nil(output:find("\27") or words:find("svg") and output:find("<b>"))
    end
    gives(
      "group,column,count,missing,mean,std,min,p50,max '=a,'@x,1,0,1,,1,1,1",
      "g,@x\n=a,1\n",
      "stats --by g --quantiles 0.5"
    )
    gives("value,count caf�,1", "v\ncaf\233\n", "count -c v", "not UTF-8")
  end)
end)

describe("the command #process", function()
  it("reads columns between runs of blanks", function()
    gives("lo,hi,count 10,15,3 15,20,12", "      3 10\n     12 20\n", "hist -c 2 -w 1 -b 2")
    gives("value,count New York,3 Oslo,2", "  3 New York\n  2 Oslo\n", "count -c 2 -w 1")
    gives("value,count sh -c x,1 top,1", " PID CMD\n   1 sh -c x\n  20 top\n", "count -c cmd")
  end)

  it("skips bad rows when told to, and counts each once", function()
    local content = 'x,y\n1,a\noops,b\n2\n?,c\n"3"3,d\n-999.0,e\n3,f\n'
    gives(
      "lo,hi,count 1,3,2",
      content,
      "hist -c x -b 1 --skip-bad --na '?' --na -999",
      "3 bad row(s) skipped, the first in "
    )
    fails("or --skip-bad", on(content, "hist -c x"))
  end)

  it("takes a decimal comma that can be nothing else", function()
    gives("lo,hi,count 1.5,2.125,2", "a;x\nb;1,5\nc;2,125\n", "hist -c x -b 1")
    fails("--decimal ,", on("a;x\nb;1,500\nc;2,125\n", "hist -c x"))
  end)

  it("says what it doubts", function()
    gives("value,count c,1", "a,b\nc,d\n", "count -c 1", "line 1 is taken for a header")
    gives(
      "lo,hi,count 4,6,2",
      "land,1990,1991\na,4,5\nb,6,7\n",
      "hist -c 2 -b 1",
      "line 1 is taken for a header"
    )
    gives("lo,hi,count 1985,1990,2", "a,1990,1991\nb,1985,2000\n", "hist -c 2 -b 1")
    gives(
      "value,count sun,20 Sun.,1",
      ("sun\n"):rep(20) .. "Sun.\n",
      "count",
      '"Sun." is counted apart from "sun"'
    )
    gives("value,count a,2", "a,b\na,d\n", "count -c 1")
    gives("lo,hi,count 1,2,2", "k,x\na,1\nb,2\nTotal,3\n", "hist -c x -b 1", "is a total")
    gives("lo,hi,count 1,2,2", "k,x\na,1\nb,2\nTotal,9\n", "hist -c x -b 1 --skip-last")
    gives("lo,hi,count 1,9,3", "k,x\na,1\nb,2\nTotal,9\n", "hist -c x -b 1 --skip-last 0")
    gives(
      "value,count 1,1 2,1 kg,1",
      "x\nkg\n1\n2\n",
      "count -c x",
      'column "x" is taken as text, as line 2 has no number'
    )
  end)

  it("has good manners", function()
    assert.equal("binwise " .. bw.version() .. "\n", run("binwise --version"))
    assert.equal(
      "lo,hi,count\n1,2,2\n",
      run("seq 2 | gzip | binwise hist -b 1 -f json | binwise show -f csv")
    )
    fails('numbers are in "age", "mass"', on(PETS, "hist"))
    fails("--quiet needs --output", "binwise hist -q")
    fails("'--mean' must be used at most 1 time", "binwise hist -c 1 --mean 2 --mean 3")
    fails("--every leaves nothing for --bins", "binwise hist --every day -b 3")
    fails("--delimiter must be", "binwise hist --delimiter ab")
    fails("Bad file descriptor", "seq 9 | binwise hist >&-")
    local path = h.path("a.csv", "1\n")
    fails("is also the input", ("binwise hist -o %s <%s"):format(path, path))
    fails(
      "is also the input",
      ("binwise stats -o %s %s"):format(path, (path:gsub("a.csv", "./a.csv")))
    )
    assert.equal("1\n", h.read(path))
  end)

  it("ends at Ctrl-C while it waits", function()
    local line = "sleep 1 | timeout --foreground --preserve-status -s INT 0.5 binwise hist; echo $?"
    assert.equal("130\n", run(line))
  end)
end)
