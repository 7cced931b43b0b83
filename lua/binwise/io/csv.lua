-- Streaming columns of numbers from CSV files.
local ffi = require("ffi")
local check = require("binwise.check")
local csv_layout = require("binwise.io.csv_layout")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local make = require("binwise.tensor.make")
local messages = require("binwise.io.csv_messages")
local native = require("binwise.native")

local fail, show = errors.fail, errors.show

---@class binwise.CsvOptions
---@field columns? (string|integer)[] names or positions; all by default
---@field delimiter? string found among comma, semicolon, tab and | by default
---@field decimal? "."|","
---@field header? boolean found from the first rows by default
---@field skip? integer lines to pass over first

---float64 tensors, keyed by position in `columns` and by name.
---@alias binwise.Columns table<string|integer, binwise.Tensor>

---@class binwise.csv
local bw = {}

-- LuaJIT maps a string of 128 KiB or more afresh, which costs more than reading it.
local READ_BYTES = 130000
local SAMPLE_BYTES, PIECE_BYTES = 2 ^ 21, 6 * READ_BYTES

local library

local function load_library()
  local problem
  if not library then
    library, problem =
      native.load("binwise_csv", "CSV needs libcsv: install libcsv-dev, then build binwise again")
  end
  if not library then fail("%s", problem) end
end

local csv_options = check.options("columns", "delimiter", "decimal", "header", "skip")

local function check_options(given)
  local options = csv_options(given)
  local delimiter, columns = options.delimiter, options.columns
  if
    type(delimiter) ~= "nil"
    and not check.string("delimiter", delimiter):find('^[^%w"\r\n%z\128-\255.+-]$')
  then
    fail(
      "delimiter must be one character that is no quote or part of a number, got %s",
      show(delimiter)
    )
  end
  check.choice("decimal", check.default(options.decimal, "."), { ["."] = true, [","] = true })
  check.boolean("header", options.header)
  if check.integer("skip", check.default(options.skip, 0)) < 0 then
    fail("skip must not be negative, got %s", show(options.skip))
  end
  if type(columns) ~= "nil" and #check.array("columns", columns) == 0 then
    fail("columns must not be empty")
  end
  for _, column in ipairs(columns or {}) do
    if type(column) ~= "string" then
      check.integer("an entry of columns, unless it is a name,", column)
    end
  end
  return options
end

local function check_is_text(text)
  if
    text:find("^\255\254")
    or text:find("^\254\255")
    or text:find("^%Z%z%Z%z")
    or text:find("^%z%Z%z%Z")
  then
    fail("line 1 is UTF-16; save the file as UTF-8, or convert it with iconv -f UTF-16")
  end
  if text:find("\0", 1, true) then
    fail("this is not text: it may be compressed, or a spreadsheet to be saved as CSV")
  end
end

