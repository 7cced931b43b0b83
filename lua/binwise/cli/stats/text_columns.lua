-- The distinct and commonest values of a column of text.
local bw = require("binwise")
local categories = require("binwise.cli.categories")
local columns = require("binwise.cli.columns")
local ranks = require("binwise.cli.ranks")

---@class binwise.TextSummary
---@field column string
---@field count integer
---@field missing integer
---@field distinct? integer
---@field distinct_over? integer in its place, past the limit
---@field commonest { value: string, count: integer }[] none past the limit

local text_columns = {}

local MOST_COMMON = 3

-- Makes the dictionary hold every rank's values, and returns the counts by its codes.
local function counts_on_all_ranks(dictionary, tally)
  local size = dictionary:size()
  local counts = tally and size > 0 and tally:counts():slice(1, 1, size) or bw.zeros(0, "int64")
  if not ranks.uses_mpi then return counts end
  local codes = {}
  for _, values in ipairs(ranks.gather(dictionary:values())) do
    for _, value in ipairs(values) do
      codes[#codes + 1] = dictionary:add(value)
    end
  end
  return bw.zeros(dictionary:size() + 1, "int64"):scatter_add(codes, ranks.concat(counts), 1)
end

local function commonest(dictionary, counts)
  if dictionary:size() == 0 then return {} end
  local least = counts:topk(math.min(MOST_COMMON, dictionary:size()))[-1]
  local codes, values, found = counts:ge(least):nonzero(), {}, {}
  for i, code in ipairs(codes:totable()) do
    values[i] = dictionary:value(code)
  end
  local order = categories.frequency_order(values, counts:take(codes))
  for i = 1, math.min(MOST_COMMON, #order) do
    found[i] = { value = values[order[i] + 1], count = counts[codes[order[i] + 1] + 1] }
  end
  return found
end

---@param column binwise.Column
---@param tally? binwise.Accumulator of the codes that this rank has read
---@param rows integer on all ranks
---@return binwise.TextSummary
function text_columns.summarize(column, tally, rows)
  local dictionary = columns.dictionary_of(column)
  local counts = counts_on_all_ranks(dictionary, tally)
  local count = ranks.sum(bw.tensor({ tally and tally:total() or 0 }))[1]
  local summary =
    { column = columns.name_of(column), count = count, missing = rows - count, commonest = {} }
  if ranks.max(bw.tensor({ dictionary:is_full() and 1 or 0 }))[1] == 1 then
    summary.distinct_over = dictionary:size()
  else
    summary.distinct, summary.commonest = dictionary:size(), commonest(dictionary, counts)
  end
  return summary
end

return text_columns
