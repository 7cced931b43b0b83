-- Sums of rows by their ids.
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local native = require("binwise.native")

---@class binwise.segment_sum
local bw = {}

local segment_options = check.options("rows")

---Adds each row of values to the group that each of its ids names. The result is [f, groups, k], less
---the f or k that an argument of one dimension lacks. Ids outside 0 to `groups - 1` are left out.
---@param values binwise.TensorLike [n, k] or [n]
---@param ids binwise.TensorLike [n, f] or [n]
---@param groups integer
---@param options? { rows?: binwise.TensorLike } the offsets of the rows to use; all by default
---@return binwise.Tensor
function bw.segment_sum(values, ids, groups, options)
  local rows = segment_options(options).rows
  local device = from_lua.device_among(values, ids, rows)
  if type(rows) ~= "nil" then rows = from_lua.argument("rows", rows, device, true) end
  values, ids =
    from_lua.argument("values", values, device), from_lua.argument("ids", ids, device, true)
  return core.make(native.C.bw_segment_sum, values, ids, check.integer("groups", groups), rows)
end

errors.refuse_extra_arguments(bw, "segment_sum")

return bw
