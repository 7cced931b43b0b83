-- NumPy's .npy files, versions 1 to 3.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local from_lua = require("binwise.tensor.from_lua")
local make = require("binwise.tensor.make")
local native = require("binwise.native")

local C, fail, show = native.C, errors.fail, errors.show

---@class binwise.npy
local bw = {}

local MAGIC, LONGEST_HEADER, PIECE_BYTES = "\147NUMPY", 2 ^ 16, 2 ^ 22

local DTYPES = {
  b1 = "bool",
  u1 = "uint8",
  i1 = "int8",
  u2 = "uint16",
  i2 = "int16",
  u4 = "uint32",
  i4 = "int32",
  u8 = "int64",
  i8 = "int64",
  f2 = "float16",
  f4 = "float32",
  f8 = "float64",
}

local function read_exactly(source, bytes)
  local piece = source:read(bytes)
  if #piece < bytes then fail("the file is truncated: it ends before its header says") end
  return piece
end

local function parse_shape(dictionary)
  local tuple = dictionary:match("['\"]shape['\"]%s*:%s*%(([^)]*)%)")
  if not tuple then fail("the header has no shape") end
  local shape, count, rest = {}, 1, tuple
  while rest:find("%S") do
    local digits, after = (rest .. ","):match("^%s*(%d+)L?%s*,()")
    if not digits or #shape == native.MAX_DIMS then
      fail("the shape must be at most 16 lengths, got %s", show(tuple))
    end
    shape[#shape + 1], count, rest = tonumber(digits), count * tonumber(digits), rest:sub(after)
  end
  if not (count <= 2 ^ 48) then
    fail("the shape %s is past the limit of 2^48 elements", show(tuple))
  end
  return shape, count
end

local function read_header(source)
  if source:read(#MAGIC) ~= MAGIC then fail("this is not a .npy file") end
  local major, minor = read_exactly(source, 2):byte(1, 2)
  if major < 1 or major > 3 then
    fail("the .npy version must be 1 to 3, got %d.%d", major, minor)
  end
  local size_field = read_exactly(source, major == 1 and 2 or 4)
  local a, b, c, d = (size_field .. "\0\0"):byte(1, 4)
  local length = a + 256 * (b + 256 * (c + 256 * d))
  if length > LONGEST_HEADER then
    fail("the header is past the limit of 64 KiB, at %d bytes", length)
  end
  local dictionary = read_exactly(source, length)

  local descr = dictionary:match("['\"]descr['\"]%s*:%s*['\"]([^'\"]*)")
  if not descr then fail("the header has no plain dtype; structured arrays are not supported") end
  local order, code = descr:match("^([<>|=]?)(.*)$")
  if not DTYPES[code] then fail("the dtype %s is not supported", show(descr)) end
  local fortran = dictionary:match("['\"]fortran_order['\"]%s*:%s*(%a+)")
  local header = {
    dtype = dtypes[DTYPES[code]],
    is_uint64 = code == "u8",
    is_swapped = order == ">",
    is_fortran = check.choice("fortran_order", fortran, { True = true, False = false }),
    offset = #MAGIC + 2 + #size_field + length,
  }
  header.shape, header.count = parse_shape(dictionary)

  -- Where the file's size is known, a lying header is refused before anything is allocated.
  local size = source.file and source.file:seek("end")
  local needed = header.offset + header.count * header.dtype.size
  if size and size < needed then
    fail("the file is truncated: its header calls for %d bytes, got %d", needed, size)
  end
  if size then source.file:seek("set", header.offset) end
  return header
end

-- Elements from a tensor of their bytes, whose storage they take over.
local function as_elements(bytes, header)
  local size = header.dtype.size
  if header.is_swapped then bytes = bytes:reshape({ -1, size }):flip(2):contiguous():reshape(-1) end
  if ffi.cast("uintptr_t", bytes._data) % size ~= 0 then bytes = bytes:clone() end
  bytes._dtype, bytes._shape[0], bytes._strides[0] = header.dtype.code, #bytes / size, 1
  if header.is_uint64 and #bytes > 0 and bytes:min() < 0 then
    fail(
      "the uint64 value %s does not fit int64",
      tostring(ffi.cast("uint64_t", check.int64(bytes:min()))):match("%d+")
    )
  end
  return bytes
end

local function read_elements(source, header, count)
  local size = count * header.dtype.size
  local bytes = make.zeros(size, "uint8")
  for done = 0, size - 1, PIECE_BYTES do
    local piece = read_exactly(source, math.min(PIECE_BYTES, size - done))
    ffi.copy(bytes:data() + done, piece, #piece)
  end
  return as_elements(bytes, header)
end

local load_options = check.options("mmap")

---@param path string|binwise.Reader
---@param options? { mmap?: boolean } a mapped file is copy-on-write, and must not shrink
---@return binwise.Tensor
function bw.load_npy(path, options)
  local mapped = check.boolean("mmap", load_options(options).mmap)
  if mapped then check.c_string("path", path) end
  return files.reading(path, function(source)
    local header = read_header(source)
    local size = header.count * header.dtype.size
    local flat = mapped
        and size > 0
        and as_elements(core.make(C.bw_map_file, path, header.offset, size), header)
      or read_elements(source, header, header.count)
    if not header.is_fortran then return flat:reshape(header.shape) end
    local reversed = {}
    for _, length in ipairs(header.shape) do
      table.insert(reversed, 1, length)
    end
    return flat:reshape(reversed):transpose()
  end)
end

local function flat_chunks(source, header)
  local left = header.count
  return function()
    if left == 0 then return nil end
    local count = math.min(left, PIECE_BYTES / header.dtype.size)
    left = left - count
    return { read_elements(source, header, count) }
  end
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
  return function()
    if done == rows then return nil end
    local count, chunk =
      math.min(rows - done, math.ceil(PIECE_BYTES / (size * math.max(width, 1)))), {}
    local block = not by_column
      and read_elements(source, header, count * width):reshape({ count, width })
    for i, offset in ipairs(offsets) do
      if
        by_column
        and not (
          source.stream.seek
          and source:call("seek", "set", header.offset + (offset * rows + done) * size)
        )
      then
        fail("columns in Fortran order cannot be read from a pipe")
      end
      chunk[i] = block and block:select(2, offset + 1) or read_elements(source, header, count)
    end
    done = done + count
    return chunk
  end
end

local chunk_options = check.options("columns")

---Reads a file in pieces. Each is an array of 1-D tensors: the chosen columns of a matrix, or
---without `columns` one tensor of elements in the file's order.
---@param path string|binwise.Reader
---@param options? { columns?: integer[] }
---@return fun(): binwise.Tensor[]?
function bw.npy_chunks(path, options)
  local columns, source = chunk_options(options).columns, files.open(path)
  return source:iterator(
    "npy_chunks",
    source:guarded(function()
      local header = read_header(source)
      return type(columns) == "nil" and flat_chunks(source, header)
        or column_chunks(source, header, columns)
    end)
  )
end

---Writes version 1, in C order. A failure leaves any old file whole.
---@param path string
---@param t binwise.TensorLike not bfloat16
function bw.save_npy(path, t)
  check.c_string("path", path)
  local elements = from_lua.argument("t", t)
  local dtype = core.dtype_of(elements)
  if dtype == dtypes.bfloat16 then
    fail("t must not be bfloat16, which .npy lacks; cast it first")
  end
  local kind = dtype == dtypes.bool and "b" or dtype.name:sub(1, 1)
  local lengths = {}
  for d, length in ipairs(elements:shape()) do
    lengths[d] = ("%d"):format(length)
  end
  local dictionary = ("{'descr': '%s%s%d', 'fortran_order': False, 'shape': (%s), }"):format(
    dtype.size == 1 and "|" or "<",
    kind,
    dtype.size,
    table.concat(lengths, ", ") .. (#lengths == 1 and "," or "")
  )
  dictionary = dictionary .. (" "):rep(-(#MAGIC + 5 + #dictionary) % 64) .. "\n"
  local head = MAGIC
    .. string.char(1, 0, #dictionary % 256, math.floor(#dictionary / 256))
    .. dictionary
  if dtype == dtypes.bool then elements = elements:ne(false) end -- any non-zero byte is true here
  files.replace(path, head, elements:to("cpu"):contiguous())
end

return bw
