-- Opening what the readers read, and replacing what the writers write.
local check = require("binwise.check")
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local native = require("binwise.native")

local fail = errors.fail
local files = {}

---An open file, or any table with such a `read`. `name` is what messages call it.
---@alias binwise.Reader file*|{ name?: string, read: fun(self: any, bytes: integer): string?, string? }

---@class binwise.Source
---@field name string
---@field stream any
---@field file? file* if it was opened here
---@field known_size? integer
local Source = {}
Source.__index = Source

---Calls a method of the stream, which may be the user's own.
---@param name string
---@param ... any
---@return any ...
function Source:call(name, ...)
  local stream = self.stream
  if io.type(stream) then return stream[name](stream, ...) end
  return errors.call_users(stream[name], stream, ...)
end

---Fewer bytes only at the end.
---@param bytes integer
---@return string
function Source:read(bytes)
  local piece, problem = self:call("read", bytes)
  if problem then fail("cannot be read: %s", tostring(problem)) end
  if piece and #check.string("what read returns", piece) > bytes then
    fail("read returned more than the %d bytes asked for", bytes)
  end
  return piece or ""
end

---@return string
function Source:read_rest()
  local pieces = {}
  repeat
    pieces[#pieces + 1] = self:read(2 ^ 20)
  until #pieces[#pieces] < 2 ^ 20 or pieces[#pieces]:find("%z") -- no text, and perhaps no end
  return table.concat(pieces)
end

---Its length in bytes, where that is known: not for a pipe, or for what the user has opened.
---@return integer?
function Source:size()
  local position = self.file and self.file:seek()
  if not position then return self.known_size end
  local size = self.file:seek("end")
  self.file:seek("set", position)
  return size
end

function Source:close()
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
  if not errors.is_own(result) then error(result, 0) end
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

---@param path any
---@return file*
function files.open_path(path)
  local file, problem = io.open(check.c_string("path", path), "rb")
  if not file then fail("cannot open %s", problem) end
  return file --[[@as file*]]
end

---@param path any a path, or a binwise.Reader, which is left open
---@param size? integer a reader's length in bytes
---@return binwise.Source
function files.open(path, size)
  if io.type(path) == "file" then
    return setmetatable({ name = "the input", stream = path }, Source)
  end
  if type(path) == "table" and type(path.read) == "function" then
    local name = tostring(path.name or "the input")
    return setmetatable({ name = name, stream = path, known_size = size }, Source)
  end
  local file = files.open_path(path)
  return setmetatable({ name = path, stream = file, file = file }, Source)
end

---@generic T
---@param path any
---@param body fun(source: binwise.Source): T
---@return T
function files.reading(path, body)
  local source = files.open(path)
  local result = source:guarded(body)
  source:close()
  return result
end

---Writes a temporary file and renames it, so that a failure leaves any old file whole.
---@param path string
---@param head string
---@param body? binwise.Tensor contiguous, on the CPU
function files.replace(path, head, body)
  memory.call(native.C.bw_replace_file, path, head, #head, body)
end

return files
