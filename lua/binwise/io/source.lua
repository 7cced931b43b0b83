-- What the readers read from: a file or the user's own reader, with a name for messages.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")

-- Under names of their own, which cannot clash with another module's declarations.
ffi.cdef([[
size_t bw_libc_fread(void *, size_t, size_t, void *) __asm__("fread");
int bw_libc_ferror(void *) __asm__("ferror");
int bw_libc_fileno(void *) __asm__("fileno");
const char *bw_libc_strerror(int) __asm__("strerror");
]])
local libc = ffi.C --[[@as table<string, any>]]
local fread, ferror, strerror = libc.bw_libc_fread, libc.bw_libc_ferror, libc.bw_libc_strerror

local fail = errors.fail

-- LuaJIT maps a string of 128 KiB or more afresh, which costs more than reading it.
local LONGEST_QUICK_STRING = 130000
-- The first is LuaJIT's own limit, so any text that has been saved can be read again. Input of
-- unknown length may never end, and is stopped sooner.
local LONGEST_STRING, LONGEST_UNSIZED_TEXT = 2 ^ 31 - 257, 2 ^ 30

---@class binwise.Unpacker: binwise.Handle
---@field outer? binwise.Unpacker that it reads from, if the file was compressed twice

---@class binwise.Source
---@field name string
---@field stream any
---@field file? file* if it was opened here
---@field known_size? integer
---@field ahead string.buffer what has been taken from the stream, and is still to be read
---@field bytes_read number
---@field has_failed? boolean
---@field unpacker? binwise.Unpacker of a compressed file
---@field unpack_into? fun(into: any, bytes: integer): integer
local Source = {}
Source.__index = Source

-- The stream may be the user's own.
local function call(stream, name, ...)
  if io.type(stream) then return stream[name](stream, ...) end
  return errors.call_users(stream[name], stream, ...)
end

local function take_from_file(source, into, bytes)
  if io.type(source.stream) == "closed file" then fail("the file has been closed") end
  if source.unpack_into then return source.unpack_into(into, bytes) end
  local got = tonumber(fread(into, 1, bytes, source.stream))
  local error_number = ffi.errno()
  if got < bytes and ferror(source.stream) ~= 0 then
    fail("cannot be read: %s", ffi.string(strerror(error_number)))
  end
  return got
end

local function take_string(source, bytes)
  if source.unpack_into then
    local buffer = ffi.new("char[?]", bytes)
    return ffi.string(buffer, take_from_file(source, buffer, bytes))
  end
  local piece, problem = call(source.stream, "read", bytes)
  if problem then fail("cannot be read: %s", tostring(problem)) end
  if piece and #check.string("what read returns", piece) > bytes then
    fail("read returned more than the %d bytes asked for", bytes)
  end
  return piece or ""
end

local function take_from_reader(source, into, bytes)
  local size = 0
  while size < bytes do
    local piece = take_string(source, math.min(bytes - size, LONGEST_QUICK_STRING))
    if piece == "" then break end
    ffi.copy(into + size, piece, #piece)
    size = size + #piece
  end
  return size
end

local function take(source, into, bytes)
  local is_file = source.unpack_into or io.type(source.stream)
  return (is_file and take_from_file or take_from_reader)(source, into, bytes)
end

local function look_ahead(source, bytes)
  local ahead, more = source.ahead, bytes - #source.ahead
  if more > 0 then ahead:commit(take(source, (ahead:reserve(more)), more)) end
  return ahead
end

---The next bytes, which are left to be read.
---@param bytes integer
---@return string
function Source:peek(bytes)
  local first, size = look_ahead(self, bytes):ref()
  return ffi.string(first, math.min(size, bytes))
end

---Fewer bytes only at the end.
---@param bytes integer
---@return string
function Source:read(bytes)
  local piece = #self.ahead == 0 and take_string(self, bytes) or look_ahead(self, bytes):get(bytes)
  self.bytes_read = self.bytes_read + #piece
  return piece
end

---The same into memory, which for a file spares a copy.
---@param into any a pointer to bytes
---@param bytes integer
---@return integer
function Source:read_into(into, bytes)
  local size = math.min(#self.ahead, bytes)
  if size > 0 then ffi.copy(into, self:read(size), size) end
  local got = take(self, into + size, bytes - size)
  self.bytes_read = self.bytes_read + got
  return size + got
end

---Passes over the next bytes.
---@param bytes integer
---@return integer # fewer only at the end
function Source:skip(bytes)
  local size = self:size()
  if size then
    bytes = math.min(bytes, size - self.bytes_read)
    if self:seek(self.bytes_read + bytes) then return bytes end
  end
  local left = bytes
  while left > 0 do
    local got = #self:read(math.min(left, LONGEST_QUICK_STRING))
    if got == 0 then break end
    left = left - got
  end
  return bytes - left
end

local function refuse_long_text(size)
  if size then fail("its text is past the limit of 2 GiB") end
  fail(
    "its text is past the limit of 1 GiB for a pipe, an open file or a compressed one; a plain file that is given by its path may have 2 GiB"
  )
end

---The rest of a text, such as a saved histogram.
---@return string
function Source:read_rest()
  local size = self:size()
  local limit, pieces, length = size and LONGEST_STRING or LONGEST_UNSIZED_TEXT, {}, 0
  while true do
    local piece = self:read(LONGEST_QUICK_STRING)
    pieces[#pieces + 1], length = piece, length + #piece
    -- A zero byte shows that this is no text, and the rest of it would be of no use.
    if piece == "" or piece:find("\0", 1, true) then return table.concat(pieces) end
    if math.max(length, size or 0) > limit then refuse_long_text(size) end
  end
end

---@param offset integer
---@return boolean # false for a pipe or a compressed file
function Source:seek(offset)
  if self.unpack_into or not (self.stream.seek and call(self.stream, "seek", "set", offset)) then
    return false
  end
  self.ahead:reset()
  self.bytes_read = offset
  return true
end

---Its length in bytes, where that is known: not for a pipe, a compressed file, or what the user has
---opened.
---@return integer?
function Source:size()
  local position = self.file and not self.unpacker and self.file:seek()
  if not position then return self.known_size end
  local size = self.file:seek("end")
  self.file:seek("set", position)
  return size
end

---Its descriptor, if it is a plain file whose bytes can be read in any order.
---@return integer?
function Source:descriptor()
  if not self.file or self.unpacker or not self.file:seek() then return nil end
  return libc.bw_libc_fileno(self.file)
end

function Source:close()
  while self.unpacker do
    self.unpacker._owner:release()
    self.unpacker = self.unpacker.outer
  end
  if self.file then self.file:close() end
  self.file = nil
end

---Runs `body`. A failure closes the file, and unless it is the user's own is told with its name.
---@generic T
---@param body fun(source: binwise.Source): T
---@return T
function Source:guarded(body)
  local succeeded, result = pcall(body, self)
  if succeeded then return result end
  self:close()
  if not errors.is_own(result) or self.has_failed then error(result, 0) end
  self.has_failed = true -- so that a guard round this one does not name it again
  return fail("%s: %s", self.name, errors.reason(result))
end

---A public iterator over what `next_chunk` returns, which closes the file at the end.
---@generic T
---@param name string
---@param next_chunk fun(): T?
---@return fun(): T?
function Source:iterator(name, next_chunk)
  local finished = false
  return errors.public(name, function()
    if finished then return nil end
    finished = true -- and stays so after a failure
    local chunk = self:guarded(next_chunk)
    finished = not chunk
    if finished then self:close() end
    return chunk
  end)
end

return Source
