-- Opening a file of rows. Its format is known by its first bytes, whatever its name is.
local compressed = require("binwise.io.compressed")
local errors = require("binwise.errors")
local npy_format = require("binwise.io.npy_format")
local optional = require("binwise.optional")
local sample = require("binwise.sources.text.sample")

local sources = {}

local AS_SPREADSHEET = "save the sheet as CSV, or convert it with in2csv FILE"
local OTHER_FORMATS = {
  { "^\208\207\17\224", "a spreadsheet (.xls)", AS_SPREADSHEET },
  { "^PK\3\4.*opendocument", "a spreadsheet (.ods)", "save the sheet as CSV" },
  { "^PK\3\4.*%[Content_Types%]", "a spreadsheet (.xlsx)", AS_SPREADSHEET },
  { "^PK\3\4.*xl/", "a spreadsheet (.xlsx)", AS_SPREADSHEET },
  { "^PK\3\4.*docProps/", "a spreadsheet (.xlsx)", AS_SPREADSHEET },
  { "^PK\3\4", "a zip archive", "unpack one file of it with unzip -p FILE NAME" },
  { "^SQLite format 3%z", "SQLite", "export a table with sqlite3 -csv -header FILE QUERY" },
}

-- Each format is loaded only for a file that has it.
local function format(name) return require("binwise.sources." .. name) end

local function is_npz(head)
  if not head:find("^PK\3\4") or #head < 30 then return false end
  local name_length = head:byte(27) + 256 * head:byte(28)
  return head:sub(31, 30 + name_length):find("%.npy$") ~= nil
end

local function open_binary(file, options)
  local head = file:peek(4096)
  if head:sub(1, #npy_format.MAGIC) == npy_format.MAGIC or file.name:find("%.npy$") then
    return format("npy").open(file, options)
  end
  if is_npz(head) then return format("npy").open_archive(file, options) end
  local arrow_format = head:find("^PAR1[%z\1-\8\21]") and "BW_PARQUET"
    or head:find("^ARROW1%z") and "BW_IPC_FILE"
    or head:find("^\255\255\255\255") and "BW_IPC_STREAM"
  if arrow_format then return format("parquet").open(file, options, arrow_format) end
  for _, other in ipairs(OTHER_FORMATS) do
    if head:find(other[1]) then errors.fail("this is %s; %s", other[2], other[3]) end
  end
end

local function open_text(file, options)
  optional.rows()
  local start = sample.take(file, options)
  if options.log_format then return format("log").open(start, options) end
  local may_be_other = not options.delimiter
  return may_be_other
      and (format("json").open(start, options) or format("log").open(start, options))
    or format("csv").open(start, options)
end

---Reads as far as it must to know the columns.
---@param file binwise.Source of which nothing has been read
---@param options binwise.ReadingOptions
---@return binwise.RowSource? # nil, with the file closed, if it has nothing in it
function sources.open(file, options)
  local source = file:guarded(function()
    compressed.unpack(file)
    local opened = open_binary(file, options) or open_text(file, options)
    for _, typed in ipairs(opened and options.typed or {}) do
      local position = opened:find(typed.key)
      opened.types[position], opened.column_notes[position] = typed.type, nil
      opened.has_dates[position] = nil
    end
    return opened
  end)
  if not source then file:close() end
  return source
end

return sources
