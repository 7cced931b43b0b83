-- A command's columns from a .npy file.
local columns = require("binwise.cli.columns")
local errors = require("binwise.errors")
local npy_chunks = require("binwise.io.npy_chunks")
local npy_format = require("binwise.io.npy_format")

-- A header can claim any width at no cost, and each column has tables of its own here.
local MOST_COLUMNS = 2 ^ 20

local function add_other_columns(input, width)
  if width == 0 then errors.fail("it has no columns") end
  if width > MOST_COLUMNS then
    errors.fail(
      "it has %d columns, past the limit of %d; choose some with --column",
      width,
      MOST_COLUMNS
    )
  end
  local is_chosen = {}
  for _, column in ipairs(input.columns) do
    is_chosen[column.key] = true
  end
  for position = 1, width do
    if not is_chosen[position] then input:add_column(position) end
  end
  input.takes_rest = false
end

local function would_round(values)
  if values:dtype() ~= "int64" or values:max() <= 2 ^ 53 and values:min() >= -2 ^ 53 then
    return false
  end
  return values:cast("float64"):clamp(nil, 2 ^ 63 - 1024):cast("int64"):ne(values):any()
end

---@param input binwise.Input
---@param source binwise.Source
---@return binwise.InputFile
return function(input, source)
  local header, positions, remarks = npy_format.read_header(source), {}, {}
  local is_matrix = #header.shape == 2
  if input.takes_rest then add_other_columns(input, is_matrix and header.shape[2] or 1) end
  for i, column in ipairs(input.columns) do
    positions[i], column.is_undecided = column.key, false
  end
  local is_flat = input.takes_only_column
    or #input.given.column == 0 and #positions == 1 and not is_matrix
  local next_columns = npy_chunks(source, header, not is_flat and positions or nil)

  local function next_chunk()
    local chunk = next_columns()
    for i, values in ipairs(chunk or {}) do
      local column = input.columns[i]
      if columns.has_codes(column) then
        chunk[i] = columns.encode(column, values)
      elseif column.becomes_float and would_round(values) then
        remarks[1] = "it has integers that float64 cannot hold, so they are rounded"
      end
    end
    return chunk
  end
  return {
    next_chunk = next_chunk,
    report = function() return { remarks = remarks, skipped = 0 } end,
  }
end
