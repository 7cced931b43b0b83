-- A confusion matrix: each pair of a true and a predicted class becomes one id.
local bw = require("binwise")

local CLASSES, SAMPLES = 4, 10000

local random = bw.random(1)
local truth = random:integers(SAMPLES, 0, CLASSES)
local predicted =
  bw.where(random:uniform(SAMPLES):lt(0.8), truth, random:integers(SAMPLES, 0, CLASSES))

local pairs_seen = bw.bincount(truth * CLASSES + predicted, { minlength = CLASSES * CLASSES })
print(pairs_seen:reshape({ CLASSES, CLASSES }))

local diagonal = pairs_seen:slice(1, 1, -1, CLASSES + 1)
print(("accuracy %.3f"):format(diagonal:sum() / SAMPLES))
