-- Releasing the storage of tensors that Lua has collected.
--
-- Tensors are listed in a weak table, and after each cycle of the collector one finalizer releases
-- the storage of those that have gone. LuaJIT clears a weak entry only once not even a finalizer can
-- reach the tensor. docs/architecture.md says why tensors have no finalizers of their own.
local ffi = require("ffi")
local native = require("binwise.native")

local C = native.C
local Storages = ffi.typeof("bw_storage *[?]")
local registry = { is_closed = false }

-- `tensors` and `storages` are parallel lists, which count from 0 and have `count` entries. A tensor's
-- `_slot` is its place in them. `storages` keeps the pointers after the tensors have gone.
---@type table<integer, binwise.Tensor?>
local tensors = setmetatable({}, { __mode = "v" })
local count, capacity = 0, 1024
---@type any
local storages = Storages(capacity)

-- A finalizer can run between any two instructions, and may call binwise. It leaves the lists alone
-- while they are locked. The lock is weak, so that an error cannot leave it shut for good.
---@type { holder: any }
local lock = setmetatable({}, { __mode = "v" })
-- Tensors that a finalizer made while the lists were locked, and that have no slot yet.
---@type binwise.Tensor[]
local waiting = {}

local function grow()
  local grown = Storages(2 * capacity)
  ffi.copy(grown, storages, count * ffi.sizeof("void *"))
  storages, capacity = grown, 2 * capacity
end

---Sees to it that the reference which C has just put in t is released when t is collected.
---@param t binwise.Tensor
---@return binwise.Tensor t
function registry.adopt(t)
  if lock.holder then
    t._slot = -1
    table.insert(waiting, t)
    return t
  end
  lock.holder = t
  if count == capacity then grow() end
  tensors[count], storages[count], t._slot = t, t._storage, count
  count = count + 1
  lock.holder = nil
  return t
end

-- Releasing borrowed memory may run a Lua callback, which compiled code must not reach.
local function release_borrowed(t) C.bw_release(t) end
jit.off(release_borrowed)

---Releases t's reference now.
---@param t binwise.Tensor
function registry.release(t)
  local interrupted = lock.holder
  lock.holder = interrupted or t
  if t._slot >= 0 and interrupted then
    t._storage = nil -- the list keeps the reference until t is collected
  elseif t._slot >= 0 then
    storages[t._slot] = nil
  end
  if C.bw_has_lender(t) then
    release_borrowed(t)
  else
    C.bw_release(t)
  end
  lock.holder = interrupted
end

-- Views of wrapped memory, each with the Lua values that own that memory.
---@type table<binwise.Tensor, any>
local owners = {}

---Keeps `owner` alive for as long as any tensor shares the storage of `view`, which it takes over.
---@param view binwise.Tensor one that is not adopted
---@param owner any
function registry.anchor(view, owner) owners[view] = owner end

-- This may run when memory has run out, so it cannot have keys.lua make a list.
local function let_owners_go()
  for view in next, owners do -- luacheck: globals next
    if C.bw_references(view) <= 1 then
      C.bw_release(view)
      owners[view] = nil
    end
  end
end
jit.off(let_owners_go)

-- Moves live tensors from the end of the lists into the slots of collected ones, whose storages so end
-- up last. Returns how many tensors are live.
local function compact()
  local slot, live = 0, count
  while slot < live do
    if tensors[slot] then
      slot = slot + 1
    else
      live = live - 1
      local moved = tensors[live]
      if moved then
        storages[slot], storages[live] = storages[live], storages[slot]
        tensors[slot], tensors[live], moved._slot = moved, nil, slot
      end
    end
  end
  return live
end

local function release_collected()
  if lock.holder then return end
  while #waiting > 0 do
    registry.adopt(table.remove(waiting))
  end
  local live = compact()
  local collected, how_many = storages + live, count - live
  lock.holder, count = collected, live
  C.bw_release_storages(collected, how_many)
  lock.holder = nil
  let_owners_go()
end

local function release_all()
  registry.is_closed, lock.holder = true, nil
  release_collected()
  for slot = 0, count - 1 do
    registry.release(tensors[slot] --[[@as binwise.Tensor]])
  end
  let_owners_go()
end

-- The sentinel is an object that nothing refers to, so its finalizer runs in each cycle of the
-- collector. The same one is used every time, since memory may have run out.
local function after_each_cycle(sentinel)
  ffi.gc(sentinel, after_each_cycle)
  release_collected()
end

-- A closing Lua state runs its finalizers, then any that those have set, and so on for this many
-- rounds. Tensors are released only in the last round, so that the user's finalizers can use them.
local CLOSING_ROUNDS = 10

local function release_all_in(rounds)
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = rounds == 1 and release_all
    or function() release_all_in(rounds - 1) end
  return proxy
end

return native.once("the registry of tensors", function()
  after_each_cycle(ffi.new("char[1]"))
  registry.closer = release_all_in(CLOSING_ROUNDS)
  return registry
end)
