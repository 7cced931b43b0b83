-- Which routes are slow, and when? It reads the log that it is given, in any format, which must have
-- the columns time, route, status and ms. make_requests.lua makes one up.
local bw = require("binwise")

local path = assert(arg[1], "give the path of a log")
local log = bw.scan(path)

local by_hour = log:where("status < 500"):agg(
  { "count() as n", "quantile(ms, 0.99) as p99" },
  { by = { "route", "hour(time) as hour" } }
)
print(by_hour:sort("p99", { descending = true }):head(5))

print()
print(log:agg({ "mean(status >= 500) as error_rate", "median(ms)" }, { by = "route" }))

print()
local slowest = log:sort("ms", { descending = true }):head(3)
print(bw.plot.table(slowest, { title = "the slowest requests" }))
