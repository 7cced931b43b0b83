local bw = require("binwise")
local command = require("spec.support.command")
local h = require("spec.support.helpers")

local MPIRUN, fails, run = command.MPIRUN, command.fails, h.output_of

describe("the command #process", function()
  local csv = h.path("a b.csv", "id,Mass,w\n1,-2,1\n1,0,2\n3,NA,4\n2,2,\n3,9,8\n")
  local file = h.quote(csv)

  it(
    "draws bars that fit, and says where every value went",
    function()
      assert.equal(
        "mass\n[-2,  0)  1 ██████\n[ 0,  2]  2 ████████████\noutside: 1 above\n3 counted, 1 outside, 1 missing\n",
        run("COLUMNS=24 binwise hist " .. file .. " --column mass --bins 2 --range -2 2")
      )
    end
  )

  it("finds the range, from files and from a pipe", function()
    local expected = "lo,hi,count\n-2,3.5,6\n3.5,9,2\n"
    assert.equal(expected, run(("binwise hist %s %s -c mass -b 2 -f csv"):format(file, file)))
    assert.equal(
      expected,
      run(("cat %s | binwise hist - <(cat %s) -c 2 -b 2 -f csv"):format(file, file))
    )
    assert.equal(
      "lo,hi,count\n1,10,1\n10,100,2\n",
      run("printf '0\\n1\\n10\\n100\\ninf\\n' | binwise hist - --log -b 2 -f csv")
    )
    assert.equal("lo,hi,count\n6.5,7.5,1\n", run("echo 7 | binwise hist - -b 1 -f csv"))
  end)

  it("counts a decimal under the label that starts with it", function()
    local lines, expected = {}, { "lo,hi,count" }
    for tenths = -100, 399 do
      lines[#lines + 1] = ("%.1f\n"):format(tenths / 10)
      expected[#expected + 1] = ("%g,%g,1"):format(tenths / 10, (tenths + 1) / 10)
    end
    local path = h.path("tenths.txt", table.concat(lines))
    assert.equal(
      table.concat(expected, "\n") .. "\n",
      run("binwise hist -r -10 40 -b 500 -f csv " .. path)
    )
    assert.matches("[0.3, 0.4)  1", run("echo 0.3 | binwise hist - -r 0 1"), 1, true)
    assert.matches(
      "\n32,64,1\n",
      run("printf '1\\n32\\n1024\\n' | binwise hist - --log -f csv"),
      1,
      true
    )
  end)

  it("widens a found range that is too narrow for its bins", function()
    assert.equal(
      "lo,hi,count\n0.6,1.1,0\n1.1,1.6,1\n",
      run("echo 1.1 | binwise hist - -b 2 -f csv")
    )
    for _, values in ipairs({
      "0.3 0.30000000000000004",
      "1e17 100000000000000016",
      "5e-324 1e-323",
      "5e-324 5e-324",
      "1.7976931348623155e308 1.7976931348623157e308",
      "0.9999999999999999 1.0000000000000002",
    }) do
      for _, flags in ipairs({ "", "-b 1000", values:find("^5e") and "" or "--log" }) do
        assert.matches(
          "\n2 counted, 0 outside",
          run(("printf '%%s\\n' %s | binwise hist - %s"):format(values, flags))
        )
      end
    end
    fails("no finite, distinct", "echo 1 | binwise hist - -r 0.3 0.30000000000000004")
  end)

  it("reads a file again when the temporary file has no room", function()
    local long = h.path("long.txt", ("1\n2\n"):rep(12e5))
    assert.equal(
      "lo,hi,count\n1,2,2400000\n",
      run("trap '' XFSZ; ulimit -f 8; binwise hist -b 1 -f csv " .. long)
    )
    fails("with --range none is needed", "trap '' XFSZ; ulimit -f 8; binwise hist - <" .. long)
    fails("cannot keep standard input", "trap '' XFSZ; ulimit -f 8; binwise stats <" .. long)
  end)

  it("takes weights, densities, edges and a second column", function()
    local output, remark = h.shell("binwise hist " .. file .. " -c mass -w w -b -2,0,10 -f csv")
    assert.equal("lo,hi,count\n-2,0,1\n0,10,10\n", output)
    assert.matches("1 row(s) with a missing weight", remark, 1, true)
    assert.equal(
      "lo,hi,density\n1,3,0.5\n",
      run("binwise hist " .. file .. " -c id -b 1 --density -f csv")
    )
    assert.equal(
      "lo1,hi1,lo2,hi2,count\n1,2,0,9,1\n2,3,0,9,2\n",
      run("binwise hist " .. file .. " -c id -c mass -b 2 -b 1 -r 1 3 -r 0 9 -f csv")
    )
  end)

  it("takes digits for a position, unless told that they are a name", function()
    local years = "printf 'id,3,2\\n0,5,7\\n' | binwise count - -f csv "
    assert.equal("lo,hi,count\n5,6,1\n", run(years .. "--header --column 2"))
    assert.equal("lo,hi,count\n7,8,1\n", run(years .. "--column-named 2"))
  end)

  it("counts ids, in CSV and .npy", function()
    local npy = h.path("ids.npy")
    bw.save_npy(npy, bw.tensor({ { 1, 3 }, { 1, 2 } }, "int16"))
    assert.equal(
      "lo,hi,count\n1,2,2\n2,3,1\n3,4,2\n",
      run("binwise count " .. file .. " -c id -f csv")
    )
    assert.equal(
      "lo,hi,count\n1,2,2\n2,3,1\n3,4,1\n",
      run("cat " .. npy .. " | binwise count - -f csv")
    )
    assert.equal(
      "lo,hi,count\n0,1,0\n1,2,2\n",
      run("binwise count " .. npy .. " -c 1 -r 0 2 -f csv")
    )
    local cut = h.path("cut.npy", (h.read(npy):gsub("False", "True "):sub(1, -2)))
    fails("truncated", "binwise count -c 1 " .. cut)
    fails("truncated", "binwise count -c 1 <" .. cut)
    fails("whole numbers, got 1.5", "echo 1.5 | binwise count -")
  end)

  it("tests the checksum of a compressed .npy, though the array ends well before it", function()
    local npy = h.path("ids.npy")
    bw.save_npy(npy, bw.tensor({ 1, 1 }, "int16"))
    local packed = h.output_of(("head -c 300000 /dev/zero | cat %s - | gzip"):format(npy))
    assert.equal("lo,hi,count\n1,2,2\n", run("binwise count -f csv " .. h.path("a.gz", packed)))
    local damaged = packed:sub(1, -9) .. "four" .. packed:sub(-4)
    fails("damaged: incorrect data check", "binwise count " .. h.path("a.gz", damaged))
  end)

  it("refuses a .npy of no columns, or of more than its limit", function()
    local npy = h.path("a.npy")
    bw.save_npy(npy, bw.zeros({ 5, 0 }))
    fails("it has no columns", "binwise stats " .. npy)
    bw.save_npy(npy, bw.zeros({ 0, 1e9 }))
    fails("1000000000 columns, past the limit of 1048576", "binwise stats " .. npy)
  end)

  it("says what a table leaves out, whatever the weights", function()
    local gives, words = command.gives, "hist -c x -w w -b 1 -r 0 1"
    gives("lo,hi,count 0,1,inf", "x,w\n0,inf\n", words)
    gives("lo,hi,count 0,1,inf", "x,w\n0,inf\n2,3\n", words, "inf counted, 3 outside")
    gives("lo,hi,count 0,1,1e+20", "x,w\n0,1e20\n2,1\n", words, "1 outside")
    gives("lo,hi,count 0,1,1e+20", "x,w\n0,1e20\nNA,1\n", words, "1 missing")
    gives("lo,hi,count 0,1,1", "x,w\n0,1\n-1,2\n2,-2\n", words, "2 below, -2 above")
  end)

  it("gives each group its own density, and an empty field where there is none", function()
    local gives, words = command.gives, "hist -c x -w w -b 1 -r 0 2 --density"
    gives("group,lo,hi,density a,0,2, b,0,2,0.5", "g,x,w\na,1,inf\nb,1,3\n", words .. " --by g")
    gives("lo,hi,density 0,2,", "x,w\n1,0\n", words)
  end)

  it("writes, merges and shows", function()
    local json, svg, other = h.path("a.json"), h.path("a.svg"), h.path("b.json")
    run(
      ("binwise hist %s -c mass -b 1 -o %s && binwise hist %s -c id -o %s"):format(
        file,
        json,
        file,
        other
      )
    )
    local merged = bw.deserialize(run(("binwise merge %s %s -f json"):format(json, json)))
    assert.same({ 8, 2 }, { merged:total(), merged:nans() })
    assert.matches(
      "4 counted, 0 outside, 1 missing",
      run(("binwise show %s -o %s"):format(json, svg))
    )
    assert.matches("^<svg .*>mass</text>.*</svg>\n$", h.read(svg))
    fails("1 and 10 bins", ("binwise merge %s %s"):format(json, other))
  end)

  it("explains itself", function()
    assert.matches("Examples:\n +binwise hist", run("binwise --help"))
    assert.matches("isa +" .. bw.info().isa, run("binwise info"))
    assert.matches("avx512 +no\n", run("BINWISE_AVX512=0 binwise info"))
  end)

  it("fails with one plain line", function()
    fails("No such file", "binwise hist nowhere.csv")
    fails("Is a directory", "binwise hist /")
    fails("choose one with --column", "binwise hist " .. file)
    fails('no column "\\x1b[2J"', "binwise hist " .. file .. " -c $'\\e[2J'")
    fails("unknown option", "binwise hist - $'--\\e'")
    fails("bins must be at least 1", "binwise hist - -b 0")
    fails("LO below HI", "binwise hist - -r 2 1")
    fails("--output must end", "binwise hist - -o a.png")
    fails("No space left", "echo 1 | binwise hist - >/dev/full")
  end)

  it("shows progress only on a terminal", function()
    local slow = "(seq 500000; sleep 2.1; seq 100000) | binwise hist - -b 1 -f csv"
    assert.matches(
      "\r%d+ MB of standard input",
      run("script -qec " .. h.quote(slow) .. " /dev/null")
    )
  end)
end)

describe("show and merge", function()
  it("give categories as text, and a profile's means", function()
    local p, path = bw.profile(bw.axis.category({}, { grow = true })), h.path("p.json")
    p:add("=1+1", 1):add("=1+1", 3):add('a,"b\27', 5):add("-2", 0 / 0):save(path)
    assert.equal(
      'value,count,mean,std\n\'=1+1,2,2,1.4142135623730951\n"a,""b�",1,5,\n-2,0,,\n',
      run("binwise show -f csv " .. path)
    )
    assert.matches("^=1%+1 +2 ± 0.58 ", run(("binwise merge %s %s"):format(path, path)))
  end)
end)

describe("under MPI #process #mpi", function()
  local shards = {}
  for i = 1, 3 do
    local lines = { "x,w" }
    for _, value in ipairs(bw.random(i):normal(500, 3 * i):totable()) do
      lines[#lines + 1] = value .. "," .. value / 7
    end
    shards[i] = h.path("shard.csv", table.concat(lines, "\n") .. "\nNA,1\n")
  end
  local files = table.concat(shards, " ")

  it("the command gives one process's result, once", function()
    assert.equal(
      run("binwise hist -c x -f json " .. files),
      run(MPIRUN .. "binwise hist --mpi -c x -f json " .. files)
    )
    local alone = bw.deserialize(run("binwise hist -c x -w w -f json " .. files))
    h.close(
      alone:counts(),
      bw.deserialize(run(MPIRUN .. "binwise hist --mpi -c x -w w -f json " .. files)):counts()
    )
  end)

  it("a rank that fails ends the job with its message", function()
    local output, complaint, status = h.shell(
      MPIRUN .. "binwise hist --mpi -c x " .. files .. " " .. h.path("bad.csv", "x\noops\n")
    )
    assert.same({ "", 1 }, { output, status })
    assert.matches('bad.csv: line 2, column "x": "oops"', complaint, 1, true)
  end)

  it(
    "tensors and accumulators are summed, if the ranks agree on them",
    function()
      assert.equal(
        ("ok\n"):rep(4),
        h.output_of_lua(
          [[
      local mpi = require("binwise.mpi")
      local rank = mpi.rank()
      assert(tostring(mpi.sum(bw.tensor({ rank, 200 }, "uint8"))) == "int64[2] {6, 800}")
      local a = bw.accumulator(bw.axis.integer(0, 2)):add(1, rank == 2 and 0.5 or nil)
      assert(mpi.sum(a):variances()[2] == 3.25 and a:total() <= 1)
      assert(select(2, pcall(mpi.sum, bw.zeros(1 + rank))):find("must be the same on every rank"))
      assert(select(2, pcall(mpi.sum, bw.accumulator(bw.axis.regular(2, 0, 1 + rank)))):find("the axes"))
      local huge = bw.deserialize((bw.accumulator(bw.axis.integer(0, 1)):serialize():gsub("0,0,0", "0,2305843009213693952,0")))
      assert(select(2, pcall(mpi.sum, huge)):find("would pass what int64 holds"))
      assert(mpi.sum(rank == 0 and huge:reset() or huge):total() == 3 * 2LL ^ 61)
      local kinds = bw.axis.category({}, { grow = true })
      local p = mpi.sum(bw.profile(kinds, bw.axis.step(1)):add("rank " .. 3 - rank, rank, 1):add("all", 0, rank))
      assert(table.concat(p:categories(), ",") == "rank 3,all,rank 2,rank 1,rank 0" and #p:edges(2) == 5)
      assert(p:at(1, "all"):means()[1] == 1.5 and p:at(1, "all"):maxs()[1] == 3)
      local s = mpi.sum(rank == 1 and bw.sketch() or bw.sketch():add(10 ^ rank))
      assert(s:count() == 3 and s:sum() == 1101 and math.abs(s:quantile(0.5) - 100) < 1)
      assert(select(2, pcall(mpi.sum, rank == 3 and a or s)):find("do not merge: other must be a sketch"))
      io.write("ok\n")
      mpi.finalize()]],
          MPIRUN
        )
      )
    end
  )
end)
