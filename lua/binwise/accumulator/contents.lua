-- Taking out all that an accumulator holds, and replacing it.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local core = require("binwise.tensor.core")
local native = require("binwise.native")
local state = require("binwise.accumulator.state")

local C, fail = native.C, errors.fail
local Summary = ffi.typeof("bw_summary")

---@class binwise.Accumulator
local Accumulator = state.Accumulator

---Along each axis its tensors have underflow, the bins, overflow and NaN. A profile has more of
---them, and a sketch has the numbers `sum`, `min` and `max`.
---@class binwise.Slots
---@field counts binwise.Tensor
---@field variances? binwise.Tensor once a weight has been given
---@field [string] any

---All that it holds, for `set_slots`.
---@return binwise.Slots
function Accumulator:slots()
  local slots = {}
  for _, field in ipairs(state.fields_of(state.cell_of(self))) do
    slots[field] = state.read(self, field, C.BW_ALL_SLOTS)
  end
  if self._kind == "sketch" then
    local summary = state.ask(self, Summary, C.bw_sketch_summary)
    slots.sum, slots.min, slots.max = summary.sum, summary.min, summary.max
  end
  return slots
end

local CELLS = { histogram = { "count", "weighted" }, profile = { "moments", "weighted moments" } }
CELLS.sketch = CELLS.histogram

local check_keys = {
  histogram = check.options("counts", "variances"),
  profile = check.options(unpack(state.fields_of("weighted moments"))),
  sketch = check.options("counts", "variances", "sum", "min", "max"),
}

local function write_cells(pointer, tensors, cell, summary)
  if summary then return C.bw_sketch_write(pointer, cell, tensors, summary) end
  return C.bw_hist_write(pointer, cell, tensors)
end

---Replaces its contents by a copy of what `slots` gave, on the device of that.
---@param slots binwise.Slots
---@return binwise.Accumulator self
function Accumulator:set_slots(slots)
  if type(slots) ~= "table" then fail("slots must be a table, got %s", errors.show(slots)) end
  local is_weighted = type(check_keys[self._kind](slots).variances) ~= "nil"
  local cell, tensors = CELLS[self._kind][is_weighted and 2 or 1], {}
  for i, field in ipairs(state.fields_of(cell)) do
    tensors[i] = from_lua.argument(field, slots[field], nil, i == 1 and not is_weighted)
  end
  local summary = self._kind == "sketch"
    and Summary(
      check.number("sum", slots.sum),
      check.number("min", slots.min),
      check.number("max", slots.max)
    )
  state.change_by_tensors(self, write_cells, tensors, cell, summary)
  self._lacks_variances = is_weighted and self._lacks_variances
  return self
end

-- Lua has no integers of its own, so an array that could be of counts is taken for one.
local function is_counts(t, was_tensor)
  if not t:dtype():find("float") then return true end
  return not was_tensor
    and (t:numel() == 0 or t:floor():eq(t):min() and t:min() >= 0 and t:max() <= 2 ^ 53)
end

local function as_slots(name, given, dtype, axes, has_flow)
  local slots = given:new_zeros(state.slot_shape(axes), dtype)
  local window = state.window(slots, axes, function() return has_flow, has_flow end)
  local wanted, found = table.concat(window:shape(), ","), table.concat(given:shape(), ",")
  if found ~= wanted then fail("%s must have the shape {%s}, got {%s}", name, wanted, found) end
  window:copy(given)
  return slots
end

local count_options = check.options("variances", "flow")

---Replaces its contents. Counts stay int64 if they are integers and have no variances.
---@param counts binwise.TensorLike of the shape that `counts` gives with the same `flow`
---@param options? { variances?: binwise.TensorLike, flow?: boolean } without flow, that is emptied
---@return binwise.Accumulator self
function Accumulator:set_counts(counts, options)
  if self._kind ~= "histogram" then
    fail("a %s holds more than counts; use set_slots", self._kind)
  end
  options = count_options(options)
  local axes, has_flow = state.axes(self), check.boolean("flow", options.flow)
  counts = from_lua.evaluated("counts", counts)
  local given = from_lua.argument("counts", counts, from_lua.device_among(options.variances))
  local variances = from_lua.optional("variances", options.variances, given._device)
  local is_weighted = variances or not is_counts(given, core.is_tensor(counts))
  if variances and variances:numel() > 0 and variances:lt(0):max() then
    fail("variances must not be negative")
  end
  local slots =
    { counts = as_slots("counts", given, is_weighted and "float64" or "int64", axes, has_flow) }
  if is_weighted then
    slots.variances = as_slots("variances", variances or given:abs(), "float64", axes, has_flow)
  end
  self:set_slots(slots)
  self._lacks_variances = is_weighted and not variances
  return self
end

errors.refuse_extra_arguments(Accumulator, "set_counts")
