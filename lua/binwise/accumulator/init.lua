-- bw.accumulator, with its methods made public.
local errors = require("binwise.errors")
local state = require("binwise.accumulator.state")

require("binwise.accumulator.fill")
require("binwise.accumulator.read")
require("binwise.accumulator.uhi_write")
errors.publish_methods(state.Accumulator, "an accumulator", state.is_accumulator)
require("binwise.accumulator.add") -- after the others: it is public without a wrapper

state.metatable.__tostring = errors.public("tostring", function(h)
  if #h._axes <= 2 then return require("binwise.plot").text(h) end
  local shape = table.concat(h:counts():shape(), " x ")
  return ("accumulator of %s bins, total %s"):format(shape, errors.show(h:total()))
end)

---@class binwise.accumulator
local bw = {}

---An empty histogram for data that arrives in pieces.
---@param ... binwise.Axis
---@return binwise.Accumulator
function bw.accumulator(...)
  local axes = {}
  for k = 1, select("#", ...) do
    axes[k] = select(k, ...) or false
  end
  return state.new(axes, "count")
end

return bw
