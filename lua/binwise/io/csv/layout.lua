-- The layout of a CSV file, from its first rows: its delimiter, its header and the chosen cells.
local cells = require("binwise.io.csv.cells")
local errors = require("binwise.errors")
local header = require("binwise.io.csv.header")
local messages = require("binwise.io.csv.messages")
local sample = require("binwise.io.csv.sample")
local split_at_delimiter = require("binwise.io.csv.delimiter")

local fail, show = errors.fail, errors.show

---@alias binwise.CsvType "number"|"int64"|"time"|"category"|"integer category"

---@class binwise.CsvColumn
---@field key string|integer a name or a position
---@field type binwise.CsvType
---@field is_undecided? boolean it becomes a category if its first value is text
---@field dictionary? binwise.Dictionary of a column that is, or may become, a category

---@class binwise.CsvRequest
---@field columns binwise.CsvColumn[]
---@field rest? "number"|"any" if all other columns are wanted too, as what
---@field delimiter? string
---@field decimal? string
---@field header? boolean
---@field skip? integer
---@field na? string[]
---@field time_format? string
---@field skips_bad_rows? boolean
---@field is_command? boolean then messages name flags, and a plain decimal comma needs none

---@class binwise.CsvLayout
---@field request binwise.CsvRequest
---@field delimiter string a character, or "blanks"
---@field rows binwise.CsvRow[] the first of the table, any header included
---@field names? string[] if there is a header
---@field is_header_doubtful? boolean
---@field line integer where the values start
---@field cells integer in a row
---@field least_cells integer
---@field has_tail boolean the last cell takes any further words of a row
---@field decimal? string
---@field chosen integer[] the cell of each column of the request

local csv_layout = {}

-- Choosing cells

local function find_named(layout, name)
  if not layout.names then
    fail("the column %s needs a header, but %s", show(name), messages.no_header(layout))
  end
  local found = cells.named(layout.names, name)
  if #found == 1 then return found[1] end
  if #found > 1 then
    fail("columns %d and %d are both named %s; choose by position", found[1], found[2], show(name))
  end
  return messages.no_such_name(layout, name)
end

local function find_numbered(layout, position)
  local widest = layout.has_tail and not layout.names and #layout.rows[#layout.rows] or 0
  if position >= 1 and position <= math.max(layout.cells, widest) then return position end
  return messages.no_such_position(layout, position)
end

-- With no header, "1,5" on every line is two columns, or one with a comma in its numbers.
local function refuse_split_numbers(layout)
  for _, row in ipairs(layout.rows) do
    if #row ~= 2 or not row.text:find("%d,%d") then return end
    local whole = row[1]:find("^[-+]?%d+$") or row[1]:find("^[-+]?%d%d?%d?%.%d%d%d$")
    if not whole or not (row[2]:find("^%d+$") or row[2]:find("^%d%d%d%.%d+$")) then return end
  end
  messages.split_numbers(layout)
end

-- 1,234 could be a thousand and more, but 1,5 and 0,125 could not.
local function shows_decimal_comma(layout)
  local is_shown = false
  for i, column in ipairs(layout.request.columns) do
    for _, row in ipairs(column.type == "number" and layout.rows or {}) do
      local text = row[layout.chosen[i]] or ""
      if text:find("^[-+]?[%d,]*%.%d") then return false end
      is_shown = is_shown
        or text:find("^[-+]?%d+,%d+$") ~= nil and not text:find("^[-+]?[1-9]%d?%d?,%d%d%d$")
    end
  end
  return is_shown
end

---Finds the cells of the request's columns, other than those that the caller has put in `chosen`.
---@param layout binwise.CsvLayout
function csv_layout.choose(layout)
  local request, wants_second = layout.request, false
  for i, column in ipairs(request.columns) do
    local key = column.key
    local cell = layout.chosen[i]
      or (type(key) == "string" and find_named or find_numbered)(layout, key)
    layout.chosen[i], wants_second = cell, wants_second or key == 2 and not request.rest
    layout.cells, layout.least_cells =
      math.max(layout.cells, cell), math.max(layout.least_cells, cell)
  end
  local is_settled = request.delimiter or request.decimal or layout.names or wants_second
  if not is_settled and layout.delimiter == "," then refuse_split_numbers(layout) end
  layout.decimal = request.decimal
    or request.is_command and shows_decimal_comma(layout) and ","
    or "."
end

-- The shape of a row

-- As in the output of ps, where the command has its arguments after it.
local function has_tail(layout)
  for i = layout.names and 2 or 1, layout.delimiter == "blanks" and #layout.rows or 0 do
    local row = layout.rows[i]
    if cells.kind(row[#row], layout.request) ~= "number" then return true end
  end
  return false
end

local function count_cells(layout)
  local first = layout.rows[1]
  layout.has_tail, layout.cells = has_tail(layout), #first
  for _, row in ipairs(layout.has_tail and not layout.names and layout.rows or {}) do
    if #row > 0 then layout.cells = math.min(layout.cells, #row) end
  end
  -- A spreadsheet may add empty columns at the end.
  layout.least_cells = layout.names and math.max(first.filled, 1) or layout.cells
end

---Reads up to the first row of values. The caller goes on with `choose`.
---@param source binwise.Source
---@param request binwise.CsvRequest
---@return binwise.CsvLayout? # nil for a file with no rows
function csv_layout.find(source, request)
  local start, named_delimiter = sample.take(source, request.skip or 0)
  if not request.delimiter then sample.refuse_json(start) end
  local rows, delimiter = split_at_delimiter(start, request.delimiter or named_delimiter, request)
  if #rows == 0 then
    if not start.is_whole then fail("no row ends within the first 2 MiB, which is the limit") end
    for _, column in ipairs(request.columns) do
      if type(column.key) == "string" then
        fail("there is no column %s: the file has no rows", show(column.key))
      end
    end
    return nil
  end

  rows = { unpack(rows, header.find_first_row(rows, delimiter, request)) }
  local layout = { request = request, delimiter = delimiter, rows = rows, chosen = {} }
  local first = rows[1]
  if #first == 0 then messages.unsplit_row(first) end
  local has_header, is_doubtful = header.is_first_row(rows, request)
  layout.names, layout.is_header_doubtful = has_header and first or nil, is_doubtful
  layout.line = has_header and first.next_line or first.line
  count_cells(layout)
  source:read(first.offset + (has_header and #first.text or 0))
  return layout
end

return csv_layout
