-- The processes that share a frame's files: the ranks of mpirun, or else just this one.
local buffer = require("string.buffer")
local Levels = require("binwise.expr.levels")
local bw = require("binwise.calls")

---@class binwise.Ranks
---@field mpi? binwise.mpi
local Ranks = {}
Ranks.__index = Ranks

---@param uses_mpi? boolean
---@return binwise.Ranks
function Ranks.new(uses_mpi)
  return setmetatable({ mpi = uses_mpi and require("binwise.mpi") }, Ranks)
end

---@return integer # from 0
function Ranks:rank() return self.mpi and self.mpi.rank() or 0 end

---Whether this process reads the file of that number.
---@param number integer
---@return boolean
function Ranks:owns(number) return not self.mpi or (number - 1) % self.mpi.size() == self:rank() end

---@generic T: binwise.Accumulator|binwise.Tensor
---@param x T
---@return T
function Ranks:sum(x) return self.mpi and self.mpi.sum(x) or x end

---@param count integer
---@return integer
function Ranks:total(count)
  return self.mpi and self.mpi.sum(bw.tensor({ count }, "int64"))[1] or count
end

---@param t binwise.Tensor with no NaN
---@return binwise.Tensor
function Ranks:max(t) return self.mpi and self.mpi.max(t) or t end

-- Each rank's bytes lie where all the others have zeros, so that a sum joins them.
local function gather_bytes(mpi, own)
  local padded, lengths = own .. ("\0"):rep(-#own % 8), bw.zeros(mpi.size(), "int64")
  lengths[mpi.rank() + 1] = #padded
  local ends = mpi.sum(lengths):cumsum(1)
  local stop = ends[mpi.rank() + 1]
  local placed = ("\0"):rep(stop - #padded) .. padded .. ("\0"):rep(ends[-1] - stop)
  local joined, all = mpi.sum(bw.from_bytes(placed, "int64")):bytes(), {}
  for i = 1, #ends do
    all[i] = joined:sub(i == 1 and 1 or ends[i - 1] + 1, ends[i])
  end
  return all
end

---Every rank's value, in order of rank.
---@generic T
---@param value T of tables, strings and numbers
---@return T[]
function Ranks:gather(value)
  if not self.mpi then return { value } end
  local all = gather_bytes(self.mpi, buffer.encode(value))
  for i, bytes in ipairs(all) do
    all[i] = buffer.new():set(bytes):decode()
  end
  return all
end

local function packed(t) return t and { t:bytes(), t:dtype() } end

local function unpacked(parts) return parts and bw.from_bytes(parts[1], parts[2]) end

---Every rank's columns, in order of rank.
---@param columns binwise.StoredColumn[]
---@return binwise.StoredColumn[][]
function Ranks:gather_columns(columns)
  if not self.mpi then return { columns } end
  local own = {}
  for k, column in ipairs(columns) do
    own[k] = { column.type, packed(column.values), missing = packed(column.missing) }
    own[k].levels = column.levels and column.levels:list()
  end
  local all = self:gather(own)
  for _, theirs in ipairs(all) do
    for k, sent in ipairs(theirs) do
      theirs[k] = { type = sent[1], values = unpacked(sent[2]), missing = unpacked(sent.missing) }
      theirs[k].levels = sent.levels and Levels.of_list(sent.levels)
    end
  end
  return all
end

---Every rank's elements, in order of rank.
---@param t binwise.Tensor of one dimension, and the same dtype on all
---@return binwise.Tensor
function Ranks:concat(t)
  if not self.mpi then return t end
  return bw.from_bytes(table.concat(self:gather(t:bytes())), t:dtype())
end

return Ranks
