-- What an accumulator holds. Along each axis its tables have the slots underflow, the bins,
-- overflow and NaN; the other files in this folder add its methods.
local ffi = require("ffi")
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")
local native = require("binwise.native")
local settings = require("binwise.settings")

local fail, show = errors.fail, errors.show

---A histogram that is filled in pieces.
---@class binwise.Accumulator
---@field _axes binwise.Axis[]
---@field _sums binwise.Tensor int64 counts, or float64 sums of weights
---@field _squares? binwise.Tensor sums of squared weights, once a weight has been given
---@field _count_words any pointers for `add`, set while the tables are on the CPU
---@field _sum_cells any
---@field _square_cells any
local Accumulator = {}

local state = { Accumulator = Accumulator, metatable = { __index = Accumulator }, FLOW_SLOTS = 3 }

---@param value any
---@return boolean
function state.is_accumulator(value) return getmetatable(value) == state.metatable end

---Gives h contiguous tables, which it takes over.
---@param h binwise.Accumulator
---@param sums binwise.Tensor
---@param squares? binwise.Tensor
---@return binwise.Accumulator h
function state.set_tables(h, sums, squares)
  local on_cpu = sums:device() == "cpu"
  h._sums, h._squares = sums, squares
  h._count_words = on_cpu and not squares and ffi.cast("int32_t *", sums:data())
  h._sum_cells = on_cpu and squares and sums:data()
  h._square_cells = on_cpu and squares and squares:data()
  return h
end

---An accumulator on `axes` whose tables are those of `h`, each passed through `transform`.
---@param h binwise.Accumulator
---@param axes binwise.Axis[]
---@param transform fun(table: binwise.Tensor): binwise.Tensor
---@return binwise.Accumulator
function state.derive(h, axes, transform)
  local derived = setmetatable({ _axes = axes }, state.metatable)
  return state.set_tables(
    derived,
    transform(h._sums):clone(),
    h._squares and transform(h._squares):clone()
  )
end

---The tables of h on a device, as weighted ones if `weighted`. They may be h's own.
---@param h binwise.Accumulator
---@param device string
---@param weighted boolean
---@return binwise.Tensor sums
---@return binwise.Tensor? squares
function state.tables_for(h, device, weighted)
  local sums = h._sums:to(device)
  if h._squares then return sums, h._squares:to(device) end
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
    local overflow = folded:select(k, -2)
    overflow:copy(overflow + folded:select(k, -1))
    folded = folded:slice(k, 1, -2)
  end
  return folded:contiguous()
end

return state
