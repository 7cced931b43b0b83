-- binwise metrics: what a server has recorded, read without disturbing it.
local bw = require("binwise")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local keys = require("binwise.keys")
local metrics = require("binwise.metrics")
local output = require("binwise.cli.output")
local text = require("binwise.text")

local fail, show = errors.fail, errors.show
local command = {}

local MOST_ROWS, MOST_BARS = 40, 160

-- Choosing

local function names_of(listed)
  local names = {}
  for i, metric in ipairs(listed) do
    names[i] = metric.name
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

local function has_labels(metric, match, by)
  local has = {}
  for _, label in ipairs(metric.labels) do
    has[label] = true
  end
  for _, label in ipairs(keys.names(match)) do
    if not has[label] then return false end
  end
  return not by or has[by]
end

-- Without a name, those that have the labels asked for. If none has, the first will say what it lacks.
local function choose(all, match, given)
  if #all == 0 then fail("no metric has been declared in %s", given.file) end
  local chosen = {}
  for _, metric in ipairs(all) do
    if metric.name == given.name or not given.name and has_labels(metric, match, given.by) then
      chosen[#chosen + 1] = metric
    end
  end
  if #chosen == 0 and given.name then
    fail("no metric is named %s; there are %s", show(given.name), names_of(all))
  end
  if #chosen > 1 and (given.output or given.format ~= "text") then
    fail("only text shows several metrics; give --name one of %s", names_of(chosen))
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
  local histogram, h = result.metric, result.snapshot
  return plot(histogram.scale and trimmed(h, most) or h, {
    title = given.title or histogram.help ~= histogram.name and histogram.help or nil,
    note = quantiles_of(h),
    log = given.log_counts,
    log_x = true,
    width = width,
  })
end

local function is_histogram(result) return result.metric.kind == "histogram" end

local function as_text(result, given)
  if is_histogram(result) then
    return draw(bw.plot.text, result, given, console.width(), MOST_ROWS)
  end
  local metric = result.metric
  local title = given.title or metric.help ~= metric.name and metric.help
  local heading = ("%s, a %s\n"):format(metric.name, metric.kind)
  return (title and text.printable(title) .. "\n" or "")
    .. heading
    .. bw.plot.table(result.snapshot, { digits = 15 })
end

local function formats_for(results, given)
  local first = results[1]
  local formats = {}
  function formats.text()
    local drawn = {}
    for i, result in ipairs(results) do
      drawn[i] = as_text(result, given)
    end
    return table.concat(drawn, "\n\n") .. "\n"
  end
  function formats.svg()
    if is_histogram(first) then return draw(bw.plot.svg, first, given, nil, MOST_BARS) end
    fail("%s is a %s, and only a histogram has a picture", first.metric.name, first.metric.kind)
  end
  function formats.csv() return is_histogram(first) and bw.frame(first.snapshot) or first.snapshot end
  function formats.json()
    return is_histogram(first) and first.snapshot:serialize() .. "\n" or first.snapshot
  end
  return formats
end

local function add_remarks(remarks, result, given)
  if given.format == "csv" and is_histogram(result) then
    local summary, has_left_out = bw.plot.summary(result.snapshot)
    remarks[#remarks + 1] = has_left_out and summary or nil -- the table has no row for them
  end
  local dropped = result.metric:dropped()
  for _, reason in ipairs(keys.names(dropped)) do
    remarks[#remarks + 1] = dropped[reason] > 0
        and ('%s has dropped %s observation(s) for the reason "%s"'):format(
          result.metric.name,
          errors.plain(dropped[reason]),
          reason
        )
      or nil
  end
end

---@param given table the command's arguments
function command.metrics(given)
  local match, results, remarks = match_of(given), {}, {}
  local all = metrics.open(given.file, { read_only = true }):list()
  for i, metric in ipairs(choose(all, match, given)) do
    local snapshot = metric:snapshot(match, { by = given.by })
    if given.by and metric.kind == "histogram" then snapshot = in_groups(snapshot) end
    results[i] = { metric = metric, snapshot = snapshot }
    add_remarks(remarks, results[i], given)
  end
  output.deliver(formats_for(results, given), given, function() return remarks end)
end

return command
