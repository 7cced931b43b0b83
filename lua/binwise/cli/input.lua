-- The chosen columns of many files, in chunks, as often as the command needs them.
local InputFile = require("binwise.cli.input_file")
local columns = require("binwise.cli.columns")
local errors = require("binwise.errors")
local ranks = require("binwise.cli.ranks")
local spool = require("binwise.cli.spool")

local fail = errors.fail

---@alias binwise.Visit fun(chunk: binwise.Chunk)

---@class binwise.Input
---@field given table the command's arguments
---@field columns binwise.Column[]
---@field takes_only_column? boolean a file with more is an error
---@field takes_rest? boolean all other columns of the first file are added, by `add_column`
---@field add_column fun(self: binwise.Input, position: integer, name?: string): binwise.Column
---@field opened table<integer, binwise.InputFile> the files that were looked ahead in
---@field has_read_pipe? boolean
---@field late_text? { key: string|integer, note: string } a column that was taken for numbers, and is not
---@field reports table<integer, table> by file
local Input = {}
Input.__index = Input

-- Past this, files are read again rather than fill the temporary folder.
local MOST_SPOOLED_BY_CHOICE = 2 ^ 30
local START_AGAIN = {}

---@param given table
---@param wanted binwise.Column[]
---@return binwise.Input
function Input.new(given, wanted)
  return setmetatable({ given = given, columns = wanted, opened = {}, reports = {} }, Input)
end

-- The types of columns

---Runs a command, and runs it again whenever a column of numbers turns out to have text further on.
---@param run fun(given: table): any, string[]
---@param given table the command's arguments
---@return any result
---@return string[] remarks
function Input.with_types_settled(run, given)
  given.late_notes = {}
  while true do
    local succeeded, result, remarks = pcall(run, given)
    if succeeded then return result, remarks end
    if result ~= START_AGAIN then error(result, 0) end
  end
end

local function describe_columns(input)
  local described = { takes_rest = input.takes_rest, late_text = input.late_text }
  for i, column in ipairs(input.columns) do
    described[i] = {
      key = column.key,
      label = column.label,
      type = column.type,
      is_one_of_all = column.is_one_of_all,
    }
  end
  return described
end

local function adopt_columns(input, described)
  if described.takes_rest then return end
  for i, theirs in ipairs(described) do
    local own = input.columns[i] or input:add_column(theirs.key, theirs.label)
    own.key, own.label, own.type = theirs.key, own.label or theirs.label, theirs.type
    own.is_one_of_all, input.takes_rest = theirs.is_one_of_all, false
  end
end

---Opens the first file that has rows, whose columns and types stand for those of all.
function Input:look_ahead()
  for number = 1, ranks.is_first() and #self.given.files or 0 do
    local opened = InputFile.open(self, number)
    local has_rows = opened.source and not opened.source.has_no_rows
    if has_rows or not opened.size then
      self.opened[number] = opened
    else
      opened.file:close()
    end
    for i, column in ipairs(has_rows and self.columns or {}) do
      if column.may_be_text and opened:has_text(i) then column.type = "category" end
    end
    if has_rows then break end
  end
  adopt_columns(self, ranks.gather(describe_columns(self))[1])
end

local function agree_on_columns(input)
  local given, is_settled = input.given, true
  for _, described in ipairs(ranks.gather(describe_columns(input))) do
    adopt_columns(input, described)
    local late = described.late_text
    if late then
      given.text[#given.text + 1], given.late_notes[#given.late_notes + 1] = late.key, late.note
      is_settled = false
    end
  end
  if not is_settled then error(START_AGAIN) end
end

-- One file

local function take_opened(input, number)
  local opened = input.opened[number] or InputFile.open(input, number)
  input.opened[number] = nil
  input.has_read_pipe = input.has_read_pipe or not opened.size
  return opened
end

local function note_late_text(input, opened)
  for i, column in ipairs(input.columns) do
    if column.may_be_text and column.type ~= "category" and opened:has_text(i) then
      local note = "%s: column %s is taken as text, as not all of it is numbers"
      input.late_text = {
        key = column.key,
        note = note:format(opened.file.name, errors.show(columns.name_of(column))),
      }
      return opened.file:close()
    end
  end
end

-- A pipe cannot be read again, so there the text is an error.
local function read_to_end(input, opened, visit)
  if not input.has_read_pipe then note_late_text(input, opened) end
  if input.late_text then return end
  local succeeded, problem = pcall(opened.read, opened, input.columns, visit)
  if not (succeeded or input.has_read_pipe) then note_late_text(input, opened) end
  if not (succeeded or input.late_text) then error(problem, 0) end
  input.reports[opened.number] = opened:report(input.columns)
end

-- Passes over all files

---@param visit binwise.Visit
function Input:read_once(visit)
  for _, number in ipairs(ranks.own_files(#self.given.files)) do
    read_to_end(self, take_opened(self, number), visit)
    if self.late_text then break end
  end
  agree_on_columns(self)
end

local function read_and_keep(input, number, visit, condense)
  local opened, first = take_opened(input, number), spool.size()
  local is_kept = not (
    opened.size
    and opened.source
    and opened.source.is_array
    and not opened.file.unpacker
  )
  read_to_end(input, opened, function(chunk)
    visit(chunk)
    if not is_kept then return end
    local written, problem = spool.write(condense(chunk), opened.size and MOST_SPOOLED_BY_CHOICE)
    if not (written or opened.size) then
      local remedy = input.given.command == "stats" and "give a file, which can be read again"
        or "with --range none is needed"
      fail("cannot keep %s in a temporary file: %s; %s", chunk.name, problem, remedy)
    end
    is_kept = written
  end)
  local last = spool.size()
  return function(again)
    if not is_kept then
      return read_to_end(
        input,
        InputFile.open(input, number),
        function(chunk) again(condense(chunk)) end
      )
    end
    for chunk in spool.chunks(first, last) do
      again(chunk)
    end
  end
end

---As `read_once`, but returns a function that makes a further pass. The chunks are kept in a
---temporary file: a pipe cannot be read twice, and text would be slow to.
---@param visit binwise.Visit
---@param condense? fun(chunk: binwise.Chunk): binwise.Chunk to what the further passes get
---@return fun(visit: binwise.Visit)
function Input:read_first_time(visit, condense)
  local replays = {}
  for i, number in ipairs(ranks.own_files(#self.given.files)) do
    replays[i] = read_and_keep(self, number, visit, condense or function(chunk) return chunk end)
    if self.late_text then break end
  end
  agree_on_columns(self)
  return function(again)
    for _, replay in ipairs(replays) do
      replay(again)
    end
  end
end

---What there is to say of the reading, on all ranks.
---@return string[]
function Input:remarks()
  local all, remarks, skipped, first_skipped =
    ranks.gather(self.reports), { unpack(self.given.late_notes) }, 0, nil
  for number = 1, #self.given.files do
    local report = all[(number - 1) % #all + 1][number] or { remarks = {}, skipped = 0 }
    for _, remark in ipairs(report.remarks) do
      remarks[#remarks + 1] = report.name .. ": " .. remark
    end
    skipped = skipped + report.skipped
    first_skipped = first_skipped
      or report.first_skipped and report.name .. ": " .. report.first_skipped
  end
  if self.given.skip_bad then
    local example = first_skipped and ", the first in " .. first_skipped or ""
    remarks[#remarks + 1] = ("%d bad row(s) skipped%s"):format(skipped, example)
  end
  return remarks
end

return Input
