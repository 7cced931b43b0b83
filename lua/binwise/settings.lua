-- Settings. They belong to the process, so every Lua state in it shares them.
local ffi = require("ffi")
local check = require("binwise.check")
local memory = require("binwise.memory")
local native = require("binwise.native")

local C = native.C

---@class binwise.settings
local bw = {}

---@return integer
function bw.threads() return C.bw_threads() end

---@param threads integer
function bw.set_threads(threads) memory.call(C.bw_set_threads, check.integer("threads", threads)) end

---Forces an instruction set. Results do not depend on it.
---@param name "scalar"|"avx2"
function bw.set_isa(name) memory.call(C.bw_set_isa, check.c_string("name", name)) end

---Under "avx2", some kernels use AVX-512 where the CPU has it. Results do not depend on that.
---@param allowed? boolean true by default
function bw.allow_avx512(allowed) C.bw_allow_avx512(check.boolean("allowed", allowed, true)) end

---The most bins that one result may have.
---@return integer
function bw.max_bins() return check.unbox(C.bw_max_bins()) end

---@param bins integer
function bw.set_max_bins(bins) memory.call(C.bw_set_max_bins, check.integer("bins", bins)) end

---The bytes that tensors hold, on every device, including those not yet collected.
---@return integer
function bw.bytes_in_use() return check.unbox(C.bw_bytes_in_use()) end

---@return string
function bw.version() return ffi.string(C.bw_version()) end

---This does not start CUDA, so a process can call it before it forks.
---@return { version: string, isa: string, avx512: boolean, threads: integer, cuda_devices: integer }
function bw.info()
  return {
    version = bw.version(),
    isa = ffi.string(C.bw_isa()),
    avx512 = C.bw_uses_avx512(),
    threads = C.bw_threads(),
    cuda_devices = C.bw_cuda_visible_devices(),
  }
end

return bw
