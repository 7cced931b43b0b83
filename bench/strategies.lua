-- Each strategy on a workload that it is chosen for, beside the fastest other one that serves it.
local ffi = require("ffi")
local bw = require("binwise")
local strategies = require("spec.support.strategies")

ffi.cdef("int clock_gettime(int, int64_t *);")
local MONOTONIC, N, ROUNDS = 1, 2e7, 25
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

local function two_axes()
  local x = random:uniform({ N / 2, 2 }, 0, 1, "float64")
  return function() return (bw.histogramdd(x, { bins = 128, range = { { 0, 1 }, { 0, 1 } } })) end
end

local function skewed_with_weights()
  local x, weights = random:uniform(N) ^ 30, random:integers(N, 0, 8) / 8
  return function() return (bw.histogram(x, { bins = 256, range = { 0, 1 }, weights = weights })) end
end

local function profile()
  local x, y = random:uniform(N), random:integers(N, 0, 8) / 8
  return function() return bw.profile(bw.axis.regular(256, 0, 1)):fill(x, { sample = y }):sums() end
end

local function ids(x, count)
  return function() return bw.int_bincount(x, 0, count) end
end

local function twelve_bits() return ids(random:integers(N, 0, 4096, "uint16"), 4096) end

local function skewed_and_strided()
  return ids((random:uniform(N) ^ 30 * 1000):cast("int32"):slice(1, 1, -1, 2), 1000)
end

local WORKLOADS = {
  { "float32, 256 bins", histogram, N, "float32", { bins = 256 } },
  { "1 million float32, 16 bins", histogram, 1e6, "float32", { bins = 16 } },
  { "float64, 128 x 128 histogramdd", two_axes },
  { "float32, 1 million bins", histogram, N, "float32", { bins = 1e6 } },
  { "100,000 rows of 200 float32", histogram, { 1e5, 200 }, "float32", { bins = 16, dim = 2 } },
  { "float64 with weights, skewed over 256 bins", skewed_with_weights },
  { "float32 with weights, 2^23 bins", histogram, N, "float32", { bins = 2 ^ 23, weights = true } },
  { "every other int32, skewed over 1,000 ids", skewed_and_strided },
  { "uint16, 12 bits", twelve_bits },
  { "a profile of 256 bins", profile },
}

-- Infinite if the strategy does not serve the workload.
local function time_by(name, count, expected)
  local started = now()
  local counts = strategies.forcing(name, count)
  local seconds = now() - started
  assert(counts:bytes() == expected, "the strategies disagree")
  counts:release()
  return strategies.latest() == name and seconds or math.huge
end

print("| workload | chosen | its time | next best | times as long |")
print("| --- | --- | --: | --- | --: |")
for _, workload in ipairs(WORKLOADS) do
  local count = workload[2](unpack(workload, 3))
  local expected, chosen, best, others = count():bytes(), strategies.latest(), {}, {}
  for _ = 1, ROUNDS do
    for _, name in ipairs(strategies.names) do
      if best[name] ~= math.huge then
        best[name] = math.min(best[name] or math.huge, time_by(name, count, expected))
      end
    end
  end
  for _, name in ipairs(strategies.names) do
    if name ~= chosen then others[#others + 1] = name end
  end
  table.sort(others, function(a, b) return best[a] < best[b] end)
  local row = { workload[1], chosen, best[chosen] * 1e3, others[1], best[others[1]] / best[chosen] }
  print(("| %s | %s | %.2f ms | %s | %.2f |"):format(unpack(row)))
end
