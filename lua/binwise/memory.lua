-- Calling C, and making the collector aware of the memory that C holds.
local ffi = require("ffi")
local errors = require("binwise.errors")
local native = require("binwise.native")

local C = native.C
local memory = {}

local LEAST_GARBAGE, MOST_GARBAGE = 2 ^ 24, 2 ^ 29

-- Borrowed storage, each with its Lua owner. An owner is let go when its key is the last view.
---@type table<binwise.Tensor, any>
local owners = {}

local function let_owners_go()
  local any = false
  for view in pairs(owners) do
    if C.bw_references(view) <= 1 then
      C.bw_release(view)
      owners[view], any = nil, true
    end
  end
  return any
end

local watching = false

-- Runs once a collector cycle for as long as there are owners.
local function watch_owners()
  watching = true
  getmetatable(newproxy(true)).__gc = function()
    let_owners_go()
    watching = false
    if next(owners) then watch_owners() end
  end
end

---Keeps `owner` alive for as long as any tensor shares the storage of `view`, which it takes over.
---@param view binwise.Tensor
---@param owner any
function memory.anchor(view, owner)
  owners[view] = owner
  if not watching then watch_owners() end
end

local live_bytes, allowance = 0, LEAST_GARBAGE

local function collect()
  collectgarbage()
  if let_owners_go() then collectgarbage() end
  live_bytes = tonumber(C.bw_bytes_in_use()) --[[@as integer]]
  -- A collection costs as much as Lua's heap is large, so a large heap makes them rarer.
  allowance = math.max(LEAST_GARBAGE, 1024 * collectgarbage("count"))
end

-- The collector sees only a tensor's small struct, so it is run by the bytes behind them.
local function collect_if_due()
  local bytes = tonumber(C.bw_bytes_in_use()) --[[@as integer]]
  if bytes < live_bytes then live_bytes = bytes end
  if bytes - live_bytes > allowance + math.min(live_bytes / 2, MOST_GARBAGE) then collect() end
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

-- A lender's release may be a Lua callback, which compiled code must not reach.
local function release_to_lender(t) C.bw_release(t) end
jit.off(release_to_lender)

---The finalizer of every tensor.
---@param t binwise.Tensor
function memory.finalize(t)
  if C.bw_has_lender(t) then
    release_to_lender(t)
  else
    C.bw_release(t)
  end
end

---A compiled finalizer takes half the time of a C one, but LuaJIT compiles nothing while it is
---finalizing. So this calls it until it is hot.
---@param blank binwise.Tensor one with no storage
function memory.compile_finalizer(blank)
  for _ = 1, 256 do
    memory.finalize(blank)
  end
end
jit.off(memory.compile_finalizer)

return memory
