-- The mean of y in each bin of x, with its standard error.
local bw = require("binwise")

local random = bw.random(1)
local profile = bw.profile(bw.axis.regular(4, 0, 1, { label = "x" }))
local x, y
for _ = 1, 10 do -- a profile takes data in pieces, and keeps none of it
  x = random:uniform(1e5)
  y = x ^ 2 + random:normal(1e5, 0, 0.1)
  profile:fill(x, { sample = y })
end
print(profile)

-- A median needs all of its data at once. This is of the last piece.
local medians = bw.binned_statistic(x, y, { statistic = "median", bins = profile:edges() })
print(("median in the last bin: %.3f"):format(medians[-1]))
