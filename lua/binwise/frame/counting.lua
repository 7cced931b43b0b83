-- The passes of `histogram` and `value_counts`: a survey if the bins depend on the data, and then
-- a fill. Groups and counted values are the keys of one grouping, whose ids are the first axis. So
-- memory grows only with the combinations that occur.
local Groups = require("binwise.frame.groups")
local View = require("binwise.frame.view")
local bins = require("binwise.frame.bins")
local bw = require("binwise.calls")
local category_axes = require("binwise.frame.category_axes")
local check = require("binwise.check")
local columns = require("binwise.frame.columns")
local errors = require("binwise.errors")
local naming = require("binwise.frame.naming")
local pass = require("binwise.frame.pass")
local source_options = require("binwise.sources.options")
local wanted_bins = require("binwise.frame.wanted_bins")

local fail, show, on_device = errors.fail, errors.show, columns.on_device
local counting = {}

-- Past this, files are read again rather than fill the temporary folder.
local MOST_SPOOLED_BYTES = 2 ^ 30
local ROUNDS, AS_FLOATS = { may_round = true }, { may_round = true, is_float = true }
-- The places in a chunk. Its first two are the values on any numeric axes.
local SAMPLE, WEIGHTS, IDS = 3, 4, 5

---@class binwise.CountedAxis: binwise.Named
---@field wanted binwise.WantedBins
---@field is_values? boolean it is a key, and has no bins
---@field survey? binwise.Survey

---@class binwise.Counting
---@field f binwise.Frame
---@field options table<string, any>
---@field by binwise.Named[]
---@field axes binwise.CountedAxis[]
---@field late_text binwise.LateText
---@field device string
---@field groups binwise.Groups by the groups, and then by the counted values
---@field weightless integer rows
---@field h binwise.Accumulator with the ids as its first axis, if there are any keys

-- Expressions

-- A column of ids is counted as values if it is text, or if only those that occur are wanted.
local function ids_or_values(job, view, axis)
  local column, wanted = view:bare_column(axis.given), axis.wanted
  if not column then
    local e = view:over_rows("x", axis.given)
    return e, wanted.wants_values or e._levels or e._is_time or e:dtype() == "bool"
  end
  local is_numeric = column.type == "number" or column.type == "int64" or column.is_in_array
  if not is_numeric or job.late_text.notes[column.name] then
    return column.read("category"), true
  end
  local leeway = { late_text = job.late_text, may_round = wanted.range ~= nil }
  return column.read(wanted.wants_values and "int64" or "number", leeway), wanted.wants_values
end

local function axis_expression(job, view, axis)
  if not axis.wanted.is_ids then
    return view:numbers("x", axis.given, axis.wanted.every and "time" or "number", ROUNDS)
  end
  local e, is_values = ids_or_values(job, view, axis)
  if job.groups == nil then axis.is_values = is_values end
  return axis.is_values and e or e._with_missing or e
end

