-- Reading a metric: a histogram as an accumulator, and a counter or a gauge as a frame.
local ffi = require("ffi")
local bw = require("binwise")
local check = require("binwise.check")
local declaration = require("binwise.metrics.declaration")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local keys = require("binwise.keys")
local memory = require("binwise.memory")

local C, fail, show = require("binwise.metrics.library"), errors.fail, errors.show
local snapshot = {}

-- Choosing series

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

-- Calls `visit` with the labels and the bw_sample of each series that matches.
local function each_sample(self, match, visit)
  local wanted = wanted_labels(self, check.default(match, {}))
  local sample = ffi.new("bw_sample") --[[@as any]]
  memory.call(C.bw_list_series, self._file._pointer)
  while C.bw_next_sample(sample, self._pointer) do
    local labels = declaration.split_labels(ffi.string(sample.key, sample.key_bytes))
    if matches(labels, wanted) then visit(labels, sample) end
  end
  handle.keep(self._file)
end

local snapshot_options = check.options("by")

local function position_of_by(self, options)
  local by = snapshot_options(options).by
  return type(by) ~= "nil" and position_of(self, by) or nil
end

-- Histograms

-- A bucket for zeros alone is counted from just below 0, and shown as reaching just above it.
local function shown_edges(listed)
  local edges = bw.tensor(listed, "float64")
  if edges[1] < 0 then
    edges[1], edges[2] = 0, -edges[1]
  end
  return edges
end

local function counted_edges(self)
  local buckets = ffi.new("int32_t[1]")
  local edges = C.bw_counted_edges(buckets, self._pointer)
  return declaration.edges_from_c(edges, buckets[0])
end

---What all processes have recorded so far, summed over the series that match. The values above the
---last bucket are its overflow. With `by`, a first axis has a category for each value of that label.
---@param self binwise.Metric
---@param match? binwise.LabelMatch
---@param options? { by?: string }
---@return binwise.Accumulator
function snapshot.of_histogram(self, match, options)
  local by, edges, groups = position_of_by(self, options), counted_edges(self), {}
  each_sample(self, match, function(labels, sample)
    local value = by and labels[by] or ""
    groups[value] = groups[value] or bw.zeros(#edges + 2, "int64") -- as an axis has slots
    local totals, counts = groups[value]:data() + 1, sample.counts -- past the underflow
    for k = 0, #edges - 1 do
      totals[k] = totals[k] + counts[k]
    end
  end)

  local values = keys.names(groups)
  local axes = { bw.axis.edges(shown_edges(edges), { closed = "right", label = self.name }) }
  if by then
    local label = self.labels[by]
    table.insert(axes, 1, bw.axis.category(values, { grow = true, name = label, label = label }))
  end
  local result = bw.accumulator(unpack(axes))
  local slots = result:slots()
  for i, value in ipairs(values) do
    local row = by and slots.counts:select(1, i + 1) or slots.counts
    row:copy(groups[value])
  end
  result:set_slots(slots)
  return #edges == #self._edges and result or result:rebin(shown_edges(self._edges), #axes)
end

-- Counters and gauges

---A row for each series that matches, with its labels and its value, in the order of the labels.
---With `by`, a row has the sum of the series that share a value of that label.
---@param self binwise.Metric
---@param match? binwise.LabelMatch
---@param options? { by?: string }
---@return binwise.Frame
function snapshot.of_values(self, match, options)
  local by, sums, labels_of = position_of_by(self, options), {}, {}
  each_sample(self, match, function(labels, sample)
    local shown = by and { labels[by] } or labels
    -- Each label ends in two bytes that sort below any other, and that it cannot have itself.
    local key = table.concat(shown, "\255"):gsub("%z", "\0\1"):gsub("\255", "\0\0")
    sums[key], labels_of[key] = (sums[key] or 0) + sample.value, shown
  end)

  local names, values = by and { self.labels[by] } or { unpack(self.labels) }, {}
  local columns = {}
  for _, name in ipairs(names) do
    columns[name] = {}
  end
  for row, key in ipairs(keys.names(sums)) do
    values[row] = sums[key]
    for position, name in ipairs(names) do
      columns[name][row] = labels_of[key][position]
    end
  end
  names[#names + 1] = columns.value and "__value__" or "value" -- no label starts with __
  columns[names[#names]] = bw.tensor(values, "float64")
  return bw.frame(columns):select(unpack(names))
end

---The sum of the series that match.
---@param self binwise.Metric
---@param match? binwise.LabelMatch
---@return number
function snapshot.total(self, match)
  local total = 0
  each_sample(self, match, function(_, sample) total = total + sample.value end)
  return total
end

return snapshot
