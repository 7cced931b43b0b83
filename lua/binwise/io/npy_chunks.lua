-- The elements of a .npy file, piece by piece.
local check = require("binwise.check")
local errors = require("binwise.errors")
local npy_format = require("binwise.io.npy_format")

local fail = errors.fail
local PIECE_BYTES, read_elements = npy_format.PIECE_BYTES, npy_format.read_elements

local function flat_chunks(source, header)
  local left = header.count
  return function()
    if left == 0 then return nil end
    local count = math.min(left, PIECE_BYTES / header.dtype.size)
    left = left - count
    return { read_elements(source, header, count) }
  end
end

local function seek_element(source, header, offset)
  if not source:seek(header.offset + offset * header.dtype.size) then
    fail("columns in Fortran order cannot be read from a pipe or a compressed file")
  end
end

-- A row can be longer than memory, so only its chosen elements are kept.
local function read_long_row(source, header, width, offsets)
  local chunk, piece_length = {}, PIECE_BYTES / header.dtype.size
  for first = 0, width - 1, piece_length do
    local piece = read_elements(source, header, math.min(piece_length, width - first))
    for i, offset in ipairs(offsets) do
      local position = offset - first + 1
      if position >= 1 and position <= #piece then
        chunk[i] = piece:slice(1, position, position):clone()
      end
    end
  end
  return chunk
end

local function column_chunks(source, header, columns)
  if #header.shape < 1 or #header.shape > 2 then
    fail("columns need one or two dimensions, got shape {%s}", table.concat(header.shape, ","))
  end
  local rows, width, size, done = header.shape[1], header.shape[2] or 1, header.dtype.size, 0
  local by_column = header.is_fortran and width > 1
  local offsets = {}
  for i, column in ipairs(check.array("columns", columns)) do
    offsets[i] = check.position("a .npy file's column", column, width)
  end
  if by_column and rows > 0 then -- the chosen columns may all lie before a cut
    seek_element(source, header, header.count - 1)
    if #source:read(size) < size then fail("the file is truncated") end
  end
  return function()
    if done == rows then return nil end
    if not by_column and width * size > PIECE_BYTES then
      done = done + 1
      return read_long_row(source, header, width, offsets)
    end
    local count, chunk =
      math.min(rows - done, math.ceil(PIECE_BYTES / (size * math.max(width, 1)))), {}
    local block = not by_column
      and read_elements(source, header, count * width):reshape({ count, width })
    for i, offset in ipairs(offsets) do
      if by_column then seek_element(source, header, offset * rows + done) end
      chunk[i] = block and block:select(2, offset + 1) or read_elements(source, header, count)
    end
    done = done + count
    return chunk
  end
end

---@param source binwise.Source whose header has been read
---@param header binwise.NpyHeader
---@param columns? integer[] without them, one column of all the elements
---@return fun(): binwise.Tensor[]?
return function(source, header, columns)
  if type(columns) == "nil" then return flat_chunks(source, header) end
  return column_chunks(source, header, columns)
end
