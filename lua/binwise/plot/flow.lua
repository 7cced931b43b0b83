-- What an accumulator holds beside its bins. Each amount is summed from the slots that hold it: a
-- difference of totals would lose a small amount beside a huge one, and be NaN beside an infinite one.
local flow = {}

local BELOW, ABOVE = 1, -1

-- A point with a NaN is missing, wherever else it lies, so each axis loses its last slot.
local function counts_without_nans(h)
  local counts = h:slots().counts:to("cpu")
  for k = 1, counts:ndim() do
    counts = counts:slice(k, 1, -2)
  end
  return counts
end

local function sum_at(counts, k, slot) return counts:slice(k, slot, slot):cast("float64"):sum() end

---How much lay below each axis, and how much above. A point may be outside several.
---@param h binwise.Accumulator
---@return { below: number, above: number }[]
function flow.sides(h)
  local counts, sides = counts_without_nans(h), {}
  for k = 1, counts:ndim() do
    sides[k] = { below = sum_at(counts, k, BELOW), above = sum_at(counts, k, ABOVE) }
  end
  return sides
end

---How much lay outside any axis, with each point counted once.
---@param h binwise.Accumulator
---@return number
function flow.outside(h)
  local counts, amount = counts_without_nans(h), 0
  for k = 1, counts:ndim() do
    amount = amount + sum_at(counts, k, BELOW) + sum_at(counts, k, ABOVE)
    counts = counts:slice(k, BELOW + 1, ABOVE - 1)
  end
  return amount
end

---Whether any point was outside or missing. Weights can cancel, so their squares are looked at too.
---@param h binwise.Accumulator
---@return boolean
function flow.is_filled(h)
  local slots = h:slots()
  for _, field in ipairs({ slots.counts, slots.variances }) do
    for k = 1, field:ndim() do
      if field:slice(k, 1, 1):ne(0):any() or field:slice(k, -2, -1):ne(0):any() then return true end
    end
  end
  return false
end

return flow
