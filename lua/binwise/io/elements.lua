-- Tensors from the bytes of a file, for the readers of binary formats.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local exchange = require("binwise.tensor.exchange")
local keys = require("binwise.keys")
local make = require("binwise.tensor.make")
local native = require("binwise.native")

local elements = {}

---All of a file as a uint8 tensor: mapped if it can be, and otherwise, as from a pipe, read.
---@param source binwise.Source
---@param start string what has been read of it
---@return binwise.Tensor
function elements.all_bytes(source, start)
  local size = source:size()
  if size and size > 0 then return core.make(native.C.bw_map_file, source.name, 0, size) end
  local pieces, piece = {}, start
  while #piece > 0 do
    pieces[#pieces + 1] = exchange.from_bytes(piece, "uint8")
    piece = source:read(2 ^ 22)
  end
  return make.concat(pieces)
end

---The elements that these bytes hold. It takes over their tensor, unless they must be aligned.
---@param bytes binwise.Tensor contiguous uint8, in one dimension
---@param dtype binwise.Dtype
---@return binwise.Tensor
function elements.of_bytes(bytes, dtype)
  if ffi.cast("uintptr_t", bytes._data) % dtype.size ~= 0 then bytes = bytes:clone() end
  bytes._dtype, bytes._shape[0], bytes._strides[0] = dtype.code, #bytes / dtype.size, 1
  return bytes
end

local choice_options = check.options("names")

---The set of tensors that the option `names` asks for, or nil for all.
---@param options any
---@return table<string, boolean>?
function elements.chosen_names(options)
  local names, chosen = choice_options(options).names, {}
  if type(names) == "nil" then return nil end
  for _, name in ipairs(check.array("names", names)) do
    chosen[check.string("each of names", name)] = true
  end
  return chosen
end

---@param chosen table<string, boolean>?
---@param tensors table<string, binwise.Tensor>
function elements.check_found(chosen, tensors)
  for _, name in ipairs(keys.names(chosen or {})) do
    if not tensors[name] then errors.fail("there is no tensor named %s", errors.show(name)) end
  end
end

return elements
