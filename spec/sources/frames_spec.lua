-- Frames of files.
local ffi = require("ffi")
local bw = require("binwise")
local frames = require("spec.support.frames")
local h = require("spec.support.helpers")

local scan, shown = frames.scan, frames.shown

local LOG = "time,route,status,ms,zip\n"
  .. "2024-02-28T23:59:00Z,/a,200,1.5,007\n2024-02-29T10:20:30Z,/b,503,,010\n2024-03-01,,500,4,NA\n"

local function kinds() return bw.accumulator(bw.axis.category({}, { grow = true })) end

describe("a frame of a file", function()
  it("filters, derives and selects", function()
    local f = scan(LOG)
    assert.same({ "time", "route", "status", "ms", "zip" }, f:names())
    assert.same({ "time", "category", "number", "number", "category" }, f:types())
    local variables = { least = 500 }
    local errors =
      f:where("status >= least", variables):with("ms", "ms * 2"):with("late", "time + 60")
    variables.least = 0
    assert.equal(
      "ms:number{nan,8} route:category{/b,false} late:time{1709202090,1709251260}",
      shown(errors:select("ms", "route", "late"))
    )
    assert.same({ 2, 3 }, { errors:count(), f:count() })
    assert.equal("ms:number{}", shown(f:where("false"):select("ms")))
    h.refuses('unknown name "route"', f.where, f:select("ms"), "route == '/a'")
    h.refuses("made of columns and single values", f.where, f, bw.tensor({ true, false, true }))
  end)

  it("reads a column as what it is used for, and no other column", function()
    local f = scan(LOG)
    assert.equal(1, f:where("zip > 8"):count())
    assert.equal(1, f:where("zip == '007' and startswith(status, '2') and status == '200'"):count())
    assert.equal(2, f:where("time >= '2024-02-29'"):count())
    h.refuses("is not a time such as", f.where, f, "time > 'soon'")
    local routes = f:where("route > 1")
    h.refuses('line 2, column "route": "/a" is not a number', routes.count, routes)
    h.refuses("na = ", routes.count, routes)
    local dates = scan("t,x\n01/02/2015,1\n"):where("'2015-01-15' < t")
    h.refuses('give time_format = "%d/%m/%Y"', dates.count, dates)
    local bad_further_on = scan("a,b\n" .. ("1,2\n"):rep(6e5) .. "3,oops\n")
    assert.equal(1, bad_further_on:where("a == 3"):count())
  end)

  it("fills in one pass what a frame in memory does", function()
    local pick, lines = h.picker(1), { "k,x,w,note" }
    for i = 2, 150000 do
      lines[i] = ("k%d,%d,%d,some more text to make several pieces"):format(
        pick(1, i),
        pick(0, 99),
        pick(1, 3)
      )
    end
    local f = scan(table.concat(lines, "\n")):select("k", "x", "w")
    local function filled(frame)
      local along = bw.axis.regular(10, 0, 100)
      local by_key, by_digit, weighted, means =
        kinds(), kinds(), bw.accumulator(along), bw.profile(along)
      frame:where("x ~= 7"):fill({
        { by_key, "k" },
        { by_digit, "extract(k, '(.)$')", where = "w > 1" },
        { weighted, "x", weights = "w" },
        { weighted, "99 - x" },
        { means, "x", sample = "w" },
      })
      return { by_key:serialize(), by_digit:serialize(), weighted:serialize(), means:sums():bytes() }
    end
    local rows, chunks = 0, 0
    for chunk in f:chunks() do
      rows, chunks = rows + #chunk.x, chunks + 1
      assert.equal(lines[rows + 1]:match("^k%d+"), chunk.k.values[chunk.k.codes[-1] + 1])
    end
    assert.is_true(rows == 149999 and chunks > 1)
    assert.is_true(table.concat(filled(bw.frame(f:collect()))) == table.concat(filled(f)))
  end)

  it("changes no accumulator if a late row is bad", function()
    local f, a, b =
      scan("k,x\n" .. ("a,1\n"):rep(12e5) .. "b,oops\n"), kinds():add("z"), bw.sketch()
    local before = a:serialize()
    h.refuses("line 1200002", f.fill, f, { { a, "k" }, { b, "x" } })
    assert.same({ before, 0 }, { a:serialize(), b:count() })
  end)

  it("may be of several files, in any formats, with columns found by name", function()
    local npy = h.path("a.npy")
    local paths = {
      h.path("a", ""),
      h.path("a", "k,x\n"),
      h.path("a", "x,k\n1,a\n"),
      h.path("a", '{"k":7,"x":2}'),
    }
    assert.equal("x:number{1,2} k:category{a,7}", shown(bw.scan(paths)))
    local other = bw.scan({ paths[3], h.path("other.csv", "y\n1\n") })
    h.refuses('other.csv: there is no column "x"', other.collect, other)
    assert.same({ {}, 0 }, { scan(""):names(), scan(""):count() })
    bw.save_npy(npy, bw.tensor({ { 1, 2 }, { 3, 4 } }, "int8"))
    assert.equal("2:number{4}", shown(bw.scan(npy):where("`1` > 1"):select("2")))
    h.refuses("paths must not be empty", bw.scan, {})
    h.refuses("one dimension and one length", bw.scan, "spec/fixtures/stored.npz")
  end)

  it("may be of an .npz archive", function()
    local function member(name, t)
      local path = h.path("a.npy")
      bw.save_npy(path, t)
      return { name .. ".npy", h.read(path) }
    end
    local content = require("spec.support.zip").of({
      member("b", { true, false }),
      member("a", bw.tensor({ 1, 2 }, "int64")),
    })
    assert.equal("a:int64{1} b:bool{true}", shown(scan(content):where("b")))
  end)

  it("of a reader that gives a few bytes at a time has all its rows", function()
    local whole = frames.stream_of(LOG)
    assert.equal(3, bw.scan({ read = function() return whole:read(1) end }):count())
  end)

  it("of a pipe can be read once", function()
    local f = bw.scan(frames.stream_of(LOG))
    assert.equal(3, f:count())
    h.refuses("can be read only once", f.count, f)
  end)

  it("leaves no file open, and no memory in use", function()
    local function open_files()
      return #h.output_of(
        "ls /proc/$PPID/fd /proc/" .. h.read("/proc/self/stat"):match("%d+") .. "/fd"
      )
    end
    local path = h.path("a", LOG)
    local bytes, files = h.settled_bytes(), open_files()
    for _ = 1, 50 do
      bw.scan(path):where("ms > 1"):collect()
      pcall(function() return bw.scan(path):where("route > 1"):count() end)
    end
    assert.is_true(open_files() < files + 20)
    assert.equal(bytes, h.settled_bytes())
  end)
