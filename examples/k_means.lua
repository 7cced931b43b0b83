-- k-means: give each point to its nearest centre, move each centre to the mean of its points, and
-- repeat until they stand still.
local bw = require("binwise")

local function step(points, centres)
  -- Half the squared distance, less the point's own square, which is the same for every centre.
  local distances = (centres ^ 2):sum(2) / 2 - points:matmul(centres:transpose())
  local nearest = distances:argmin(2)
  local sums = bw.segment_sum(points, nearest, #centres)
  local sizes = bw.int_bincount(nearest, 0, #centres):cast(sums:dtype()):unsqueeze(2)
  return bw.where(sizes:gt(0), sums / sizes, centres), nearest
end

if ... then return step end -- for a script that requires this file

local POINTS, DIMENSIONS, CLUSTERS = 20000, 8, 5
local random = bw.random(1)
local true_centres = random:normal({ CLUSTERS, DIMENSIONS }, 0, 4)
local points = true_centres:take(bw.arange(POINTS) % CLUSTERS, 1)
  + random:normal({ POINTS, DIMENSIONS })

local centres = points:take(random:permutation(POINTS):slice(1, 1, CLUSTERS), 1)
for steps = 1, 100 do
  local moved, nearest = step(points, centres)
  if moved:allclose(centres) then
    print(("after %d steps, the clusters have these sizes:"):format(steps), bw.bincount(nearest))
    break
  end
  centres = moved
end
