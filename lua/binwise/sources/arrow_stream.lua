-- Reading an ArrowArrayStream, through core/io/arrow/.
local ffi = require("ffi")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local native = require("binwise.native")
local optional = require("binwise.optional")

local C, fail = native.C, errors.fail

---@class binwise.ArrowColumn
---@field name string
---@field type binwise.ColumnType
---@field format string Arrow's
---@field is_readable boolean
---@field top_level integer which of the stream's own columns it is, or is in, from 0

---@class binwise.ArrowStream: binwise.Handle
---@field columns binwise.ArrowColumn[]
---@field rows integer in Arrow's present batch
---@field first integer the offset there of the rows that `take` gives
---@field count integer of those
local ArrowStream = {}
ArrowStream.__index = ArrowStream

local TYPES = { [0] = "number", "int64", "bool", "time", "category" }
local MOST_ROWS = 2 ^ 18

-- A call that ran out of memory may have moved the stream on, so it is not tried again.
local function check(status)
  if status ~= 0 then fail("%s", ffi.string(C.bw_error_message())) end
end

---Takes over the stream.
---@param pointer any
---@return binwise.ArrowStream
function ArrowStream.new(pointer)
  local library, made = optional.rows(), ffi.new("bw_import *[1]")
  check(library.bw_import_new(made, pointer))
  local stream = handle.own(made[0], library.bw_import_free) --[[@as binwise.ArrowStream]]
  stream.columns, stream.rows, stream.first, stream.count = {}, 0, 0, 0
  for k = 0, math.huge do
    local found = library.bw_import_describe(stream._pointer, k)
    if found == nil then break end
    stream.columns[k + 1] = {
      name = ffi.string(found.name),
      type = found.is_readable and TYPES[found.type] or "category",
      format = ffi.string(found.format),
      is_readable = found.is_readable,
      top_level = found.top_level,
    }
  end
  return setmetatable(stream, ArrowStream)
end

---@param column binwise.ArrowColumn
function ArrowStream.check_readable(column)
  if column.is_readable then return end
  local kind = column.format:find("^%+m") and "a map"
    or column.format:find("^%+v?[lLw]") and "a list"
  local what = kind or ("of Arrow's format %s"):format(errors.show(column.format))
  fail(
    "column %s is %s, which cannot be read; choose other columns",
    errors.show(column.name),
    what
  )
end

---Moves on to the next rows.
---@return integer? count nil at the end
function ArrowStream:advance()
  handle.check_is_open(self)
  local rows = ffi.new("int64_t[1]")
  self.first = self.first + self.count
  while self.first == self.rows do
    check(handle.keep(self, optional.rows().bw_import_next(rows, self._pointer)))
    if rows[0] < 0 then return nil end
    self.rows = tonumber(rows[0]) --[[@as integer]]
    self.first = 0
  end
  self.count = math.min(self.rows - self.first, MOST_ROWS)
  return self.count
end

---@param position integer
---@param dictionary? binwise.Dictionary for a column of text, or of unsigned int64 that is wanted as text
---@return binwise.StoredColumn # without its texts
function ArrowStream:take(position, dictionary)
  local column, shape = self.columns[position], ffi.new("int64_t[1]", self.count)
  local dtype = dictionary and C.BW_INT32 or column.type == "int64" and C.BW_INT64 or C.BW_FLOAT64
  local values = core.make(C.bw_empty, 1, shape, dtype, native.CPU)
  local missing = core.make(C.bw_empty, 1, shape, C.BW_BOOL, native.CPU)
  local status = optional.rows().bw_import_take(
    values:data(),
    ffi.cast("bool *", missing:data()),
    self._pointer,
    position - 1,
    self.first,
    self.count,
    dictionary and dictionary._pointer
  )
  handle.keep(self, dictionary and handle.keep(dictionary))
  if status ~= 0 then
    fail("column %s: %s", errors.show(column.name), ffi.string(C.bw_error_message()))
  end
  local has_missing = dtype == C.BW_INT64 and missing:any()
  if not has_missing then missing:release() end
  return {
    type = dictionary and "category" or column.type,
    values = values,
    missing = has_missing and missing or nil,
  }
end

function ArrowStream:close() self._owner:release() end

return ArrowStream
