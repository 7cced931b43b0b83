-- Says which kernels this CPU cannot run, since the specs can check only the others.
local best = require("binwise").info()

local missing = {}
if best.isa ~= "avx2" then missing[#missing + 1] = "AVX2" end
if not best.avx512 then missing[#missing + 1] = "AVX-512" end
if best.cuda_devices == 0 then missing[#missing + 1] = "CUDA on a real GPU" end
print(
  ("Kernels that this %s machine could not run: %s."):format(
    jit.arch,
    #missing > 0 and table.concat(missing, ", ") or "none"
  )
)
