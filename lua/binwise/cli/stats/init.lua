-- binwise stats. A first pass finds the columns and groups, and counts text. Further passes describe
-- the numbers, in one series for each numeric column of each group.
local Input = require("binwise.cli.input")
local bw = require("binwise")
local categories = require("binwise.cli.categories")
local columns = require("binwise.cli.columns")
local errors = require("binwise.errors")
local numbers = require("binwise.cli.stats.numbers")
local ranks = require("binwise.cli.ranks")
local text_columns = require("binwise.cli.stats.text_columns")

---@class binwise.Summary
---@field groups? string[] in order; "" is the missing one
---@field shares number[] of the quantiles
---@field numeric binwise.NumberSummary[] by group, and then by column
---@field text binwise.TextSummary[]

local stats = {}

local MOST_SERIES = 2 ^ 22

-- The first pass

-- Any group column comes first.
local function input_for(given)
  local input = Input.new(given, { given.by and columns.group(given.by) })
  function input:add_column(key, name)
    local column = columns.number_or_text(key, given, name)
    column.may_overflow, column.becomes_float = true, true
    self.columns[#self.columns + 1] = column
    return column
  end
  for _, key in ipairs(given.column) do
    input:add_column(key)
  end
  input.takes_rest = #given.column == 0
  return input
end

-- Each row's group: its file, or its code plus 1, with 0 for a missing one.
local function group_keys(given, chunk)
  if not given.by then return bw.full(#chunk[1], given.by_file and chunk.file or 1, "int32") end
  return bw.where(chunk[1]:isnan(), 0, chunk[1] + 1):cast("int32")
end

-- The chunk's groups, the numbers of the columns that are not known to be text, and their values.
local function condense(input, chunk)
  local kept, values = {}, {}
  for i, column in ipairs(input.columns) do
    if not columns.has_codes(column) then
      kept[#kept + 1], values[#values + 1] = i, chunk[i]
    end
  end
  local matrix = #values > 0 and bw.stack(values):cast("float64") or bw.zeros({ 0, #chunk[1] })
  return { group_keys(input.given, chunk), bw.tensor(kept, "int64"), matrix }
end

local function first_pass(input)
  local tallies, key_counts = {}, bw.accumulator(categories.code_axis())
  local again = input:read_first_time(function(chunk)
    key_counts:fill(group_keys(input.given, chunk))
    for i, column in ipairs(input.columns) do
      if columns.has_codes(column) and not column.is_group then
        tallies[i] = (tallies[i] or bw.accumulator(categories.code_axis())):fill(chunk[i])
      end
    end
  end, function(chunk) return condense(input, chunk) end)
  local rows_of_key = key_counts:add(0):counts() -- the extra row makes the axis start at 0
  rows_of_key[1] = rows_of_key[1] - 1
  return again, tallies, rows_of_key
end

-- Groups

local function names_by_key(input)
  local given = input.given
  if not given.by then return given.by_file and given.files or { "all" } end
  return columns.dictionary_of(input.columns[1]):values()
end

-- Returns the names of all ranks' groups in order, and the offset there of each of this rank's keys.
local function sorted_groups(input, has_missing)
  local own = names_by_key(input)
  local names, offset_of = {}, {}
  for _, listed in ipairs(ranks.gather({ values = own, has_missing = has_missing })) do
    for i = listed.has_missing and 0 or 1, #listed.values do
      local name = listed.values[i] or ""
      if not offset_of[name] then
        names[#names + 1], offset_of[name] = name, true
      end
    end
  end
  if #names > columns.MOST_VALUES + 1 then columns.refuse_too_many(input.columns[1]) end
  local sorted = {}
  for i, offset in ipairs(categories.byte_order(names):totable()) do
    sorted[i], offset_of[names[offset + 1]] = names[offset + 1], i - 1
  end
  local offsets = { offset_of[""] or 0 }
  for i, name in ipairs(own) do
    offsets[i + 1] = offset_of[name]
  end
  return sorted, bw.tensor(offsets, "int64")
end

-- The further passes

local function chunk_pass(again, input, group_of_key, width)
  local offsets, count = { 0 }, 0
  for i, column in ipairs(input.columns) do
    offsets[i + 1] = columns.has_codes(column) and 0 or count
    count = count + (columns.has_codes(column) and 0 or 1)
  end
  local offset_of_column = bw.tensor(offsets, "int64")
  return function(visit)
    again(function(chunk)
      local keys, kept, matrix = unpack(chunk)
      local offsets_kept = offset_of_column:take(kept)
      visit(matrix, offsets_kept:unsqueeze(2) + group_of_key:take(keys) * width, offsets_kept)
    end)
  end
end

---@param given table the command's arguments
---@return binwise.Summary
---@return string[] remarks
function stats.run(given)
  local input = input_for(given)
  input:look_ahead()
  local again, tallies, rows_of_key = first_pass(input)
  local groups, group_of_key = sorted_groups(input, rows_of_key[1] > 0)
  local rows = bw.zeros(math.max(#groups, 1), "int64")
  rows = ranks.sum(rows:scatter_add(group_of_key:slice(1, 1, #rows_of_key), rows_of_key, 1))

  local summary, names = { shares = given.quantiles, numeric = {}, text = {} }, {}
  for i, column in ipairs(input.columns) do
    if not columns.has_codes(column) then
      names[#names + 1] = columns.name_of(column)
    elseif not column.is_group then
      table.insert(summary.text, text_columns.summarize(column, tallies[i], rows:sum()))
    end
  end
  if #groups * #names > MOST_SERIES then
    errors.fail("%d groups of %d columns pass the limit of %d in all", #groups, #names, MOST_SERIES)
  end
  if #groups * #names > 0 then
    local pass = chunk_pass(again, input, group_of_key, #names)
    summary.numeric = numbers.summarize(pass, groups, names, rows, given.quantiles)
  end
  summary.groups = (given.by or given.by_file) and groups or nil
  return summary, input:remarks()
end

return stats
