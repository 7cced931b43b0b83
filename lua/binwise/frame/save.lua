-- f:save, and columns as the writers and Arrow's streams take them.
local bw = require("binwise.calls")
local check = require("binwise.check")
local columns = require("binwise.frame.columns")
local errors = require("binwise.errors")
local pass = require("binwise.frame.pass")
local rows = require("binwise.frame.rows")

local save = {}

---The types of a frame's columns in a file, where categories are text.
---@param f binwise.Frame
---@return binwise.ColumnType[]
function save.types_of(f)
  local types = f:types()
  for k, name in ipairs(f._view.names) do
    local levels = types[k] == "category" and f._view.find(name)._levels
    if levels and not levels:is_text() then types[k] = "int64" end
  end
  return types
end

local DTYPES = { int64 = "int64", category = "int32" }

local function on_cpu(t, dtype)
  t = t:to("cpu")
  return t:dtype() == dtype and t:contiguous() or t:cast(dtype)
end

---@param batch binwise.StoredColumn[]
---@param types binwise.ColumnType[]
---@return binwise.ExportColumn[]
function save.export_columns(batch, types)
  local exported = {}
  for k, column in ipairs(batch) do
    if column.levels and types[k] == "int64" then
      column = columns.store({ columns.lazy(columns.expression("x", column), "int64") })[1]
    end
    exported[k] = {
      values = on_cpu(column.values, DTYPES[types[k]] or "float64"),
      missing = column.missing and on_cpu(column.missing, "bool"),
      dictionary = column.levels and column.levels:axis(),
    }
  end
  return exported
end

local function are_all_dates(batch)
  for _, column in ipairs(batch) do
    if column.type == "time" and (bw.lazy(column.values) % 86400):gt(0):any() then return false end
  end
  return true
end

local FORMAT_OF =
  { csv = "csv", jsonl = "jsonl", ndjson = "jsonl", json = "json", parquet = "parquet" }

local function format_for(destination, given)
  if type(given) ~= "nil" then return check.choice("format", given, FORMAT_OF) end
  if io.type(destination) then return "csv" end
  return FORMAT_OF[check.string("path", destination):lower():match("%.(%a+)$")]
    or errors.fail(
      "path must end in .csv, .jsonl, .json or .parquet, got %s",
      errors.show(destination)
    )
end

local save_options = check.options("format", "header", "printable")

---@param f binwise.Frame
---@param destination any
---@param options any
function save.run(f, destination, options)
  options = save_options(options)
  local format, types = format_for(destination, options.format), save.types_of(f)
  local next_batch = rows.batches(f, true)
  local batch, count = next_batch()
  if pass.ranks_of(f):rank() > 0 then return end
  local writer = require("binwise.io.writers").open(destination, format, f:names(), types, {
    header = options.header,
    printable = options.printable,
    as_dates = not rows.can_stream(f) and are_all_dates(batch),
  })
  local succeeded, problem = pcall(function()
    while batch do
      writer:write(save.export_columns(batch, types), count --[[@as integer]])
      batch, count = next_batch()
    end
    writer:finish()
  end)
  writer:abandon()
  if not succeeded then error(problem, 0) end
end

return save
