-- Opening what the readers read, and replacing what the writers write.
local buffer = require("string.buffer")
local Source = require("binwise.io.source")
local check = require("binwise.check")
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local native = require("binwise.native")

local fail = errors.fail
local files = {}

---An open file, or any table with such a `read`. `name` is what messages call it.
---@alias binwise.Reader file*|{ name?: string, read: fun(self: any, bytes: integer): string?, string? }

local function open_path(path)
  local file, problem = io.open(check.c_string("path", path), "rb")
  if not file then fail("cannot open %s", problem) end
  return file
end

local function new_source(name, stream)
  return setmetatable(
    { name = name, stream = stream, ahead = buffer.new(), bytes_read = 0 },
    Source
  )
end

---@param path any a path, or a binwise.Reader, which is left open
---@return binwise.Source
function files.open(path)
  if getmetatable(path) == Source then return path end
  if io.type(path) == "file" then
    return new_source(path == io.stdin and "standard input" or "the input", path)
  end
  if type(path) == "table" and type(path.read) == "function" then
    return new_source(tostring(path.name or "the input"), path)
  end
  local source = new_source(path, open_path(path))
  source.file = source.stream
  return source
end

---A source that has no file of its own, such as a member of an archive.
---@param name string
---@param size? integer
---@param unpack_into fun(into: any, bytes: integer): integer gives fewer bytes only at the end
---@return binwise.Source
function files.open_unpacked(name, size, unpack_into)
  local source = new_source(name, nil)
  source.known_size, source.unpack_into = size, unpack_into
  return source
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
