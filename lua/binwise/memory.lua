-- Calling C, and making the collector aware of the memory that C holds.
local ffi = require("ffi")
local errors = require("binwise.errors")
local ledger = require("binwise.ledger")
local native = require("binwise.native")

local C = native.C
local memory = {}

local LEAST_GARBAGE, MOST_GARBAGE = 2 ^ 24, 2 ^ 29
-- Filling this many bytes takes a few times as long as collecting with one byte on Lua's heap.
local BYTES_PER_HEAP_BYTE = 12

local live_bytes, live_host_bytes, heap_bytes = 0, 0, 2 ^ 19

local function count_bytes()
  local bytes = tonumber(C.bw_bytes_in_use()) --[[@as integer]]
  return bytes, tonumber(C.bw_host_bytes()) --[[@as integer]]
end

local function collect()
  local releases = ledger.owners_let_go
  collectgarbage()
  if ledger.owners_let_go > releases then collectgarbage() end -- they may hold memory too
  live_bytes, live_host_bytes = count_bytes()
  heap_bytes = 1024 * collectgarbage("count")
end

-- The collector sees only a tensor's small struct, so it is run by the bytes behind them. Host
-- memory is best reused while it is in the cache. Borrowed and device memory can wait longer.
local function collect_if_due()
  local bytes, host_bytes = count_bytes()
  live_bytes, live_host_bytes = math.min(live_bytes, bytes), math.min(live_host_bytes, host_bytes)
  local allowance = math.max(LEAST_GARBAGE, heap_bytes) + math.min(live_bytes / 2, MOST_GARBAGE)
  local host_allowance = BYTES_PER_HEAP_BYTE * heap_bytes
  if bytes - live_bytes > allowance or host_bytes - live_host_bytes > host_allowance then
    collect()
  end
end

---Calls a C function that returns a status. If memory ran out, collects and tries once more.
---@param c_function any
---@param ... any
function memory.call(c_function, ...)
  collect_if_due()
  local status = c_function(...)
  if status == native.OUT_OF_MEMORY then
    collect()
    status = c_function(...)
  end
  if status ~= 0 then errors.fail("%s", ffi.string(C.bw_error_message())) end
end

---Compiled Lua may collect a tensor while a pointer into it is in use. This is a use of t itself.
---@param t binwise.Tensor
function memory.keep_until_here(t) C.bw_references(t) end

return memory
