-- binwise: exact, fast histograms, and the tensor operations to compose more.

---@class binwise
local bw = require("binwise.calls")

bw.plot = require("binwise.plot")

return bw
