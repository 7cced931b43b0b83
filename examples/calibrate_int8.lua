-- Where to clip activations for INT8: the threshold with the least squared error, from a histogram.
local bw = require("binwise")

local activations = bw.random(1):normal(1e7, 0, 1, "float32")
activations[1] = 60 -- one outlier would otherwise waste most of the 127 levels

local counts, edges = bw.histogram(activations:abs(), { bins = 2048 })
local thresholds = edges:slice(1, 2, -1):cast("float64")
local centres = (edges:slice(1, 1, -2) + thresholds) / 2

-- One row for each threshold, one column for each bin.
local step = thresholds:unsqueeze(2) / 127
local quantised = (centres / step + 0.5):floor():clamp(0, 127) * step
local errors = ((quantised - centres) ^ 2 * counts):sum(2)

local best = thresholds[(-errors):argmax() + 1]
print(("largest %.1f, threshold %.2f, scale %.5f"):format(edges[-1], best, best / 127))