-- The start of the file, from the first line that is not skipped.
local function read_sample(source, skip)
  local text = source:read(SAMPLE_BYTES)
  check_is_text(text)
  local start, line = text:find("^\239\187\191") and 4 or 1, 1
  while line <= skip do
    local stop = text:find("[\r\n]", start)
    local more = (not stop or stop == #text) and source:read(SAMPLE_BYTES) or ""
    if more ~= "" then
      text, start = (stop and text:sub(stop) or "") .. more, 1
    elseif stop then
      start, line = stop + (text:sub(stop, stop + 1) == "\r\n" and 2 or 1), line + 1
    else
      start = #text + 1
      break
    end
  end
  local more = source:read(start - 1 + math.max(1, SAMPLE_BYTES - #text))
  return {
    text = text:sub(start) .. more,
    line = line,
    is_whole = #text - start + 1 + #more < SAMPLE_BYTES,
  }
end

-- Returns a function that feeds text to a C reader, and for each cell that is chosen its place in
-- the reader's rows.
local function open_reader(layout, first_line)
  local places, wanted = ffi.new("int32_t[?]", layout.cells, -1), 0
  for _, cell in ipairs(layout.chosen) do
    if places[cell - 1] < 0 then
      places[cell - 1], wanted = wanted, wanted + 1
    end
  end
  local format = ffi.new("bw_csv_layout", {
    delimiter = layout.delimiter:byte(),
    decimal = layout.decimal:byte(),
    has_header = layout.names ~= nil,
    first_line = first_line,
    least_cells = layout.least_cells,
    cells = layout.cells,
    wanted = wanted,
  })
  local reader = library.bw_csv_open(format, places)
  if reader == nil then fail("out of memory") end
  local is_closed = false
  ffi.gc(reader --[[@as any]], function(collected)
    is_closed = true
    library.bw_csv_close(collected)
  end)
  local function feed(text, size, values, problem)
    if is_closed then fail("the file has been closed, as the Lua state is closing") end
    return library.bw_csv_feed(reader, text, size, values:data(), native.C.bw_threads(), problem)
  end
  return feed, places, wanted
end

-- Fills the buffer unless the file ends, and returns the bytes read.
local function read_piece(source, buffer)
  local size = 0
  repeat
    local text = source:read(READ_BYTES)
    ffi.copy(buffer + size, text, #text)
    size = size + #text
  until #text < READ_BYTES or size == PIECE_BYTES
  return size
end

local function add_names(chunk, layout, columns)
  for i = #chunk, 1, -1 do
    local name = layout and layout.names and layout.names[layout.chosen[i]]
    if name and name ~= "" then chunk[name] = chunk[i] end
  end
  for i, column in ipairs(columns or {}) do
    if type(column) == "string" then chunk[column] = chunk[i] end
  end
  return chunk
end

-- Returns a function that gives the next array of columns, and the layout if there are rows.
local function start_reading(source, options)
  local sample = read_sample(source, tonumber(options.skip or 0))
  local layout = csv_layout.find(library, sample, options)
  if not layout then
    for _, column in ipairs(options.columns or {}) do
      if type(column) == "string" then
        fail("there is no column %s: the file has no rows", show(column))
      end
    end
    return function() return nil end
  end

  local feed, places, wanted = open_reader(layout, sample.line)
  local buffer, values = ffi.new("char[?]", PIECE_BYTES), make.zeros({ 0, wanted })
  local problem, pending, ended = ffi.new("bw_csv_problem"), sample.text, false
  return function()
    while not ended do
      local text, size = pending or buffer, pending and #pending or read_piece(source, buffer)
      pending, ended = nil, size == 0
      local most_rows = math.floor(size / layout.least_cells) + 1
      if #values < most_rows then values = make.zeros({ most_rows, wanted }) end
      local rows = tonumber(feed(text, size, values, problem)) --[[@as integer]]
      messages.raise(problem, layout)
      local chunk = {}
      for i, cell in ipairs(layout.chosen) do
        chunk[i] = values:slice(1, 1, rows):select(2, places[cell - 1] + 1):clone()
      end
      if rows > 0 then return chunk end
    end
  end,
    layout
end

---Reads a file in pieces, in constant memory.
---@param path string|binwise.Reader
---@param options? binwise.CsvOptions
---@return fun(): binwise.Columns?
function bw.csv_chunks(path, options)
  options = check_options(options)
  load_library()
  local source = files.open(path)
  return source:iterator(
    "csv_chunks",
    source:guarded(function()
      local next_columns, layout = start_reading(source, options)
      return function()
        local chunk = next_columns()
        return chunk and add_names(chunk, layout, options.columns)
      end
    end)
  )
end

---Reads columns of numbers. An empty, NA, N/A, NaN or null cell is NaN; other text is an error.
---@param path string|binwise.Reader
---@param options? binwise.CsvOptions
---@return binwise.Columns
function bw.read_csv(path, options)
  options = check_options(options)
  load_library()
  return files.reading(path, function(source)
    local next_columns, layout = start_reading(source, options)
    local columns = {}
    for i = 1, #(layout and layout.chosen or options.columns or {}) do
      columns[i] = { make.zeros(0) }
    end
    for chunk in next_columns do
      for i, piece in ipairs(chunk) do
        table.insert(columns[i], piece)
      end
    end
    for i, pieces in ipairs(columns) do
      columns[i] = make.concat(pieces)
    end
    return add_names(columns, layout, options.columns)
  end)
end

return bw
