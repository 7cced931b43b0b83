-- A naive stable sort, and what follows from it, for the properties to compare with.
local bw = require("binwise")

local naive = {}

local function is_less(a, b) return a == a and not (a >= b) end -- NaN is the greatest

--- The offsets of a 1-D tensor's elements in order, by a bottom-up merge sort.
function naive.argsort(line, descending)
  local wide = line:cast(line:dtype():find("float") and "float64" or "int64")
  local length, order, merged = #line, bw.arange(0, #line), bw.arange(0, #line)
  local width, values = 1, wide:data()
  while width < length do
    local from, to = order:data(), merged:data()
    for start = 0, length - 1, 2 * width do
      local middle, stop = math.min(start + width, length), math.min(start + 2 * width, length)
      local left, right = start, middle
      for place = start, stop - 1 do
        local takes_right = left == middle
        if left < middle and right < stop then
          local earlier, later = values[from[left]], values[from[right]]
          if descending then
            earlier, later = later, earlier
          end
          takes_right = is_less(later, earlier)
        end
        if takes_right then
          to[place], right = from[right], right + 1
        else
          to[place], left = from[left], left + 1
        end
      end
    end
    order, merged, width = merged, order, 2 * width
  end
  wide:release()
  merged:release()
  return order
end

--- The offsets at which the runs of equal values in a sorted tensor start, and their lengths.
function naive.runs(sorted)
  local wide = sorted:cast(sorted:dtype():find("float") and "float64" or "int64")
  local values, starts, lengths = wide:data(), {}, {}
  for i = 0, #sorted - 1 do
    if i == 0 or is_less(values[i - 1], values[i]) then starts[#starts + 1] = i end
    lengths[#starts] = (lengths[#starts] or 0) + 1
  end
  wide:release()
  return bw.tensor(starts, "int64"), bw.tensor(lengths, "int64")
end

naive.METHODS = { "linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf" }

--- A quantile of the first n of some sorted values.
function naive.quantile(sorted, n, q, method)
  local function value(rank) return tonumber(sorted[rank + 1]) end
  local position = (n - 1) * q
  local rank, share = math.floor(position), position % 1
  local below, above = value(rank), value(math.ceil(position))
  if method == "inverted_cdf" then
    local reached = 1
    while reached / n < q do
      reached = reached + 1
    end
    return value(reached - 1)
  end
  if method == "lower" or below == above then return below end
  if method == "higher" then return above end
  if method == "nearest" then
    return (share > 0.5 or share == 0.5 and rank % 2 == 1) and above or below
  end
  if method == "midpoint" then return below / 2 + above / 2 end
  if above - below == math.huge then return below * (1 - share) + above * share end
  return share < 0.5 and below + (above - below) * share or above - (above - below) * (1 - share)
end

return naive
