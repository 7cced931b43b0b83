-- The byte histogram and entropy of any file: luajit byte_entropy.lua FILE
local bw = require("binwise")

local function give_up(message)
  io.stderr:write(message, "\n")
  os.exit(1)
end

local file, problem = io.open(arg[1] or give_up("usage: byte_entropy.lua FILE"), "rb")
if not file then give_up(problem) end

local counts = bw.zeros(256, "int64")
repeat
  local piece, failure = file:read(2 ^ 24)
  if failure then give_up(arg[1] .. ": " .. failure) end
  counts = counts + bw.bincount(bw.from_bytes(piece or "", "uint8"), { minlength = 256 })
until not piece

local shares = counts:masked_select(counts:gt(0)) / counts:sum()
local entropy = (shares * (1 / shares):log()):sum() / math.log(2)
print(
  ("%d bytes, %.6f bits of entropy a byte (%s kernels)"):format(
    counts:sum(),
    entropy,
    bw.info().isa
  )
)
for byte = 0, 255 do
  if counts[byte + 1] > 0 then print(("0x%02x %10d"):format(byte, counts[byte + 1])) end
end
