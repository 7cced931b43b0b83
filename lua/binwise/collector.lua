-- Making Lua's collector keep up with the memory that C holds. It sees only a tensor's small struct.
--
-- The collector is the host's, so it is driven as Lua's own allocations drive it: once memory has
-- grown enough a cycle begins, and each further byte pays for a step. A collector that is stopped,
-- as it also is inside a finalizer, is left alone.
local native = require("binwise.native")

local C, min, max = native.C, math.min, math.max
local collector = {}

local LEAST_GARBAGE, MOST_GARBAGE = 2 ^ 24, 2 ^ 29
-- Filling this many bytes takes a few times as long as collecting with one byte on Lua's heap.
local BYTES_PER_HEAP_BYTE = 12
-- A debt beyond the long step is spread over later calls, so that none makes a long pause.
local SHORTEST_STEP, LONG_STEP, INSTALMENTS = 2 ^ 16, 2 ^ 22, 16
-- One cycle may have begun before the garbage was made, and an owner of wrapped memory goes a cycle
-- after its tensors.
local CYCLES_TO_FREE_ALL = 2

-- As they were when all garbage was last gone, or less if they have since fallen.
local live_bytes, live_host_bytes, heap_bytes = 0, 0, 2 ^ 19
-- Since memory last grew past its allowance.
local paid_bytes, cycles = 0, 0

---@diagnostic disable-next-line: param-type-mismatch -- LuaJIT has this option, and Lua 5.1 does not
local function is_running() return collectgarbage("isrunning") end

local function count_bytes()
  local bytes = tonumber(C.bw_bytes_in_use()) --[[@as integer]]
  return bytes, tonumber(C.bw_host_bytes()) --[[@as integer]]
end

local function note_what_is_live()
  live_bytes, live_host_bytes = count_bytes()
  heap_bytes, paid_bytes, cycles = 1024 * collectgarbage("count"), 0, 0
end

-- Host memory is best reused while it is in the cache. Borrowed and device memory can wait longer.
local function excess_bytes()
  local bytes, host_bytes = count_bytes()
  live_bytes, live_host_bytes = min(live_bytes, bytes), min(live_host_bytes, host_bytes)
  local allowance = max(LEAST_GARBAGE, heap_bytes) + min(live_bytes / 2, MOST_GARBAGE)
  local host_allowance = BYTES_PER_HEAP_BYTE * heap_bytes
  return max(bytes - live_bytes - allowance, host_bytes - live_host_bytes - host_allowance, 0)
end

---Makes a step, if the memory that C has allocated since the last calls for one.
function collector.keep_pace()
  local excess = excess_bytes()
  paid_bytes, cycles = min(paid_bytes, excess), excess > 0 and cycles or 0
  local debt = excess - paid_bytes
  if debt < SHORTEST_STEP or not is_running() then return end
  local step = min(debt, max(LONG_STEP, debt / INSTALMENTS))
  paid_bytes = paid_bytes + step
  if not collectgarbage("step", step / 1024) then return end
  heap_bytes, cycles = min(heap_bytes, 1024 * collectgarbage("count")), cycles + 1
  if cycles >= CYCLES_TO_FREE_ALL and excess_bytes() > 0 then note_what_is_live() end
end

---Collects all garbage, for when memory has run out.
---@return boolean ran
function collector.free_all_garbage()
  if not is_running() then return false end
  for _ = 1, CYCLES_TO_FREE_ALL do
    collectgarbage()
  end
  note_what_is_live()
  return true
end

return collector
