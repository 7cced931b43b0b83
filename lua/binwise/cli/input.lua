-- The chosen columns of many files, in chunks, as often as the command needs them.
local columns = require("binwise.cli.columns")
local compressed = require("binwise.io.compressed")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local npy_format = require("binwise.io.npy_format")
local open_csv = require("binwise.cli.csv_input")
local open_npy = require("binwise.cli.npy_input")
local ranks = require("binwise.cli.ranks")
local spool = require("binwise.cli.spool")

local fail = errors.fail

---A tensor for each column, which lasts until the next chunk is read. Codes are float64.
---@class binwise.Chunk
---@field [integer] binwise.Tensor
---@field name string of its file
---@field file integer which of the command's files that is
---@field first_row integer how many rows of the file come before it

---@class binwise.InputFile
---@field next_chunk fun(): binwise.Tensor[]?
---@field report fun(): { remarks: string[], skipped: integer, first_skipped?: string }

---@alias binwise.Visit fun(chunk: binwise.Chunk)

---@class binwise.Input
---@field given table the command's arguments
---@field columns binwise.Column[]
---@field takes_only_column? boolean a file with more is an error
---@field takes_rest? boolean all other columns of the first file are added, by `add_column`
---@field add_column fun(self: binwise.Input, position: integer, name?: string): binwise.Column
---@field opened? table the file that was looked ahead in
---@field reports table<integer, table> by file
local Input = {}
Input.__index = Input

-- Past this, files are read again rather than fill the temporary folder.
local MOST_SPOOLED_BY_CHOICE = 2 ^ 30

---@param given table
---@param wanted binwise.Column[]
---@return binwise.Input
function Input.new(given, wanted)
  return setmetatable({ given = given, columns = wanted, reports = {} }, Input)
end

---@param path string
---@return binwise.Source # which gives unpacked bytes
---@return integer? size of the file as it is stored; nil for a pipe
function Input.open_source(path)
  local source = files.open(path == "-" and io.stdin or path)
  if path == "-" then source.name = "standard input" end
  local size = source:size()
  source:guarded(compressed.unpack)
  return source, size
end

-- One file

local function open(input, number)
  local source, size = Input.open_source(input.given.files[number])
  local opened = { number = number, source = source, size = size, rows = 0 }
  opened.file = source:guarded(function()
    opened.is_npy = source:peek(#npy_format.MAGIC) == npy_format.MAGIC or source.name:find("%.npy$")
    return (opened.is_npy and open_npy or open_csv)(input, source)
  end)
  return opened
end

local function progress_of(opened)
  local source = opened.source
  local position = (opened.size or 0) > 0 and source.stream:seek()
  local share = position and (" (%d%%)"):format(100 * position / opened.size) or ""
  return ("%d MB%s of %s"):format(source.bytes_read / 1e6, share, source.name)
end

local function next_chunk(input, opened)
  return opened.file
    and opened.source:guarded(function(source)
      local chunk = opened.file.next_chunk()
      if not chunk then return compressed.test_checksum(source) end
      for _, column in ipairs(input.columns) do
        columns.check_room(column)
      end
      chunk.name, chunk.file, chunk.first_row = source.name, opened.number, opened.rows
      opened.rows = opened.rows + #chunk[1]
      console.progress(function() return progress_of(opened) end)
      return chunk
    end)
end

local function take_opened(input, number)
  local opened = input.opened or open(input, number)
  input.opened = nil
  return opened
end

local function read_to_end(input, opened, visit)
  local chunk = opened.first_chunk or next_chunk(input, opened)
  while chunk do
    visit(chunk)
    chunk = next_chunk(input, opened)
  end
  opened.source:close()
  if not opened.file then return end
  input.reports[opened.number] = opened.file.report()
  input.reports[opened.number].name = opened.source.name
end

-- The types of columns

local function describe_columns(input)
  local described = { takes_rest = input.takes_rest }
  for i, column in ipairs(input.columns) do
    described[i] = {
      key = column.key,
      label = column.label,
      type = column.type,
      is_undecided = column.is_undecided,
    }
  end
  return described
end

local function adopt_columns(input, described)
  if described.takes_rest then return end
  for i, theirs in ipairs(described) do
    local own = input.columns[i] or input:add_column(theirs.key)
    own.label, input.takes_rest = own.label or theirs.label, false
    if own.key ~= theirs.key then
      fail("the files have different columns; choose some with --column")
    end
    if not (own.is_undecided or theirs.is_undecided) and own.type ~= theirs.type then
      fail(
        "column %s is text in one file and numbers in another; name it with --text",
        errors.show(own.key)
      )
    end
    if not theirs.is_undecided then
      own.type, own.is_undecided = theirs.type, false
    end
  end
end

---Reads the first chunk of the first file, which shows the types of nearly all columns.
function Input:look_ahead()
  if ranks.is_first() then
    self.opened = open(self, 1)
    self.opened.first_chunk = next_chunk(self, self.opened)
  end
  adopt_columns(self, ranks.gather(describe_columns(self))[1])
end

local function agree_on_columns(input)
  for _, described in ipairs(ranks.gather(describe_columns(input))) do
    adopt_columns(input, described)
  end
end

-- Passes over all files

---@param visit binwise.Visit
function Input:read_once(visit)
  for _, number in ipairs(ranks.own_files(#self.given.files)) do
    read_to_end(self, take_opened(self, number), visit)
  end
  agree_on_columns(self)
end

local function read_and_keep(input, number, visit, condense)
  local opened, first = take_opened(input, number), spool.size()
  local is_kept = not (opened.size and opened.is_npy and not opened.source.unpacker)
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
      return read_to_end(input, open(input, number), function(chunk) again(condense(chunk)) end)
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
  local all, remarks, skipped, first_skipped = ranks.gather(self.reports), {}, 0, nil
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
    local example = first_skipped and ", the first in " .. first_skipped:gsub('; [^"]*$', "") or ""
    remarks[#remarks + 1] = ("%d bad row(s) skipped%s"):format(skipped, example)
  end
  return remarks
end

return Input
