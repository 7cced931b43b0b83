-- NumPy's .npz files: zip archives of .npy files.
local ffi = require("ffi")
local compressed = require("binwise.io.compressed")
local elements = require("binwise.io.elements")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local memory = require("binwise.memory")
local npy_format = require("binwise.io.npy_format")
local optional = require("binwise.optional")

local fail, show = errors.fail, errors.show

---@class binwise.npz
local bw = {}

-- All that an archive of no files has, which libarchive does not recognise.
local EMPTY_ARCHIVE = "PK\5\6" .. ("\0"):rep(18)

-- The archive's present file, as a source.
local function member(zip, name, size)
  return files.open({
    name = show(name),
    read = function(_, bytes)
      local buffer = ffi.new("char[?]", bytes)
      local got = optional.zip().bw_zip_read(zip, buffer, bytes)
      if got < 0 then return nil, compressed.problem_of(zip) end
      return ffi.string(buffer, got)
    end,
  }, size)
end

local function read_array(source)
  local header = npy_format.read_header(source)
  local flat = npy_format.read_elements(source, header, header.count)
  -- Reading on to the end also has the checksum tested.
  if source:read(1) ~= "" then fail("it is longer than its header says") end
  return npy_format.shaped(flat, header)
end

local function read_arrays(zip, chosen)
  local tensors, name, size = {}, ffi.new("const char *[1]"), ffi.new("int64_t[1]")
  while true do
    local found = optional.zip().bw_zip_next(zip, name, size)
    if found == 0 then return tensors end
    if found < 0 then
      fail("the archive is truncated or damaged: %s", compressed.problem_of(zip))
    end
    local path = ffi.string(name[0])
    local key = path:gsub("%.npy$", "")
    -- The Finder adds that folder to the archives that it makes.
    if (not chosen or chosen[key]) and not path:find("^__MACOSX/") then
      if tensors[key] then fail("it has two arrays named %s", show(key)) end
      tensors[key] = member(zip, path, tonumber(size[0])):guarded(read_array)
    end
  end
end

local function read_archive(bytes, chosen)
  if #bytes == #EMPTY_ARCHIVE and bytes:bytes() == EMPTY_ARCHIVE then return {} end
  local zip = optional.zip().bw_zip_open(bytes:data(), #bytes)
  if zip == nil then fail("out of memory") end
  local succeeded, result = pcall(read_arrays, zip, chosen)
  optional.zip().bw_zip_close(zip)
  memory.keep_until_here(bytes)
  if not succeeded then error(result, 0) end
  return result
end

---The arrays of a stored or compressed archive, by name.
---@param path string|binwise.Reader
---@param options? { names?: string[] } those to load; all by default
---@return table<string, binwise.Tensor>
function bw.load_npz(path, options)
  local chosen = elements.chosen_names(options)
  optional.zip()
  return files.reading(path, function(source)
    local start = source:read(2)
    if start ~= "PK" then fail("this is no .npz file: it does not start as a zip archive does") end
    local bytes = elements.all_bytes(source, start)
    local tensors = read_archive(bytes, chosen)
    bytes:release()
    elements.check_found(chosen, tensors)
    return tensors
  end)
end

return bw
