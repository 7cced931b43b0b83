-- Keeping counts from wrapping round int64. Filling alone would take years to get there, so only
-- tables whose total is already huge, from a file or from merging, are checked.
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")

local overflow = {}

---Two tables with totals below this can be added, and then filled, with room to spare.
overflow.HUGE_TOTAL = 2 ^ 61

---The total of a table, rounded, but never wrapped.
---@param counts binwise.Tensor
---@return number
function overflow.rough_total(counts) return counts:mean() * counts:numel() end

---@param slots binwise.Tensor
---@return boolean
function overflow.is_huge(slots)
  return slots:dtype() == "int64" and overflow.rough_total(slots) >= overflow.HUGE_TOTAL
end

---Fails unless `has_overflowed` is false.
---@param has_overflowed boolean
function overflow.refuse_if(has_overflowed)
  if has_overflowed then errors.fail("a count would pass 2^63 - 1, the most that int64 holds") end
end

---What `add_up` makes of int64 counts. It does the same in float64, from which a sum that has wrapped
---is 2^64 away.
---@generic T
---@param add_up fun(counts: binwise.Tensor): T gives a tensor or a number
---@param counts binwise.Tensor
---@return T
function overflow.checked(add_up, counts)
  local sums = add_up(counts)
  local gaps = make.tensor(add_up(counts:cast("float64"))) - make.tensor(sums, "float64")
  overflow.refuse_if(gaps:max() > 2 ^ 63)
  return sums
end

return overflow
