-- Run with c/failing.c preloaded. Fails each allocation and thread creation of typical calls in turn,
-- and prints for each call how many trials gave a result and how many an error once memory was gone
-- for good. A trial is a forked child, which has no threads yet and has never failed.
local ffi = require("ffi")
local bw = require("binwise")

ffi.cdef([[
void fail_after(long, long);
bool stop_failing(void);
int fork(void);
int wait(int *);
void _exit(int);
]])
local C, folder = ffi.C, arg[1]
local RESULT, ERROR, NOTHING_FAILED = 10, 11, 12

bw.set_threads(3)
local random = bw.random(1)
local x, ids = random:uniform(6e5), random:integers(6e5, 0, 300, "int32")
local weights, bytes = random:integers(6e5, 0, 64) / 8, (ids % 256):cast("uint8")
local few, some, rows = x:slice(1, 1, 99), x:slice(1, 1, 33e3), x:reshape({ 600, -1 })
local longer = x:slice(1, 1, 7e4)
local along = bw.axis.log(50, 0.01, 1)
local stored = bw.accumulator(along):fill(few):add(0 / 0)
local profile = bw.profile(bw.axis.category({}, { grow = true }), bw.axis.step(1)):add("a", 0, 1)
local larger, names =
  profile:clone():add("c", 5, 2), bw.categorical(ids:slice(1, 1, 99) % 2, { "b", "a" })
stored:save(folder .. "a.json")
bw.save_npy(folder .. "a.npy", few)
local file = assert(io.open(folder .. "a.csv", "w"))
file:write("a,b\n", ("1.5,2\n"):rep(4e4))
file:close()
file = assert(io.open(folder .. "a.jsonl", "w"))
file:write('{"k":"a","x":0.5}\n{"k":"b","x":0.25}\n')
file:close()

