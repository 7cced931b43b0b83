-- Gradient-boosted trees for two classes. Each feature is binned once. A node of a tree then sums
-- the gradients and hessians of its rows in every bin, and splits where that gains most.
local bw = require("binwise")

local BINS, SAMPLED_ROWS, LAMBDA, LEAST_HESSIAN = 256, 200000, 1, 1

-- The cuts are quantiles. The bins come with a row for each feature, and for each row of x.
local function bin_features(x)
  local sample = x:slice(1, 1, #x, math.ceil(#x / SAMPLED_ROWS))
  local cuts = sample:quantile(bw.arange(1, BINS) / BINS, 1):transpose()
  local columns, by_feature = x:transpose():contiguous(), {}
  for feature = 1, #columns do
    by_feature[feature] = bw.searchsorted(cuts[feature], columns[feature], { dtype = "uint8" })
  end
  return cuts, by_feature, bw.stack(by_feature):transpose():contiguous()
end

-- `sums` is [features, bins, 2]. Returns the feature, and the last bin that goes left.
local function best_split(sums)
  local left = sums:cumsum(2)
  local right = left:slice(2, -1, -1) - left
  local function score(side)
    local gradient, hessian = bw.lazy(side:select(3, 1)), bw.lazy(side:select(3, 2))
    return bw.where(hessian:ge(LEAST_HESSIAN), gradient * gradient / (hessian + LAMBDA), -math.huge)
  end
  local scores = (score(left) + score(right)):eval():flatten()
  local best, total = scores:argmax(), left[1][BINS]
  if scores[best + 1] <= total[1] ^ 2 / (total[2] + LAMBDA) then return nil end
  return math.floor(best / BINS) + 1, best % BINS
end

local function train(x, y, tree_count, depth, rate)
  local cuts, by_feature, by_row = bin_features(x)
  local trees, scores, derivatives = {}, bw.zeros(#x), bw.zeros({ #x, 2 }, "float32")
  local function sums_of(rows) return bw.segment_sum(derivatives, by_row, BINS, { rows = rows }) end

  local function leaf(rows, total)
    local value = -rate * total[1] / (total[2] + LAMBDA)
    scores:scatter_add(rows, value, 1)
    return { value = value }
  end

  local function grow(rows, sums, levels)
    local feature, bin = best_split(sums)
    if not feature then return leaf(rows, sums[1]:sum(1)) end
    local goes_left = by_feature[feature]:take(rows):le(bin)
    local left, right = rows[goes_left], rows[goes_left:logical_not()]
    local node = { feature = feature, threshold = cuts[feature][bin + 1] }
    if levels == 1 then
      node.left = leaf(left, sums[feature]:slice(1, 1, bin + 1):sum(1))
      node.right = leaf(right, sums[feature]:slice(1, bin + 2, BINS):sum(1))
    else
      -- Only the smaller side is summed, as the other has the rest.
      local smaller = sums_of(#left < #right and left or right)
      node.left = grow(left, #left < #right and smaller or sums - smaller, levels - 1)
      node.right = grow(right, #left < #right and sums - smaller or smaller, levels - 1)
    end
    return node
  end

  local all_rows = bw.arange(0, #x, 1, "int32")
  for k = 1, tree_count do
    local p = 1 / (1 + bw.exp(-bw.lazy(scores)))
    derivatives:select(2, 1):copy(p - y)
    derivatives:select(2, 2):copy(p * (1 - p))
    trees[k] = grow(all_rows, sums_of(all_rows), depth)
  end
  return trees, scores
end

-- A whole tree is one expression, which is evaluated in one pass.
local function predict(trees, x)
  local function value_of(node)
    if node.value then return node.value end
    local goes_left = bw.lazy(x:select(2, node.feature)):cast("float64"):le(node.threshold)
    return bw.where(goes_left, value_of(node.left), value_of(node.right))
  end
  local scores = bw.zeros(#x)
  for _, tree in ipairs(trees) do
    scores:copy(bw.lazy(scores) + value_of(tree))
  end
  return scores
end

if ... then return { train = train, predict = predict } end -- for a script that requires this file

local random = bw.random(1)
local function draw(rows)
  local x = random:normal({ rows, 8 }, 0, 1, "float32")
  return x, (x:select(2, 1) * x:select(2, 2) + x:select(2, 3):sin()):gt(0)
end

local x, y = draw(100000)
local trees = train(x, y, 20, 6, 0.3)
local new_x, new_y = draw(10000)
print(("accuracy on new rows: %.3f"):format(predict(trees, new_x):gt(0):eq(new_y):mean()))
