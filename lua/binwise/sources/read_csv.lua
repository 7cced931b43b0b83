-- bw.read_csv and bw.csv_chunks.
local Dictionary = require("binwise.sources.dictionary")
local RowSource = require("binwise.sources.source")
local categorical = require("binwise.categorical")
local check = require("binwise.check")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local make = require("binwise.tensor.make")
local source_options = require("binwise.sources.options")
local sources = require("binwise.sources")

local fail, show = errors.fail, errors.show

---@class binwise.CsvOptions: binwise.ScanOptions
---@field columns? (string|integer)[] names or positions; all by default

---Keyed by position in `columns` and by name.
---@alias binwise.Columns table<string|integer, binwise.Tensor|binwise.Categorical>

---@class binwise.csv
local bw = {}

local known_options = check.options("columns", unpack(source_options.NAMES))

local function checked(given)
  local options, keys = known_options(given), nil
  if type(options.columns) ~= "nil" then
    keys = {}
    for i, key in ipairs(check.array("columns", options.columns)) do
      keys[i] = source_options.column_key("an entry of columns", key)
    end
    if #keys == 0 then fail("columns must not be empty") end
  end
  return source_options.check(options), keys
end

-- A file with no rows has no source, and then has any position.
local function position_of(source, key)
  if source then return source:find(key) end
  if type(key) == "string" then fail("there is no column %s: the file has no rows", show(key)) end
  return key
end

local function wanted_columns(source, options, keys)
  local types, wanted = {}, {}
  for _, typed in ipairs(options.typed) do
    types[position_of(source, typed.key)] = typed.type
  end
  for i = 1, keys and #keys or source and #source:names() or 0 do
    local position = keys and position_of(source, keys[i]) or i
    local type = types[position] or "number"
    wanted[i] = { key = keys and keys[i], position = position, type = type, is_float = true }
    wanted[i].dictionary, wanted[i].is_unasked =
      type == "category" and Dictionary.new() or nil, not keys
  end
  return wanted
end

local function open(path, given)
  local options, keys = checked(given)
  local file = files.open(path)
  local source = sources.open(file, options)
  return source, file:guarded(function() return wanted_columns(source, options, keys) end)
end

-- The next batch, which is checked for what the columns' types cannot say.
local function checked_batches(source, wanted)
  local next_batch, rows = source and source:read(wanted), 0
  return function()
    local batch = next_batch and next_batch()
    for i, column in ipairs(batch and wanted or {}) do
      source.file:guarded(function()
        local name = source:name_at(column.position)
        if column.dictionary then column.dictionary:check_room(name) end
        if not batch.missing[i] then return end
        local problem =
          "row %d of column %s is missing, which int64 cannot say; read it as a number or a category"
        fail(problem, rows + batch.missing[i]:argmax() + 1, show(name))
      end)
    end
    rows = rows + (batch and batch.rows or 0)
    return batch
  end
end

local function by_position_and_name(source, wanted, tensors)
  local columns = {}
  for i, column in ipairs(wanted) do
    columns[i] = column.dictionary and categorical.new(tensors[i], column.dictionary:values())
      or tensors[i]
    local heading = source and source.headings[column.position]
    if heading then columns[heading] = columns[heading] or columns[i] end
  end
  for i, column in ipairs(wanted) do
    if type(column.key) == "string" then columns[column.key] = columns[i] end
  end
  return columns
end

---Reads a file in pieces, in memory that grows only with its categories.
---@param path string|binwise.Reader
---@param options? binwise.CsvOptions
---@return fun(): binwise.Columns?
function bw.csv_chunks(path, options)
  local source, wanted = open(path, options)
  local next_batch = checked_batches(source, wanted)
  return errors.public("csv_chunks", function()
    local batch = next_batch()
    return batch and by_position_and_name(source, wanted, batch)
  end)
end

---Reads columns. Each is read as numbers, unless `types` says otherwise.
---@param path string|binwise.Reader
---@param options? binwise.CsvOptions
---@return binwise.Columns
function bw.read_csv(path, options)
  local source, wanted = open(path, options)
  local parts = {}
  for i, column in ipairs(wanted) do
    parts[i] = { RowSource.empty_column(column.type) }
  end
  for batch in checked_batches(source, wanted) do
    for i = 1, #wanted do
      table.insert(parts[i], batch[i])
    end
  end
  for i, pieces in ipairs(parts) do
    parts[i] = make.concat(pieces)
    for _, piece in ipairs(pieces) do
      piece:release()
    end
  end
  return by_position_and_name(source, wanted, parts)
end

return bw
