-- binwise merge: adding up saved histograms.
local InputFile = require("binwise.cli.input_file")
local bw = require("binwise")
local calendar = require("binwise.calendar")
local categories = require("binwise.cli.categories")
local compressed = require("binwise.io.compressed")
local errors = require("binwise.errors")

local merging = {}

---@param path string
---@param name? string
---@return binwise.Accumulator
function merging.load(path, name)
  local file = InputFile.open_bytes(path)
  file:guarded(compressed.unpack)
  return bw.load_histogram(file, name)
end

-- "month" or "year", if those are the bins of axis k and nothing has fallen outside them.
local function calendar_unit(h, k)
  local axis = h:axes()[k]
  if not (axis and axis.time and axis.kind == "edges") then return nil end
  local edges, counts = h:edges(k):totable(), h:project(k):slots().counts
  local unit = calendar.common_unit(edges) --[[@as "month"|"year"]]
  if unit ~= "month" and unit ~= "year" or counts[1] ~= 0 or counts[-2] ~= 0 then return nil end
  return #calendar.starts(unit, edges[1], edges[#edges - 1]) == #edges and unit or nil
end

local function extended(h, k, edges)
  local axis = h:axes()[k]
  local before, EMPTY = bw.searchsorted(edges, { h:edges(k)[1] })[1], 0
  local sources = { EMPTY }
  for bin = 1 - before, #edges - before do
    sources[#sources + 1] = bin >= 1 and bin <= axis.bins and bin or EMPTY
  end
  sources[#sources + 1] = axis.bins + 2
  local options = { name = axis.name, label = axis.label, time = true, include_end = false }
  return categories.rearranged(h, k, bw.axis.edges(edges, options), sources)
end

-- Months and years differ in length, so their axes cannot grow by themselves as those of days do.
local function merged(total, more)
  for k = 1, #total:axes() do
    local unit = calendar_unit(total, k)
    if unit and unit == calendar_unit(more, k) then
      local own, other = total:edges(k), more:edges(k)
      local edges = calendar.starts(unit, math.min(own[1], other[1]), math.max(own[-2], other[-2]))
      total, more = extended(total, k, edges), extended(more, k, edges)
    end
  end
  return total:merge(more)
end

---@param paths string[]
---@param name? string
---@return binwise.Accumulator
function merging.run(paths, name)
  local total = merging.load(paths[1], name)
  for i = 2, #paths do
    local succeeded, result = pcall(merged, total, merging.load(paths[i], name))
    if not succeeded then
      errors.fail(
        "%s does not merge with %s: %s",
        paths[i],
        paths[1],
        errors.reason(result):gsub("^other", "they")
      )
    end
    total = result
  end
  return categories.sorted(total)
end

return merging
