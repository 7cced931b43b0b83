-- Releasing the storage of tensors that Lua has collected.
--
-- A finalizer for each tensor would cost as much as a small histogram. So tensors are listed in a
-- weak table, and one finalizer for each collector cycle releases the storage of those that have
-- gone. LuaJIT clears a weak entry only once not even another finalizer can reach the tensor.
local ffi = require("ffi")
local native = require("binwise.native")

local C = native.C
local Storages = ffi.typeof("bw_storage *[?]")
local ledger = { owners_let_go = 0 }

-- Both count from 0, and have `count` entries.
---@type table<integer, binwise.Tensor?>
local tensors = setmetatable({}, { __mode = "v" })
local count, capacity = 0, 1024
---@type any
local storages = Storages(capacity)

-- Moves the entries of live tensors to the front, with as few moves as can be.
local function release_collected()
  local slot, live = 0, count
  while slot < live do
    if tensors[slot] then
      slot = slot + 1
    else
      live = live - 1
      if tensors[live] then
        storages[slot], storages[live] = storages[live], storages[slot]
        tensors[slot], tensors[live] = tensors[live], nil
      end
    end
  end
  C.bw_release_storages(storages + live, count - live)
  count = live
end

-- Views of borrowed storage, each with its Lua owner, which is let go when its key is the last view.
---@type table<binwise.Tensor, any>
local owners = {}

local function let_owners_go()
  for view in pairs(owners) do
    if C.bw_references(view) <= 1 then
      C.bw_release(view)
      owners[view], ledger.owners_let_go = nil, ledger.owners_let_go + 1
    end
  end
end

-- Each copy of this is garbage from the start, and so is finalized at the end of a cycle.
local sentinel, watching = newproxy(true), false

local function watch_next_cycle()
  local _ = newproxy(sentinel)
  watching = true
end

getmetatable(sentinel).__gc = function()
  watching = false
  release_collected()
  let_owners_go()
  if count > 0 or next(owners) then watch_next_cycle() end
end

-- Any allocation can run finalizers, and they can change the lists.
local function grow()
  local wanted = 2 * capacity
  local grown = Storages(wanted)
  if wanted <= capacity then return end
  ffi.copy(grown, storages, count * ffi.sizeof("void *"))
  storages, capacity = grown, wanted
end

-- A lender's release may be a Lua callback, which compiled code must not reach.
local function release(t) C.bw_release(t) end
jit.off(release)

---Sees to it that the reference which C has just put in t is released when t is collected.
---@param t binwise.Tensor
---@return binwise.Tensor t
function ledger.adopt(t)
  if C.bw_has_lender(t) then
    return ffi.gc(t --[[@as any]], release) --[[@as any]]
  end
  local storage = t._storage
  while count == capacity do
    grow()
  end
  tensors[count], storages[count] = t, storage
  count = count + 1
  if not watching then watch_next_cycle() end
  return t
end

---Keeps `owner` alive for as long as any tensor shares the storage of `view`, which it takes over.
---@param view binwise.Tensor one that is not adopted
---@param owner any
function ledger.anchor(view, owner)
  owners[
    ffi.gc(view --[[@as any]], release)
  ] = owner
end

-- Finalized only when the Lua state closes. The metatable of the weak table keeps it until then.
getmetatable(tensors).closer = ffi.gc(Storages(1), function()
  release_collected()
  for slot = 0, count - 1 do
    C.bw_release(tensors[slot])
  end
  count = 0
end)

return ledger