end)

describe("an Arrow stream", function()
  it("carries every type and its missing values, there and back", function()
    local f = scan(
      '{"x":1.5,"t":"2024-01-01T00:00:00.25Z","k":"a","ok":true,"id":9007199254740993}\n{"id":1,"ok":false}\n{"k":"b"}'
    )
    local back = bw.from_arrow(f:to_arrow())
    assert.equal(shown(f), shown(back))
    assert.equal(1, back:where("year(t) == 2024 and k == 'a' and ok"):count())
    assert.equal(shown(f:where("false")), shown(bw.from_arrow(f:where("false"):to_arrow())))
    local in_memory =
      bw.frame({ n = bw.tensor({ 1, 2 }, "uint8"), c = bw.categorical({ 1, -1 }, { 5, 7 }) })
    assert.equal("c:int64{7,nan} n:number{1,2}", shown(bw.from_arrow(in_memory:to_arrow())))
  end)

  it("is read once, and must be a stream", function()
    local stream = scan(LOG):to_arrow()
    bw.from_arrow(stream)
    h.refuses("has been read already", bw.from_arrow, stream)
    h.refuses("has been released", bw.from_arrow, ffi.new("void *"))
    h.refuses("must be a pointer to an ArrowArrayStream", bw.from_arrow, bw.zeros(9))
  end)
end)