local function expressions(job, view)
  local made, keys = { false, false, rows = view:rows(), keys = {} }, {}
  for k, group in ipairs(job.by) do
    keys[k] = view:group_key(group.given)
  end
  for k, axis in ipairs(job.axes) do
    local e = axis_expression(job, view, axis)
    keys[#keys + 1], made[k] = axis.is_values and e or nil, not axis.is_values and e
  end
  local mean, weights = job.options.mean, job.options.weights
  made[SAMPLE] = type(mean) ~= "nil" and view:numbers("mean", mean, "number", AS_FLOATS)
  made[WEIGHTS] = type(weights) ~= "nil" and view:numbers("weights", weights, "number", ROUNDS)

  local types = job.groups and job.groups.key_types or {}
  for k, e in ipairs(keys) do
    types[k] = types[k] or Groups.key_type(e)
    made.keys[k] = columns.lazy(e, types[k])
  end
  job.groups = job.groups or Groups.new(types)
  return made
end

local function chunk_of(job, made)
  local listed, chunk = {}, {}
  for _, e in ipairs(made) do
    listed[#listed + 1] = e or nil
  end
  local tensors = columns.evaluate(listed, made.rows.where, true)
  for place = #made, 1, -1 do
    chunk[place] = made[place] and table.remove(tensors)
  end
  chunk[IDS] = #made.keys > 0 and job.groups:fill(made.rows, made.keys, nil, true)
  return chunk
end

-- Filling

local function empty_accumulator(job)
  local axes = { #job.groups.key_types > 0 and bw.axis.step(1) or nil }
  for _, axis in ipairs(job.axes) do
    local label = not axis.is_position and axis.label or nil
    axes[#axes + 1] = not axis.is_values and bins.axis(axis.wanted, axis.survey, label) or nil
  end
  return (type(job.options.mean) == "nil" and bw.accumulator or bw.profile)(unpack(axes))
end

local function check_ids(ids, axis)
  local fractions = ids:masked_select(ids:floor():lt(ids))
  if #fractions == 0 then return end
  local advice = axis.wanted.spell("bins", "nice")
  fail(
    "ids must be whole numbers, got %s in column %s; give %s",
    show(fractions[1]),
    show(axis.name),
    advice
  )
end

local function fill(job, chunk)
  local ids, sample, weights = chunk[IDS], chunk[SAMPLE], chunk[WEIGHTS]
  local arguments = { ids and on_device(ids, job.device) or nil }
  for k, axis in ipairs(job.axes) do
    local values = chunk[k]
    if values and axis.wanted.is_ids and values:dtype():find("float") then
      check_ids(values, axis)
    end
    arguments[#arguments + 1] = values and on_device(values, job.device) or nil
  end
  if weights then
    job.weightless = job.weightless + weights:isnan():sum()
    weights = bw.where(weights:isnan(), 0, weights):to(job.device)
  end
  local options =
    { weights = weights or nil, sample = sample and on_device(sample, job.device) or nil }
  arguments[#arguments + 1] = options --[[@as any]]
  job.h:fill(unpack(arguments))
end

local function start_pass(job, only)
  local options = { only = only, kept_values = function() return job.groups:count() end }
  return select(2, pass.start(job.f, function(view) return expressions(job, view) end, options))
end

local function survey_and_fill(job, next_batch)
  local rows_before = {}
  local spool = require("binwise.frame.spool").new(job.f, {
    remedy = ("with %s none is needed"):format(job.axes[1].wanted.spell("range")),
    most_bytes = MOST_SPOOLED_BYTES,
    read_again = function(number, visit)
      for made in (start_pass(job, number)) do
        visit(chunk_of(job, made))
      end
    end,
  })
  for made, view in next_batch do
    local chunk, number = chunk_of(job, made), view.file_number or 1
    local first_row, length = rows_before[number] or 0, #(chunk[1] or chunk[2])
    for k, axis in ipairs(length > 0 and job.axes or {}) do
      if axis.survey then axis.survey:add(on_device(chunk[k], "cpu"), first_row) end
    end
    rows_before[number] = first_row + length
    spool:add(view, chunk)
  end
  pass.finish(job.f, job.late_text)
  for _, axis in ipairs(job.axes) do
    if axis.survey then axis.survey:combine(pass.ranks_of(job.f)) end
  end
  job.h = empty_accumulator(job)
  spool:replay(function(chunk) fill(job, chunk) end)
  spool:close()
end

local function make_passes(job)
  local next_batch, needs_survey = start_pass(job), false
  for _, axis in ipairs(job.axes) do
    if axis.is_values and axis.wanted.range then
      fail("%s is for ids, but column %s is text", axis.wanted.spell("range"), show(axis.name))
    end
    axis.survey = not axis.is_values and bins.survey_for(axis.wanted) or nil
    needs_survey = needs_survey or axis.survey ~= nil
  end
  job.h = empty_accumulator(job) -- so that a mistake in the options shows before any long read
  bw.zeros(0):to(job.device)
  if needs_survey then return survey_and_fill(job, next_batch) end
  for made in next_batch do
    local chunk = chunk_of(job, made)
    fill(job, chunk)
    columns.release(chunk)
  end
  pass.finish(job.f, job.late_text)
end

-- After the passes

-- The first axis gets a bin for each group of any rank.
local function join_ranks(job)
  local ranks, own_count = pass.ranks_of(job.f), job.groups:count()
  local groups, ids = job.groups:across(ranks)
  if #job.by == 1 and job.by[1].given == View.FILE_COLUMN and #groups.key_types == 1 then
    groups:add_levels((job.f._files:labels())) -- an empty file is a group too
  end
  if #groups.key_types > 0 then
    local count = math.max(groups:count(), 1)
    local sources = bw.zeros(count + 3, "int64")
    if own_count > 0 then
      sources =
        sources:put_along_axis((ids or bw.arange(0, own_count)) + 1, bw.arange(1, own_count + 1), 1)
    end
    job.h = category_axes.rearranged(job.h, 1, bw.axis.integer(0, count), sources)
  end
  job.groups, job.h = groups, ranks:sum(job.h)
  job.weightless = ranks:total(job.weightless)
end

local function axes_for(f, x, options)
  local is_pair = type(x) == "table"
    and (type(x[1]) == "string" or bw.is_tensor(x[1]) or bw.is_expr(x[1]))
  local axes = naming.of_each(f, "x", is_pair and x or { x or false }) --[[@as binwise.CountedAxis[] ]]
  if #axes > 2 then fail("there must be one or two columns, got %d", #axes) end
  local reading = f._files and f._files.options or { spell = source_options.in_lua }
  for k, wanted in ipairs(wanted_bins(options, #axes, reading)) do
    axes[k].wanted = wanted
  end
  return axes
end

---@param f binwise.Frame
---@param x any
---@param options table<string, any> whose keys have been checked
---@return binwise.Counting
function counting.run(f, x, options)
  local device = check.default(options.device, f._view.every_row:device())
  local job = pass.with_types_settled(f, function(late_text)
    local job = { f = f, options = options, late_text = late_text, device = device, weightless = 0 }
    job.by, job.axes = naming.of_each(f, "by", options.by), axes_for(f, x, options)
    make_passes(job)
    return job
  end)
  join_ranks(job)
  if f._files and job.weightless > 0 then
    f._files.notes:add(("%d row(s) with a missing weight left out"):format(job.weightless))
  end
  return job
end

return counting
