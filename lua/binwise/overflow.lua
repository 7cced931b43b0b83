-- Adding up int64 counts outside an accumulator, where a sum would silently wrap round.
local errors = require("binwise.errors")

local overflow = {}

---What `add_up` makes of counts that are not negative. It does the same in float64, from which a sum
---that has wrapped is 2^64 away.
---@param add_up fun(counts: binwise.Tensor): binwise.Tensor
---@param counts binwise.Tensor
---@return binwise.Tensor
function overflow.checked(add_up, counts)
  local sums = add_up(counts)
  if (add_up(counts:cast("float64")) - sums):max() > 2 ^ 63 then
    errors.fail("a count would pass 2^63 - 1, the most that int64 holds")
  end
  return sums
end

return overflow
