-- Caffe2's Histogram operator.
local bw = require("binwise")
local check = require("binwise.check")
local common = require("binwise.compat.common")
local errors = require("binwise.errors")

local fail = errors.fail

---@class binwise.compat.caffe2
local caffe2 = {}

---One histogram over all the tensors. The last bin does not hold its right edge.
---@param tensors binwise.TensorLike[] all float32, or all float64
---@param bin_edges binwise.TensorLike rounded to float32
---@return binwise.Tensor counts
function caffe2.histogram(tensors, bin_edges)
  if #check.array("tensors", tensors) == 0 then fail("tensors must not be empty") end
  local made, axis = pcall(
    function() return bw.axis.edges(bw.tensor(bin_edges, "float32"), { include_end = false }) end
  )
  if not made then fail("bin_edges, as float32: %s", errors.reason(axis)) end

  local h, first = bw.accumulator(axis), common.tensor(tensors[1])
  check.choice("the dtype of tensors", first:dtype(), { float32 = true, float64 = true })
  for _, value in ipairs(tensors) do
    local x = common.tensor(value)
    if x:dtype() ~= first:dtype() or x:device() ~= first:device() then
      fail(
        "tensors must share one dtype and device, got %s on %s and %s on %s",
        first:dtype(),
        first:device(),
        x:dtype(),
        x:device()
      )
    end
    h:fill(x)
  end
  return h:counts()
end

return errors.publish(caffe2, "compat.caffe2.", caffe2)
