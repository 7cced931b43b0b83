-- The first rows of a CSV file, split into fields.
local buffer = require("string.buffer")
local ffi = require("ffi")
local errors = require("binwise.errors")
local optional = require("binwise.optional")

local rows = {}

---The fields, without blanks around them. A row that cannot be split has none.
---@class binwise.CsvRow
---@field [integer] string
---@field filled integer fields, up to the last that is not empty
---@field text string as it stands in the file
---@field line integer
---@field next_line integer
---@field offset integer of its first byte in the sample
---@field is_comment boolean it starts with #, as all rows before it do
---@field problem? string why it cannot be split

---@class binwise.CsvDialect
---@field delimiter string a character, or "blanks"
---@field quoting string the name of a bw_csv_quoting

local MOST_ROWS, MOST_COMMENTS = 64, 1000

---@param dialect binwise.CsvDialect
---@return any # a bw_csv_layout with no counts
function rows.layout_for_c(dialect)
  local joins_blanks = dialect.delimiter == "blanks"
  return ffi.new("bw_csv_layout", {
    delimiter = (joins_blanks and " " or dialect.delimiter):byte(),
    joins_blanks = joins_blanks,
    quoting = optional.rows()[dialect.quoting],
  })
end

local function fields_of(joined)
  local row = { filled = 0 }
  for field in joined:gmatch("(%Z*)%z") do
    local first = field:find("%S")
    row[#row + 1] = first and field:match(".*%S", first) or ""
    if first then row.filled = #row end
  end
  return row
end

-- The # before a header is no field, and no part of a name.
local function mark_as_comment(row, dialect)
  row.is_comment = true
  if dialect.delimiter == "blanks" and row[1] == "#" then
    table.remove(row, 1)
    row.filled = row.filled - 1
  end
end

---The first rows that are not blank.
---@param start { text: string, line: integer, is_whole: boolean }
---@param dialect binwise.CsvDialect
---@return binwise.CsvRow[]
function rows.split(start, dialect)
  local library, layout, text = optional.rows(), rows.layout_for_c(dialect), start.text
  local room = buffer.new() -- which, unlike an array, is not cleared first
  local joined, result = room:reserve(#text + 1), ffi.new("bw_piece_result") --[[@as any]]
  local found, comments, offset, line = {}, 0, 0, start.line
  while offset < #text and #found < MOST_ROWS + comments do
    local rest = ffi.cast("const char *", text) + offset
    local size = library.bw_csv_split(result, joined, rest, #text - offset, start.is_whole, layout)
    local bytes, lines = tonumber(result.bytes), tonumber(result.lines)
    if result.problem.fault == library.BW_UNREADABLE then errors.fail("out of memory") end
    if bytes == 0 then break end
    if size > 0 or result.problem.fault ~= 0 then
      local row = fields_of(ffi.string(joined, size))
      row.text, row.offset = text:sub(offset + 1, offset + bytes), offset
      row.line, row.next_line = line, line + lines
      row.problem = result.problem.fault ~= 0 and ffi.string(result.problem.text) or nil
      if comments == #found and comments < MOST_COMMENTS and row.text:find("^#[%s#]") then
        mark_as_comment(row, dialect)
        comments = comments + 1
      end
      found[#found + 1] = row
    end
    offset, line = offset + bytes, line + lines
  end
  room:free()
  return found
end

return rows
