-- The processes that share a command's files: the ranks of mpirun, or else just this one.
local buffer = require("string.buffer")
local bw = require("binwise")
local mpi = require("binwise.mpi")

local ranks = { uses_mpi = false }

---@return boolean
function ranks.is_first() return not ranks.uses_mpi or mpi.rank() == 0 end

---Which of so many files this process reads.
---@param count integer
---@return integer[]
function ranks.own_files(count)
  local numbers = {}
  for number = ranks.uses_mpi and mpi.rank() + 1 or 1, count, ranks.uses_mpi and mpi.size() or 1 do
    numbers[#numbers + 1] = number
  end
  return numbers
end

---@generic T: binwise.Accumulator|binwise.Tensor
---@param x T
---@return T
function ranks.sum(x) return ranks.uses_mpi and mpi.sum(x) or x end

---@param t binwise.Tensor with no NaN
---@return binwise.Tensor
function ranks.max(t) return ranks.uses_mpi and mpi.max(t) or t end

-- Each rank's bytes lie where all the others have zeros, so that a sum joins them.
local function gather_bytes(own)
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
function ranks.gather(value)
  if not ranks.uses_mpi then return { value } end
  local all = gather_bytes(buffer.encode(value))
  for i, bytes in ipairs(all) do
    all[i] = buffer.new():set(bytes):decode()
  end
  return all
end

---Every rank's elements, in order of rank.
---@param t binwise.Tensor of one dimension, and the same dtype on all
---@return binwise.Tensor
function ranks.concat(t)
  if not ranks.uses_mpi then return t end
  return bw.from_bytes(table.concat(ranks.gather(t:bytes())), t:dtype())
end

return ranks
