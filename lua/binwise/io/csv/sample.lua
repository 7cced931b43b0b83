-- The start of a CSV file: making sure that it is one, and splitting its first rows.
local ffi = require("ffi")
local errors = require("binwise.errors")
local optional = require("binwise.optional")

local fail = errors.fail
local sample = {}

---@class binwise.CsvSample
---@field text string which is still to be read from its source
---@field line integer the number of its first line
---@field is_whole boolean whether the file ends with it

---The cells, without blanks around them. A row that cannot be split has none.
---@class binwise.CsvRow
---@field [integer] string
---@field filled integer cells, up to the last that is not empty
---@field text string as it stands in the file
---@field line integer
---@field next_line integer
---@field offset integer of its first byte in the sample
---@field is_comment boolean it starts with #, as all rows before it do
---@field fault integer a bw_csv_fault

local SAMPLE_BYTES, SAMPLE_ROWS, MOST_COMMENTS = 2 ^ 21, 64, 1000

-- Other formats

local AS_SPREADSHEET = "save the sheet as CSV, or convert it with in2csv FILE"
local OTHER_FORMATS = {
  { "^PAR1.*%z", "Parquet", [[convert it with duckdb -csv -c "FROM 'FILE'"]] },
  { "^ARROW1%z", "Arrow", "convert it with polars.read_ipc(FILE).write_csv(...)" },
  { "^\255\255\255\255", "Arrow", "convert it with polars.read_ipc_stream(FILE).write_csv(...)" },
  { "^\208\207\17\224", "a spreadsheet (.xls)", AS_SPREADSHEET },
  { "^PK\3\4.*opendocument", "a spreadsheet (.ods)", "save the sheet as CSV" },
  { "^PK\3\4.*%[Content_Types%]", "a spreadsheet (.xlsx)", AS_SPREADSHEET },
  { "^PK\3\4.*xl/", "a spreadsheet (.xlsx)", AS_SPREADSHEET },
  { "^PK\3\4.*docProps/", "a spreadsheet (.xlsx)", AS_SPREADSHEET },
  { "^PK\3\4", "a zip archive, or .npz", "unpack one file of it with unzip -p FILE NAME" },
  { "^SQLite format 3%z", "SQLite", "export a table with sqlite3 -csv -header FILE QUERY" },
}
local UTF16 = { "^\255\254", "^\254\255", "^%Z%z%Z%z", "^%z%Z%z%Z" }
local JSON =
  { '^{%s*".-"%s*:', "^%[%s*[%[{]", '^%[%s*"[^"]*"%s*,', "^%[[%s%d.,eE+-]*,[%s%d.,eE+-]*%]?%s*$" }

local function matches_any(text, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find(pattern) then return true end
  end
  return false
end

local function refuse_binary(text)
  local head = text:sub(1, 4096)
  for _, format in ipairs(OTHER_FORMATS) do
    if head:find(format[1]) then fail("this is %s, not CSV; %s", format[2], format[3]) end
  end
  if matches_any(head, UTF16) then
    fail("line 1 is UTF-16; save the file as UTF-8, or convert it with iconv -f UTF-16")
  end
  local nul = text:find("\0", 1, true)
  if nul then
    local line = select(2, text:sub(1, nul):gsub("\n", "")) + 1
    fail("this is not text: line %d has a NUL byte, which tr -d '\\0' would remove", line)
  end
end

---@param start binwise.CsvSample
function sample.refuse_json(start)
  local head = start.text:sub(1, 512):match("^%s*(.*)")
  if not matches_any(head, JSON) then return end
  fail(
    "this is JSON, not CSV; convert it with jq -r '%s[.NAME] | @csv' FILE",
    head:find("^%[") and ".[] | " or ""
  )
end

-- Taking the sample

local function skip_lines(source, count)
  local skipped = 0
  while skipped < count do
    local text, start = source:peek(SAMPLE_BYTES), 1
    if text == "" then break end
    -- A last carriage return may have its line feed still to come.
    if #text == SAMPLE_BYTES and text:byte(-1) == 13 then text = text:sub(1, -2) end
    while skipped < count and start <= #text do
      local stop = text:find("[\r\n]", start)
      skipped = skipped + (stop and 1 or 0)
      start = stop and stop + (text:sub(stop, stop + 1) == "\r\n" and 2 or 1) or #text + 1
    end
    source:read(start - 1)
  end
  return skipped
end

---@param source binwise.Source
---@param skip integer lines to pass over
---@return binwise.CsvSample
---@return string? delimiter that a first line such as sep=; names
function sample.take(source, skip)
  refuse_binary(source:peek(SAMPLE_BYTES))
  if source:peek(3) == "\239\187\191" then source:read(3) end
  local skipped = skip_lines(source, skip)
  local delimiter = source:peek(8):match('^"?[Ss][Ee][Pp]=([^%w"\r\n])"?[\r\n]')
  if delimiter then skipped = skipped + skip_lines(source, 1) end
  local text = source:peek(SAMPLE_BYTES)
  return { text = text, line = skipped + 1, is_whole = #text < SAMPLE_BYTES }, delimiter
end

-- Splitting it

---@param delimiter string a character, or "blanks"
---@return any # a bw_csv_format
function sample.format_for(delimiter)
  local joins_blanks = delimiter == "blanks"
  return ffi.new(
    "bw_csv_format",
    { delimiter = (joins_blanks and " " or delimiter):byte(), joins_blanks = joins_blanks }
  )
end

local function cells_of(joined)
  local row = { filled = 0 }
  for cell in joined:gmatch("(%Z*)%z") do
    local first = cell:find("%S")
    row[#row + 1] = first and cell:match(".*%S", first) or ""
    if first then row.filled = #row end
  end
  return row
end

---The first rows that are not blank.
---@param start binwise.CsvSample
---@param delimiter string a character, or "blanks"
---@return binwise.CsvRow[]
function sample.split(start, delimiter)
  local library, format, text = optional.csv(), sample.format_for(delimiter), start.text
  local cells, result = ffi.new("char[?]", #text + 1), ffi.new("bw_csv_result") --[[@as any]]
  local rows, comments, offset, line = {}, 0, 0, start.line
  while offset < #text and #rows < SAMPLE_ROWS + comments do
    local rest = ffi.cast("const char *", text) + offset
    local size = library.bw_csv_split(result, cells, rest, #text - offset, start.is_whole, format)
    local bytes, lines = tonumber(result.bytes), tonumber(result.lines)
    if bytes == 0 then break end
    if size > 0 or result.problem.fault ~= 0 then
      local row = cells_of(ffi.string(cells, size))
      row.text, row.offset, row.fault =
        text:sub(offset + 1, offset + bytes), offset, result.problem.fault
      row.line, row.next_line = line, line + lines
      row.is_comment = comments == #rows
        and comments < MOST_COMMENTS
        and row.text:find("^#[%s#]") ~= nil
      rows[#rows + 1], comments = row, comments + (row.is_comment and 1 or 0)
    end
    offset, line = offset + bytes, line + lines
  end
  return rows
end

return sample
