-- One temporary file that keeps chunks of input for later passes. It goes when the process does.
local buffer = require("string.buffer")
local bw = require("binwise")

local spool = {}

---@type file*?
local file
local size = 0

local LENGTH_DIGITS = 10

---@return integer
function spool.size() return size end

---@param chunk binwise.Chunk
---@param limit? number on the file's size
---@return boolean written
---@return string? problem
function spool.write(chunk, limit)
  local plain = { name = chunk.name, file = chunk.file, first_row = chunk.first_row }
  for i, t in ipairs(chunk) do
    plain[i] = { t:bytes(), t:dtype(), t:shape() }
  end
  local bytes = buffer.encode(plain)
  if limit and size + #bytes > limit then return false, "it is full" end
  local problem
  if not file then
    file, problem = io.tmpfile()
    if not file then return false, problem end
    file:setvbuf("no") -- so that a full disk shows at the write that meets it
  end
  file:seek("set", size)
  problem = select(2, file:write(("%" .. LENGTH_DIGITS .. "d"):format(#bytes), bytes))
  if not problem then size = size + LENGTH_DIGITS + #bytes end
  return not problem, problem
end

---The chunks that were written between two values of `spool.size()`.
---@param first integer
---@param last integer
---@return fun(): binwise.Chunk?
function spool.chunks(first, last)
  return function()
    if not file or first == last then return nil end
    file:seek("set", first)
    local length = tonumber(file:read(LENGTH_DIGITS))
    local chunk = buffer.decode(file:read(length)) --[[@as table]]
    first = first + LENGTH_DIGITS + length
    for i, plain in ipairs(chunk) do
      chunk[i] = bw.from_bytes(unpack(plain))
    end
    return chunk
  end
end

return spool
