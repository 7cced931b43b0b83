-- Range rules that the ports share.
local bw = require("binwise")
local check = require("binwise.check")
local errors = require("binwise.errors")

local fail, show = errors.fail, errors.show
local common = {}

---@param value any
---@param dtype? binwise.DtypeName for a Lua array
---@return binwise.Tensor
function common.tensor(value, dtype) return bw.is_tensor(value) and value or bw.tensor(value, dtype) end

---The least and greatest element of a non-empty x. These libraries refuse a NaN there.
---@param x binwise.Tensor
---@return any lo
---@return any hi
function common.own_range(x)
  if x:dtype() == "bool" then x = x:cast("uint8") end
  local lo, hi = x:min(), x:max()
  if lo ~= lo then fail("x holds a nan, so it has no range of its own; give one") end
  return lo, hi
end

---@param options { min?: number, max?: number }
---@return any min
---@return any max
function common.limits(options)
  local min, max = check.default(options.min, 0), check.default(options.max, 0)
  local least, greatest = check.number("min", min), check.number("max", max)
  if not (math.abs(least) < math.huge and math.abs(greatest) < math.huge) then
    fail("min and max must be finite, got %s and %s", show(min), show(max))
  end
  if greatest < least then
    fail("max must not be below min, got %s and %s", show(max), show(min))
  end
  return min, max
end

---`min == max` means x's own range, and that is widened by 1 if it is one point.
---@param x binwise.Tensor
---@param options { bins?: integer, min?: number, max?: number }
---@return binwise.Number[]
function common.histc_range(x, options)
  local lo, hi = common.limits(options)
  if tonumber(lo) ~= tonumber(hi) then return { lo, hi } end
  if x:numel() > 0 then
    lo, hi = common.own_range(x)
  end
  if lo ~= hi then return { lo, hi } end
  -- Far from 0 that gives no distinct edges, and the point is left for binwise to widen.
  local widened = { tonumber(lo) - 1, tonumber(hi) + 1 }
  local bins = { bins = common.count(options), range = widened, decimal_edges = false }
  return pcall(bw.histogram_bin_edges, bw.zeros(0, x:dtype()), bins) and widened or { lo, hi }
end

---@param options { bins?: integer }
---@return integer
function common.count(options) return check.integer("bins", check.default(options.bins, 100)) end

return common
