-- Tensors from the bytes of a file, for the readers of binary formats.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local keys = require("binwise.keys")

local elements = {}

---The elements that these bytes hold. It takes over their tensor, unless they must be aligned.
---@param bytes binwise.Tensor contiguous uint8, in one dimension
---@param dtype binwise.Dtype
---@return binwise.Tensor
function elements.of_bytes(bytes, dtype)
  if ffi.cast("uintptr_t", bytes._data) % dtype.size ~= 0 then bytes = bytes:clone() end
  bytes._dtype, bytes._shape[0], bytes._strides[0] = dtype.code, #bytes / dtype.size, 1
  return bytes
end

---The set of tensors that the option `names` asks for, or nil for all.
---@param names any
---@return table<string, boolean>?
function elements.chosen_names(names)
  if type(names) == "nil" then return nil end
  local chosen = {}
  for _, name in ipairs(check.array("names", names)) do
    chosen[check.string("each of names", name)] = true
  end
  return chosen
end

---@param chosen table<string, boolean>?
---@param found table<string, any> what the file has, by name
function elements.check_found(chosen, found)
  for _, name in ipairs(keys.names(chosen or {})) do
    if not found[name] then errors.fail("there is no tensor named %s", errors.show(name)) end
  end
end

return elements
