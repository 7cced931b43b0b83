-- bw.read_csv and bw.csv_chunks.
local Dictionary = require("binwise.io.csv.dictionary")
local Reader = require("binwise.io.csv.reader")
local categorical = require("binwise.categorical")
local compressed = require("binwise.io.compressed")
local csv_layout = require("binwise.io.csv.layout")
local csv_options = require("binwise.io.csv.options")
local elementwise = require("binwise.tensor.elementwise")
local errors = require("binwise.errors")
local exchange = require("binwise.tensor.exchange")
local files = require("binwise.io.files")
local make = require("binwise.tensor.make")
local native = require("binwise.native")
local optional = require("binwise.optional")

---Keyed by position in `columns` and by name.
---@alias binwise.Columns table<string|integer, binwise.Tensor|binwise.Categorical>

---@class binwise.csv
local bw = {}

local MOST_CODES = 2 ^ 31 - 1

local function most_categories() return math.min(tonumber(native.C.bw_max_bins()) or 0, MOST_CODES) end

-- The first columns of the request are there only to give types to cells. `cells` has each one's.
local function apply_types(request, typed, cells)
  local type_of, columns, chosen = {}, {}, {}
  for i, column in ipairs(request.columns) do
    if i <= typed then
      type_of[cells[i]] = column.type
    else
      column.type = type_of[cells[i]] or "number"
      column.dictionary = column.type == "category" and Dictionary.new(most_categories(), 2 ^ 62)
        or nil
      columns[i - typed], chosen[i - typed] = column, cells[i]
    end
  end
  request.columns = columns
  return chosen
end

-- A file with no rows has no reader.
local function start_reading(source, request, typed)
  compressed.unpack(source)
  local layout = csv_layout.find(source, request)
  if not layout then
    local positions = {}
    for i, column in ipairs(request.columns) do
      positions[i] = column.key
    end
    apply_types(request, typed, positions)
    return nil
  end
  for cell = 1, request.rest and layout.least_cells or 0 do
    table.insert(request.columns, { key = cell, type = "number" })
  end
  csv_layout.choose(layout)
  layout.chosen = apply_types(request, typed, layout.chosen)
  return Reader.new(source, layout)
end

local function as_column(slots, column)
  if column.type == "int64" then return exchange.from_bytes(slots:bytes(), "int64") end
  if column.type ~= "category" then return slots:clone() end
  if column.dictionary:is_full() then
    errors.fail(
      "column %s has more than %d distinct values, which is the limit",
      errors.show(column.key),
      most_categories()
    )
  end
  local codes = elementwise.where(slots:isnan(), -1, slots):cast("int32")
  return categorical.new(codes, column.dictionary:values())
end

local function as_columns(block, request, layout)
  local columns = {}
  for i, column in ipairs(request.columns) do
    columns[i] = as_column(block:select(2, i), column)
  end
  for i = layout and layout.names and #columns or 0, 1, -1 do
    local name = layout.names[layout.chosen[i]]
    if name ~= "" then columns[name] = columns[i] end
  end
  for i, column in ipairs(request.columns) do
    if type(column.key) == "string" then columns[column.key] = columns[i] end
  end
  return columns
end

---Reads a file in pieces, in memory that grows only with its categories.
---@param path string|binwise.Reader
---@param options? binwise.CsvOptions
---@return fun(): binwise.Columns?
function bw.csv_chunks(path, options)
  local request, typed = csv_options.request(options)
  optional.csv()
  local source = files.open(path)
  local reader = source:guarded(function() return start_reading(source, request, typed) end)
  return source:iterator("csv_chunks", function()
    if not reader then return nil end
    local block = reader:next_block()
    return block and as_columns(block, request, reader.layout)
  end)
end

-- The blocks stay whole: in a wide file, a tensor for each column of each would dwarf the values.
local function read_all_rows(reader, width)
  local blocks = { make.zeros({ 0, width }) }
  for block in function() return reader and reader:next_block() end do
    blocks[#blocks + 1] = block:clone()
  end
  local rows = make.concat(blocks)
  for _, block in ipairs(blocks) do
    block:release()
  end
  return rows
end

---Reads columns. An empty, NA, N/A, NaN or null cell is missing, and other text among numbers is an error.
---@param path string|binwise.Reader
---@param options? binwise.CsvOptions
---@return binwise.Columns
function bw.read_csv(path, options)
  local request, typed = csv_options.request(options)
  optional.csv()
  return files.reading(path, function(source)
    local reader = start_reading(source, request, typed)
    local rows = read_all_rows(reader, #request.columns)
    local columns = as_columns(rows, request, reader and reader.layout)
    rows:release()
    return columns
  end)
end

return bw
