-- binwise metrics: what a server has recorded, read without disturbing it.
local bw = require("binwise")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local keys = require("binwise.keys")
local metrics = require("binwise.metrics")
local output = require("binwise.cli.output")

local fail, show = errors.fail, errors.show
local command = {}

local MOST_ROWS, MOST_BARS = 40, 160

-- Choosing

local function names_of(histograms)
  local names = {}
  for i, histogram in ipairs(histograms) do
    names[i] = histogram.name
  end
  return table.concat(names, ", ")
end

local function match_of(given)
  local match = {}
  for _, condition in ipairs(given.where) do
    if match[condition.label] then fail("--where names %s twice", show(condition.label)) end
    match[condition.label] = condition.value
  end
  return match
end

local function has_labels(histogram, match, by)
  local has = {}
  for _, label in ipairs(histogram.labels) do
    has[label] = true
  end
  for _, label in ipairs(keys.names(match)) do
    if not has[label] then return false end
  end
  return not by or has[by]
end

-- Without a name, those that have the labels asked for. If none has, the first will say what it lacks.
local function choose(all, match, given)
  if #all == 0 then fail("no histogram has been declared in %s", given.file) end
  local chosen = {}
  for _, histogram in ipairs(all) do
    if
      histogram.name == given.name or not given.name and has_labels(histogram, match, given.by)
    then
      chosen[#chosen + 1] = histogram
    end
  end
  if #chosen == 0 and given.name then
    fail("no histogram is named %s; there are %s", show(given.name), names_of(all))
  end
  if #chosen > 1 and (given.output or given.format ~= "text") then
    fail("only text shows several histograms; give --name one of %s", names_of(chosen))
  end
  return #chosen > 0 and chosen or { all[1] }
end

-- The command's other results call their first axis "group", which is how `merge` knows it.
local function in_groups(h)
  local group = h:axes()[1]
  local axis =
    bw.axis.category(h:categories(1), { grow = true, name = "group", label = group.label })
  return bw.sort_categories(bw.accumulator(axis, h:axes()[2]):set_slots(h:slots()))
end

-- Drawing

-- An exponential histogram's buckets are many, and mostly empty. This keeps the first if it has any
-- zeros, and about `most` bins over those that have other values.
local function trimmed(h, most)
  local k = #h:axes()
  local counts, edges = h:project(k):counts(), h:edges(k):totable()
  local used = bw.arange(2, #counts + 1):masked_select(counts:slice(1, 2, -1):gt(0))
  local kept = (counts[1] > 0 or #used == 0) and { edges[1], edges[2] } or {}
  if #used == 0 then return h:rebin(kept, k) end
  for bin = used[1], used[-1], math.ceil((used[-1] - used[1] + 1) / most) do
    if edges[bin] ~= kept[#kept] then kept[#kept + 1] = edges[bin] end
  end
  kept[#kept + 1] = edges[used[-1] + 1]
  return h:rebin(kept, k)
end

local function quantiles_of(h)
  local all, parts = h:project(#h:axes()), {}
  for _, percent in ipairs(all:total({ flow = true }) > 0 and { 50, 90, 99 } or {}) do
    local value = all:quantile(percent / 100)
    parts[#parts + 1] = value < math.huge and ("p%d %.3g"):format(percent, value)
      or ("p%d above %.3g"):format(percent, all:edges()[-1])
  end
  return #parts > 0 and table.concat(parts, ", ") or nil
end

local function draw(plot, result, given, width, most)
  local histogram, h = result.histogram, result.snapshot
  return plot(histogram.scale and trimmed(h, most) or h, {
    title = given.title or histogram.help ~= histogram.name and histogram.help or nil,
    note = quantiles_of(h),
    log = given.log_counts,
    log_x = true,
    width = width,
  })
end

local function formats_for(results, given)
  local function draw_text()
    local drawn = {}
    for i, result in ipairs(results) do
      drawn[i] = draw(bw.plot.text, result, given, console.width(), MOST_ROWS)
    end
    return table.concat(drawn, "\n\n") .. "\n"
  end
  return {
    text = draw_text,
    svg = function() return draw(bw.plot.svg, results[1], given, nil, MOST_BARS) end,
    csv = function() return bw.frame(results[1].snapshot) end,
    json = function() return results[1].snapshot:serialize() .. "\n" end,
  }
end

local function add_remarks(remarks, result, given)
  local dropped, summary, has_left_out =
    result.histogram:dropped(), bw.plot.summary(result.snapshot)
  remarks[#remarks + 1] = given.format == "csv" and has_left_out and summary or nil -- the table has no row for them
  for _, reason in ipairs(keys.names(dropped)) do
    remarks[#remarks + 1] = dropped[reason] > 0
        and ('%s has dropped %s observation(s) for the reason "%s"'):format(
          result.histogram.name,
          errors.plain(dropped[reason]),
          reason
        )
      or nil
  end
end

---@param given table the command's arguments
function command.metrics(given)
  local match, results, remarks = match_of(given), {}, {}
  local all = metrics.open(given.file, { read_only = true }):histograms()
  for i, histogram in ipairs(choose(all, match, given)) do
    local h = histogram:snapshot(match, { by = given.by })
    results[i] = { histogram = histogram, snapshot = given.by and in_groups(h) or h }
    add_remarks(remarks, results[i], given)
  end
  output.deliver(formats_for(results, given), given, function() return remarks end)
end

return command
