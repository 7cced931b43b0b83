-- The C side of the metrics. If it is missing, requiring them says what to install.
local errors = require("binwise.errors")
local optional = require("binwise.optional")

require("binwise")

---@type table<string, any>
return (errors.public("require", optional.metrics)())
