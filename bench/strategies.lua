-- Each strategy on a workload that it is chosen for, beside the fastest other one that serves it.
local ffi = require("ffi")
local bw = require("binwise")
local strategies = require("spec.support.strategies")

ffi.cdef("int clock_gettime(int, int64_t *);")
local MONOTONIC, N, ROUNDS = 1, 2e7, 9
local random, time = bw.random(1), ffi.new("int64_t[2]")

local function now()
  ffi.C.clock_gettime(MONOTONIC, time)
  return tonumber(time[0]) + tonumber(time[1]) / 1e9
end

local function histogram(shape, dtype, options)
  local x = random:uniform(shape, 0, 1, dtype)
  options.range, options.weights = { 0, 1 }, options.weights and random:integers(shape, 0, 8) / 8
  return function() return (bw.histogram(x, options)) end
end

local function ids(count, dtype, step)
  local x = random:integers(N, 0, count, dtype):slice(1, 1, -1, step)
  return function() return bw.int_bincount(x, 0, count) end
end

local WORKLOADS = {
  { "float32, 256 bins", histogram, N, "float32", { bins = 256 } },
  { "float32, 16 bins", histogram, N, "float32", { bins = 16 } },
  { "float32, 1,000 bins", histogram, N, "float32", { bins = 1000 } },
  { "float32, 1 million bins", histogram, N, "float32", { bins = 1e6 } },
  { "20,000 rows of 1,000 float32", histogram, { 2e4, 1000 }, "float32", { bins = 64, dim = 2 } },
  { "float64 with weights, 256 bins", histogram, N, "float64", { bins = 256, weights = true } },
  { "float64 with weights, 2^24 bins", histogram, N, "float64", { bins = 2 ^ 24, weights = true } },
  { "every other int32, 1,000 ids", ids, 1000, "int32", 2 },
  { "uint16, 12 bits", ids, 4096, "uint16", 1 },
}

local function best_time(count, expected)
  local best = math.huge
  for _ = 1, ROUNDS do
    local started = now()
    local counts = count()
    best = math.min(best, now() - started)
    assert(counts:bytes() == expected, "the strategies disagree")
    counts:release()
  end
  return best
end

print(
  "| workload | chosen | its time | next best | times as long |\n| --- | --- | --: | --- | --: |"
)
for _, workload in ipairs(WORKLOADS) do
  local count = workload[2](unpack(workload, 3))
  local expected, chosen = count():bytes(), strategies.latest()
  local own, runner_up, its_time = best_time(count, expected), nil, math.huge
  for _, name in ipairs(strategies.names) do
    local seconds = name ~= chosen
      and strategies.forcing(
        name,
        function() return count() and strategies.latest() == name and best_time(count, expected) end
      )
    if seconds and seconds < its_time then
      runner_up, its_time = name, seconds
    end
  end
  print(
    ("| %s | %s | %.1f ms | %s | %.2f |"):format(
      workload[1],
      chosen,
      own * 1e3,
      runner_up,
      its_time / own
    )
  )
end
