-- agg, describe, histogram, value_counts, sort, head and save.
local Spool = require("binwise.frame.spool")
local bw = require("binwise")
local command = require("spec.support.command")
local frames = require("spec.support.frames")
local h = require("spec.support.helpers")
local order_statistics = require("binwise.frame.order_statistics")
local quantiles = require("binwise.frame.quantiles")

local T, refuses, scan, shown = h.T, h.refuses, frames.scan, frames.shown
local nan = 0 / 0

local function requests()
  return bw.frame({
    route = { "/b", "/a", "/b", "/b" },
    status = T({ 200, 503, 200, 500 }, "int16"),
    ms = T({ 4, 8, nan, 2 }),
  })
end

describe("a frame #device", function()
  it("aggregates by any keys", function()
    assert.equal(
      "route:category{/a,/b,/b} failed:bool{true,false,true} n:int64{1,2,1} count(ms):int64{1,1,1} rate:number{62.875,100,250}",
      shown(
        requests():agg(
          { "count() as n", "count(ms)", "sum(status) / sum(ms) as rate" },
          { by = { "route", "status >= 500 as failed" } }
        )
      )
    )
    assert.equal(
      "sum(status):int64{0} median(ms):number{nan} min(status):int64{nan}",
      shown(requests():where("ms > 9"):agg({ "sum(status)", "median(ms)", "min(status)" }))
    )
  end)

  it("sorts by several keys, with missing values last, before or after its other steps", function()
    local f = requests():sort("ms", { descending = true })
    assert.equal("ms:number{8,4,2,nan}", shown(f:select("ms")))
    assert.equal(
      "status:number{200,500}",
      shown(f:sort("route", { descending = true }):select("status"):head(2))
    )
    assert.equal("twice:number{8,4}", shown(f:where("ms < 5"):select("2 * ms as twice")))
    assert.same({ 0, 4 }, { f:head(0):count(), f:head(9):count() })
  end)

  it("makes histograms and counts values", function()
    local by_route = requests():histogram("ms", { bins = 2, by = "route" })
    h.same({ { 0, 1 }, { 2, 0 } }, by_route:counts())
    assert.same(
      { { "/a", "/b" }, { 2, 5, 8 }, 1 },
      { by_route:categories(1), by_route:edges(2):totable(), by_route:nans() }
    )
    local rows, totals = requests():value_counts("ms", { top = 2 })
    assert.equal("value:number{2,4} count:int64{1,1}", shown(rows))
    assert.equal("3 counted, 0 outside, 1 missing", (bw.plot.summary(totals)))
  end)

  it(
    "describes its columns",
    function()
      assert.equal(
        "column:category{ms,route} count:int64{3,4} missing:int64{1,0} p50:number{4,nan} distinct:number{nan,2} value1:category{false,/b}",
        shown(
          requests()
            :describe({ columns = { "ms", "route" }, commonest = 1 })
            :select("column", "count", "missing", "p50", "distinct", "value1")
        )
      )
    end
  )
end)

