-- Request latencies: each worker adds to its own accumulator, and a collector merges them.
local bw = require("binwise")

-- Prometheus's buckets are "less or equal", so the bins are closed on the right.
local axis = bw.axis.log(50, 0.001, 100, { closed = "right", label = "seconds" })

local function run_worker(seed)
  local latency = bw.accumulator(axis)
  for _, seconds in ipairs(bw.random(seed):normal(10000, -3.5, 1):exp():totable()) do
    latency:add(seconds)
  end
  return latency:serialize() -- a string, for any pipe, socket or shared dictionary
end

local all = bw.accumulator(axis)
for worker = 1, 4 do
  all:merge(bw.deserialize(run_worker(worker)))
end
print(("# p50 %.4f s, p99 %.4f s"):format(all:quantile(0.5), all:quantile(0.99)))

local decades = all:rebin(10)
local edges, running = decades:edges(), decades:counts({ flow = true }):cumsum()
print("# TYPE request_seconds histogram")
for i = 2, #edges do
  print(('request_seconds_bucket{le="%g"} %d'):format(edges[i], running[i]))
end
print(('request_seconds_bucket{le="+Inf"} %d'):format(running[-1]))
print(("request_seconds_count %d"):format(running[-1]))
