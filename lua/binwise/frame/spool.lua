-- Keeping what a first pass has made of a frame's rows, for further passes. A pipe cannot be read
-- twice, and text would be slow to. What does not fit in memory goes to a temporary file, and a file
-- of rows for which that has no room is read again.
local buffer = require("string.buffer")
local ffi = require("ffi")
local bw = require("binwise.calls")
local columns = require("binwise.frame.columns")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local temporary_file = require("binwise.io.temporary")

---Tensors of one dimension, or false in place of some.
---@alias binwise.Chunk (binwise.Tensor|false)[]

---@class binwise.SpoolOptions
---@field read_again fun(number: integer, visit: fun(chunk: binwise.Chunk)) makes a file's chunks
---@field remedy string for a pipe that cannot be kept
---@field most_bytes? number in the temporary file, past which a file is better read again

---@class binwise.Spool: binwise.SpoolOptions
---@field files? binwise.FrameFiles
---@field kept { number: integer, chunks?: binwise.Chunk[] }[] for each file that has been read
---@field held number bytes in memory
---@field written number bytes
---@field file? file*
local Spool = { most_held = 2 ^ 24 }
Spool.__index = Spool

---@param f binwise.Frame
---@param options binwise.SpoolOptions
---@return binwise.Spool
function Spool.new(f, options)
  local spool = options --[[@as binwise.Spool]]
  spool.files, spool.kept, spool.held, spool.written = f._files, {}, 0, 0
  return setmetatable(spool, Spool)
end

local function bytes_in(t) return t and #t * (t:dtype():match("%d+") or 8) / 8 or 0 end

-- A tensor in the file is read when it is asked for, and is kept only while its chunk is visited.
local function read_back(chunk, k)
  local place = chunk.places[k]
  if not place then return false end
  local t = bw.zeros(place.length, place.dtype)
  chunk.file:seek("set", place.offset)
  files.open(chunk.file):read_into(ffi.cast("char *", t:data()), bytes_in(t))
  chunk.read[#chunk.read + 1] = t
  return t
end

local function forget_what_was_read(chunk)
  columns.release(chunk.read)
  chunk.read = {}
end

local IN_FILE = { __index = read_back }

local function write(self, chunk)
  local problem
  if not self.file then
    self.file, problem = temporary_file()
    if not self.file then return nil, problem end
    self.file:setvbuf("no") -- so that a full disk shows at the write that meets it
  end
  local places, offset = {}, self.written
  self.file:seek("set", offset)
  for k, t in ipairs(chunk) do
    if bytes_in(t) > 0 then
      local whole = t:contiguous()
      problem =
        select(2, self.file:write(buffer.new():set(whole:data(), bytes_in(t)) --[[@as string]]))
      whole:release()
      if problem then return nil, problem end
    end
    places[k], offset =
      t and { offset = offset, length = #t, dtype = t:dtype() }, offset + bytes_in(t)
  end
  self.written = offset
  columns.release(chunk)
  return setmetatable({ file = self.file, places = places, read = {} }, IN_FILE)
end

local function keep(self, number, chunk)
  local bytes = 0
  for _, t in ipairs(chunk) do
    bytes = bytes + bytes_in(t)
  end
  if not self.files or self.held + bytes <= self.most_held then
    self.held = self.held + bytes
    return chunk
  end
  local is_stream, first = self.files.streams[number], self.files.first or {}
  local is_wasteful = first.is_array or self.written + bytes > (self.most_bytes or math.huge)
  if is_wasteful and not is_stream then return nil end
  local written, problem = write(self, chunk)
  if written or not is_stream then return written end
  local name = self.files.streams[number]
  errors.fail("cannot keep %s in a temporary file: %s; %s", name, problem, self.remedy)
end

---@param view binwise.View that the chunk was made from
---@param chunk binwise.Chunk whose tensors it takes over
function Spool:add(view, chunk)
  local number, last = view.file_number or 1, self.kept[#self.kept]
  if not last or last.number ~= number then
    last = { number = number, chunks = {} }
    self.kept[#self.kept + 1] = last
  end
  local kept = last.chunks and keep(self, number, chunk)
  if kept then table.insert(last.chunks, kept) end
  last.chunks = kept and last.chunks
end

---@param visit fun(chunk: binwise.Chunk)
function Spool:replay(visit)
  for _, kept in ipairs(self.kept) do
    if not kept.chunks then self.read_again(kept.number, visit) end
    for _, chunk in ipairs(kept.chunks or {}) do
      visit(chunk)
      if getmetatable(chunk) == IN_FILE then forget_what_was_read(chunk) end
    end
  end
end

function Spool:close()
  for _, kept in ipairs(self.kept) do
    for _, chunk in ipairs(kept.chunks or {}) do
      columns.release(chunk)
    end
  end
  if self.file then self.file:close() end
  self.file, self.kept = nil, {}
end

return Spool
