-- .safetensors files: the length of a JSON header, the header, and the bytes that it describes.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local dtypes = require("binwise.dtypes")
local elements = require("binwise.io.elements")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local json = require("binwise.io.json")
local keys = require("binwise.keys")
local make = require("binwise.tensor.make")
local native = require("binwise.native")

local fail, show = errors.fail, errors.show

---@class binwise.safetensors
local bw = {}

local LENGTH_BYTES, LONGEST_HEADER = 8, 1e8

-- stylua: ignore
local DTYPES = {
  BOOL = "bool", U8 = "uint8", I8 = "int8", U16 = "uint16", I16 = "int16", U32 = "uint32",
  I32 = "int32", I64 = "int64", F16 = "float16", BF16 = "bfloat16", F32 = "float32", F64 = "float64",
}

-- What people are likely to have instead, by how it starts.
local OTHER_FILES = {
  { "version ", "a Git LFS pointer; fetch the real file with git lfs pull" },
  { "PK\3\4", "a zip archive, as .npz files and PyTorch's checkpoints are" },
  { "{", "JSON; the index of a sharded model is read by its path, which must end in .json" },
  { "GGUF", "a GGUF file" },
  { "\147NUMPY", "a .npy file" },
}

local function header_length(start)
  if #start < LENGTH_BYTES then fail("the file is truncated: it has only %d bytes", #start) end
  local length = 0
  for i = LENGTH_BYTES, 1, -1 do
    length = 256 * length + start:byte(i)
  end
  if length > 0 and length <= LONGEST_HEADER then return length end
  for _, other in ipairs(OTHER_FILES) do
    if start:sub(1, #other[1]) == other[1] then
      fail("this is no .safetensors file, but %s", other[2])
    end
  end
  if length == 0 then fail("this is no .safetensors file: it has no header") end
  fail(
    "this is no .safetensors file, or its header is past the limit of 100 MB, at %s bytes",
    show(length)
  )
end

local function check_header_fits(length, file_bytes)
  if LENGTH_BYTES + length <= file_bytes then return end
  fail(
    "the file is truncated: its header calls for %d bytes, got %d",
    LENGTH_BYTES + length,
    file_bytes
  )
end

local function read_header(source)
  local length = header_length(source:read(LENGTH_BYTES))
  check_header_fits(length, source:size() or math.huge)
  local text = ffi.new("char[?]", length)
  check_header_fits(length, LENGTH_BYTES + source:read_into(text, length))
  local header = json.decode(ffi.string(text, length))
  if not json.is_object(header) then fail("the header must be a JSON object") end
  return header
end

local function take_metadata(header)
  local given, metadata = header.__metadata__, {}
  header.__metadata__ = nil
  if type(given) == "nil" or json.is_null(given) then return metadata end
  if not json.is_object(given) then fail("__metadata__ must be a JSON object") end
  for _, key in ipairs(keys.names(given)) do
    metadata[key] = check.string("the metadata " .. show(key), given[key])
  end
  return metadata
end

local function sizes(what, value)
  if type(value) ~= "table" or json.is_object(value) then
    fail("%s must be an array, got %s", what, show(value))
  end
  for _, size in ipairs(value) do
    if not (type(size) == "number" and size % 1 == 0 and size >= 0 and size <= 2 ^ 48) then
      fail("%s must hold whole numbers from 0 to 2^48, got %s", what, show(size))
    end
  end
  return value
end

-- The header's account of one tensor.
local function read_entry(name, given)
  local what = "the tensor " .. show(name)
  if not json.is_object(given) then fail("%s must be described by a JSON object", what) end
  local offsets = sizes("the data_offsets of " .. what, given.data_offsets)
  if #offsets ~= 2 or offsets[1] > offsets[2] then
    fail("the data_offsets of %s must be a start and an end, in order", what)
  end
  return {
    name = name,
    what = what,
    dtype = check.string("the dtype of " .. what, given.dtype),
    shape = sizes("the shape of " .. what, given.shape),
    start = offsets[1],
    stop = offsets[2],
  }
end

local function refuse_gap(offset) fail("byte %d of the data belongs to no tensor", offset) end

-- The format gives each byte to one tensor. A gap is the only sign of some lies, such as a header's
-- length that is off by its padding, or a name that stands twice.
local function check_cover(entries)
  local covered, previous = 0, nil
  for _, entry in ipairs(entries) do
    if entry.start > covered then refuse_gap(covered) end
    if entry.stop > entry.start then
      if entry.start < covered then fail("%s overlaps %s", entry.what, previous) end
      covered, previous = entry.stop, entry.what
    end
  end
  return covered
end

local function check_fits(entry, data_bytes)
  if entry.stop <= data_bytes then return end
  fail(
    "the file is truncated: %s ends at byte %d of %d of data",
    entry.what,
    entry.stop,
    data_bytes
  )
end

-- They come in the order of their bytes. The length of a pipe's data is not known yet.
local function read_entries(header, data_bytes)
  local entries = {}
  for i, name in ipairs(keys.names(header)) do
    entries[i] = read_entry(name, header[name])
    check_fits(entries[i], data_bytes or math.huge)
  end
  table.sort(entries, function(a, b)
    if a.start ~= b.start then return a.start < b.start end
    return a.name < b.name
  end)
  local covered = check_cover(entries)
  if covered < (data_bytes or 0) then refuse_gap(covered) end
  return entries
end

local function check_loadable(entry)
  local dtype = dtypes[DTYPES[entry.dtype]]
  if not dtype then
    fail(
      "%s has the dtype %s, which binwise lacks; the option names can leave it out",
      entry.what,
      show(entry.dtype)
    )
  end
  if #entry.shape > native.MAX_DIMS then
    fail("%s must have at most %d dimensions, got %d", entry.what, native.MAX_DIMS, #entry.shape)
  end
  local needed, given = dtype.size, entry.stop - entry.start
  for _, length in ipairs(entry.shape) do
    needed = needed * length
  end
  if needed ~= given then
    fail("the shape of %s calls for %s bytes, but it has %d", entry.what, show(needed), given)
  end
end

local function tensor_of(entry, bytes)
  return elements.of_bytes(bytes, dtypes[DTYPES[entry.dtype]]):reshape(entry.shape)
end

-- Each tensor is read straight into memory of its own.
local function read_tensors(source, entries)
  local tensors, position = {}, 0
  for _, entry in ipairs(entries) do
    local size = entry.stop - entry.start
    if entry.is_chosen then
      local bytes = make.zeros(size, "uint8")
      position = position + source:read_into(bytes:data(), size)
      tensors[entry.name] = tensor_of(entry, bytes)
    else
      position = position + source:skip(size)
    end
    check_fits(entry, position)
  end
  if source:read(1) ~= "" then refuse_gap(position) end
  return tensors
end

local function map_tensors(source, entries)
  local size = source:size() --[[@as integer]]
  if not size then fail("a pipe cannot be mapped; leave out mmap") end
  local file, tensors = core.make(native.C.bw_map_file, source.name, 0, size), {}
  local data = file:slice(1, source.bytes_read + 1, size)
  for _, entry in ipairs(entries) do
    if entry.is_chosen then
      tensors[entry.name] = tensor_of(entry, data:slice(1, entry.start + 1, entry.stop))
    end
  end
  return tensors
end

local function load_file(path, chosen, mapped)
  local metadata
  local tensors = files.reading(path, function(source)
    local header, size = read_header(source), source:size()
    metadata = take_metadata(header)
    local entries = read_entries(header, size and size - source.bytes_read)
    for _, entry in ipairs(entries) do
      entry.is_chosen = not chosen or chosen[entry.name]
      if entry.is_chosen then check_loadable(entry) end
    end
    elements.check_found(chosen, header)
    return (mapped and map_tensors or read_tensors)(source, entries)
  end)
  return tensors, metadata
end

-- The file of each tensor. An index may be a stranger's, so it can name only files beside itself.
local function read_index(source)
  local text = source:read(LONGEST_HEADER + 1)
  if #text > LONGEST_HEADER then fail("an index must not be longer than 100 MB") end
  local index = json.decode(text)
  ---@type any
  local shards = json.is_object(index) and index.weight_map
  if not json.is_object(shards) then
    fail("this is no index of .safetensors files, as it has no object weight_map")
  end
  for _, name in ipairs(keys.names(shards)) do
    local file = shards[name]
    if type(file) ~= "string" or not file:find("^[^/%z]+$") or file:find("^%.%.?$") then
      fail(
        "the file of the tensor %s must be a name in the index's folder, got %s",
        show(name),
        show(file)
      )
    end
  end
  return shards
end

local function copy_entries(into, from)
  for _, key in ipairs(keys.names(from)) do
    into[key] = from[key]
  end
end

local function load_shards(path, chosen, mapped)
  local shards = files.reading(path, function(source)
    local listed = read_index(source)
    elements.check_found(chosen, listed)
    return listed
  end)
  local names_by_file, tensors, metadata = {}, {}, {}
  for _, name in ipairs(keys.names(chosen or shards)) do
    names_by_file[shards[name]] = names_by_file[shards[name]] or {}
    names_by_file[shards[name]][name] = true
  end
  for _, file in ipairs(keys.names(names_by_file)) do
    local own, own_metadata =
      load_file((path:match("^.*/") or "") .. file, names_by_file[file], mapped)
    copy_entries(tensors, own)
    copy_entries(metadata, own_metadata)
  end
  return tensors, metadata
end

local load_options = check.options("names", "mmap")

---@class binwise.SafetensorsOptions
---@field names? string[] those to load; all by default
---@field mmap? boolean a mapped file is copy-on-write, and must not change while a tensor is in use

---The tensors of a file, by name. A path that ends in .json is the index of a model in several files.
---@param path string|binwise.Reader
---@param options? binwise.SafetensorsOptions
---@return table<string, binwise.Tensor> tensors
---@return table<string, string> metadata
function bw.load_safetensors(path, options)
  options = load_options(options)
  local chosen, mapped = elements.chosen_names(options.names), check.boolean("mmap", options.mmap)
  if mapped then check.c_string("path", path) end
  local is_index = type(path) == "string" and path:lower():find("%.json$")
  return (is_index and load_shards or load_file)(path, chosen, mapped)
end

return bw
