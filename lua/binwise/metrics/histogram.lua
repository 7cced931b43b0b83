-- A declared histogram, and reading it. observe.lua has its other methods.
local ffi = require("ffi")
local bw = require("binwise")
local check = require("binwise.check")
local declaration = require("binwise.metrics.declaration")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local keys = require("binwise.keys")
local memory = require("binwise.memory")
local observe = require("binwise.metrics.observe")

local C, fail, show = require("binwise.metrics.library"), errors.fail, errors.show

---@class binwise.Metric
---@field name string
---@field help string
---@field labels string[] their names
---@field scale? integer if it is exponential
---@field _edges number[]
---@field _file binwise.Handle
---@field _pointer any a bw_metric
---@field _max_series integer
local Metric = observe.Metric

local histogram = {}

---@param metrics binwise.Metrics
---@param pointer any a bw_metric
---@param declared binwise.Declaration
---@return binwise.Metric
function histogram.new(metrics, pointer, declared)
  return setmetatable({
    name = declared.name,
    help = declared.help,
    labels = declared.labels,
    scale = declared.scale,
    _edges = declared.edges,
    _file = metrics._file,
    _pointer = pointer,
    _max_series = metrics._max_series,
  }, observe.metatable)
end

local function position_of(self, label)
  for position, name in ipairs(self.labels) do
    if name == label then return position end
  end
  local listed = #self.labels > 0 and "its labels are " .. table.concat(self.labels, ", ")
  fail("%s has no label %s; %s", self.name, show(label), listed or "it has none")
end

-- The text that each label must have, by position.
local function wanted_labels(self, match)
  if type(match) ~= "table" then fail("match must be a table, got %s", show(match)) end
  local wanted = {}
  for _, label in ipairs(keys.of(match)) do
    local position, value = position_of(self, label), match[label]
    if type(value) ~= "string" and not check.is_number(value) then
      fail("%s must be a string or a number, got %s", label, show(value))
    end
    wanted[position] = type(value) == "string" and value
      or value == 0 and "0"
      or errors.plain(value)
  end
  return wanted
end

local function matches(labels, wanted)
  for position, value in ipairs(labels) do
    if wanted[position] and wanted[position] ~= value then return false end
  end
  return true
end

-- The series that match, by their value of the label at `position`; and those values, in byte order.
local function grouped_series(self, wanted, position)
  local groups, bytes = {}, ffi.new("size_t[1]")
  local series = C.bw_next_series(self._pointer, nil)
  while series ~= nil do
    local list = C.bw_series_labels(bytes, series)
    local labels = declaration.split_labels(ffi.string(list, bytes[0]))
    if matches(labels, wanted) then
      local value = labels[position] or ""
      groups[value] = groups[value] or {}
      table.insert(groups[value], series)
    end
    series = C.bw_next_series(self._pointer, series)
  end
  return groups, keys.names(groups)
end

-- A bucket for zeros alone is counted from just below 0, and shown as reaching just above it.
local function axis_of(self)
  local edges = bw.tensor(self._edges, "float64")
  if edges[1] < 0 then
    edges[1], edges[2] = 0, -edges[1]
  end
  return bw.axis.edges(edges, { closed = "right", label = self.name })
end

local snapshot_options = check.options("by")

local function snapshot(self, match, options)
  local wanted, by = wanted_labels(self, check.default(match, {})), snapshot_options(options).by
  local position = type(by) ~= "nil" and position_of(self, by) or 0
  memory.call(C.bw_metrics_refresh, self._file._pointer)
  local groups, values = grouped_series(self, wanted, position)

  local axes = { axis_of(self) }
  if by then
    table.insert(axes, 1, bw.axis.category(values, { grow = true, name = by, label = by }))
  end
  local result = bw.accumulator(unpack(axes))
  local slots = result:slots()
  for i, value in ipairs(values) do
    local row = by and slots.counts:select(1, i + 1) or slots.counts -- past the underflow
    for _, series in ipairs(groups[value]) do
      C.bw_add_counts(row:data() + 1, series)
    end
  end
  return handle.keep(self._file, result:set_slots(slots))
end

---What all processes have recorded so far, summed over the series that match. The values above the
---last bucket are its overflow. With `by`, a first axis has a category for each value of that label.
---@type fun(self: binwise.Metric, match?: table<string, binwise.Category>, options?: { by?: string }): binwise.Accumulator
Metric.snapshot = errors.method("snapshot", "a histogram", observe.is_metric, snapshot)

local function dropped(self)
  memory.call(C.bw_metrics_refresh, self._file._pointer)
  local counts = {}
  for reason = 0, C.BW_DROP_REASONS - 1 do
    counts[ffi.string(C.bw_reason_name(reason))] =
      tonumber(C.bw_metric_dropped(self._pointer, reason))
  end
  return handle.keep(self._file, counts)
end

---How many observations all processes have dropped, by reason.
---@type fun(self: binwise.Metric): table<"value"|"labels"|"series"|"writers"|"space", integer>
Metric.dropped = errors.method("dropped", "a histogram", observe.is_metric, dropped)

return histogram
