-- The rows of a frame that is in files, as a view of each batch.
local Dictionary = require("binwise.sources.dictionary")
local RowSource = require("binwise.sources.source")
local View = require("binwise.frame.view")
local columns = require("binwise.frame.columns")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local native = require("binwise.native")
local node = require("binwise.expr.node")
local sources = require("binwise.sources")

local fail = errors.fail

---@class binwise.FrameFiles
---@field paths (string|binwise.Reader)[]
---@field options binwise.ReadingOptions
---@field first? binwise.RowSource the first file that has rows, which gives the names and types
---@field names string[]
---@field notes string[]
---@field is_noted table<string, boolean>
---@field streams table<integer, { source?: binwise.RowSource, is_read?: boolean }> those that cannot be opened again
local Files = {}
Files.__index = Files

-- Work on text is done once for each value in a batch's dictionary, so one that has grown past this
-- is started afresh. Memory then does not grow with a column's distinct values either.
local MOST_KEPT_VALUES = 2 ^ 14

local function add_note(self, source, note)
  note = note and ("%s: %s"):format(source.file.name, note)
  if not note or self.is_noted[note] then return end
  self.notes[#self.notes + 1], self.is_noted[note] = note, true
end

local function add_notes(self, source)
  for _, note in ipairs(source.notes) do
    add_note(self, source, note)
  end
  local skipped = source.first_skipped and "%d bad row(s) skipped, the first in %s"
  add_note(self, source, skipped and skipped:format(source.skipped_rows, source.first_skipped))
end

local function open(self, number)
  local file = files.open(self.paths[number])
  local stream = not file:descriptor() and {} or nil
  local source = sources.open(file, self.options)
  self.streams[number] = stream
  if stream then stream.source = source end
  return source
end

---@param paths (string|binwise.Reader)[]
---@param options binwise.ReadingOptions
---@return binwise.FrameFiles
function Files.new(paths, options)
  local self = setmetatable(
    { paths = paths, options = options, names = {}, notes = {}, is_noted = {}, streams = {} },
    Files
  )
  options.is_one_of_many = #paths > 1
  for number = 1, #paths do
    local source = open(self, number)
    if source and not self.streams[number] then source.file:close() end
    if source and not (self.first and source.has_no_rows) then self.first = source end
    if source and not source.has_no_rows then break end
  end
  local first = self.first
  if not first then return self end
  self.names = first.file:guarded(function() return first:names() end)
  for position = 1, #self.names do
    add_note(self, first, first.column_notes[position])
  end
  add_note(self, first, first.header_note)
  add_notes(self, first)
  return self
end

---The type of a column as the files have it, or nil if they have no such column.
---@param name string
---@param is_exact? boolean
---@return binwise.ColumnType?
---@return boolean? has_dates though it is text
function Files:type_of(name, is_exact)
  local first = self.first
  local position = first
    and (first:exactly_named(name) or not is_exact and first.add_column and first.add_column(name))
  if not (first and position) then return nil end
  return first.types[position], first.has_dates[position]
end

-- `stored(name, type)` gives the batch's column.
local function view_of(self, rows, stored)
  local function read_as(name, type)
    local e = columns.expression(name, stored(name, type))
    node.fields(e)._read_as = function(other) return other == type and e or read_as(name, other) end
    return e
  end
  local view = View.new(self.names, rows, native.CPU, function(name, is_exact)
    local type, has_dates = self:type_of(name, is_exact)
    local e = type and read_as(name, type)
    if e then node.fields(e)._has_dates = has_dates end
    return e
  end)
  view.is_of_file = true
  return view
end

---A view of no rows, and the columns that have been asked of it so far.
---@return binwise.View
---@return { name: string, type: binwise.ColumnType }[]
function Files:outline()
  local wanted, is_wanted = {}, {}
  local view = view_of(self, 0, function(name, type)
    if not is_wanted[type .. name] then
      wanted[#wanted + 1], is_wanted[type .. name] = { name = name, type = type }, true
    end
    return {
      type = type,
      values = RowSource.empty_column(type),
      texts = type == "category" and {} or nil,
    }
  end)
  return view, wanted
end

local function take_source(self, number)
  local source = not self.streams[number] and open(self, number)
  local stream = self.streams[number]
  if not stream then return source end
  if stream.is_read then
    fail("a pipe or an open file can be read only once; collect its rows first, or give a path")
  end
  stream.is_read = true
  return stream.source
end

local function views_of_file(self, source, wanted)
  local index = {}
  source.file:guarded(function()
    for i, column in ipairs(wanted) do
      column.position, index[column.type .. column.name] = source:find(column.name), i
    end
  end)
  local next_batch = source:read(wanted)
  return function()
    for _, column in ipairs(wanted) do
      local is_stale = not column.dictionary or column.dictionary:size() > MOST_KEPT_VALUES
      if column.type == "category" and is_stale then column.dictionary = Dictionary.unlimited() end
    end
    local batch = next_batch()
    if not batch then return add_notes(self, source) end
    return view_of(self, batch.rows, function(name, type)
      local i = index[type .. name]
      local dictionary = wanted[i].dictionary
      if dictionary then dictionary:check_room(name) end
      return {
        type = type,
        values = batch[i],
        missing = batch.missing[i],
        texts = dictionary and dictionary:values(),
      }
    end)
  end
end

---One pass over the files.
---@param wanted { name: string, type: binwise.ColumnType }[]
---@return fun(): binwise.View?
function Files:views(wanted)
  local number, next_view = 0, function() end
  return function()
    local view = next_view()
    while not view and number < #self.paths do
      number = number + 1
      local source = take_source(self, number)
      if source then
        next_view = views_of_file(self, source, wanted)
        view = next_view()
      end
    end
    return view
  end
end

return Files
