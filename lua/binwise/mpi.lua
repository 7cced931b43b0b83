-- Summing over the ranks of an MPI job. Every rank must make the same calls in the same order.
local ffi = require("ffi")
local bw = require("binwise")
local check = require("binwise.check")
local errors = require("binwise.errors")
local optional = require("binwise.optional")

local fail = errors.fail

---@class binwise.mpi
local mpi = {}

local library

-- MPI starts at the first call.
local function start()
  library = optional.mpi()
  local place = ffi.new("int[2]")
  if not library.bw_mpi_start(place, place + 1) then fail("MPI has been finalized") end
  return place[0], place[1]
end

local function reduce(t, maximum)
  start()
  local is_float = t:dtype():find("float") ~= nil
  local wide = t:to("cpu"):cast(is_float and "float64" or "int64")
  library.bw_mpi_reduce(wide:data(), wide:numel(), is_float, maximum)
  return wide:to(t:device())
end

-- Every rank gets the same verdict, so none is left waiting for one that has failed.
local function require_agreement(what, description)
  local hash = check.int64(0)
  for i = 1, #description do
    hash = (hash + description:byte(i) + 1) * (2 ^ 40 + 435)
  end
  local own = hash / 2
  local extremes = reduce(bw.tensor({ own, -own }), true)
  if extremes[1] ~= -extremes[2] then fail("%s must be the same on every rank", what) end
end

-- MPI lets a sum of integers wrap round, which puts it 2^64 away from the same sum in float64.
local function sum(t)
  local sums = reduce(t, false)
  if sums:dtype() ~= "int64" then return sums end
  if (reduce(t:cast("float64"), false) - sums):abs():gt(2 ^ 62):any() then
    fail("a sum would pass what int64 holds")
  end
  return sums
end

local function reduce_tensor(x, maximum)
  local t = bw.is_tensor(x) and x or bw.tensor(x)
  require_agreement("the dtype and shape of x", t:dtype() .. table.concat(t:shape(), ","))
  local result = maximum and reduce(t, true) or sum(t)
  return (maximum or t:dtype():find("float")) and result:cast(t:dtype()) or result
end

-- Histograms on the same fixed edges are summed cell by cell.
local function sum_cells(h)
  local described = {}
  for k, axis in ipairs(h:axes()) do
    described[k] = ("%d %s %s %s"):format(
      axis.bins,
      axis.closed,
      axis.include_end,
      (h:edges(k) + 0):bytes()
    )
  end
  require_agreement("the axes", table.concat(described))
  local slots = h:slots()
  if reduce(bw.tensor(bw.is_tensor(slots.variances)), true):item() == 0 then
    return h:clone():set_slots({ counts = sum(slots.counts) })
  end
  local counts = slots.counts:cast("float64")
  return h:clone():set_slots({ counts = sum(counts), variances = sum(slots.variances or counts) })
end

local function send(message, rank) library.bw_mpi_send(message, #message, rank) end

local function receive(rank)
  local length = library.bw_mpi_wait_for(rank)
  local buffer = ffi.new("char[?]", length)
  library.bw_mpi_receive(buffer, length, rank)
  return ffi.string(buffer, length)
end

-- A message is UHI JSON, or else the reason why there is none. A rank that has failed goes on passing
-- messages, so that none is left waiting.
local function is_json(message) return message:sub(1, 1) == "{" end

local function message_from(body)
  local succeeded, result = pcall(body)
  return succeeded and result or "the ranks' accumulators do not merge: " .. errors.reason(result)
end

local function merged(message, later)
  if not (is_json(message) and is_json(later)) then return is_json(message) and later or message end
  return message_from(
    function() return bw.deserialize(message):merge(bw.deserialize(later)):serialize() end
  )
end

-- Any accumulators are merged in order of rank, up a binomial tree, and the result goes back down.
local function merge_in_order(h)
  local rank, size = start()
  local message, distance = message_from(function() return h:serialize() end), 1
  while rank % (2 * distance) == 0 and distance < size do
    if rank + distance < size then message = merged(message, receive(rank + distance)) end
    distance = 2 * distance
  end
  if rank > 0 then
    send(message, rank - distance)
    message = receive(rank - distance)
  end
  while distance > 1 do
    distance = distance / 2
    if rank + distance < size then send(message, rank + distance) end
  end
  if not is_json(message) then fail("%s", message) end
  return bw.deserialize(message)
end

local function sum_accumulator(h)
  local must_merge = h:kind() ~= "histogram"
  for _, axis in ipairs(h:axes()) do
    must_merge = must_merge or axis.grow or axis.kind == "category"
  end
  if reduce(bw.tensor(must_merge), true):item() == 0 then return sum_cells(h) end
  library.bw_mpi_allow_messages()
  return merge_in_order(h)
end

---This process's number, from 0.
---@return integer
function mpi.rank() return (start()) end

---@return integer
function mpi.size() return (select(2, start())) end

---The sum over all ranks, as a new accumulator or tensor on each. Integers sum in int64.
---@generic T: binwise.Accumulator|binwise.Tensor
---@param x T
---@return T
function mpi.sum(x)
  local is_accumulator = type(x) == "table" and x.slots ~= nil
  return is_accumulator and sum_accumulator(x) or reduce_tensor(x, false)
end

---The elementwise maximum over all ranks: for agreeing on a range.
---@param x binwise.TensorLike with no NaN
---@return binwise.Tensor
function mpi.max(x) return reduce_tensor(x, true) end

---Every rank calls this last. A rank that exits without it fails the job.
function mpi.finalize()
  if library then library.bw_mpi_finish() end
end

---Ends every rank.
---@param status? integer 1 by default
function mpi.abort(status)
  status = check.integer("status", check.default(status, 1))
  start()
  library.bw_mpi_abort(status)
end

return errors.publish(mpi, "mpi.", mpi)
