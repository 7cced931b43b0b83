-- Reading gzip, bzip2, xz and zstd files as if they were not compressed.
local ffi = require("ffi")
local errors = require("binwise.errors")
local handle = require("binwise.accumulator.handle")
local optional = require("binwise.optional")

local fail = errors.fail
local compressed = {}

-- The last is a frame for readers to skip, with which pzstd starts.
local SIGNATURES = { "^\31\139\8", "^BZh%d1AY&SY", "^\2537zXZ%z", "^%(\181/\253", "^[P-_]%*M\24" }
local SIGNATURE_BYTES = 10

local function is_compressed(head)
  for _, signature in ipairs(SIGNATURES) do
    if head:find(signature) then return true end
  end
  return false
end

---Why unpacking has failed.
---@param zip any a bw_zip
---@return string
function compressed.problem_of(zip)
  return (ffi.string(optional.zip().bw_zip_problem(zip)):gsub("%c", ""))
end

---From here on the source gives unpacked bytes, if it is compressed.
---@param source binwise.Source of which nothing has been read
function compressed.unpack(source)
  if not is_compressed(source:peek(SIGNATURE_BYTES)) then return end
  if not io.type(source.stream) then fail("compressed input must be a path or an open file") end
  local library, head = optional.zip(), source:read(SIGNATURE_BYTES)
  local pointer = library.bw_zip_open_stream(source.stream, head, #head)
  if pointer == nil then fail("out of memory") end
  local zip = handle.own(pointer, library.bw_zip_close)

  local function checked(result)
    if result >= 0 then return handle.keep(zip, tonumber(result)) end
    fail("it is compressed, and truncated or damaged: %s", compressed.problem_of(pointer))
  end
  local is_empty = checked(
    library.bw_zip_next(pointer, ffi.new("const char *[1]"), ffi.new("int64_t[1]"))
  ) == 0
  source.unpacker = zip
  source.unpack_into = function(into, bytes)
    handle.check_is_open(zip)
    return is_empty and 0 or checked(library.bw_zip_read(pointer, into, bytes))
  end
end

---A checksum comes last, so a reader that has all it wants must still go on to the end.
---@param source binwise.Source
function compressed.test_checksum(source)
  if not source.unpacker then return end
  repeat
  until source:read(2 ^ 16) == ""
end

return compressed
