-- Writing an accumulator as UHI JSON, schema 1. docs/files.md describes what goes in writer_info.
local check = require("binwise.check")
local files = require("binwise.io.files")
local json = require("binwise.io.json")
local keys = require("binwise.keys")
local make = require("binwise.tensor.make")
local means = require("binwise.accumulator.uhi.means")
local settings = require("binwise.settings")
local state = require("binwise.accumulator.state")
local write_axis = require("binwise.accumulator.uhi.write_axis")

---@class binwise.Accumulator
local Accumulator = state.Accumulator
local write = {}

local FLOW = { flow = true }

---Marks the cells that UHI's overflow bins add together: those at overflow or NaN on any axis.
---@param slots binwise.Tensor
---@return binwise.Tensor
function write.folded_cells(slots)
  local mask = make.zeros(slots:shape(), "bool")
  for k = 1, slots:ndim() do
    mask:slice(k, -2, -1):fill(true)
  end
  return mask
end

local function storage_of(h)
  if h._kind == "profile" then return means.to_storage(h) end
  local values = h:counts(FLOW):to("cpu")
  if not state.is_weighted(h) then return "int", { values = values } end
  if h._lacks_variances then return "double", { values = values } end
  return "weighted", { values = values, variances = h:variances(FLOW):to("cpu") }
end

-- What binwise holds beyond the storage.
local function own_info(h, has_variances)
  local slots, info = h:slots(), { version = settings.version(), nans = h:nans() }
  if h._kind == "profile" then
    for _, name in ipairs(keys.names(slots)) do
      info["profile_" .. name] = json.numbers(slots[name]:reshape(-1):totable())
    end
    return info
  end
  info.sketch_sum, info.sketch_min, info.sketch_max = slots.sum, slots.min, slots.max
  local has_nans = info.nans ~= 0
  for k = 1, slots.variances and #h._axes or 0 do -- weights can cancel, but their squares cannot
    has_nans = has_nans or slots.variances:select(k, -1):sum() ~= 0
  end
  local function unfolded(field)
    return json.numbers(field:to("cpu"):masked_select(write.folded_cells(field)):totable())
  end
  if has_nans then
    info.unfolded_values = unfolded(slots.counts)
    info.unfolded_variances = has_variances and unfolded(slots.variances) or nil
  end
  return info
end

local function is_zero_at(fields, k, position)
  for _, name in ipairs(keys.names(fields)) do
    local cells = fields[name]:select(k, position)
    if cells:numel() > 0 and cells:ne(0):max() then return false end
  end
  return true
end

-- Describes axis k, and fits the fields to that. A flow bin that a loaded axis did not have is left
-- out again while it is empty.
local function fit_to_axis(fields, k, along)
  local foreign, is_category = along._foreign or {}, along.kind == "category"
  local has_underflow = not is_category
    and (foreign.underflow ~= false or not is_zero_at(fields, k, 1))
  local has_overflow = foreign.overflow ~= false or not is_zero_at(fields, k, -1)
  local first_bin = is_category and 1 or 2
  for _, name in ipairs(keys.names(fields)) do
    local field = fields[name]
    local parts = { field:slice(k, first_bin, first_bin + along.bins - 1) }
    if along.bins == 0 and not is_category then
      local one_bin = field:slice(k, 1, 1)
      parts[1] = one_bin:new_zeros(one_bin:shape())
    end
    if has_underflow then table.insert(parts, 1, field:slice(k, 1, 1)) end
    if has_overflow then table.insert(parts, field:slice(k, -1, -1)) end
    fields[name] = make.concat(parts, k)
  end
  return write_axis.describe(along, has_underflow, has_overflow)
end

-- stylua: ignore
local KEY_ORDER = {
  "uhi_schema", "axes", "storage", "type", "lower", "upper", "bins", "edges", "categories", "flow",
  "underflow", "overflow", "circular", "counts", "sum_of_weights", "sum_of_weights_squared",
  "values", "variances", "metadata", "name", "label", "writer_info", "binwise", "kind", "closed",
  "include_end", "decimal_edges", "version", "nans",
}

---@return string # UHI JSON
function Accumulator:serialize()
  local axes, storage_type, fields = {}, storage_of(self)
  for k, along in ipairs(state.axes(self)) do
    axes[k] = fit_to_axis(fields, k, along)
  end
  local storage = { type = storage_type }
  for _, name in ipairs(keys.names(fields)) do
    storage[name] = fields[name]:totable()
  end
  return json.encode({
    uhi_schema = 1,
    axes = axes,
    storage = storage,
    metadata = self._foreign and self._foreign.metadata,
    writer_info = write_axis.writer_info(own_info(self, storage_type == "weighted"), self._foreign),
  }, KEY_ORDER)
end

---Writes UHI JSON. A failure leaves any old file whole.
---@param path string
function Accumulator:save(path)
  files.replace(check.c_string("path", path), self:serialize() .. "\n")
end

return write
