-- Axes, histograms and expressions that C has made. Each is owned by a tensor of no elements, so that it is freed
-- as tensors are: after the last finalizer that could use it.
local ffi = require("ffi")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local native = require("binwise.native")

local C = native.C
local Release, NO_ELEMENTS = ffi.typeof("void (*)(void *)"), ffi.new("int64_t[1]")
local handle = {}

---The pointer is valid for as long as `_owner` is kept.
---@class binwise.Handle
---@field _pointer any
---@field _owner binwise.Tensor

---Takes over a pointer.
---@param pointer any
---@param free any the C function that frees it
---@return binwise.Handle
function handle.own(pointer, free)
  local release = ffi.cast(Release, free)
  local context = ffi.cast("void *", pointer)
  local made, owner =
    pcall(core.make, C.bw_wrap, nil, 1, NO_ELEMENTS, nil, C.BW_UINT8, native.CPU, release, context)
  if made then return { _pointer = pointer, _owner = owner } end
  free(pointer)
  error(owner)
end

---Calls a C function whose first argument is its result.
---@param Result any the C type of an array of one pointer
---@param free any
---@param c_function any
---@param ... any
---@return binwise.Handle
function handle.make(Result, free, c_function, ...)
  local result = Result()
  memory.call(c_function, result, ...)
  return handle.own(result[0], free)
end

---The closing Lua state frees all handles, and finalizers may run after that.
---@param used binwise.Handle
function handle.check_is_open(used)
  if used._owner._storage == nil then errors.fail("the Lua state has closed") end
end

---Whether the value has this metatable. It is an error if the closing Lua state has freed it.
---@param value any
---@param metatable table
---@return boolean
function handle.is_a(value, metatable)
  if getmetatable(value) ~= metatable then return false end
  handle.check_is_open(value)
  return true
end

---Passes on a result, and keeps the owner from being collected while that was being found.
---@generic T
---@param used binwise.Handle
---@param result? T
---@return T
function handle.keep(used, result)
  memory.keep_until_here(used._owner)
  return result
end

return handle
