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

-- Finalizers can run between any two instructions, so while a tensor is being entered they leave
-- the lists alone. This names it, weakly, so that an error on the way does not lock them for good.
---@type { tensor: binwise.Tensor? }
local entering = setmetatable({}, { __mode = "v" })

-- Each copy of this is garbage from the start, and so is finalized at the end of a cycle.
local sentinel = newproxy(true)
local function watch_next_cycle() return newproxy(sentinel) end
getmetatable(sentinel).__gc = function()
  watch_next_cycle()
  if not entering.tensor then release_collected() end
  let_owners_go()
end
watch_next_cycle()

local function grow()
  local grown = Storages(2 * capacity)
  ffi.copy(grown, storages, count * ffi.sizeof("void *"))
  storages = grown
  capacity = 2 * capacity
end

-- A lender's release may be a Lua callback, which compiled code must not reach.
local function release(t) C.bw_release(t) end
jit.off(release)

---@param t any
---@return any t
local function with_finalizer(t) return ffi.gc(t, release) end

---Sees to it that the reference which C has just put in t is released when t is collected.
---@param t binwise.Tensor
---@return binwise.Tensor t
function ledger.adopt(t)
  if entering.tensor or C.bw_has_lender(t) then return with_finalizer(t) end
  local storage = t._storage
  entering.tensor = t
  if count == capacity then grow() end
  tensors[count], storages[count] = t, storage
  count = count + 1
  entering.tensor = nil
  return t
end

---Keeps `owner` alive for as long as any tensor shares the storage of `view`, which it takes over.
---@param view binwise.Tensor one that is not adopted
---@param owner any
function ledger.anchor(view, owner) owners[with_finalizer(view)] = owner end

-- Finalized only when the Lua state closes. The metatable of the weak table keeps it until then.
getmetatable(tensors).closer = ffi.gc(Storages(1), function()
  release_collected()
  for slot = 0, count - 1 do
    C.bw_release(tensors[slot])
  end
  count = 0
end)

return ledger
