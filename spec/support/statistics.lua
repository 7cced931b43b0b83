-- The axes that grow, and the statistics of a sample, as plainly as they can be written.
local statistics = {}

local function is_finite(value) return math.abs(value) < math.huge end

-- The counts from the least key to the greatest, and those two.
local function spread(count_of, keys)
  local counts, least, greatest = {}, math.huge, -math.huge
  for _, key in ipairs(keys) do
    least, greatest = math.min(least, key), math.max(greatest, key)
  end
  for key = least, greatest do
    counts[#counts + 1] = count_of[key] or 0
  end
  return counts, least, greatest
end

local function tally(values, key_of)
  local count_of, keys = {}, {}
  for _, value in ipairs(values) do
    local key = key_of(value)
    if key and not count_of[key] then keys[#keys + 1] = key end
    if key then count_of[key] = (count_of[key] or 0) + 1 end
  end
  return count_of, keys
end

--- The counts, and the categories in order of first appearance.
function statistics.categories(values)
  local count_of, categories = tally(values, function(value) return value end)
  local counts = {}
  for i, category in ipairs(categories) do
    counts[i] = count_of[category]
  end
  return counts, categories
end

--- The counts and edges of a step axis whose width and origin are given in thousandths.
function statistics.steps(values, width, origin)
  local known = {}
  local function edge(k)
    known[k] = known[k] or tonumber(("%de-3"):format(origin + k * width))
    return known[k]
  end
  local counts, least, greatest = spread(tally(values, function(value)
    if not is_finite(value) then return nil end
    local k = math.floor((value * 1000 - origin) / width) + 1
    while value < edge(k) do
      k = k - 1
    end
    return k
  end))
  local edges = {}
  for k = least, greatest + 1 do
    edges[#edges + 1] = edge(k)
  end
  return counts, edges
end

local function buckets(values, sign, scale, zero)
  return (
    spread(tally(values, function(value)
      if sign * value <= zero or not is_finite(value) then return nil end
      local fraction, exponent = math.frexp(sign * value)
      return math.ceil((exponent + math.log(fraction, 2)) * 2 ^ scale) - 1
    end))
  )
end

--- The counts of an exponential axis, and the scale that it ends at.
function statistics.exponential(values, options)
  local scale, zero, negative, positive = options.scale + 1, options.zero
  repeat
    scale = scale - 1
    negative, positive = buckets(values, -1, scale, zero), buckets(values, 1, scale, zero)
  until math.max(#negative, #positive) <= options.max_bins
  local counts, zeros = {}, 0
  for _, value in ipairs(values) do
    zeros = zeros + (math.abs(value) <= zero and 1 or 0)
  end
  for i = #negative, 1, -1 do
    counts[#counts + 1] = negative[i]
  end
  if zeros > 0 or (#negative > 0 and #positive > 0) then counts[#counts + 1] = zeros end
  for _, count in ipairs(positive) do
    counts[#counts + 1] = count
  end
  return counts, scale
end

local function describe(samples, weights)
  local found = { counts = 0, sums = 0, mins = 0 / 0, maxs = 0 / 0 }
  local squared_weights, deviations, squares = 0, 0, 0
  for i, sample in ipairs(samples) do
    found.counts, found.sums = found.counts + weights[i], found.sums + weights[i] * sample
    found.mins = i > 1 and math.min(found.mins, sample) or sample
    found.maxs = i > 1 and math.max(found.maxs, sample) or sample
    squared_weights = squared_weights + weights[i] ^ 2
  end
  found.means = found.sums / found.counts
  for i, sample in ipairs(samples) do -- the corrected two-pass algorithm
    deviations = deviations + weights[i] * (sample - found.means)
    squares = squares + weights[i] * (sample - found.means) ^ 2
  end
  local divisor = found.counts - squared_weights / found.counts
  found.stds = #samples > 1 and math.sqrt((squares - deviations ^ 2 / found.counts) / divisor)
    or 0 / 0
  return found
end

statistics.OF_A_PROFILE = { "counts", "sums", "means", "stds", "mins", "maxs" }

--- An array for each of those, from the cell of each point, which counts from 1.
function statistics.profile(cell_count, cells, samples, weights)
  local own_samples, own_weights, result = {}, {}, {}
  for cell = 1, cell_count do
    own_samples[cell], own_weights[cell] = {}, {}
  end
  for i, cell in ipairs(cells) do
    local weight = weights and weights[i] or 1
    if own_samples[cell] and samples[i] == samples[i] and weight ~= 0 then
      table.insert(own_samples[cell], samples[i])
      table.insert(own_weights[cell], weight)
    end
  end
  for cell = 1, cell_count do
    local found = describe(own_samples[cell], own_weights[cell])
    for _, name in ipairs(statistics.OF_A_PROFILE) do
      result[name] = result[name] or {}
      result[name][cell] = found[name]
    end
  end
  return result
end

return statistics
