-- Opening what the readers read, and replacing what the writers write.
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

---@param path any a path, or a binwise.Reader, which is left open
---@param size? integer a reader's length in bytes
---@return binwise.Source
function files.open(path, size)
  if getmetatable(path) == Source then return path end
  local source =
    setmetatable({ name = "the input", stream = path, ahead = "", bytes_read = 0 }, Source)
  if type(path) == "table" and type(path.read) == "function" then
    source.name, source.known_size = tostring(path.name or source.name), size
  elseif io.type(path) ~= "file" then
    local file = open_path(path)
    source.name, source.stream, source.file = path, file, file
  end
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
