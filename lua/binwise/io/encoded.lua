-- Reading text in another encoding as UTF-8, by iconv.
local ffi = require("ffi")
local errors = require("binwise.errors")
local files = require("binwise.io.files")

-- Under names of their own, which cannot clash with another module's declarations.
ffi.cdef([[
void *bw_libc_iconv_open(const char *, const char *) __asm__("iconv_open");
intptr_t bw_libc_iconv(void *, char **, size_t *, char **, size_t *) __asm__("iconv");
int bw_libc_iconv_close(void *) __asm__("iconv_close");
]])
local libc = ffi.C --[[@as table<string, any>]]

local PIECE_BYTES, MOST_GROWTH, ENDS_INSIDE_A_CHARACTER = 2 ^ 16, 4, 22

---@param file binwise.Source
---@param encoding string
---@return binwise.Source # which reads from the file, and leaves it open
return function(file, encoding)
  local converter = libc.bw_libc_iconv_open("UTF-8", encoding)
  if ffi.cast("intptr_t", converter) == -1 then
    errors.fail("iconv does not know the encoding %s", errors.show(encoding))
  end
  ffi.gc(converter, libc.bw_libc_iconv_close)
  local room = ffi.new("char[?]", 2 * MOST_GROWTH * PIECE_BYTES)
  local pointers, sizes = ffi.new("char *[2]"), ffi.new("size_t[2]")
  local unconverted, converted, done, line = "", "", 0, 1

  -- False at the end.
  local function convert_more()
    local more = file:read(PIECE_BYTES)
    local bytes = unconverted .. more
    pointers[0], sizes[0] = ffi.cast("char *", bytes), #bytes
    pointers[1], sizes[1] = room, ffi.sizeof(room)
    local has_failed = libc.bw_libc_iconv(converter, pointers, sizes, pointers + 1, sizes + 1) < 0
    local is_unfinished = ffi.errno() == ENDS_INSIDE_A_CHARACTER and more ~= ""
    unconverted = bytes:sub(#bytes + 1 - tonumber(sizes[0]))
    converted, done = ffi.string(room, pointers[1] - room), 0
    line = line + select(2, converted:gsub("\n", ""))
    if has_failed and not is_unfinished then
      errors.fail("line %d is not in the encoding %s", line, errors.show(encoding))
    end
    return more ~= ""
  end

  return files.open_unpacked(file.name, nil, function(into, bytes)
    local size = 0
    while size < bytes and (done < #converted or convert_more()) do
      local count = math.min(bytes - size, #converted - done)
      ffi.copy(into + size, ffi.cast("const char *", converted) + done, count)
      size, done = size + count, done + count
    end
    return size
  end)
end
