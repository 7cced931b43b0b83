-- Between the cells of a profile and UHI's "mean" and "weighted_mean" storages.
local document = require("binwise.accumulator.uhi.document")
local elementwise = require("binwise.tensor.elementwise")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")

local C, where = native.C, elementwise.where
local means = {}

-- UHI's variance is the sum of squared deviations over this, whatever its sign.
local function divisor_of(weights, squared_weights)
  return squared_weights and weights - squared_weights / weights or weights - 1
end

---The storage's type, and its fields with flow. What does not exist is 0, which JSON can hold.
---@param p binwise.Accumulator
---@return string
---@return table<string, binwise.Tensor>
function means.to_storage(p)
  local counts = p:counts({ flow = true })
  local squared = state.is_weighted(p) and not p._lacks_variances and p:variances({ flow = true })
    or nil
  local weights, is_filled = counts:cast("float64"), counts:ne(0)
  local divisor = divisor_of(weights, squared)
  local spread = state.statistic(p, C.BW_STATISTIC_VARIANCE, 0, C.BW_WITH_FLOW)
  local fields = {
    values = where(is_filled, p:means({ flow = true }), 0),
    variances = where(weights:gt(0):logical_and(divisor:ne(0)), spread * weights / divisor, 0),
  }
  if not squared then
    fields.counts = counts
    return "mean", fields
  end
  fields.sum_of_weights, fields.sum_of_weights_squared = weights, squared
  return "weighted_mean", fields
end

---Whether a file's means belong to this profile. The format lets them come from its plain sums,
---which lose digits to an offset, and those that are not finite prove nothing.
---@param p binwise.Accumulator
---@param saved binwise.Tensor with flow
---@return boolean
function means.could_be_saved_as(p, saved)
  local plain = state.read(p, "sums", C.BW_WITH_FLOW) / p:counts({ flow = true })
  local is_own = document.are_close(p:means({ flow = true }), saved)
  local is_plain = document.are_close(plain, saved)
  return is_own:logical_or(is_plain):logical_or(saved:isfinite():logical_not()):all()
end

local function are_whole(counts)
  return counts:floor():eq(counts):min() and counts:min() >= 0 and counts:max() < 2 ^ 63
end

---The slots of a profile whose extremes are not known.
---@param fields table<string, binwise.Tensor> the storage's, as float64 with all slots
---@return binwise.Slots
function means.to_slots(fields)
  local weights, squared = fields.counts or fields.sum_of_weights, fields.sum_of_weights_squared
  local divisor, is_filled = divisor_of(weights, squared), weights:ne(0)
  -- Python writes the variance of one point as 0 / 0, or as 0 over what rounding left.
  local has_spread = is_filled:logical_and(divisor:abs():gt(weights:abs() * 1e-15))
  local mean, zeros = where(is_filled, fields.values, 0), weights:new_zeros(weights:shape())
  local is_weighted = squared or not are_whole(weights)
  return {
    counts = is_weighted and weights or weights:cast("int64"),
    variances = is_weighted and (squared or weights:abs()) or nil,
    sums = mean * weights,
    shifts = mean,
    shifted_sums = zeros,
    shifted_squares = where(has_spread, fields.variances * divisor, 0),
    mins = where(is_filled, 0 / 0, zeros + math.huge),
    maxs = where(is_filled, 0 / 0, zeros - math.huge),
    missing = zeros,
  }
end

return means
