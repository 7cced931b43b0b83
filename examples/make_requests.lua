-- Makes up a day of a web server's requests, for the examples in the manual, and saves it:
--   luajit examples/make_requests.lua requests.csv    or requests.jsonl, or requests.parquet
-- Searches are slow in the evening, and then fail more often.
local bw = require("binwise")

local COUNT, ROUTES, METHODS = 100000, { "/", "/cart", "/login", "/search" }, { "GET", "POST" }
local path = assert(arg[1], "give the path of the file to write")
local random = bw.random(1)

bw.frame({
  second = random:uniform(COUNT, 0, 86400):floor():sort(),
  route = bw.categorical(random:integers(COUNT, 0, #ROUTES), ROUTES),
  method = bw.categorical(random:uniform(COUNT):lt(0.2):cast("int32"), METHODS),
  bytes = random:integers(COUNT, 200, 20000),
  luck = random:uniform(COUNT),
  noise = random:normal(COUNT),
})
  :with("time", "time('2025-03-01') + second")
  :with("is_busy", "route == '/search' and hour(time) >= 17 and hour(time) < 20")
  :with("status", "cast(where(luck < where(is_busy, 0.1, 0.01), 503, 200), 'int32')")
  :with("ms", "ceil(exp(3 + noise) * where(is_busy, 8, 1))")
  :select("time", "method", "route", "status", "bytes", "ms")
  :save(path)
