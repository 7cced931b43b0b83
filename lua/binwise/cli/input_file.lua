-- The command's columns from one file.
local RowSource = require("binwise.sources.source")
local bw = require("binwise")
local columns = require("binwise.cli.columns")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local sources = require("binwise.sources")

---A tensor for each column, which lasts only while the chunk is visited. Codes that may be missing are float64, with NaN for those.
---@class binwise.Chunk
---@field [integer] binwise.Tensor
---@field name string of its file
---@field file integer which of the command's files that is
---@field first_row integer how many rows of the file come before it

---@class binwise.InputFile
---@field number integer
---@field file binwise.Source
---@field size? integer as it is stored; nil for a pipe
---@field source? binwise.RowSource nil if the file is empty
---@field positions integer[] of the command's columns
local InputFile = {}
InputFile.__index = InputFile

---@param path string
---@return binwise.Source
function InputFile.open_bytes(path)
  local file = files.open(path == "-" and io.stdin or path)
  if path == "-" then file.name = "standard input" end
  return file
end

-- Choosing the columns

local function is_numeric(source, position)
  return source.types[position] == "number" or source.types[position] == "int64"
end

local function refuse_to_choose(source, command)
  local numeric, others = {}, {}
  for position = 1, source.width do
    table.insert(
      is_numeric(source, position) and numeric or others,
      source.headings[position] or position
    )
  end
  local parts = { ("it has %d columns; choose one with --column"):format(source.width) }
  if #numeric > 0 then parts[#parts + 1] = "numbers are in " .. RowSource.list(numeric) end
  if #others > 0 and (command == "count" or #numeric == 0) then
    parts[#parts + 1] = "text is in " .. RowSource.list(others)
  end
  if command == "count" and not source.headings[1] then
    parts[#parts + 1] = "--delimiter '\\t' --no-header counts whole lines"
  end
  errors.fail("%s", table.concat(parts, "; "))
end

-- In later files each is found by its name, if it has one.
local function add_other_columns(input, source, positions)
  if source.width == 0 then errors.fail("it has no columns") end
  RowSource.check_width(source.width)
  local is_chosen = {}
  for _, position in ipairs(positions) do
    is_chosen[position] = true
  end
  for position = 1, source.width do
    local heading = source.headings[position]
    if source.unreadable and source.unreadable[position] then
      table.insert(
        source.notes,
        ("column %s is nested, and is left out"):format(errors.show(heading))
      )
    elseif not is_chosen[position] then
      local column = input:add_column(position, heading)
      column.key, column.is_one_of_all, positions[#input.columns] =
        heading or position, true, position
    end
  end
  input.takes_rest = false
end

local function find_columns(input, source)
  if input.takes_only_column and source.flatten then source.flatten() end
  if input.takes_only_column and source.width > 1 then
    refuse_to_choose(source, input.given.command)
  end
  local positions = {}
  for i, column in ipairs(input.columns) do
    positions[i] = source:find(column.key)
  end
  if input.takes_rest then add_other_columns(input, source, positions) end
  for i, column in ipairs(input.columns) do
    column.label = column.label or source.headings[positions[i]]
  end
  return positions
end

---@param input binwise.Input
---@param number integer
---@return binwise.InputFile
function InputFile.open(input, number)
  local file = InputFile.open_bytes(input.given.files[number])
  local opened =
    setmetatable({ number = number, file = file, size = file:size(), positions = {} }, InputFile)
  opened.source = sources.open(file, input.given.reading)
  if opened.source then
    opened.positions = file:guarded(function() return find_columns(input, opened.source) end)
  end
  return opened
end

---Whether this file has text in the command's column i.
---@param i integer
---@return boolean
function InputFile:has_text(i)
  local source, position = self.source, self.positions[i]
  if not source or source.is_array then return false end
  -- A key that the sample lacks is a category only because nothing is known of it.
  return source.mistyped == position
    or not is_numeric(source, position) and position <= source.width
end

-- Reading

local function progress_of(opened)
  local file = opened.file
  local position = (opened.size or 0) > 0
    and (file.unpacker and file.stream:seek() or file.bytes_read)
  local share = position and (" (%d%%)"):format(100 * position / opened.size) or ""
  return ("%d MB%s of %s"):format(file.bytes_read / 1e6, share, file.name)
end

---@param listed binwise.Column[]
---@param visit binwise.Visit
function InputFile:read(listed, visit)
  if not self.source then return end
  local wanted, rows = {}, 0
  for i, column in ipairs(listed) do
    wanted[i] = columns.wanted(column, self.positions[i])
  end
  for batch in self.source:read(wanted) do
    local chunk = { name = self.file.name, file = self.number, first_row = rows }
    for i, column in ipairs(listed) do
      local values = batch[i]
      if wanted[i].dictionary then
        self.file:guarded(function() return columns.check_room(column) end)
        if values:min() < 0 then values = bw.where(values:lt(0), 0 / 0, values) end
      end
      chunk[i] = values
    end
    rows = rows + batch.rows
    console.progress(function() return progress_of(self) end)
    visit(chunk)
    for _, values in ipairs(batch) do
      values:release() -- so that the next batch gets memory which is still in the cache
    end
  end
end

---What there is to say of how it was read.
---@param listed binwise.Column[]
---@return { name: string, remarks: string[], skipped: integer, first_skipped?: string }
function InputFile:report(listed)
  local source = self.source or { notes = {}, column_notes = {}, skipped_rows = 0 }
  local remarks, knows_header = { unpack(source.notes) }, false
  for i, column in ipairs(listed) do
    knows_header = knows_header or type(column.key) == "string" and not column.is_one_of_all
    remarks[#remarks + 1] = column.may_be_text and source.column_notes[self.positions[i]] or nil
  end
  remarks[#remarks + 1] = not knows_header and source.header_note or nil
  return {
    name = self.file.name,
    remarks = remarks,
    skipped = source.skipped_rows,
    first_skipped = source.first_skipped,
  }
end

return InputFile
