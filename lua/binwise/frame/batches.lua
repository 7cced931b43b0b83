-- The rows of a frame's files, as a view of each batch.
local Dictionary = require("binwise.sources.dictionary")
local Levels = require("binwise.expr.levels")
local RowSource = require("binwise.sources.source")
local View = require("binwise.frame.view")
local columns = require("binwise.frame.columns")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local batches = {}

---What a call allows of a column, beyond its type.
---@class binwise.Leeway
---@field may_round? boolean an integer that float64 cannot hold gets a note, and is no error
---@field is_float? boolean numbers are float64, even if an array has integers
---@field late_text? binwise.LateText the column may turn out to be text, which is then noted here

---The columns that were taken for numbers or times, and are not.
---@class binwise.LateText
---@field notes table<string, string> on each, by its name
---@field count integer of those that were known when the pass began

---@class binwise.WantedOfFiles: binwise.WantedColumn, binwise.Leeway
---@field name string
---@field key string|integer
---@field first_type binwise.ColumnType which the first file gives it

-- Views

local function file_label(files, number)
  local levels, codes = files:labels()
  return node.named(node.of_number(codes[number], dtypes.int32), "file", levels)
end

-- `stored(column, type, leeway)` gives the batch's values of a binwise.FilesColumn.
local function view_of(files, number, rows, stored)
  local function read(column, type, leeway)
    local e = columns.expression(column.name, stored(column, type, leeway))
    node.fields(e)._read_as = function(other) return other == type and e or read(column, other) end
    node.fields(e)._has_dates = type == column.type and column.has_dates or nil
    return e
  end
  local function file_column(name, is_exact)
    local column = name ~= View.FILE_COLUMN and files:column(name, is_exact) or nil --[[@as any]]
    if column then column.read = function(type, leeway) return read(column, type, leeway) end end
    return column
  end
  local view = View.new(files.names, rows, native.CPU, function(name, is_exact)
    if name == View.FILE_COLUMN then return file_label(files, number) end
    local column = file_column(name, is_exact)
    return column and column.read(column.type)
  end)
  view.files, view.file_number, view.file_column = files, number, file_column
  return view
end

local function identity(column, wanted_type) return wanted_type .. type(column.key) .. column.key end

---A view of no rows, and the columns that have been asked of it so far.
---@param files binwise.FrameFiles
---@return binwise.View
---@return binwise.WantedOfFiles[]
function batches.outline(files)
  local wanted, known = {}, {}
  local view = view_of(files, 1, 0, function(column, type, leeway)
    local own = known[identity(column, type)]
    if not own then
      own = { name = column.name, key = column.key, type = type, first_type = column.type }
      wanted[#wanted + 1], known[identity(column, type)] = own, own
    end
    for _, field in ipairs(leeway and { "may_round", "is_float", "late_text" } or {}) do
      own[field] = own[field] or leeway[field]
    end
    local levels = type == "category" and Levels.of_list({}) or nil
    return { type = type, values = RowSource.empty_column(type), levels = levels }
  end)
  return view, wanted
end

-- Text further on in a column of numbers

-- A key that the sample of this file lacks is a category only because nothing is known of it.
local function has_text(source, column)
  local type = source.types[column.position]
  local is_other = type ~= "number" and type ~= "int64" and type ~= column.first_type
  return source.mistyped == column.position or is_other and column.position <= source.width
end

local function note_late_text(files, source, wanted)
  local is_found = false
  for _, column in ipairs(files.has_read_stream and {} or wanted) do
    local late = column.late_text and column.late_text.notes
    if late and not late[column.name] and has_text(source, column) then
      local what = column.type == "time" and "times" or "numbers"
      local note = "%s: column %s is taken as text, as not all of it is %s"
      late[column.name] = note:format(source.file.name, errors.show(column.name), what)
      is_found = true
    end
  end
  if is_found then source.file:close() end
  return is_found
end

-- Passes

local function place_in(file, size)
  local position = size and size > 0 and (file.unpacker and file.stream:seek() or file.bytes_read)
  local share = position and (" (%d%%)"):format(100 * position / size) or ""
  return ("%d MB%s of %s"):format(file.bytes_read / 1e6, share, file.name)
end

-- Lua works on each value of a dictionary for every batch, and memory must not grow with values
-- that a call does not keep. So a dictionary past this size is started afresh.
local MOST_KEPT_VALUES = 2 ^ 14

local function renew_dictionaries(wanted, kept_by_call)
  for _, column in ipairs(wanted) do
    local old = column.dictionary
    local most = math.max(MOST_KEPT_VALUES, old and not old:is_listed() and 2 * kept_by_call or 0)
    if column.type == "category" and (not old or old:size() > most) then
      column.dictionary = Dictionary.new()
    end
  end
end

local function view_of_batch(files, number, batch, wanted, index)
  return view_of(files, number, batch.rows, function(column, type)
    local i = index[identity(column, type)]
    local dictionary = wanted[i].dictionary
    if dictionary then dictionary:check_room(column.name) end
    local levels = dictionary and dictionary:levels()
    return { type = type, values = batch[i], missing = batch.missing[i], levels = levels }
  end)
end

---@class binwise.PassOptions
---@field only? integer the number of one file to read again, on this rank alone
---@field kept_values? fun(): integer how many distinct texts the call has kept so far

local function views_of_file(files, number, source, pass)
  local wanted, index = pass.wanted, {}
  source.file:guarded(function()
    for i, column in ipairs(wanted) do
      column.position, index[identity(column, column.type)] = source:find(column.key), i
    end
  end)
  local next_batch, size = source:read(wanted), files.sizes[number]
  pass.source, pass.has_late_text = source, note_late_text(files, source, wanted)
  return function()
    if pass.has_late_text then return nil end
    columns.release(pass.batch or {})
    renew_dictionaries(wanted, pass.kept_values and pass.kept_values() or 0)
    local is_read, batch = pcall(next_batch)
    if not is_read then
      pass.has_late_text = note_late_text(files, source, wanted) or error(batch, 0)
      return nil
    end
    pass.batch = batch
    if not batch then return files.notes:report(number, source) end
    if files.given.progress then
      errors.call_users(files.given.progress, place_in(source.file, size))
    end
    return view_of_batch(files, number, batch, wanted, index)
  end
end

---One pass over this rank's files. It ends early at a column that turns out to be text.
---@param files binwise.FrameFiles
---@param wanted binwise.WantedOfFiles[]
---@param options binwise.PassOptions
---@return fun(): binwise.View? next_view
---@return fun() stop for a caller that needs no more
function batches.views(files, wanted, options)
  local pass = { wanted = wanted, kept_values = options.kept_values }
  local number, next_view = (options.only or 1) - 1, function() end
  local function next_in_any_file()
    local view = next_view()
    while not (view or pass.has_late_text) and number < (options.only or #files.paths) do
      number = number + 1
      local source = files.ranks:owns(number) and files:take(number)
      files.has_read_stream = files.has_read_stream or source and files.streams[number] ~= nil
      if source then
        next_view = views_of_file(files, number, source, pass)
        view = next_view()
      end
    end
    files.notes.tells_skipped = files.options.skip_bad
    return view
  end
  local function stop()
    if pass.source then files.notes:report(number, pass.source) end
    if pass.source then pass.source.file:close() end
  end
  return next_in_any_file, stop
end

return batches
