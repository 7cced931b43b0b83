-- Columns as the C code that exports or writes them takes them.
local ffi = require("ffi")
local handle = require("binwise.handle")
local memory = require("binwise.memory")
local optional = require("binwise.optional")
local source_options = require("binwise.sources.options")

local export_columns = {}

---The tensors are contiguous, and on the CPU.
---@class binwise.ExportColumn
---@field values binwise.Tensor int64, int32 codes with -1 for missing, or else float64 with NaN
---@field missing? binwise.Tensor bool, for int64
---@field dictionary? binwise.Handle an axis of text categories, for codes

---The array only points into the names and the columns, so call `keep` after its last use.
---@param names string[]
---@param types binwise.ColumnType[]
---@param columns binwise.ExportColumn[] may be empty if there are no rows to write
---@return any # a bw_export_column for each name
function export_columns.describe(names, types, columns)
  local library = optional.rows()
  local described = ffi.new("bw_export_column[?]", #names + 1)
  for k, name in ipairs(names) do
    local into, column = described[k - 1], columns[k]
    into.name, into.type = name, library[source_options.C_TYPES[types[k]]]
    if column then
      into.values = column.values:data()
      into.missing = column.missing and ffi.cast("bool *", column.missing:data())
      into.dictionary = column.dictionary and column.dictionary._pointer
    end
  end
  return described
end

---Keeps the columns from being collected until here.
---@param columns binwise.ExportColumn[]
function export_columns.keep(columns)
  for _, column in ipairs(columns) do
    memory.keep_until_here(column.values)
    if column.missing then memory.keep_until_here(column.missing) end
    if column.dictionary then handle.keep(column.dictionary) end
  end
end

return export_columns
