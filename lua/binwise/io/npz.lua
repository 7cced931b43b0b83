-- NumPy's .npz files: zip archives of .npy files.
local check = require("binwise.check")
local elements = require("binwise.io.elements")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local npy_format = require("binwise.io.npy_format")
local optional = require("binwise.optional")
local zip = require("binwise.io.zip")

local fail, show = errors.fail, errors.show

---@class binwise.npz
local bw = {}

-- Deflate cannot expand by more than this ratio, so whatever NumPy has written is within it.
local GREATEST_RATIO, BYTES_AT_ANY_RATIO = 1032, 2 ^ 30

local load_options = check.options("names")

local function key_of(member) return (member.name:gsub("%.npy$", "")) end

-- The Finder adds the folder __MACOSX to the archives that it makes.
local function is_array(member)
  local is_folder = member.name:sub(-1) == "/" and member.size == 0
  return not (is_folder or member.name:find("^__MACOSX/"))
end

local function choose_members(members, chosen, archive_bytes)
  local wanted, is_found, bytes = {}, {}, 0
  for _, member in ipairs(members) do
    local key = key_of(member)
    if is_array(member) and (not chosen or chosen[key]) then
      if is_found[key] then fail("it has two arrays named %s", show(key)) end
      wanted[#wanted + 1], is_found[key], bytes = member, true, bytes + member.size
    end
  end
  elements.check_found(chosen, is_found)
  if bytes > math.max(BYTES_AT_ANY_RATIO, GREATEST_RATIO * archive_bytes) then
    fail(
      "its arrays unpack to %s bytes, past the limit of 1 GiB or %d times the archive's size",
      errors.plain(bytes),
      GREATEST_RATIO
    )
  end
  return wanted
end

local function read_array(source)
  local header = npy_format.read_header(source)
  local flat = npy_format.read_elements(source, header, header.count)
  -- Reading on to the end also has the checksum tested.
  if source:read(1) ~= "" then fail("it is longer than its header says") end
  return npy_format.shaped(flat, header)
end

---The arrays of a stored or compressed archive, by name.
---@param path string|binwise.Reader
---@param options? { names?: string[] } those to load; all by default
---@return table<string, binwise.Tensor>
function bw.load_npz(path, options)
  local chosen = elements.chosen_names(load_options(options).names)
  optional.zip()
  local function read_arrays(members, archive_bytes)
    local tensors = {}
    for _, member in ipairs(choose_members(members, chosen, archive_bytes)) do
      tensors[key_of(member)] = member.open():guarded(read_array)
    end
    return tensors
  end
  return files.reading(path, function(source)
    if source:peek(2) ~= "PK" then
      fail("this is no .npz file: it does not start as a zip archive does")
    end
    return zip.reading(source, read_arrays)
  end)
end

return bw
