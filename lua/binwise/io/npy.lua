-- Loading and saving NumPy's .npy files.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local from_lua = require("binwise.tensor.from_lua")
local native = require("binwise.native")
local npy_chunks = require("binwise.io.npy_chunks")
local npy_format = require("binwise.io.npy_format")

local C, fail = native.C, errors.fail

---@class binwise.npy
local bw = {}

local MAGIC = npy_format.MAGIC
local read_header, read_elements = npy_format.read_header, npy_format.read_elements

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
        and npy_format.as_elements(core.make(C.bw_map_file, path, header.offset, size), header)
      or read_elements(source, header, header.count)
    return npy_format.shaped(flat, header)
  end)
end

local chunk_options = check.options("columns")

---Reads a file in pieces. Each is an array of 1-D tensors: the chosen columns of a matrix, or
---without `columns` one tensor of elements in the file's order.
---@param path string|binwise.Reader
---@param options? { columns?: integer[] }
---@return fun(): binwise.Tensor[]?
function bw.npy_chunks(path, options)
  local columns, source = chunk_options(options).columns, files.open(path)
  local function start() return npy_chunks(source, read_header(source), columns) end
  return source:iterator("npy_chunks", source:guarded(start))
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
