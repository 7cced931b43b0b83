-- One temporary file that keeps chunks of input for later passes. It goes when the process does.
local buffer = require("string.buffer")
local ffi = require("ffi")
local bw = require("binwise")
local files = require("binwise.io.files")
local process = require("binwise.cli.process")

local spool = {}

---@type file*?
local file
local size = 0

-- A chunk is kept as the length of its description, that description, and its tensors' elements.
local LENGTH_DIGITS = 10

-- Used again and again: long strings would each be mapped afresh.
local record = buffer.new()

local function bytes_in(t) return t:numel() * (t:dtype():match("%d+") or 8) / 8 end

local function make_record(chunk)
  local described = { name = chunk.name, file = chunk.file, first_row = chunk.first_row }
  for i, t in ipairs(chunk) do
    described[i] = { t:shape(), t:dtype() }
  end
  local description = buffer.encode(described)
  record:reset():putf("%" .. LENGTH_DIGITS .. "d", #description):put(description)
  for i, t in ipairs(chunk) do
    chunk[i] = t:contiguous()
    record:putcdata(chunk[i]:data(), bytes_in(t))
  end
end

---@return integer
function spool.size() return size end

---@param chunk binwise.Chunk
---@param limit? number on the file's size
---@return boolean written
---@return string? problem
function spool.write(chunk, limit)
  make_record(chunk)
  if limit and size + #record > limit then return false, "it is full" end
  local problem
  if not file then
    file, problem = process.temporary_file()
    if not file then return false, problem end
    file:setvbuf("no") -- so that a full disk shows at the write that meets it
  end
  file:seek("set", size)
  problem = select(2, file:write(record --[[@as string]]))
  if not problem then size = size + #record end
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
    local source = files.open(file)
    local chunk = buffer.decode(source:read(tonumber(source:read(LENGTH_DIGITS)) or 0)) --[[@as table]]
    for i, described in ipairs(chunk) do
      chunk[i] = bw.zeros(unpack(described))
      source:read_into(ffi.cast("char *", chunk[i]:data()), bytes_in(chunk[i]))
    end
    first = file:seek()
    return chunk
  end
end

return spool
