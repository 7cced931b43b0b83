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
---@return string? # nil if nothing did
function flow.describe_sides(h)
  local axes, counts, parts = h:axes(), counts_without_nans(h), {}
  local groups = require("binwise.plot.groups").count_axes(axes)
  for k, axis in ipairs(axes) do
    local where = #axes - groups > 1 and " in " .. (axis.label or ("axis %d"):format(k - groups))
      or ""
    for _, side in ipairs(axis.kind == "category" and {} or { BELOW, ABOVE }) do
      local amount, word = sum_at(counts, k, side), side == BELOW and "below" or "above"
      local shown = require("binwise.plot.figure").show(amount)
      parts[#parts + 1] = amount ~= 0 and ("%s %s%s"):format(shown, word, where) or nil
    end
  end
  return #parts > 0 and "outside: " .. table.concat(parts, ", ") or nil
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
