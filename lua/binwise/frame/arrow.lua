-- A frame's columns from and to an ArrowArrayStream.
local ffi = require("ffi")
local ArrowStream = require("binwise.sources.arrow_stream")
local Dictionary = require("binwise.sources.dictionary")
local RowSource = require("binwise.sources.source")
local View = require("binwise.frame.view")
local categorical = require("binwise.categorical")
local columns = require("binwise.frame.columns")
local constructors = require("binwise.accumulator.axis_constructors")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local make = require("binwise.tensor.make")
local memory = require("binwise.memory")
local native = require("binwise.native")
local optional = require("binwise.optional")
local source_options = require("binwise.sources.options")

-- It is left incomplete, so that a script can still declare its fields.
ffi.cdef("struct ArrowArrayStream;")

local fail = errors.fail
local arrow = {}

-- From a stream

local function as_pointer(stream)
  for _, ctype in ipairs({ "struct ArrowArrayStream", "struct ArrowArrayStream *", "void *" }) do
    if type(stream) == "cdata" and ffi.istype(ctype, stream) then
      return ffi.cast("void *", stream)
    end
  end
  return fail("stream must be a pointer to an ArrowArrayStream, got %s", errors.show(stream))
end

local function start_column(column)
  return {
    values = { RowSource.empty_column(column.type) },
    missing = { make.zeros(0, "bool") },
    dictionary = column.type == "category" and Dictionary.unlimited() or nil,
  }
end

local function finish_column(name, column, gathered)
  if gathered.dictionary then gathered.dictionary:check_room(name) end
  return columns.expression(name, {
    type = column.type,
    values = make.concat(gathered.values),
    missing = column.type == "int64" and make.concat(gathered.missing) or nil,
    texts = gathered.dictionary and gathered.dictionary:values(),
  })
end

---Reads all of a stream, and releases it.
---@param pointer any
---@return binwise.View
---@return table<string, binwise.ColumnType>
function arrow.import(pointer)
  local stream = ArrowStream.new(as_pointer(pointer))
  local headings, gathered, rows = {}, {}, 0
  for k, column in ipairs(stream.columns) do
    headings[k], gathered[k] = column.name, column.is_readable and start_column(column)
  end
  for count in stream.advance, stream do
    rows = rows + count
    for k, parts in ipairs(gathered) do
      local stored = parts and stream:take(k, parts.dictionary)
      if stored then table.insert(parts.values, stored.values) end
      if stored and stored.type == "int64" then
        table.insert(parts.missing, stored.missing or make.zeros(count, "bool"))
      end
    end
  end
  stream:close()

  local names, found, described, types = RowSource.unique_names(headings), {}, {}, {}
  for k, name in ipairs(names) do
    described[name], types[name] = stream.columns[k], stream.columns[k].type
    found[name] = gathered[k] and finish_column(name, stream.columns[k], gathered[k]) or nil
  end
  local function find(name)
    return found[name] or described[name] and ArrowStream.check_readable(described[name])
  end
  return View.new(names, rows, native.CPU, find), types
end

-- To a stream

-- Fills a bw_export_column, and returns what that points to.
local function describe(into, name, column, column_type)
  local is_text = column_type == "category" and type(column.values[1] or "") == "string"
  local values, missing, axis
  if is_text then
    values, axis = column.codes, constructors.category(column.values)
  elseif column_type == "int64" or categorical.is_categorical(column) then
    values, missing = columns.as_integers(column)
  else
    values = column:cast("float64")
  end
  values, missing = values:to("cpu"):contiguous(), missing and missing:to("cpu"):contiguous()
  into.name, into.type =
    name, optional.rows()[source_options.C_TYPES[missing and "int64" or column_type]]
  into.values, into.dictionary = values:data(), axis and axis._pointer
  into.missing = missing and ffi.cast("bool *", missing:data())
  return { values = values, missing = missing, axis = axis }
end

---@param names string[]
---@param types binwise.ColumnType[]
---@param collected table<string, any>
---@return any # an ArrowArrayStream *, which is freed when it is collected
function arrow.export(names, types, collected)
  local library = optional.rows()
  local described, kept, made = ffi.new("bw_export_column[?]", #names + 1), {}, ffi.new("void *[1]")
  for k, name in ipairs(names) do
    kept[k] = describe(described[k - 1], name, collected[name], types[k])
  end
  memory.call(library.bw_export, made, described, #names, kept[1] and #kept[1].values or 0)
  for _, used in ipairs(kept) do
    memory.keep_until_here(used.missing or used.values)
    memory.keep_until_here(used.values)
    if used.axis then handle.keep(used.axis) end
  end
  return ffi.gc(ffi.cast("struct ArrowArrayStream *", made[0]), library.bw_free_arrow_stream)
end

return arrow