describe("a frame", function()
  it("keeps integers exact, and means between their extremes", function()
    local most = h.int64(-2 ^ 63, -1)
    local f =
      bw.frame({ n = { most, most, -most }, x = { 1e308, 1.5e308, -1e308 }, c = { 0.1, 0.1, 0.1 } })
    local found = f:agg({ "sum(n) as n", "mean(x) as x", "mean(c) as c", "std(c) as s" }):collect()
    assert.same({ true, 0.1, 0 }, { found.n[1] == most, found.c[1], found.s[1] })
    h.close({ 5e307 }, found.x, 1e-15)
    refuses("would pass what int64 holds", f.agg, f:where("n > 0"), "sum(n)")
    local far = bw.frame({ x = { 1e15, 1e15 + 1, 1e15 + 3 }, y = { 5, 3, -1 } })
    assert.equal("r:number{-1}", shown(far:agg("corr(x, y) as r")))
  end)

  it("counts empty text in the missing group of a histogram", function()
    local k = bw.categorical(bw.tensor({ 1, 0, -1 }, "int32"), { "a", "" })
    local found = bw.frame({ k = k, x = { 1, 2, 3 } }):histogram("x", { by = "k", bins = 2 })
    assert.same({ "a", "" }, found:categories(1))
    assert.same({ { 0, 1 }, { 1, 1 } }, found:counts():totable())
  end)

  it("orders long texts that share their starts by their bytes", function()
    local pick, texts, is_listed = h.picker(1), {}, {}
    while #texts < 3000 do
      local text = ("shared start "):rep(pick({ 0, 1, 20 }))
      for _ = 1, pick(0, 12) do
        text = text .. pick({ "a", "\0", "\255", "aaaaaaa" })
      end
      texts[#texts + 1], is_listed[text] = not is_listed[text] and text or nil, true
    end
    local found = frames.listed(bw.frame({ k = texts }):agg({}, { by = "k" }):collect().k)
    table.sort(texts)
    assert.same(texts, found)
  end)

  it("refuses groups past the limit, and what is no aggregate", function()
    local f, limit =
      bw.frame({ x = bw.arange(0, 2000), k = bw.arange(0, 2000) % 40 }), bw.max_bins()
    finally(function() bw.set_max_bins(limit) end)
    refuses('"x" must be inside an aggregate', f.agg, f, "x + count()")
    refuses('unknown function "avg"', f.agg, f, "avg(x)")
    refuses("q must be a number from 0 to 1", f.agg, f, "quantile(x, 99)")
    refuses("corr takes 2 arguments, got 1", f.agg, f, "corr(x)")
    refuses("named twice", f.agg, f, "max(x) as x", { by = "x" })
    bw.set_max_bins(1000)
    refuses(
      "more than 1000 groups, which is the limit that bw.set_max_bins sets",
      f.agg,
      f,
      "count()",
      { by = "x" }
    )
    refuses(
      "bw.set_max_bins",
      f.agg,
      f:where("x < 100"),
      "count()",
      { by = { "x", "k" }, wide = true }
    )
  end)

  it("prints as a table, but does not use up a pipe", function()
    assert.equal(
      " ms  route  status\n  4  /b        200",
      tostring(requests():select("ms as ` ms`", "route", "status"):head(1))
    )
    assert.matches("\nthe first 50 of 60 rows$", tostring(bw.frame({ x = bw.arange(0, 60) })))
    local piped = bw.scan(frames.stream_of("x\n1\n"))
    assert.same({ "frame of x", 1 }, { tostring(piped), piped:count() })
  end)
end)

describe("a frame of files", function()
  it("has exact quantiles however few values it may hold", function()
    local random, shares = bw.random(1), { 0, 0.01, 0.5, 0.77, 1 }
    local all = {
      random:normal(3001),
      random:integers(2000, -2, 3):cast("float64"),
      bw.concat({ random:uniform(999, -700, 700):exp(), { -1.7e308, 1.7e308, 5e-324, -0.0 } }),
      1 + random:integers(500, 0, 40) * 2 ^ -52,
      bw.tensor({ 4 }),
      bw.tensor({ nan }),
    }
    local paths = {}
    for k, values in ipairs(all) do
      paths[k] = h.path("a.csv")
      bw.frame({ x = values }):select("x", k .. " as k"):save(paths[k])
    end
    local usual = { Spool.most_held, quantiles.most_held, order_statistics.most_sorted }
    local function allow(limits)
      Spool.most_held, quantiles.most_held, order_statistics.most_sorted = unpack(limits)
    end
    finally(function() allow(usual) end)
    for _, limits in ipairs({ { 0, 0, 0 }, { 0, 0, 200 }, { 3e4, 3001, 0 }, usual }) do
      allow(limits)
      local found = bw.scan(paths):describe({ by = "k", quantiles = shares }):collect()
      for k, values in ipairs(all) do
        local own = { found.p0[k], found.p1[k], found.p50[k], found.p77[k], found.p100[k] }
        h.same(own, values:quantile(shares))
      end
    end
  end)

  it("keeps only the texts of the groups that occur, and only the rows that head wants", function()
    local function peak_of(rows, call)
      local lines, path, peak = require("string.buffer").new():put("id,x\n"), h.path("a.csv"), 0
      for i = 1, rows do
        lines:putf("a long text that is in no other row of the file %d,%d\n", i, i % 50000)
      end
      h.write(path, lines:get())
      local before = h.settled_bytes()
      local f = bw.scan(
        path,
        { progress = function() peak = math.max(peak, h.settled_bytes() - before) end }
      )
      assert.equal(rows / 50000, call(f):count())
      return peak
    end
    for _, call in ipairs({
      function(f) return f:where("x == 7"):agg("count()", { by = "id" }) end,
      function(f) return f:sort("x"):head(20):where("x == 0") end,
    }) do
      assert.is_true(peak_of(9e5, call) < 1.1 * peak_of(3e5, call))
    end
  end)

  it("is saved in each format of text, and a failure leaves the old file", function()
    local f =
      scan('{"t":"2024-01-01T00:00:00.25Z","k":"a,\\"b\\nc","id":9007199254740993}\n{"x":1.5}')
    for _, name in ipairs({ "a.csv", "a.jsonl", "a.json" }) do
      local path = h.path(name)
      f:save(path)
      assert.equal(shown(f), shown(bw.scan(path)))
      local bad = scan("x\n" .. ("1\n"):rep(3e6) .. "oops\n")
      refuses("is not a number", bad.save, bad, path)
      assert.equal(shown(f), shown(bw.scan(path)))
    end
    refuses("must end in .csv", f.save, f, h.path("a.xlsx"))
  end)

  it("gives every rank of MPI the answers of one process #process #mpi", function()
    local paths = {}
    for k, content in ipairs({ "k,x\nb,1\na,2\n", "x,k\n2,c\n8,\n", "k,x\nb,5\n", "", "k,x\na,2\n" }) do
      paths[k] = ("%q"):format(h.path("a.csv", content))
    end
    local script = ([[
      local f, sketch = bw.scan({ %s }, { mpi = %%s }), bw.sketch():add(1)
      f:fill({ { sketch, "x" } })
      io.write(table.concat({
        f:count(), sketch:count(), sketch:sum(), tostring(f:histogram("x", { by = "k", bins = 2 }):counts()),
        tostring(f:agg({ "median(x)", "distinct(x)", "sum(x)" }, { by = "k" })),
        tostring(f:describe({ commonest = 2 })), tostring(f:sort("x"):head(4)), tostring(f:collect().x),
      }, " "):gsub("%%%%s+", " ") .. "\n")
      require("binwise.mpi").finalize()]]):format(table.concat(paths, ", "))
    local alone = h.output_of_lua(script:format("false"))
    assert.matches("^6 7 21 .* b 3 2 6 .*{1, 2, 2, 8, 5, 2}\n$", alone)
    assert.equal(alone:rep(4), h.output_of_lua(script:format("true"), command.MPIRUN))
  end)
end)
