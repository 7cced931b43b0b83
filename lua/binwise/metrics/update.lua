-- observe, inc and set, on a metric or on a handle of one series. They are the hot path, so like
-- labels.lua they allocate nothing, and have no loop, no pcall and no `...`.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local labels = require("binwise.metrics.labels")
local registry = require("binwise.tensor.registry")

local C = require("binwise.metrics.library")
local bw_update_by_handle, bw_update_by_labels = C.bw_update_by_handle, C.bw_update_by_labels
local type, getmetatable, is_boxed = type, getmetatable, check.is_boxed
local set_labels, label_values = labels.set, labels.values
local NAN, ADDS, REPLACES, NOT_DROPPED = 0 / 0, false, true, C.BW_NOT_DROPPED

-- What is not a number becomes one that is dropped too.
local function as_number(value) return is_boxed(value) and tonumber(value) or NAN end

local function or_one(amount)
  if type(amount) == "nil" then return 1 end
  return amount
end

local function never() return false end

-- A call without its colon has no metric to count the mistake in.
local function refusal(name, what) return errors.method(name, what, never, never) end

local refuse_observe = refusal("observe", "a histogram or a series")
local refuse_inc = refusal("inc", "a counter, a gauge or a series")
local refuse_set = refusal("set", "a gauge or a series")

---Makes a table the metatable of its own instances.
---@param methods table
---@return any
local function class(methods)
  methods.__index = methods
  return methods
end

-- Its callers test an outcome only if it is wanted, since that branch would start traces of its own.
local function report(metric, outcome, value)
  if outcome == NOT_DROPPED then return end
  metric._on_drop(metric, ffi.string(C.bw_reason_name(outcome)), value)
end

-- By labels

local function by_labels(metric, value, replaces, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  if registry.is_closed then return end
  local number = type(value) == "number" and value or as_number(value)
  local count = set_labels(metric, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  local outcome = bw_update_by_labels(metric._recorder, number, replaces, label_values, count)
  if metric._on_drop then report(metric, outcome, value) end
end

---@class binwise.HistogramMetric: binwise.Metric
local Histogram = class({})
---@class binwise.CounterMetric: binwise.Metric
local Counter = class({})
---@class binwise.GaugeMetric: binwise.Metric
local Gauge = class({})

---@alias binwise.UpdateByLabels fun(self: binwise.Metric, value?: binwise.Number, ...: binwise.Category?)

---Records a value, given one for each label.
---@type binwise.UpdateByLabels
Histogram.observe = function(self, value, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  if getmetatable(self) ~= Histogram then return refuse_observe(self) end
  by_labels(self, value, ADDS, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
end

---Adds an amount, which is 1 by default. Only a gauge takes a negative one.
---@type binwise.UpdateByLabels
Counter.inc = function(self, amount, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  if getmetatable(self) ~= Counter and getmetatable(self) ~= Gauge then return refuse_inc(self) end
  by_labels(self, or_one(amount), ADDS, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
end
Gauge.inc = Counter.inc

---Replaces the value that all processes share.
---@type binwise.UpdateByLabels
Gauge.set = function(self, value, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  if getmetatable(self) ~= Gauge then return refuse_set(self) end
  by_labels(self, value, REPLACES, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
end

-- By a handle

---@class binwise.MetricSeries
---@field _metric binwise.Metric
---@field _handle any a bw_series_handle
---@field _key string which that points to
---@field _on_drop binwise.OnDrop|false

local function by_handle(series, value, replaces, extra)
  if registry.is_closed then return end
  local number = type(value) == "number" and value or as_number(value)
  local outcome = type(extra) == "nil" and bw_update_by_handle(series._handle, number, replaces)
    or C.bw_drop(series._metric._pointer, C.BW_BAD_LABELS)
  if series._on_drop then report(series._metric, outcome, value) end
end

local HistogramSeries, CounterSeries, GaugeSeries = class({}), class({}), class({})

---@param value binwise.Number
---@param extra? nil
function HistogramSeries:observe(value, extra)
  if getmetatable(self) ~= HistogramSeries then return refuse_observe(self) end
  by_handle(self, value, ADDS, extra)
end

---@param amount? binwise.Number
---@param extra? nil
function CounterSeries:inc(amount, extra)
  local own = getmetatable(self)
  if own ~= CounterSeries and own ~= GaugeSeries then return refuse_inc(self) end
  by_handle(self, or_one(amount), ADDS, extra)
end
GaugeSeries.inc = CounterSeries.inc

---@param value binwise.Number
---@param extra? nil
function GaugeSeries:set(value, extra)
  if getmetatable(self) ~= GaugeSeries then return refuse_set(self) end
  by_handle(self, value, REPLACES, extra)
end

local series_classes =
  { [Histogram] = HistogramSeries, [Counter] = CounterSeries, [Gauge] = GaugeSeries }
local refuse_series = refusal("series", "a metric")
local Handle, key_room = ffi.typeof("bw_series_handle"), ffi.new("char[?]", C.BW_MOST_KEY_BYTES)

---The series with these labels, which is exposed from now on even if it stays empty.
---@type fun(self: binwise.Metric, ...: binwise.Category?): binwise.MetricSeries
local series = function(self, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  local series_class = series_classes[getmetatable(self)]
  if not series_class or registry.is_closed then return refuse_series(self) end
  local handle = Handle() --[[@as any]]
  local count = set_labels(self, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  C.bw_make_handle(handle, key_room, self._recorder, label_values, count)
  local key = ffi.string(key_room, math.max(handle.key_bytes, 0))
  handle.key = key
  return setmetatable(
    { _metric = self, _handle = handle, _key = key, _on_drop = self._on_drop },
    series_class
  )
end
Histogram.series, Counter.series, Gauge.series = series, series, series

return { histogram = Histogram, counter = Counter, gauge = Gauge }
