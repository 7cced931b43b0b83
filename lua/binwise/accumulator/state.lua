-- What an accumulator holds. Along each axis its tables have the slots underflow, the bins,
-- overflow and NaN; the other files in this folder add its methods.
local ffi = require("ffi")
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")
local native = require("binwise.native")
local overflow = require("binwise.accumulator.overflow")
local settings = require("binwise.settings")

local fail, show = errors.fail, errors.show

---A histogram that is filled in pieces.
---@class binwise.Accumulator
---@field _axes binwise.Axis[]
---@field _sums binwise.Tensor int64 counts, or float64 sums of weights
---@field _squares? binwise.Tensor sums of squared weights, once a weight has been given
---@field _is_huge boolean whether int64 counts are so large that adding them might overflow
---@field _count_words any for `add`: the halves of the counts, if it may increment them
---@field _takes_weights boolean for `add`: whether there are weighted tables on the CPU
local Accumulator = native.once("the methods of accumulators", function() return {} end)

local state = {
  Accumulator = Accumulator,
  metatable = native.once(
    "the metatable of accumulators",
    function() return { __index = Accumulator } end
  ),
  FLOW_SLOTS = 3,
}

---@param value any
---@return boolean
function state.is_accumulator(value) return getmetatable(value) == state.metatable end

---Gives h contiguous tables, which it takes over.
---@param h binwise.Accumulator
---@param sums binwise.Tensor
---@param squares? binwise.Tensor
---@param is_huge? boolean
---@return binwise.Accumulator h
function state.set_tables(h, sums, squares, is_huge)
  local on_cpu, is_weighted = sums:device() == "cpu", type(squares) ~= "nil"
  is_huge = is_huge == true and not is_weighted
  local words = on_cpu and not is_weighted and not is_huge and ffi.cast("int32_t *", sums:data())
  h._sums, h._squares, h._is_huge = sums, squares, is_huge
  h._count_words, h._takes_weights = words, on_cpu and is_weighted
  return h
end

---What `add_up` makes of the sums of h. Counts that pass int64 on the way are an error.
---@generic T
---@param h binwise.Accumulator
---@param add_up fun(table: binwise.Tensor): T
---@return T
function state.summed(h, add_up)
  return h._is_huge and overflow.checked(add_up, h._sums) or add_up(h._sums)
end

---An accumulator on `axes` whose tables are those of `h`, each passed through `transform`.
---@param h binwise.Accumulator
---@param axes binwise.Axis[]
---@param transform fun(table: binwise.Tensor): binwise.Tensor
---@return binwise.Accumulator
function state.derive(h, axes, transform)
  return state.set_tables(
    setmetatable({ _axes = axes }, state.metatable),
    state.summed(h, transform):clone(),
    h._squares and transform(h._squares):clone(),
    h._is_huge
  )
end

---The tables of h on a device, as weighted ones if `weighted`. They may be h's own.
---@param h binwise.Accumulator
---@param device integer
---@param weighted boolean
---@return binwise.Tensor sums
---@return binwise.Tensor? squares
function state.tables_for(h, device, weighted)
  local sums = core.on_device(h._sums, device)
  if h._squares then return sums, core.on_device(h._squares, device) end
  if weighted then return sums:cast("float64"), sums:cast("float64") end
  return sums
end

---@param axes binwise.Axis[]
---@return binwise.Accumulator
function state.new(axes)
  if #axes < 1 or #axes > native.MAX_DIMS then fail("there must be 1 to 16 axes, got %d", #axes) end
  local shape, bins, cells = {}, 1, 1
  for k, given in ipairs(axes) do
    if not axis.is_axis(given) then
      fail("axis %d must come from bw.axis, got %s", k, show(given))
    end
    shape[k] = given.bins + state.FLOW_SLOTS
    bins, cells = bins * given.bins, cells * shape[k]
  end
  -- Many short axes are mostly flow, which the limit must not overlook.
  local limit = tonumber(settings.max_bins())
  if bins > limit or cells > math.min(math.max(4 * limit, 2 ^ 20), 2 ^ 31 - 64) then
    fail(
      "the axes would need %s bins, %s with flow, past the limit of %s; see bw.set_max_bins",
      show(bins),
      show(cells),
      show(limit)
    )
  end
  return state.set_tables(
    setmetatable({ _axes = axes }, state.metatable),
    make.zeros(shape, "int64")
  )
end

---The number of the axis that `k` names, 1 by default.
---@param h binwise.Accumulator
---@param k any
---@return integer
function state.axis_number(h, k)
  return check.position("the axis", check.default(k, 1), #h._axes) + 1
end

---A copy of a table as users see it with flow: NaN is part of overflow.
---@param slots binwise.Tensor
---@return binwise.Tensor
function state.with_flow(slots)
  local folded = slots:clone()
  for k = 1, slots:ndim() do
    local above = folded:select(k, -2)
    above:copy(above + folded:select(k, -1))
    folded = folded:slice(k, 1, -2)
  end
  return folded:contiguous()
end

return state
