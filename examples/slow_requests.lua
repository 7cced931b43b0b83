-- Which routes are slow, and when? It reads the log that it is given, in any format, which must have
-- the columns time, route, status and ms. Without one, it makes up a day of requests.
local bw = require("binwise")

local function made_up_log(count)
  local random = bw.random(1)
  local routes = { "/", "/cart", "/login", "/search" }
  return bw.frame({
    second = random:uniform(count, 0, 86400):floor():sort(),
    route = bw.categorical(random:integers(count, 0, #routes), routes),
    luck = random:uniform(count),
    noise = random:normal(count),
  })
    :with("time", "time('2025-03-01') + second")
    :with("is_busy", "route == '/search' and hour(time) >= 17 and hour(time) < 20")
    :with("status", "where(luck < where(is_busy, 0.1, 0.01), 503, 200)")
    :with("ms", "round(exp(3 + noise) * where(is_busy, 8, 1))")
    :select("time", "route", "status", "ms")
end

local log = arg[1] and bw.scan(arg[1]) or made_up_log(1e6)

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
