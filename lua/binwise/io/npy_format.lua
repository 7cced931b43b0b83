-- Reading the header and the elements of a .npy file, versions 1 to 3.
local ffi = require("ffi")
local check = require("binwise.check")
local dtypes = require("binwise.dtypes")
local elements = require("binwise.io.elements")
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")
local native = require("binwise.native")

local fail, show = errors.fail, errors.show
local MAGIC, LONGEST_HEADER, PIECE_BYTES = "\147NUMPY", 2 ^ 16, 2 ^ 22
local npy_format = { MAGIC = MAGIC, PIECE_BYTES = PIECE_BYTES }

---@class binwise.NpyHeader
---@field dtype binwise.Dtype
---@field is_uint64 boolean
---@field is_swapped boolean
---@field is_fortran boolean
---@field offset integer of the first element
---@field shape integer[]
---@field count integer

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

local TRUNCATED = "the file is truncated: it ends before its header says"

local function read_exactly(source, bytes)
  local piece = source:read(bytes)
  if #piece < bytes then fail(TRUNCATED) end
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

---@param source binwise.Source
---@return binwise.NpyHeader
function npy_format.read_header(source)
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
  local size = source:size()
  local needed = header.offset + header.count * header.dtype.size
  if size and size < needed then
    fail("the file is truncated: its header calls for %d bytes, got %d", needed, size)
  end
  return header
end

---Elements from a tensor of their bytes, whose storage they take over.
---@param bytes binwise.Tensor
---@param header binwise.NpyHeader
---@return binwise.Tensor
function npy_format.as_elements(bytes, header)
  local size = header.dtype.size
  if header.is_swapped then bytes = bytes:reshape({ -1, size }):flip(2):contiguous():reshape(-1) end
  bytes = elements.of_bytes(bytes, header.dtype)
  if header.is_uint64 and #bytes > 0 and bytes:min() < 0 then
    fail(
      "the uint64 value %s does not fit int64",
      tostring(ffi.cast("uint64_t", check.int64(bytes:min()))):match("%d+")
    )
  end
  return bytes
end

---@param source binwise.Source
---@param header binwise.NpyHeader
---@param count integer
---@return binwise.Tensor
function npy_format.read_elements(source, header, count)
  local size = count * header.dtype.size
  local bytes = make.zeros(size, "uint8")
  if source:read_into(bytes:data(), size) < size then fail(TRUNCATED) end
  return npy_format.as_elements(bytes, header)
end

---@param flat binwise.Tensor all the elements, in the file's order
---@param header binwise.NpyHeader
---@return binwise.Tensor
function npy_format.shaped(flat, header)
  if not header.is_fortran then return flat:reshape(header.shape) end
  local reversed = {}
  for _, length in ipairs(header.shape) do
    table.insert(reversed, 1, length)
  end
  return flat:reshape(reversed):transpose()
end

return npy_format
