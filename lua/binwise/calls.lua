-- The public calls, but for the pictures, which are drawn with them.
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local native = require("binwise.native")

errors.public("require", memory.call)(native.C.bw_check_environment)

require("binwise.tensor")

---@class binwise: binwise.make, binwise.elementwise, binwise.expr, binwise.frame, binwise.search, binwise.sort, binwise.exchange, binwise.random, binwise.settings, binwise.histogram, binwise.bincount, binwise.segment_sum, binwise.math_int_bincount, binwise.accumulator, binwise.uhi, binwise.npy, binwise.npz, binwise.safetensors, binwise.csv
local bw = {}

for _, module in ipairs({
  "tensor.make",
  "tensor.elementwise",
  "tensor.search",
  "tensor.sort",
  "tensor.exchange",
  "expr",
  "random",
  "settings",
  "counting.histogram",
  "counting.bincount",
  "counting.segment_sum",
  "counting.math_int_bincount",
  "accumulator",
  "accumulator.uhi.read",
  "frame",
  "io.npy",
  "io.npz",
  "io.safetensors",
  "sources.read_csv",
}) do
  errors.publish(bw, "", require("binwise." .. module))
end

---@type binwise.cuda
bw.cuda = errors.publish({}, "cuda.", (require("binwise.cuda")))
---@type binwise.axis
bw.axis = errors.publish({}, "axis.", (require("binwise.accumulator.axis_constructors")))

return bw
