-- The mean of y in each bin of x: a weighted histogram divided by a plain one.
local bw = require("binwise")

local random = bw.random(1)
local x = random:uniform(1e6)
local y = x ^ 2 + random:normal(1e6, 0, 0.1)

local counts, edges = bw.histogram(x, { bins = 4, range = { 0, 1 } })
local means = bw.histogram(x, { bins = edges, weights = y }) / counts

for i = 1, #means do
  print(("[%.2f, %.2f)  %.3f"):format(edges[i], edges[i + 1], means[i]))
end