-- Each is given an accumulator, which an error must leave as it was: a copy of `stored`, or of the
-- one that is listed.
local CALLS = {
  { "histogram", function() return bw.histogram(x, { bins = 256 }) end },
  { "weights", function() return bw.histogram(x, { bins = 256, weights = weights }) end },
  { "many bins", function() return bw.histogram(x, { bins = 2 ^ 18 }) end },
  { "rows", function() return bw.histogram(rows, { bins = 16, dim = 2 }) end },
  {
    "columns",
    function() return bw.histogram(rows, { dim = 1, weights = weights:reshape({ 600, -1 }) }) end,
  },
  { "bincount", function() return bw.bincount(ids) end },
  { "bytes", function() return bw.histogram(bytes, { bins = 7 }) end },
  { "histogramdd", function() return bw.histogramdd(x:reshape({ -1, 2 })) end },
  { "fill", function(a) return a:fill(x) end },
  { "int_bincount", function() return bw.int_bincount(ids, 5, 50) end },
  { "edges", function() return bw.histogram(few, { bins = { 0, 0.1, 1 }, density = true }) end },
  { "decimal edges", function() return bw.histogram(few, { decimal_edges = true }) end },
  { "estimator", function() return bw.histogram(few, { bins = "doane" }) end },
  { "arithmetic", function() return (x * 2 + ids):reshape({ -1, 2 }):sum(1) end },
  { "indexing", function() return few:masked_select(few:gt(0.5)):put_along_axis({ 1 }, 2, 1) end },
  {
    "scatter_add",
    function() return bw.zeros(9e3, "int16"):scatter_add({ 1, 1, 5 }, 16000, 1) end,
  },
  { "a spread that overflows", function() return (few * 1e308):std(1) end },
  {
    "exchange",
    function() return bw.from_bytes(bw.wrap(few:data(), 9, "float64"):bytes(), "int8") end,
  },
  { "sort", function() return some:sort() end },
  { "argsort", function() return some:argsort() end },
  { "topk", function() return some:topk(9) end },
  {
    "quantiles",
    function() return some:quantile({ 0.5 }) + some:quantile({ 0, 0.2, 0.4, 0.6, 1 }) end,
  },
  { "group", function() return bw.group(ids, 300) end },
  { "unique", function() return bw.unique(few) + bw.unique(bytes):slice(1, 1, 99) end },
  { "softmax", function() return some:softmax():std(1) end },
  {
    "each range",
    function() return bw.histogram(few:reshape({ 3, -1 }), { range = "each", dim = 2 }) end,
  },
  { "first weight", function(a) return a:add(0.5, 2) end },
  { "merge", function(a) return a:merge(stored) end },
  { "reset", function(a) return a:reset() end },
  { "reading", function(a) return bw.tensor({ a:rebin(5):quantile(0.5), #bw.plot.svg(a) }) end },
  { "arithmetic on accumulators", function(a) return (a - stored * 2) / stored end },
  { "slicing", function(a) return a:slice(1, 3, 9):rebin({ a:edges()[3], a:edges()[9] }) end },
  {
    "binned_statistic",
    function() return bw.binned_statistic(few, few, { statistic = "median" }) end,
  },
  {
    "growing",
    function(p) return p:fill(names, few * 9, { sample = few, weights = few }) end,
    profile,
  },
  { "growing by a point", function(p) return p:add("b", 7, 1, 2) end, profile },
  { "growing by a merge", function(p) return p:merge(larger) end, profile },
  { "undoing growth", function(p) return p:reset() end, profile },
  { "a sketch", function(s) return s:fill(few, { weights = few }) end, bw.sketch():add(0.5) },
  { "an expression", function() return bw.expr("bin(x, 0.1) * n", { x = few, n = 2 }):eval() end },
  {
    "where",
    function() return bw.histogram(bw.lazy(longer) * 2, { where = bw.lazy(longer):gt(0.5) }) end,
  },
  { "a spread with where", function() return few:std({ where = few:gt(0.5), keepdim = true }) end },
  { "collect", function() return bw.frame({ x = few }):where("x > 0.5"):collect().x end },
  {
    "a frame's fill",
    function(a)
      bw.frame({ x = few })
        :fill({ { a, "x", weights = 2 }, { a, "x", weights = 3 }, { a, "x / 2" } })
      return a
    end,
  },
  {
    "agg",
    function()
      local f = bw.frame({ x = few }):with("k", "where(x > 0.5, 'a', 'b')")
      return f:agg("sum(x) + median(x) + distinct(x) as y", { by = { "k", "x > 0.2" } }):collect().y
    end,
  },
  { "load_histogram", function() return bw.load_histogram(folder .. "a.json") end },
  { "save", function(a) return a:save(folder .. "b.json") or a end },
  { "load_npy", function() return bw.load_npy(folder .. "a.npy", { mmap = true }) end },
  {
    "scan",
    function(a)
      bw.scan(folder .. "a.jsonl"):where("matches(k, 'b')"):fill({ { a, "x" } })
      return a
    end,
  },
  {
    "an Arrow stream",
    function() return bw.from_arrow(bw.scan(folder .. "a.jsonl"):to_arrow()):collect().x end,
  },
  { "read_csv", function() return bw.read_csv(folder .. "a.csv").a end },
}

local function contents(value) return bw.is_tensor(value) and value:bytes() or value:serialize() end

local function settled_bytes()
  for _ = 1, 3 do
    collectgarbage()
  end
  return bw.bytes_in_use()
end

-- Reused blocks would hide allocations. One that fails empties the free list, and is tried again.
local function empty_free_list()
  C.fail_after(0, 1)
  bw.zeros(5e6):release()
  assert(C.stop_failing())
end

local function try(call, original, expected, successes, failures)
  local a = original:clone()
  empty_free_list()
  C.fail_after(successes, failures)
  local succeeded, result = pcall(call, a)
  if not C.stop_failing() then return NOTHING_FAILED end
  if not succeeded then
    assert(result:find("binwise%.[%w_.]+: .*memory"), result)
    assert(contents(a) == contents(original), "the accumulator has changed")
    result = call(a)
  end
  assert(contents(result) == expected, "the result is wrong")
  return succeeded and RESULT or ERROR
end

local function in_child(name, ...)
  if C.fork() == 0 then
    local before = settled_bytes()
    local succeeded, outcome = pcall(try, ...)
    if succeeded and settled_bytes() ~= before then
      succeeded, outcome = false, "memory has leaked"
    end
    if not succeeded then io.stderr:write(name, ": ", outcome, "\n") end
    C._exit(succeeded and outcome or 1)
  end
  local status = ffi.new("int[1]")
  C.wait(status)
  return status[0] / 256
end

-- Compiled code would keep tensors alive. It would also go on compiling from where it ends, and
-- libgcc crashes if it has no memory to register the result.
jit.off()
jit.flush()
for _, listed in ipairs(CALLS) do
  local name, call, original = listed[1], listed[2], listed[3] or stored
  local expected = contents((call(original:clone())))
  original:axes() -- which it keeps once it has described them
  local outcomes
  -- One failure is retried in C, two in Lua, and then there is no end to them.
  for _, failures in ipairs({ 1, 2, 2 ^ 30 }) do
    outcomes = { [RESULT] = 0, [ERROR] = 0 }
    for successes = 0, math.huge do
      local outcome = in_child(name, call, original, expected, successes, failures)
      if outcome == NOTHING_FAILED then break end
      assert(outcomes[outcome], ("%s: %d failures after %d"):format(name, failures, successes))
      outcomes[outcome] = outcomes[outcome] + 1
    end
  end
  print(name, outcomes[RESULT], outcomes[ERROR])
end
