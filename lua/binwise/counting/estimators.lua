-- The count of bins that one of NumPy's estimators gives.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local native = require("binwise.native")
local widths = require("binwise.bin_widths")

local C = native.C

local function bounds(values)
  local ends, has_nan = ffi.new("bw_scalar[2]"), ffi.new("bool[1]")
  memory.call(C.bw_bounds, ends, ends + 1, has_nan, values)
  return ends[0].real, ends[1].real, has_nan[0]
end

local estimators = {}

---@param name string
---@param x binwise.Tensor
---@param range? binwise.Number[]
---@return integer
function estimators.count(name, x, range)
  local estimate = check.choice("bins, as an estimator,", name, widths)
  local values = (x:dtype() == "float64" and x or x:cast("float64")):reshape(-1)
  local one_bin = { bins = 1, range = range, decimal_edges = false }
  local ends = require("binwise.counting.histogram").histogram_bin_edges(values, one_bin)
  local lo, hi = ends[1], ends[2]
  local least, greatest, has_nan = bounds(values)
  if has_nan or least < lo or greatest > hi then
    values = values:masked_select(values:ge(lo):logical_and(values:le(hi)))
    least, greatest = bounds(values)
  end
  if least >= greatest then return 1 end

  local width =
    estimate({ values = values, n = #values, span = greatest - least, range = { lo, hi } })
  if width == 0 then return 1 end
  if not core.dtype_of(x).is_float then width = math.max(width, 1) end
  local count = math.ceil((hi - lo) / width)
  if count ~= count or width == math.huge then
    errors.fail(
      "bins = %q overflows float64 over the range {%s, %s}",
      name,
      errors.show(lo),
      errors.show(hi)
    )
  end
  check.bin_limit(("bins = %q"):format(name), count)
  return math.max(count, 1)
end

return estimators
