-- Reading gzip, bzip2, xz and zstd files as if they were not compressed.
local ffi = require("ffi")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local optional = require("binwise.optional")

local fail = errors.fail
local compressed = {}

local SIGNATURE_BYTES, MOST_LAYERS = 10, 4

-- A file may be cut inside its signature. It is then completed from the example, if it has at least
-- the `telling` bytes that set it apart from text.
local FORMATS = {
  { "BW_GZIP", signature = "^\31\139", example = "\31\139", telling = 1 },
  { "BW_BZIP2", signature = "^BZh%d1AY&SY", example = "BZh91AY&SY", telling = 3 },
  -- An empty stream has the mark of its end where others have that of a block.
  { "BW_BZIP2", signature = "^BZh%d\23rE8P\144", example = "BZh9\23rE8P\144", telling = 3 },
  { "BW_XZ", signature = "^\2537zXZ%z", example = "\2537zXZ\0", telling = 1 },
  { "BW_ZSTD", signature = "^%(\181/\253", example = "(\181/\253", telling = 2 },
  -- pzstd starts with a frame for readers to skip.
  { "BW_ZSTD", signature = "^[P-_]%*M\24", example = "P*M\24", telling = 3 },
}

local function compression_of(source)
  local head = source:peek(SIGNATURE_BYTES)
  for _, format in ipairs(FORMATS) do
    local completed = head .. format.example:sub(#head + 1)
    if #head >= format.telling and completed:find(format.signature) then return format[1] end
  end
end

local function add_layer(source, compression)
  local library, head, outer = optional.zip(), source:read(SIGNATURE_BYTES), source.unpacker
  local open = outer and library.bw_stream_of_stream or library.bw_stream_of_file
  local pointer = open(library[compression], outer and outer._pointer or source.stream, head, #head)
  if pointer == nil then fail("out of memory") end
  local stream = handle.own(pointer, library.bw_stream_close) --[[@as binwise.Unpacker]]
  stream.outer, source.unpacker = outer, stream
  source.unpack_into = function(into, bytes)
    handle.check_is_open(stream)
    local got = library.bw_stream_read(pointer, into, bytes)
    if got < 0 then fail("%s", ffi.string(library.bw_stream_problem(pointer))) end
    return handle.keep(stream, tonumber(got))
  end
end

---From here on the source gives unpacked bytes, if it is compressed.
---@param source binwise.Source of which nothing has been read
function compressed.unpack(source)
  local layers = 0
  for compression in compression_of, source do
    if not io.type(source.stream) then fail("compressed input must be a path or an open file") end
    layers = layers + 1
    if layers > MOST_LAYERS then
      fail("it is compressed again and again, past the limit of %d times", MOST_LAYERS)
    end
    add_layer(source, compression)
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
