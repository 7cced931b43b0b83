-- Batches from the rows of a file of text, through core/io/rows/.
local ffi = require("ffi")
local fields = require("binwise.sources.fields")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local native = require("binwise.native")
local optional = require("binwise.optional")
local pieces = require("binwise.sources.text.pieces")
local problems = require("binwise.sources.text.problems")
local source_options = require("binwise.sources.options")
local values = require("binwise.accumulator.values")

local C = native.C
local reader = {}

local function missing_for_c(words)
  local missing = values.to_c("na", words)
  for i, word in ipairs(words) do
    missing[i - 1].number.real = word:find("^[-+]?[%d.]+$") and tonumber(word) or 0 / 0
  end
  return missing
end

---@param source binwise.TextSource
---@param wanted binwise.WantedColumn[]
---@return any reading a bw_reading
---@return table kept what that points to, which must outlive it
function reader.reading_for_c(source, wanted)
  local library, options = optional.rows(), source.options
  local columns = ffi.new("bw_column[?]", #wanted + 1) --[[@as any]]
  for i, column in ipairs(wanted) do
    local into, position = columns[i - 1], column.position
    into.field, into.type = position - 1, library[source_options.C_TYPES[column.type]]
    into.style = fields.style_for_c(source.styles[position] or source.usual_style)
    into.may_round, into.date_order = column.may_round == true, source.date_orders[position] or 0
    into.dictionary = column.dictionary and column.dictionary._pointer
  end
  local layout, missing = source.format.layout(), missing_for_c(options.na)
  local reading = ffi.new("bw_reading", {
    splitter = source.format.splitter,
    layout = layout[1],
    columns = columns,
    column_count = #wanted,
    missing = missing,
    missing_count = #options.na,
    time_format = options.time_format,
    skips_bad_rows = options.skip_bad == true,
  })
  return reading, { columns = columns, layout = layout, missing = missing, source = source }
end

local function take_batch(c_reader, wanted, rows)
  local library, shape = optional.rows(), ffi.new("int64_t[1]", rows)
  local function empty(dtype) return core.make(C.bw_empty, 1, shape, dtype, native.CPU) end
  local batch = { rows = rows, missing = {} }
  local taken = ffi.new("bw_taken_column[?]", #wanted + 1) --[[@as any]]
  for i, column in ipairs(wanted) do
    local is_integer = column.type == "int64" and not column.dictionary
    batch[i] = empty(column.dictionary and C.BW_INT32 or is_integer and C.BW_INT64 or C.BW_FLOAT64)
    taken[i - 1].values = batch[i]:data()
    if is_integer then
      batch.missing[i] = empty(C.BW_BOOL)
      taken[i - 1].missing = ffi.cast("bool *", batch.missing[i]:data())
    end
  end
  library.bw_take_columns(taken, c_reader._pointer)
  for i = 1, #wanted do
    if batch.missing[i] and not batch.missing[i]:any() then batch.missing[i] = nil end
  end
  return handle.keep(c_reader, batch)
end

local function deal_with_problems(source, wanted, result, line)
  if result.problem.fault ~= 0 then problems.raise(source, wanted, result.problem, line) end
  if result.first_rounded.fault ~= 0 then
    problems.raise(source, wanted, result.first_rounded, line)
  end
  if result.first_skipped.fault ~= 0 and not source.first_skipped then
    source.first_skipped = problems.cause(source, wanted, result.first_skipped, line)
  end
  source.skipped_rows = source.skipped_rows + tonumber(result.skipped_rows)
end

---The dictionaries in `wanted` may be replaced between two batches.
---@param source binwise.TextSource
---@param wanted binwise.WantedColumn[]
---@return fun(): binwise.Batch?
function reader.batches(source, wanted)
  local library, line = optional.rows(), source.start.line
  local reading, kept = reader.reading_for_c(source, wanted)
  local pointer = library.bw_reader_new(reading)
  if pointer == nil then errors.fail("out of memory") end
  local c_reader = handle.own(pointer, library.bw_reader_free) --[[@as table]]
  c_reader.reading, c_reader.kept = reading, kept
  local read_piece, result = pieces.reader(source), ffi.new("bw_piece_result") --[[@as any]]
  return function()
    handle.check_is_open(c_reader)
    for i, column in ipairs(wanted) do
      kept.columns[i - 1].dictionary = column.dictionary and column.dictionary._pointer
    end
    while read_piece(result, pointer) do
      deal_with_problems(source, wanted, result, line)
      line = line + tonumber(result.lines)
      if result.rows > 0 then return take_batch(c_reader, wanted, tonumber(result.rows)) end
    end
    c_reader._owner:release()
  end
end

return reader
