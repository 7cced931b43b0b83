-- The files of a frame: opening them, and which columns they have. batches.lua reads their rows.
local Levels = require("binwise.expr.levels")
local Notes = require("binwise.frame.notes")
local RowSource = require("binwise.sources.source")
local check = require("binwise.check")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local source_options = require("binwise.sources.options")
local sources = require("binwise.sources")

local fail = errors.fail

---@class binwise.FrameOptions: binwise.ScanOptions
---@field mpi? boolean the ranks share out the files
---@field one_column? boolean a file must have one column, or be an array, whose elements are that
---@field keep_open? boolean the first pass goes on from the sample
---@field progress? fun(place: string) is told how far a pass has got
---@field spell? binwise.Spell

---@class binwise.FrameFiles
---@field paths (string|binwise.Reader)[]
---@field given binwise.FrameOptions
---@field options binwise.ReadingOptions
---@field ranks binwise.Ranks
---@field first? binwise.RowSource the first file that has rows, which gives the names and types
---@field names string[]
---@field notes binwise.Notes
---@field opened table<integer, binwise.RowSource|false> those that await a pass; false if empty
---@field streams table<integer, string> the names of those that cannot be opened again
---@field sizes table<integer, integer> as they are stored, of the others
---@field has_read_stream? boolean
---@field labelled? { levels: binwise.Levels, codes: integer[] }
local Files = {}
Files.__index = Files

local frame_options =
  check.options("mpi", "one_column", "keep_open", "progress", "spell", unpack(source_options.NAMES))

-- Opening

