-- The rows of a CSV file whose layout is known, in blocks.
local ffi = require("ffi")
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")
local memory = require("binwise.memory")
local messages = require("binwise.io.csv.messages")
local native = require("binwise.native")
local optional = require("binwise.optional")
local sample = require("binwise.io.csv.sample")
local values = require("binwise.accumulator.values")

local fail = errors.fail

local LEAST_PIECE_BYTES, LONGEST_ROW, TAIL_BYTES = 2 ^ 17, 2 ^ 26, 4096
local TYPES = {
  number = "BW_CSV_NUMBER",
  int64 = "BW_CSV_INT64",
  time = "BW_CSV_TIME",
  category = "BW_CSV_TEXT_CATEGORY",
  ["integer category"] = "BW_CSV_INTEGER_CATEGORY",
}

---@class binwise.CsvReader
---@field source binwise.Source
---@field layout binwise.CsvLayout
---@field format any a bw_csv_format, which points to the next two
---@field columns any
---@field missing any
---@field text binwise.Tensor uint8
---@field size integer how many of its bytes have yet to be read
---@field has_ended boolean
---@field line integer of the first of those
---@field block binwise.Tensor
---@field tail string the last bytes that have been read
---@field skipped_rows integer
---@field first_skipped? string why that row was bad
---@field first_rounded? string a message about the first integer that float64 could not hold
---@field rounded_column? integer
local Reader = {}
Reader.__index = Reader

local function columns_for_c(layout)
  local library, wanted = optional.csv(), layout.request.columns
  local columns = ffi.new("bw_csv_column[?]", #wanted) --[[@as any]]
  for i, column in ipairs(wanted) do
    local into = columns[i - 1]
    into.cell, into.type = layout.chosen[i] - 1, library[TYPES[column.type]]
    into.is_undecided = column.is_undecided or column.type == "time"
    into.dictionary = column.dictionary and column.dictionary._pointer
  end
  return columns
end

local function missing_for_c(words)
  local missing = values.to_c("na", words)
  for i, word in ipairs(words) do
    missing[i - 1].number.real = word:find("^[-+]?[%d.]+$") and tonumber(word) or 0 / 0
  end
  return missing
end

---@param source binwise.Source at the first row of values
---@param layout binwise.CsvLayout with its cells chosen
---@return binwise.CsvReader
function Reader.new(source, layout)
  local request, format = layout.request, sample.format_for(layout.delimiter)
  local columns, missing = columns_for_c(layout), missing_for_c(request.na or {})
  format.decimal, format.time_format = layout.decimal:byte(), request.time_format
  format.least_cells, format.cells, format.has_tail =
    layout.least_cells, layout.cells, layout.has_tail
  format.skips_bad_rows = request.skips_bad_rows == true
  format.columns, format.column_count = columns, #request.columns
  format.missing, format.missing_count = missing, #(request.na or {})
  return setmetatable({
    source = source,
    layout = layout,
    format = format,
    columns = columns,
    missing = missing,
    -- Pieces are as long as what is left of the sample, so that a short file takes little memory.
    text = make.zeros(math.max(#source.ahead + 1, LEAST_PIECE_BYTES), "uint8"),
    size = 0,
    has_ended = false,
    line = layout.line,
    block = make.zeros({ 0, #request.columns }),
    tail = "",
    skipped_rows = 0,
  }, Reader)
end

local function read_text(reader)
  if reader.size == #reader.text then -- one row fills it
    if reader.size >= LONGEST_ROW then
      fail("line %d is longer than the limit of 64 MiB", reader.line)
    end
    local more = make.zeros(math.min(reader.size, LONGEST_ROW - reader.size), "uint8")
    reader.text = make.concat({ reader.text, more })
  end
  local room = #reader.text - reader.size
  local got = reader.source:read_into(reader.text:data() + reader.size, room)
  reader.size, reader.has_ended = reader.size + got, got < room
end

local function decide_types(reader)
  local library = optional.csv()
  library.bw_csv_decide(reader.text:data(), reader.size, reader.has_ended, reader.format)
  for i, column in ipairs(reader.layout.request.columns) do
    local found = reader.columns[i - 1]
    if column.is_undecided and not found.is_undecided then
      column.is_undecided = false
      if found.type == library.BW_CSV_TEXT_CATEGORY then column.type = "category" end
    end
  end
end

local function read_rows(reader)
  local layout, result = reader.layout, ffi.new("bw_csv_result") --[[@as any]]
  local most_rows = math.floor(reader.size / layout.least_cells) + 1
  if #reader.block < most_rows then reader.block = make.zeros({ most_rows, #layout.chosen }) end
  local text, threads = reader.text:data(), native.C.bw_threads()
  optional
    .csv()
    .bw_csv_read(result, reader.block:data(), text, reader.size, reader.has_ended, reader.format, threads)
  local problem = messages.describe(layout, result.problem, reader.line)
  if problem then fail("%s", problem) end
  reader.first_skipped = reader.first_skipped
    or messages.describe(layout, result.first_skipped, reader.line)
  if not reader.first_rounded then
    reader.first_rounded = messages.describe(layout, result.first_rounded, reader.line)
    reader.rounded_column = result.first_rounded.column + 1
  end
  reader.skipped_rows = reader.skipped_rows + tonumber(result.skipped_rows)

  local bytes = tonumber(result.bytes) --[[@as integer]]
  local tail_bytes = math.min(bytes, TAIL_BYTES)
  reader.tail = (reader.tail .. ffi.string(text + bytes - tail_bytes, tail_bytes)):sub(-TAIL_BYTES)
  reader.line, reader.size = reader.line + tonumber(result.lines), reader.size - bytes
  ffi.copy(text, ffi.string(text + bytes, reader.size), reader.size) -- the two may overlap
  memory.keep_until_here(reader.text)
  return tonumber(result.rows)
end

---The next rows, with eight bytes for each column as core/io/csv/reader.h describes.
---@return binwise.Tensor? # float64, and overwritten by the next call
function Reader:next_block()
  while not self.has_ended do
    read_text(self)
    decide_types(self)
    local rows = read_rows(self)
    if rows > 0 then return self.block:slice(1, 1, rows) end
  end
end

return Reader
