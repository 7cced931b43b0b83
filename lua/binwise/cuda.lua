-- bw.cuda: whether there is a GPU, which stream work goes to, and in which order it adds.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local native = require("binwise.native")

local C = native.C

---@class binwise.cuda
local cuda = {}

local function gpu(device)
  local number = check.device(check.default(device, "cuda"))
  if number == native.CPU then errors.fail('device must be "cuda" or "cuda:N", got "cpu"') end
  return number
end

---This starts CUDA, which a child that is forked afterwards cannot use.
---@return boolean
function cuda.available() return C.bw_cuda_devices() > 0 end

---Sends this thread's later work to a stream, after its earlier work.
---@param stream any a `cudaStream_t`, which must outlive its use; nil for the default stream
---@param device? string "cuda" by default
function cuda.set_stream(stream, device)
  local converted, handle = pcall(ffi.new, "void *", stream)
  if not converted or type(stream) == "table" or ffi.istype("bw_tensor", stream) then
    errors.fail("stream must be a cudaStream_t pointer or nil, got %s", errors.show(stream))
  end
  memory.call(C.bw_cuda_set_stream, gpu(device), handle)
end

---Waits for the work that this thread has sent to a device.
---@param device? string "cuda" by default
function cuda.synchronize(device) memory.call(C.bw_cuda_synchronize, gpu(device)) end

return cuda
