-- A frame's columns from and to an ArrowArrayStream.
local ffi = require("ffi")
local ArrowStream = require("binwise.sources.arrow_stream")
local Dictionary = require("binwise.sources.dictionary")
local RowSource = require("binwise.sources.source")
local View = require("binwise.frame.view")
local columns = require("binwise.frame.columns")
local errors = require("binwise.errors")
local export_columns = require("binwise.io.export_columns")
local make = require("binwise.tensor.make")
local memory = require("binwise.memory")
local native = require("binwise.native")
local optional = require("binwise.optional")
local rows = require("binwise.frame.rows")
local save = require("binwise.frame.save")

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
    dictionary = column.type == "category" and Dictionary.new() or nil,
  }
end

local function finish_column(name, column, gathered)
  if gathered.dictionary then gathered.dictionary:check_room(name) end
  return columns.expression(name, {
    type = column.type,
    values = make.concat(gathered.values),
    missing = column.type == "int64" and make.concat(gathered.missing) or nil,
    levels = gathered.dictionary and gathered.dictionary:levels(),
  })
end

---Reads all of a stream, and releases it.
---@param pointer any
---@return binwise.View
---@return table<string, binwise.ColumnType>
function arrow.import(pointer)
  local stream = ArrowStream.new(as_pointer(pointer))
  local headings, gathered, length = {}, {}, 0
  for k, column in ipairs(stream.columns) do
    headings[k], gathered[k] = column.name, column.is_readable and start_column(column)
  end
  for count in stream.advance, stream do
    length = length + count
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
  return View.new(names, length, native.CPU, find), types
end

-- To a stream

---@param f binwise.Frame
---@return any # an ArrowArrayStream *, which is freed when it is collected
function arrow.export(f)
  local library, names, types = optional.rows(), f:names(), save.types_of(f)
  local batch, count = rows.all(f, nil, true)
  local exported, made = save.export_columns(batch, types), ffi.new("void *[1]")
  memory.call(
    library.bw_export,
    made,
    export_columns.describe(names, types, exported),
    #names,
    count
  )
  export_columns.keep(exported)
  return ffi.gc(ffi.cast("struct ArrowArrayStream *", made[0]), library.bw_free_arrow_stream)
end

return arrow
