-- Writing rows, batch by batch, as CSV, JSON or Parquet.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local export_columns = require("binwise.io.export_columns")
local memory = require("binwise.memory")
local native = require("binwise.native")
local optional = require("binwise.optional")
local text = require("binwise.text")

local C, fail = native.C, errors.fail
local writers = {}

---@class binwise.WriterOptions
---@field header? boolean whether CSV starts with the names; true by default
---@field printable? boolean whether CSV has U+FFFD for control codes and invalid UTF-8
---@field as_dates? boolean whether CSV and JSON give times without their clock

-- Unlike memory.call this never tries again, since some rows may already have been written.
local function must(status)
  if status ~= C.BW_OK then fail("%s", ffi.string(C.bw_error_message())) end
end

-- Calls a C function whose first argument is its result.
local function make(ctype, free, c_function, ...)
  local made = ffi.new(ctype .. " *[1]")
  memory.call(c_function, made, ...)
  return ffi.gc(made[0], free)
end

-- The collector cannot see that these hold a descriptor or megabytes, so it would be slow to come.
local function free_now(made, free) free(ffi.gc(made, nil)) end

-- The formats. Each takes a sink and the options, and gives an encoder.

---@class binwise.Encoder
---@field write fun(described: any, count: integer, rows: integer)
---@field finish fun()
---@field free? fun()

local function text_format(c_name)
  return function(sink, options)
    local library = optional.rows()
    local state = ffi.new("bw_text_writer", {
      sink = sink,
      format = library[c_name],
      as_dates = check.boolean("as_dates", options.as_dates),
      has_header = check.boolean("header", options.header, true),
      is_printable = check.boolean("printable", options.printable),
    })
    return {
      write = function(described, count, rows)
        must(library.bw_write_text(state, described, count, rows))
      end,
      finish = function() must(library.bw_end_text(state)) end,
    }
  end
end

local function parquet_format(sink)
  local library, parquet = optional.rows(), optional.parquet()
  local free_state, free_stream = parquet.bw_parquet_writer_free, library.bw_free_arrow_stream
  local state = make("bw_parquet_writer", free_state, parquet.bw_parquet_writer_new, sink)
  return {
    write = function(described, count, rows)
      local first = ffi.new("int64_t[1]")
      repeat
        local stream =
          make("void", free_stream, library.bw_export_next, first, described, count, rows)
        must(parquet.bw_parquet_write(state, stream))
        free_now(stream, free_stream)
      until first[0] == rows
    end,
    finish = function() must(parquet.bw_parquet_end(state)) end,
    free = function() free_now(state, free_state) end,
  }
end

local FORMATS = {
  csv = text_format("BW_AS_CSV"),
  jsonl = text_format("BW_AS_JSON_LINES"),
  json = text_format("BW_AS_JSON_ARRAY"),
  parquet = parquet_format,
}

-- The writer

---@class binwise.Writer
---@field _destination string|file*
---@field _names string[]
---@field _types binwise.ColumnType[]
---@field _sink any nil once it has been finished or abandoned
---@field _encoder binwise.Encoder
local Writer = {}
Writer.__index = Writer

---Leaves any old file as it was. It does nothing to a writer that has ended.
function Writer:abandon()
  local sink = self._sink
  if not sink then return end
  self._sink = nil
  if self._encoder and self._encoder.free then self._encoder.free() end
  free_now(sink, C.bw_sink_free)
end

-- Any failure abandons the writer, so that a file with rows missing can never be finished.
local function attempt(self, body, ...)
  if not self._sink then fail("the writer has been finished or abandoned") end
  local succeeded, problem = pcall(body, self, ...)
  if succeeded then return end
  self:abandon()
  error(problem, 0)
end

local DTYPES = { int64 = "int64", category = "int32" }

-- C would read past the end of a column that is too short or too narrow.
local function fits(column, column_type, rows)
  return column.values:dtype() == (DTYPES[column_type] or "float64")
    and column.values:numel() >= rows
    and (not column.missing or column.missing:numel() >= rows)
    and (column_type ~= "category" or column.dictionary)
end

local function write(self, columns, rows)
  if io.type(self._destination) == "closed file" then fail("the file has been closed") end
  for k, name in ipairs(rows > 0 and self._names or {}) do
    if not (columns[k] and fits(columns[k], self._types[k], rows)) then
      fail("column %s must have %d values of type %s", errors.show(name), rows, self._types[k])
    end
  end
  local described = export_columns.describe(self._names, self._types, columns)
  self._encoder.write(described, #self._names, rows)
  export_columns.keep(columns)
end

---@param columns binwise.ExportColumn[]
---@param rows integer
function Writer:write(columns, rows) attempt(self, write, columns, rows) end

local function finish(self)
  write(self, {}, 0) -- a file with no rows still has its names
  self._encoder.finish()
  must(C.bw_sink_finish(self._sink))
end

---Puts the file in place, or flushes the open file.
function Writer:finish()
  attempt(self, finish)
  self:abandon() -- which now only frees
end

local function open_sink(destination)
  if io.type(destination) == "file" then
    local name = destination == io.stdout and "standard output" or "the output"
    return make("bw_sink", C.bw_sink_free, C.bw_sink_to_stream, destination, name)
  end
  return make("bw_sink", C.bw_sink_free, C.bw_sink_open, check.c_string("path", destination))
end

---Nothing is written before the first call of `write` or `finish`.
---@param destination string|file* a path, which only `finish` replaces, or a file that is left open
---@param format "csv"|"jsonl"|"json"|"parquet"
---@param names string[]
---@param types binwise.ColumnType[]
---@param options? binwise.WriterOptions
---@return binwise.Writer
function writers.open(destination, format, names, types, options)
  local new_encoder = check.choice("format", format, FORMATS)
  local writer = setmetatable({ _destination = destination, _names = {}, _types = types }, Writer)
  for k, name in ipairs(names) do
    check.c_string("a column's name", name)
    writer._names[k] = format == "parquet" and text.valid_utf8(name) or name
  end
  writer._sink = open_sink(destination)
  attempt(writer, function() writer._encoder = new_encoder(writer._sink, options or {}) end)
  return writer
end

return writers
