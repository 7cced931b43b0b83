-- binwise hist and binwise count: survey the files if the bins depend on them, then fill an accumulator.
local Input = require("binwise.cli.input")
local bins = require("binwise.cli.bins")
local bw = require("binwise")
local categories = require("binwise.cli.categories")
local columns = require("binwise.cli.columns")
local errors = require("binwise.errors")
local ranks = require("binwise.cli.ranks")

local fail, show = errors.fail, errors.show
local counting = {}

---The input's columns are those of the axes, and then the others.
---@class binwise.Counting
---@field given table the command's arguments
---@field input binwise.Input
---@field group? integer the number of its column, as the next two are
---@field sample? integer
---@field weights? integer
---@field file_names? string[] with --by-file, each once
---@field file_codes? integer[]
---@field surveys table<integer, binwise.Survey>
---@field weightless integer rows

-- Where axes grow with the data, one stray value could otherwise take all memory.
local MOST_GROWN_CELLS = 2 ^ 24

-- What to read

local function axis_column(given, k)
  local key, wanted = given.column[k] or 1, given.axes[k]
  if not wanted.is_ids then return { key = key, type = wanted.every and "time" or "number" } end
  local column = columns.number_or_text(key, given)
  if column.may_be_text and (given.values or given.top) then column.type = "integer category" end
  column.must_be_exact = not wanted.range
  return column
end

local function list_files(job)
  local code_of = {}
  job.file_names, job.file_codes = {}, {}
  for number, path in ipairs(job.given.files) do
    if not code_of[path] then
      code_of[path], job.file_names[#job.file_names + 1] = #job.file_names, path
    end
    job.file_codes[number] = code_of[path]
  end
end

local function new_job(given)
  local wanted = {}
  local function add(column)
    wanted[#wanted + 1] = column
    return #wanted
  end
  for k = 1, #given.axes do
    add(axis_column(given, k))
  end
  local job = { given = given, input = Input.new(given, wanted), surveys = {}, weightless = 0 }
  job.group = given.by and add(columns.group(given.by))
  job.sample = given.mean and add({ key = given.mean, type = "number", becomes_float = true })
  job.weights = given.weights and add({ key = given.weights, type = "number" })
  job.input.takes_only_column = #given.column == 0
  if given.by_file then list_files(job) end
  return job
end

-- The axes

local function is_grouped(job) return job.group ~= nil or job.file_names ~= nil end

local function refuse_range_of_text(job)
  for k, wanted in ipairs(job.given.axes) do
    local column = job.input.columns[k]
    if columns.has_codes(column) and wanted.range then
      fail("--range is for ids, but column %s is text", show(columns.name_of(column)))
    end
  end
end

local function empty_accumulator(job)
  local axes = { is_grouped(job) and categories.code_axis() or nil }
  for k, wanted in ipairs(job.given.axes) do
    local column = job.input.columns[k]
    axes[#axes + 1] = columns.has_codes(column) and categories.code_axis()
      or bins.axis(wanted, job.surveys[k], type(column.key) == "string" and column.key or nil)
  end
  return (job.sample and bw.profile or bw.accumulator)(unpack(axes))
end

local function limit_growth(h)
  for _, axis in ipairs(h:axes()) do
    if axis.grow then bw.set_max_bins(MOST_GROWN_CELLS) end
  end
end

-- Returns a way to make the pass that fills.
local function survey_if_needed(job)
  local input, is_needed = job.input, false
  for k = 1, #job.given.axes do
    if columns.has_codes(input.columns[k]) then job.surveys[k] = nil end
    is_needed = is_needed or job.surveys[k] ~= nil
  end
  if not is_needed then
    return function(visit) input:read_once(visit) end
  end
  local again = input:read_first_time(function(chunk)
    for k = 1, #job.given.axes do
      if job.surveys[k] then job.surveys[k]:add(chunk[k], chunk.first_row) end
    end
  end)
  for k = 1, #job.given.axes do
    if job.surveys[k] then job.surveys[k]:combine() end
  end
  return again
end

local function name_categories(job, h)
  local function name_axis(k, column, name)
    local values = columns.dictionary_of(column):values()
    local label = type(column.key) == "string" and column.key or column.label
    h = categories.from_codes(h, k, values, { name = name, label = label })
  end
  if job.group then name_axis(1, job.input.columns[job.group], "group") end
  if job.file_names then
    h = categories.from_codes(h, 1, job.file_names, { name = "group", label = "file" })
  end
  local count = #job.given.axes
  for k = 1, count do
    if columns.has_codes(job.input.columns[k]) then
      name_axis(
        k + (is_grouped(job) and 1 or 0),
        job.input.columns[k],
        count > 1 and "value" .. k or "value"
      )
    end
  end
  return h
end

-- Filling

local function check_ids(ids, name)
  local fractions = ids:masked_select(ids:floor():lt(ids))
  if #fractions > 0 then
    fail("%s: ids must be whole numbers, got %s; use binwise hist", name, show(fractions[1]))
  end
end

local function fill(job, h, chunk)
  local device, arguments, options = job.given.device, {}, {}
  local groups = job.file_codes and bw.full(#chunk[1], job.file_codes[chunk.file])
    or chunk[job.group]
  if groups then arguments[1] = groups:to(device) end
  for k, wanted in ipairs(job.given.axes) do
    local column = job.input.columns[k]
    if wanted.is_ids and not columns.has_codes(column) then check_ids(chunk[k], chunk.name) end
    arguments[#arguments + 1] = chunk[k]:to(device)
  end
  if job.weights then
    local weights = chunk[job.weights]
    job.weightless = job.weightless + weights:isnan():sum()
    options.weights = bw.where(weights:isnan(), 0, weights):to(device)
  end
  options.sample = job.sample and chunk[job.sample]:to(device)
  arguments[#arguments + 1] = options
  h:fill(unpack(arguments))
end

local function check_union(job, h)
  local offset = is_grouped(job) and 1 or 0
  for k, axis in ipairs(h:axes()) do
    if axis.kind == "category" and axis.bins > columns.MOST_VALUES + offset then
      columns.refuse_too_many(job.input.columns[k > offset and k - offset or job.group])
    end
  end
end

---@param given table the command's arguments
---@return binwise.Accumulator
---@return string[] remarks about rows that were left out
function counting.run(given)
  local job = new_job(given)
  for k, wanted in ipairs(given.axes) do
    job.surveys[k] = bins.survey_for(wanted)
  end
  -- Mistakes in the options and the device show before any long read.
  empty_accumulator(job)
  bw.zeros(0):to(given.device)

  if given.command == "count" then job.input:look_ahead() end
  refuse_range_of_text(job)
  local pass = survey_if_needed(job)
  local h = empty_accumulator(job)
  limit_growth(h)
  pass(function(chunk) fill(job, h, chunk) end)

  h = ranks.sum(name_categories(job, h))
  check_union(job, h)
  local remarks, weightless = job.input:remarks(), ranks.sum(bw.tensor(job.weightless)):item()
  if weightless > 0 then
    remarks[#remarks + 1] = ("%d row(s) with a missing weight left out"):format(weightless)
  end
  return categories.sorted(h), remarks
end

return counting
