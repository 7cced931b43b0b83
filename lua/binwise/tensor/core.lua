-- The tensor type. The other files in this folder add its methods and operators.
local ffi = require("ffi")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local native = require("binwise.native")
local registry = require("binwise.tensor.registry")

local C = native.C

---A strided view of elements of one dtype, on the CPU or a GPU.
---@class binwise.Tensor
---@field _data any
---@field _storage any
---@field _dtype integer
---@field _device integer
---@field _ndim integer
---@field _slot integer
---@field _shape any
---@field _strides any
---@field [integer] any
---@operator add(binwise.TensorLike): binwise.Tensor
---@operator sub(binwise.TensorLike): binwise.Tensor
---@operator mul(binwise.TensorLike): binwise.Tensor
---@operator div(binwise.TensorLike): binwise.Tensor
---@operator mod(binwise.TensorLike): binwise.Tensor
---@operator pow(binwise.TensorLike): binwise.Tensor
---@operator unm: binwise.Tensor
---@operator len: integer
local Tensor = native.once("the methods of tensors", function() return {} end)

---A tensor, or a number, a boolean or a nested array to make one from.
---@alias binwise.TensorLike binwise.Tensor|binwise.Number|boolean|table

local core = { Tensor = Tensor }

---Metamethods by event name, filled in by the files that define them.
---@type table<string, function>
local operators = native.once("the operators of tensors", function() return {} end)

local ctype = native.once("the tensor type", function()
  local metatable = {
    __index = function(t, key)
      if type(key) == "string" then return Tensor[key] end
      return operators.index(t, key)
    end,
  }
  for event in ("newindex len tostring add sub mul div mod pow unm lt le"):gmatch("%a+") do
    metatable["__" .. event] = function(...) return operators[event](...) end
  end
  return ffi.metatype("bw_tensor", metatable)
end)

---Makes an empty tensor struct, for C to fill and then for the registry to adopt.
---@type fun(): binwise.Tensor
core.blank = ctype --[[@as any]]

---Whether the value is a tensor, even a released one.
---@param value any
---@return boolean
function core.has_tensor_type(value) return type(value) == "cdata" and ffi.istype(ctype, value) end

---Whether an argument is a tensor. Every call asks this of its arguments, so this is the one place
---that refuses a released tensor.
---@param value any
---@return boolean
function core.is_tensor(value)
  if not core.has_tensor_type(value) then return false end
  if value._storage == nil then errors.fail("the tensor has been released") end
  return true
end

---Gives tensors a metamethod.
---@param event string
---@param body function
---@param name? string what errors call it, if not the event
function core.define_operator(event, body, name)
  operators[event] = errors.public(name or event, function(a, b, c)
    core.is_tensor(a) -- which refuses a released tensor
    return body(a, b, c)
  end)
end

---Calls a C function that writes a tensor to its first argument, and returns that tensor.
---@param c_function any
---@param ... any
---@return binwise.Tensor
function core.make(c_function, ...)
  local result = core.blank()
  memory.call(c_function, result, ...)
  return registry.adopt(result)
end

---Calls a C function that writes tensors to its first two arguments, and returns both.
---@param c_function any
---@param ... any
---@return binwise.Tensor
---@return binwise.Tensor
function core.make_two(c_function, ...)
  local first, second = core.blank(), core.blank()
  memory.call(c_function, first, second, ...)
  return registry.adopt(first), registry.adopt(second)
end

---Makes a C array of so many tensors.
---@type fun(count: integer): any
core.Tensors = ffi.typeof("bw_tensor[?]") --[[@as any]]

---Takes over the tensors that C has put in an array from `core.Tensors`.
---@param array any
---@param count integer
---@return binwise.Tensor[]
function core.adopt_all(array, count)
  local tensors = {}
  for k = 1, count do
    tensors[k] = core.blank()
    ffi.copy(tensors[k] --[[@as any]], array[k - 1], ffi.sizeof("bw_tensor") --[[@as integer]])
    registry.adopt(tensors[k])
  end
  memory.keep_until_here(array)
  return tensors
end

---@param t binwise.Tensor
---@param device integer
---@return binwise.Tensor
function core.on_device(t, device)
  return t._device == device and t or core.make(C.bw_to_device, t, device)
end

---@param t binwise.Tensor
---@return binwise.Dtype
function core.dtype_of(t) return dtypes[t._dtype] end

---@param t binwise.Tensor
---@param d integer counted from 0
---@return integer
function core.length(t, d)
  return tonumber(t._shape[d]) --[[@as integer]]
end

-- Shapes and strides are arrays that print their numbers.
local Printed = { __tostring = function(list) return "{" .. table.concat(list, ", ") .. "}" end }
function Printed.__concat(a, b) return tostring(a) .. tostring(b) end

local function list(numbers, count)
  local listed = setmetatable({}, Printed)
  for d = 1, count do
    listed[d] = tonumber(numbers[d - 1])
  end
  return listed
end

---@param t binwise.Tensor or an expression
---@return integer[]
function core.shape_of(t) return list(t._shape, t._ndim) end

---@return integer[]
function Tensor:shape() return core.shape_of(self) end

---The distance between neighbours along each dimension, in elements.
---@return integer[]
function Tensor:strides() return list(self._strides, self._ndim) end

---@return integer
function Tensor:ndim() return self._ndim end

---@return integer
function Tensor:numel()
  return tonumber(C.bw_numel(self)) --[[@as integer]]
end

---@return binwise.DtypeName
function Tensor:dtype() return dtypes[self._dtype].name end

---@param device integer
---@return string
function core.device_name(device) return device == native.CPU and "cpu" or "cuda:" .. device end

---@return string # "cpu" or "cuda:N"
function Tensor:device() return core.device_name(self._device) end

---@param t binwise.Tensor or an expression
---@return integer
function core.first_length(t)
  if t._ndim == 0 then errors.fail("a tensor of no dimensions has no length") end
  return core.length(t, 0)
end

core.define_operator("len", core.first_length)

errors.refuse_extra_arguments(Tensor, "shape strides")

---Refuses `<` and `<=` on tensors, which would otherwise quietly compare their addresses.
function core.refuse_comparison()
  errors.fail("Lua's comparisons cannot give a tensor; use t:lt(u), le, gt or ge")
end

core.define_operator("lt", core.refuse_comparison)
core.define_operator("le", core.refuse_comparison)

return core
