-- A declared counter, gauge or histogram, with the methods that are not on the hot path.
local ffi = require("ffi")
local classes = require("binwise.metrics.update")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local keys = require("binwise.keys")
local labels = require("binwise.metrics.labels")
local memory = require("binwise.memory")
local snapshot = require("binwise.metrics.snapshot")

local C = require("binwise.metrics.library")

---@alias binwise.LabelMatch table<string, binwise.Category>

---@class binwise.Metric
---@field kind "counter"|"gauge"|"histogram"
---@field name string
---@field help string
---@field labels string[] their names
---@field scale? integer if it is an exponential histogram
---@field series fun(self: binwise.Metric, ...: binwise.Category?): binwise.MetricSeries
---@field remove fun(self: binwise.Metric, ...: binwise.Category?)
---@field reset fun(self: binwise.Metric)
---@field dropped fun(self: binwise.Metric): table<"value"|"labels"|"series"|"writers"|"space", integer>
---@field snapshot fun(self: binwise.Metric, match?: binwise.LabelMatch, options?: { by?: string }): binwise.Accumulator|binwise.Frame
---@field total? fun(self: binwise.Metric, match?: binwise.LabelMatch): number of a counter or a gauge
---@field _edges? number[] a histogram's, as they were declared
---@field _label_count integer
---@field _file binwise.Handle
---@field _pointer any a bw_metric
---@field _recorder any a bw_recorder
---@field _on_drop binwise.OnDrop|false

local metric = {}

---@param metrics binwise.Metrics
---@param pointer any a bw_metric
---@param declared binwise.Declaration
---@return any
function metric.new(metrics, pointer, declared)
  return setmetatable({
    kind = declared.kind,
    name = declared.name,
    help = declared.help,
    labels = declared.labels,
    scale = declared.scale,
    _edges = declared.edges,
    _label_count = #declared.labels,
    _file = metrics._file,
    _pointer = pointer,
    _on_drop = metrics._on_drop,
    _recorder = ffi.new("bw_recorder", pointer, metrics._max_series, metrics._cleans_labels),
  }, classes[declared.kind])
end

local methods = {}

-- Removes one series, for all processes.
function methods.remove(self, ...)
  -- memory.call may collect and try again, and a finalizer could write over the shared labels.
  local own = ffi.new("bw_value[?]", C.BW_MOST_LABELS)
  local count = labels.set(self, ...)
  ffi.copy(own, labels.values, C.BW_MOST_LABELS * ffi.sizeof("bw_value"))
  memory.call(C.bw_remove_by_labels, self._recorder, own, count)
  handle.keep(self._file)
end

-- Removes all the series.
function methods.reset(self)
  memory.call(C.bw_remove_all_series, self._pointer)
  handle.keep(self._file)
end

-- How many updates all processes have dropped, by reason.
function methods.dropped(self)
  memory.call(C.bw_metrics_refresh, self._file._pointer)
  local counts = {}
  for reason = 0, C.BW_DROP_REASONS - 1 do
    counts[ffi.string(C.bw_reason_name(reason))] =
      tonumber(C.bw_metric_dropped(self._pointer, reason))
  end
  return handle.keep(self._file, counts)
end

local function add_methods(kind, own)
  local class = classes[kind]
  local function is_instance(value)
    if getmetatable(value) ~= class then return false end
    handle.check_is_open(value._file)
    return true
  end
  own.remove, own.reset, own.dropped = methods.remove, methods.reset, methods.dropped
  errors.publish_methods(own, "a " .. kind, is_instance)
  for _, name in ipairs(keys.names(own)) do
    class[name] = own[name]
  end
end

add_methods("histogram", { snapshot = snapshot.of_histogram })
add_methods("counter", { snapshot = snapshot.of_values, total = snapshot.total })
add_methods("gauge", { snapshot = snapshot.of_values, total = snapshot.total })

return metric
