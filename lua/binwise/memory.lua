-- Calling the C functions that can fail or allocate.
local ffi = require("ffi")
local collector = require("binwise.collector")
local errors = require("binwise.errors")
local native = require("binwise.native")

local C, OUT_OF_MEMORY = native.C, native.C.BW_OUT_OF_MEMORY
local memory = {}

---Calls a C function that returns a status. If memory ran out, collects and tries once more.
---@param c_function any
---@param ... any
function memory.call(c_function, ...)
  collector.keep_pace()
  local status = c_function(...)
  if status == OUT_OF_MEMORY and collector.free_all_garbage() then status = c_function(...) end
  if status == 0 then return end
  -- The one C function that a message may recommend has another name here.
  errors.fail("%s", (ffi.string(C.bw_error_message()):gsub(" bw_set_max_bins", " bw.set_max_bins")))
end

---Compiled Lua may collect a tensor while a pointer into it is in use. This is a use of t itself.
---@param t binwise.Tensor
function memory.keep_until_here(t) C.bw_references(t) end

return memory
