-- A .npy file, or an .npz archive of 1-D arrays, as a source of rows.
local RowSource = require("binwise.sources.source")
local convert = require("binwise.sources.convert")
local errors = require("binwise.errors")
local keys = require("binwise.keys")
local npy_chunks = require("binwise.io.npy_chunks")
local npy_format = require("binwise.io.npy_format")
local npz = require("binwise.io.npz")

local npy = {}

local TYPES = { bool = "bool", int64 = "int64" }

local function batch_of(source, wanted, tensors, rows)
  local batch = { rows = rows, missing = {} }
  for i, column in ipairs(wanted) do
    batch[i], batch.missing[i] =
      convert.column(source, column, { type = "number", values = tensors[i] })
  end
  return batch
end

---A matrix has a column for each of its own. Any other array is one column of all its elements.
---@param file binwise.Source
---@param options binwise.ReadingOptions
---@return binwise.RowSource
function npy.open(file, options)
  local header = npy_format.read_header(file)
  local is_matrix, type = #header.shape == 2, TYPES[header.dtype.name] or "number"
  local source = RowSource.new(file, options, is_matrix and header.shape[2] or 1)
  -- A header can claim any width at no cost, so nothing is made for each column.
  setmetatable(source.types, { __index = function() return type end })
  source.is_array = true
  function source.flatten()
    is_matrix, source.width = false, 1
  end

  function source.batches(wanted)
    local positions = { source.width > 0 and 1 or nil }
    for i, column in ipairs(wanted) do
      positions[i] = column.position
    end
    local next_chunk = npy_chunks(file, header, is_matrix and positions or nil)
    return function()
      local chunk = positions[1] and next_chunk()
      if not chunk then return nil end
      for i = 2, #wanted do
        chunk[i] = chunk[i] or chunk[1]
      end
      return batch_of(source, wanted, chunk, #chunk[1])
    end
  end
  return source
end

---The arrays are read at once, and are its columns in the order of their names.
---@param file binwise.Source
---@param options binwise.ReadingOptions
---@return binwise.RowSource
function npy.open_archive(file, options)
  local arrays = npz.load_npz(file)
  local names = keys.names(arrays)
  local source, rows = RowSource.new(file, options, #names, names), nil
  for position, name in ipairs(names) do
    local t = arrays[name]
    if t:ndim() ~= 1 or #t ~= (rows or #t) then
      errors.fail(
        "its arrays must have one dimension and one length, but %s has the shape {%s}",
        errors.show(name),
        table.concat(t:shape(), ",")
      )
    end
    rows, source.types[position] = #t, TYPES[t:dtype()] or "number"
  end

  function source.batches(wanted)
    local tensors, is_given = {}, not rows or rows == 0
    for i, column in ipairs(wanted) do
      tensors[i] = arrays[names[column.position]]
    end
    return function()
      if is_given then return nil end
      is_given = true
      return batch_of(source, wanted, tensors, rows)
    end
  end
  return source
end

return npy
