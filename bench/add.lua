-- h:add beside a bare Lua loop that computes a bin and does not check it against the edges.
local ffi = require("ffi")
local bw = require("binwise")

local COUNT, BINS, LO, HI = 4e6, 100, 0.001, 100
local floor, log = math.floor, math.log

local bare = {}

function bare.regular(values, counts)
  local scale = BINS / (HI - LO)
  for i = 0, COUNT - 1 do
    local bin = floor((values[i] - LO) * scale)
    if bin >= 0 and bin < BINS then counts[bin] = counts[bin] + 1 end
  end
end

function bare.log(values, counts)
  local origin, scale = log(LO), BINS / log(HI / LO)
  for i = 0, COUNT - 1 do
    local bin = floor((log(values[i]) - origin) * scale)
    if bin >= 0 and bin < BINS then counts[bin] = counts[bin] + 1 end
  end
end

local function add_all(values, h)
  for i = 0, COUNT - 1 do
    h:add(values[i])
  end
end

-- A server calls each handler from C, so no loop round h:add is ever compiled.
local function add_from_handlers(values, h)
  for i = 0, COUNT - 1 do
    h:add(values[i])
  end
end
jit.off(add_from_handlers)

local function nanoseconds(run, values, into)
  local started = os.clock()
  run(values, into)
  return (os.clock() - started) / COUNT * 1e9
end

print("| axis | h:add | bare loop | times as long |\n| --- | --: | --: | --: |")
for _, kind in ipairs({ "regular", "log" }) do
  local random = bw.random(1)
  local x = kind == "log" and random:uniform(COUNT, log(LO), log(HI)):exp()
    or random:uniform(COUNT, LO, HI)
  local h, counts = bw.accumulator(bw.axis[kind](BINS, LO, HI)), ffi.new("double[?]", BINS)
  local ours, theirs = math.huge, math.huge
  jit.flush()
  for _ = 1, 9 do
    ours = math.min(ours, nanoseconds(add_all, x:data(), h))
    theirs = math.min(theirs, nanoseconds(bare[kind], x:data(), counts))
  end
  assert(h:counts():eq(9 * bw.histogram(x, { bins = h:edges() })):min(), "the counts are wrong")
  assert(
    (h:counts() - bw.wrap(counts, BINS, "float64")):abs():sum() < 100,
    "the bare loop disagrees"
  )
  print(("| %s | %.1f ns | %.1f ns | %.1fx |"):format(kind, ours, theirs, ours / theirs))
end

local function beside_a_log_axis()
  local x = bw.random(1):normal(COUNT, 0, 1.5):exp()
  local h, sketch = bw.accumulator(bw.axis.log(BINS, LO, 1 / LO)), bw.sketch()
  local on_log, on_sketch = math.huge, math.huge
  jit.flush()
  for _ = 1, 9 do
    on_log = math.min(on_log, nanoseconds(add_all, x:data(), h))
    on_sketch = math.min(on_sketch, nanoseconds(add_all, x:data(), sketch))
  end
  assert(sketch:counts():eq(9 * bw.sketch():fill(x):counts()):min(), "the counts are wrong")
  assert(
    sketch:max() == x:max() and math.abs(sketch:sum() / x:sum() - 9) < 1e-9,
    "the summary is wrong"
  )
  print("\n| s:add on a sketch | h:add on a log axis | times as long |\n| --: | --: | --: |")
  print(("| %.1f ns | %.1f ns | %.1fx |"):format(on_sketch, on_log, on_sketch / on_log))
end
beside_a_log_axis()

print("\n| h:add on a regular axis | time |\n| --- | --: |")
for _, case in ipairs({
  { "boxed integers", add_all, "int64" },
  { "from code that is not compiled", add_from_handlers, "float64" },
}) do
  local x = bw.random(1):integers(COUNT, 1, HI, case[3])
  local h, best = bw.accumulator(bw.axis.regular(BINS, LO, HI)), math.huge
  jit.flush()
  for _ = 1, 3 do
    best = math.min(best, nanoseconds(case[2], x:data(), h))
  end
  assert(h:counts():eq(3 * bw.histogram(x, { bins = h:edges() })):min(), "the counts are wrong")
  print(("| %s | %.0f ns |"):format(case[1], best))
end
