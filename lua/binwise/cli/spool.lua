-- One temporary file that keeps pieces of input for the second pass. It goes when the process does.
local bw = require("binwise")

local spool = {}

---@type file*?
local file
local size = 0

---@return integer
function spool.size() return size end

---@param chunk binwise.Tensor[] of one dtype and length
---@param limit? number on the file's size
---@return boolean written
---@return string? problem
function spool.write(chunk, limit)
  local bytes = bw.stack({ unpack(chunk) }):bytes()
  local heading = ("%d %d %s\n"):format(#bytes, #chunk, chunk[1]:dtype())
  if limit and size + #bytes > limit then return false, "it is full" end
  local problem
  if not file then
    file, problem = io.tmpfile()
    if not file then return false, problem end
    file:setvbuf("no") -- so that a full disk shows at the write that meets it
  end
  file:seek("set", size)
  problem = select(2, file:write(heading, bytes))
  if not problem then size = size + #heading + #bytes end
  return not problem, problem
end

---The chunks that were written between two values of `spool.size()`.
---@param first integer
---@param last integer
---@return fun(): binwise.Tensor[]?
function spool.chunks(first, last)
  return function()
    if not file or first == last then return nil end
    file:seek("set", first)
    local heading = file:read(64):match("^[^\n]*\n")
    local bytes, count, dtype = heading:match("(%d+) (%d+) (%w+)")
    file:seek("set", first + #heading)
    first = first + #heading + bytes
    local columns = bw.from_bytes(file:read(tonumber(bytes)), dtype, { tonumber(count), -1 })
    local chunk = {}
    for i = 1, #columns do
      chunk[i] = columns[i]
    end
    return chunk
  end
end

return spool
