-- Writing an accumulator as UHI JSON, schema 1. docs/files.md describes what goes in writer_info.
local check = require("binwise.check")
local files = require("binwise.io.files")
local json = require("binwise.io.json")
local make = require("binwise.tensor.make")
local settings = require("binwise.settings")
local state = require("binwise.accumulator.state")
local text = require("binwise.text")

---@class binwise.Accumulator
local Accumulator = state.Accumulator
local uhi_write = {}

---Marks the cells that UHI's overflow bins add together: those at overflow or NaN on any axis.
---@param slots binwise.Tensor
---@return binwise.Tensor
function uhi_write.folded_cells(slots)
  local mask = make.zeros(slots:shape(), "bool")
  for k = 1, slots:ndim() do
    mask:slice(k, -2, -1):fill(true)
  end
  return mask
end

local function describe_axis(axis, edges)
  local described = {
    underflow = true,
    overflow = true,
    circular = false,
    metadata = axis.label and { label = text.valid_utf8(axis.label) },
    writer_info = {
      binwise = {
        kind = axis.kind,
        closed = axis.closed,
        include_end = axis.include_end,
        decimal_edges = axis.decimal_edges or nil,
      },
    },
  }
  if axis.kind == "regular" or axis.kind == "integer" then
    described.type, described.bins = "regular", axis.bins
    described.lower, described.upper = edges[1], edges[-1]
  else
    described.type, described.edges = "variable", edges:totable()
  end
  return described
end

-- stylua: ignore
local KEY_ORDER = {
  "uhi_schema", "axes", "storage", "type", "lower", "upper", "bins", "edges", "underflow",
  "overflow", "circular", "values", "variances", "metadata", "label", "writer_info", "binwise",
  "kind", "closed", "include_end", "decimal_edges", "version", "nans", "unfolded_values",
  "unfolded_variances",
}

---@return string # UHI JSON
function Accumulator:serialize()
  local axes, slots = {}, self:slots()
  ---@type table<string, any>
  local storage = { type = slots.variances and "weighted" or "int" }
  local info = { version = settings.version(), nans = self:nans() }
  for k, axis in ipairs(self._axes) do
    axes[k] = describe_axis(axis, self:edges(k))
  end
  local has_nans = self:nans() ~= 0
  for k = 1, slots.variances and #axes or 0 do -- weights can cancel, but their squares cannot
    has_nans = has_nans or slots.variances:select(k, -1):sum() ~= 0
  end
  storage.values = self:counts({ flow = true }):totable()
  storage.variances = slots.variances and self:variances({ flow = true }):totable()
  for k, field in ipairs(has_nans and { slots.counts, slots.variances } or {}) do
    field = field:to("cpu")
    info[k == 1 and "unfolded_values" or "unfolded_variances"] =
      json.numbers(field:masked_select(uhi_write.folded_cells(field)):totable())
  end
  return json.encode(
    { uhi_schema = 1, axes = axes, storage = storage, writer_info = { binwise = info } },
    KEY_ORDER
  )
end

---Writes UHI JSON. A failure leaves any old file whole.
---@param path string
function Accumulator:save(path)
  files.replace(check.c_string("path", path), self:serialize() .. "\n")
end

return uhi_write