local function refuse_to_choose(source)
  local numeric, others = {}, {}
  for position = 1, math.min(source.width, RowSource.MOST_COLUMNS) do
    local is_numeric = source.types[position] == "number" or source.types[position] == "int64"
    table.insert(is_numeric and numeric or others, source.headings[position] or position)
  end
  local spell = source.options.spell
  local parts = { ("it has %d columns; choose one with %s"):format(source.width, spell("column")) }
  parts[#parts + 1] = numeric[1] and "numbers are in " .. RowSource.list(numeric)
  parts[#parts + 1] = others[1] and "text is in " .. RowSource.list(others)
  if others[1] and not source.headings[1] then
    local options = spell("delimiter", "\t") .. " " .. spell("header", false)
    parts[#parts + 1] = options .. " takes whole lines"
  end
  fail("%s", table.concat(parts, "; "))
end

local function open(self, number)
  local file = files.open(self.paths[number])
  self.sizes[number], self.streams[number] = file:size(), not file:descriptor() and file.name or nil
  local source = sources.open(file, self.options)
  if source and self.given.one_column then
    if source.flatten then source.flatten() end
    if source.width > 1 then file:guarded(function() return refuse_to_choose(source) end) end
  end
  return source or false
end

---A file for a pass to read.
---@param number integer
---@return binwise.RowSource|false # false if it is empty
function Files:take(number)
  local source = self.opened[number]
  self.opened[number] = nil
  if source ~= nil then return source end
  if self.streams[number] then
    fail("a pipe or an open file can be read only once; collect its rows first, or give a path")
  end
  return open(self, number)
end

local function find_first(self)
  for number = 1, #self.paths do
    local source = open(self, number)
    local has_rows = source and not source.has_no_rows
    if self.streams[number] or has_rows and self.given.keep_open and self.ranks:owns(number) then
      self.opened[number] = source
    elseif source then
      source.file:close()
    end
    if has_rows or source and not self.first then
      self.first, self.notes.reports = source, {}
      self.notes:report(number, source)
    end
    if has_rows then return end
  end
end

-- A rank may be able to open only its own files, so the first rank tells the others of the columns.
local function share_first(self)
  local first, described = self.first, {}
  for position = 1, first and #self.names or 0 do
    local type, heading = first.types[position], first.headings[position] or ""
    described[position] = { heading, type, first.has_dates[position], first.unreadable[position] }
  end
  described.name, described.takes_any_name =
    first and first.file.name, first and first.takes_any_name
  described.is_array, described.reports = first and first.is_array, self.notes.reports
  described = self.ranks:gather(described)[1]
  if self.ranks:rank() == 0 or not described.name then return end
  local headings = {}
  for position, column in ipairs(described) do
    headings[position] = column[1]
  end
  first = RowSource.new(
    files.open({ name = described.name, read = io.read }),
    self.options,
    #headings,
    headings
  )
  for position, column in ipairs(described) do
    first.types[position], first.has_dates[position], first.unreadable[position] =
      unpack(column, 2, 4)
  end
  first.is_array, first.takes_any_name = described.is_array, described.takes_any_name
  self.first, self.names, self.notes.reports = first, first:names(), described.reports
end

local function check_function(name, value)
  if type(value) ~= "nil" and type(value) ~= "function" then
    fail("%s must be a function, got %s", name, errors.show(value))
  end
  return value
end

---@param paths (string|binwise.Reader)[]
---@param given any
---@return binwise.FrameFiles
function Files.new(paths, given)
  given = frame_options(given)
  check_function("spell", given.spell)
  local self = setmetatable({
    paths = paths,
    given = {
      one_column = check.boolean("one_column", given.one_column),
      keep_open = check.boolean("keep_open", given.keep_open),
      progress = check_function("progress", given.progress),
    },
    options = source_options.check(given),
    ranks = require("binwise.frame.ranks").new(check.boolean("mpi", given.mpi)),
    names = {},
    notes = Notes.new(),
    opened = {},
    streams = {},
    sizes = {},
  }, Files)
  self.options.is_one_of_many = #paths > 1
  if self.ranks:rank() == 0 then find_first(self) end
  local first = self.first
  if first then self.names = first.file:guarded(function() return first:names() end) end
  if self.ranks.mpi then share_first(self) end
  return self
end

-- Columns

local function position_in(name) return tonumber(name:match("^#(%d+)$")) end

---The name of the column that a loose spelling, or a position such as #2, stands for.
---@param text string
---@return string?
---@return integer? position
function Files:name_of(text)
  local first = self.first
  if not first then return nil end
  local position = first:exactly_named(text) or first:look_up(position_in(text) or text, true)
  return position and first:name_at(position), position
end

---Whether some text names a column by its position alone.
---@param text string
---@return boolean
function Files:is_position(text)
  return position_in(text) ~= nil and not (self.first and self.first.positions[text])
end

---A column of the files.
---@class binwise.FilesColumn
---@field name string
---@field key string|integer what each file is asked for
---@field type binwise.ColumnType
---@field has_dates? boolean though it is text
---@field is_nested? boolean
---@field is_in_array? boolean and so is numbers, even if they are bools

---@param name string
---@param is_exact? boolean
---@return binwise.FilesColumn?
function Files:column(name, is_exact)
  local first, is_position = self.first, self:is_position(name)
  if not first then -- files with nothing in them have no rows of any column
    return (is_position or not is_exact) and { name = name, key = name, type = "number" } or nil
  end
  local position = first:exactly_named(name)
    or (is_position or not is_exact) and first:look_up(is_position and position_in(name) or name)
  if not position then return nil end
  return {
    name = first:name_at(position),
    key = not is_position and first.headings[position] or position,
    type = first.types[position] or "number",
    has_dates = first.has_dates[position],
    is_nested = first.unreadable[position],
    is_in_array = first.is_array and first.types[position] == "bool",
  }
end

---Fails with the file's own advice, unless it has the column.
---@param text string
function Files:refuse_unknown(text)
  local first = self.first
  local is_found, problem =
    pcall(RowSource.find, first, self:is_position(text) and position_in(text) or text)
  if first and not is_found then fail("%s: %s", first.file.name, errors.reason(problem)) end
end

---What each file is called as a group, and the code of each among those.
---@return binwise.Levels
---@return integer[]
function Files:labels()
  if self.labelled then return self.labelled.levels, self.labelled.codes end
  local labels, code_of, codes = {}, {}, {}
  for number, path in ipairs(self.paths) do
    local label = type(path) == "string" and path or path == io.stdin and "-" or "#" .. number
    if not code_of[label] then
      code_of[label], labels[#labels + 1] = #labels, label
    end
    codes[number] = code_of[label]
  end
  self.labelled = { levels = Levels.of_list(labels), codes = codes }
  return self:labels()
end

return Files
