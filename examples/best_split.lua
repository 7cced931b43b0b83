-- The step that gradient boosting repeats: bin each feature by its quantiles, sum the gradients in
-- each bin, and find the split that gains most.
local bw = require("binwise")

local FEATURES, ROWS, BINS, LAMBDA = 8, 1e5, 64, 1
local random = bw.random(1)
local features = random:normal({ FEATURES, ROWS })
local target = 2 * features[3]:gt(0.5) + 0.2 * features[1] + random:normal(ROWS)
local gradients = target:mean() - target -- of the squared error, whose second derivative is 1

local cuts = features:quantile(bw.arange(1, BINS) / BINS, 2):transpose()
local bins = bw.zeros({ FEATURES, ROWS }, "uint8")
for feature = 1, FEATURES do
  bins[feature]:copy(bw.searchsorted(cuts[feature], features[feature]))
end

-- One line of weights serves every feature. The running sums are what lies left of each cut.
local left_sums = bw.int_bincount(bins, 0, BINS - 1, { dim = 2, weights = gradients }):cumsum(2)
local left_rows = bw.int_bincount(bins, 0, BINS - 1, { dim = 2 }):cumsum(2)

local function score(sums, rows) return sums ^ 2 / (rows + LAMBDA) end
local total = gradients:sum()
local gains = score(left_sums, left_rows)
  + score(total - left_sums, ROWS - left_rows)
  - score(total, ROWS)

local feature = gains:max(2):argmax() + 1
local cut = gains[feature]:argmax() + 1
local threshold, gain = cuts[feature][cut], gains[feature][cut]
print(("split on feature %d at %.2f, for a gain of %.0f"):format(feature, threshold, gain))
