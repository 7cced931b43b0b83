-- Sharing memory with C and other libraries, and copying to and from strings.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local native = require("binwise.native")
local registry = require("binwise.tensor.registry")

local C, fail = native.C, errors.fail

---@class binwise.Tensor
local Tensor = core.Tensor
---@class binwise.exchange
local bw = {}

local function check_pointer(name, value)
  local is_address = type(value) == "cdata" and not tonumber(value) and not core.is_tensor(value)
  local is_light = type(value) == "userdata" and not getmetatable(value)
  local converted, pointer = pcall(ffi.cast, "void *", value)
  if not (converted and (is_address or is_light)) then
    fail("%s must be a C pointer or array, got %s", name, errors.show(value))
  end
  return pointer
end

local wrap_options = check.options("strides", "owner", "device")

---A tensor over memory that something else owns, with no copy. `pointer` itself is kept alive.
---@param pointer any
---@param shape binwise.Shape
---@param dtype binwise.DtypeName
---@param options? { strides?: integer[], owner?: any, device?: string } strides are in elements; `owner` is kept alive too
---@return binwise.Tensor
function bw.wrap(pointer, shape, dtype, options)
  options = wrap_options(options)
  local address, code = check_pointer("pointer", pointer), check.dtype(dtype).code
  local device = check.device(check.default(options.device, "cpu"))
  local ndim, lengths = check.shape("shape", shape)
  local count, strides = ndim, nil
  if type(options.strides) ~= "nil" then
    count, strides = check.shape("strides", options.strides)
  end
  if count ~= ndim then fail("strides must have the shape's %d entries, got %d", ndim, count) end

  -- With this, the owner goes only when a GPU has finished with its memory.
  local release = device ~= native.CPU and C.bw_release_nothing or nil
  local t = core.make(C.bw_wrap, address, ndim, lengths, strides, code, device, release, nil)
  local view = core.blank()
  C.bw_share(view, t)
  registry.anchor(view, { pointer, options.owner })
  return t
end

---A copy of a string's bytes, read in this machine's byte order.
---@param bytes string
---@param dtype binwise.DtypeName
---@param shape? binwise.Shape one dimension by default
---@return binwise.Tensor
function bw.from_bytes(bytes, dtype, shape)
  local element = check.dtype(dtype)
  if #check.string("string", bytes) % element.size ~= 0 then
    fail(
      "string must hold whole %s elements of %d bytes, got %d bytes",
      dtype,
      element.size,
      #bytes
    )
  end
  local ndim, lengths = check.shape("shape", #bytes / element.size)
  local t = core.make(C.bw_empty, ndim, lengths, element.code, native.CPU)
  ffi.copy(t._data, bytes, #bytes)
  if type(shape) == "nil" then return t end
  return t:reshape(shape)
end

local dlpack_options = check.options("versioned")

local function is_versioned(options)
  return check.boolean("versioned", dlpack_options(options).versioned, false)
end

---Takes over a `DLManagedTensor *`, and calls its deleter when the last view is collected.
---After an error the pointer is still the caller's.
---@param pointer any
---@param options? { versioned?: boolean } whether it is a `DLManagedTensorVersioned *` instead
---@return binwise.Tensor
function bw.from_dlpack(pointer, options)
  local take_over = is_versioned(options) and C.bw_from_versioned_dlpack or C.bw_from_dlpack
  return core.make(take_over, check_pointer("pointer", pointer))
end

---A `DLManagedTensor *` that shares the elements. Whoever receives it calls its deleter, once.
---@param options? { versioned?: boolean } for a `DLManagedTensorVersioned *`, which has a copy of a flipped view
---@return ffi.cdata* # a `void *`
function Tensor:to_dlpack(options)
  local managed = ffi.new("void *[1]")
  memory.call(is_versioned(options) and C.bw_to_versioned_dlpack or C.bw_to_dlpack, managed, self)
  return managed[0]
end

---A copy of the elements, in row-major order.
---@return string
function Tensor:bytes()
  local size = self:numel() * core.dtype_of(self).size
  if size > 2 ^ 31 - 512 then
    fail("a Lua string holds less than 2 GiB, but this needs %d bytes", size)
  end
  local packed = core.on_device(self, native.CPU):contiguous()
  local bytes = ffi.string(packed._data, size)
  packed:release()
  return bytes
end

---A typed pointer to the first element, on the tensor's device. It is valid while the tensor lives.
---Reading a NaN with a payload through it can crash LuaJIT.
---@return any
function Tensor:data() return ffi.cast(core.dtype_of(self).pointer, self._data) end

return bw
