-- binwise.metrics: counters, gauges and histograms that a server's workers share, for Prometheus.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local declaration = require("binwise.metrics.declaration")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local memory = require("binwise.memory")
local metric = require("binwise.metrics.metric")
local native = require("binwise.native")
local negotiation = require("binwise.metrics.negotiation")

local C, fail, show = require("binwise.metrics.library"), errors.fail, errors.show
local MetricsResult, MetricResult = ffi.typeof("bw_metrics *[1]"), ffi.typeof("bw_metric *[1]")

---@class binwise.Metrics
---@field _file binwise.Handle a bw_metrics
---@field _max_series integer
---@field _cleans_labels boolean
---@field _on_drop binwise.OnDrop|false
local Metrics = {}
local metatable = { __index = Metrics }

-- Calls `visit` with each bw_metric that is exposed, and its bw_declaration.
local function each_metric(self, visit)
  local pointer, declared = self._file._pointer, ffi.new("bw_declaration")
  memory.call(C.bw_metrics_refresh, pointer)
  local found = C.bw_next_metric(declared, pointer, nil)
  while found ~= nil do
    visit(found, declared)
    found = C.bw_next_metric(declared, pointer, found)
  end
  handle.keep(self._file)
end

-- A metric that the file already exposes goes on from its values.
local function declare(self, kind, name, options)
  local wanted, result = declaration.check(kind, name, options), MetricResult()
  each_metric(self, function(_, other) declaration.check_apart(wanted, other) end)
  declaration.with_c_struct(
    wanted,
    function(declared) memory.call(C.bw_declare, result, self._file._pointer, declared) end
  )
  local made = metric.new(self, result[0], wanted)
  if #wanted.labels == 0 then made:series() end -- so that its zeros are exposed from the start
  return made
end

---Declares a number that only goes up.
---@param name string
---@param options? binwise.MetricOptions
---@return binwise.CounterMetric
function Metrics:counter(name, options) return declare(self, "counter", name, options) end

---Declares a number that goes up and down, and that all processes share.
---@param name string
---@param options? binwise.MetricOptions
---@return binwise.GaugeMetric
function Metrics:gauge(name, options) return declare(self, "gauge", name, options) end

---Declares counts of values in buckets.
---@param name string
---@param options? binwise.HistogramMetricOptions
---@return binwise.HistogramMetric
function Metrics:histogram(name, options) return declare(self, "histogram", name, options) end

local function list(self, kind)
  local all = {}
  each_metric(self, function(pointer, declared)
    local found = metric.new(self, pointer, declaration.from_c(declared))
    if not kind or found.kind == kind then all[#all + 1] = found end
  end)
  return all
end

---The newest metric of each name, whichever process declared it.
---@return binwise.Metric[]
function Metrics:list() return list(self) end

---The histograms among those that `list` gives.
---@return binwise.HistogramMetric[]
function Metrics:histograms() return list(self, "histogram") end

---All that every process has recorded, in the format that the scraper prefers.
---@param accept? string|string[] the request's Accept header; without one, the format is text
---@return string body
---@return string content_type
function Metrics:expose(accept)
  local content_type = negotiation.content_type(accept)
  local write = content_type == negotiation.TEXT and C.bw_expose_text or C.bw_expose_protobuf
  local bytes = handle.keep(self._file, core.make(write, self._file._pointer))
  local body = bytes:bytes()
  bytes:release()
  return body, content_type
end

errors.publish_methods(Metrics, "what metrics.open returned", function(value)
  if getmetatable(value) ~= metatable then return false end
  handle.check_is_open(value._file)
  return true
end)

-- Opening

local function check_mode(mode)
  if type(mode) == "nil" then return -1 end
  local bits = type(mode) == "string" and mode:find("^0?[0-7][0-7][0-7]$") and tonumber(mode, 8)
    or mode
  if type(bits) ~= "number" or not check.is_whole(bits) or bits < 0 or bits > 511 then
    fail('mode must be permissions in octal, such as "640", got %s', show(mode))
  end
  return bits
end

local function check_owner(owner)
  if type(owner) == "nil" then return nil end
  return check.is_whole(owner) and errors.plain(owner) or check.c_string("owner", owner)
end

-- Each bw_metrics becomes a writer, so a Lua state keeps one for a file however often it is opened.
---@type table<number, binwise.Handle?>
local writable_files = native.once(
  "the metrics files",
  function() return setmetatable({}, { __mode = "v" }) end
)

local function open_file(path, read_only, mode, owner)
  local file =
    handle.make(MetricsResult, C.bw_metrics_close, C.bw_metrics_open, path, read_only, mode, owner)
  if not path or read_only then return file end
  local id = tonumber(C.bw_metrics_file_id(file._pointer)) --[[@as number]]
  local known = writable_files[id]
  if known then file._owner:release() end
  writable_files[id] = known or file
  return known or file
end

---@alias binwise.OnDrop fun(metric: binwise.Metric, reason: string, value: any)

---@class binwise.OpenMetricsOptions
---@field max_series? integer of all metrics together; 10,000 by default
---@field mode? string|integer the file's permissions, such as "640"; a new file's are "600" by default
---@field owner? string|integer the user to give the file to
---@field read_only? boolean then the file must exist, and nothing can be declared or recorded
---@field clean_labels? boolean whether a label that would be dropped is mended instead
---@field on_drop? binwise.OnDrop called for each update that is dropped

local open_options =
  check.options("max_series", "mode", "owner", "read_only", "clean_labels", "on_drop")

---@class binwise.metrics
local metrics = {}

---@param path? string the file that processes share; without one, this process records alone
---@param options? binwise.OpenMetricsOptions
---@return binwise.Metrics
function metrics.open(path, options)
  if type(path) == "table" and type(options) == "nil" then
    path, options = nil, path
  end
  if type(path) ~= "nil" then check.c_string("path", path) end
  options = open_options(options)
  local most = check.integer("max_series", check.default(options.max_series, 10000))
  if most < 1 or most > 2 ^ 24 then
    fail("max_series must be from 1 to 16777216, got %s", show(most))
  end
  local read_only = check.boolean("read_only", options.read_only)
  local cleans_labels = check.boolean("clean_labels", options.clean_labels)
  local on_drop = check.default(options.on_drop, false)
  if type(options.on_drop) ~= "nil" and type(on_drop) ~= "function" then
    fail("on_drop must be a function, got %s", show(on_drop))
  end
  local mode, owner = check_mode(options.mode), check_owner(options.owner)
  if (mode >= 0 or owner) and (read_only or not path) or read_only and not path then
    fail("mode, owner and read_only need a path, and read_only excludes the other two")
  end
  local file = open_file(path, read_only, mode, owner)
  return setmetatable(
    { _file = file, _max_series = most, _cleans_labels = cleans_labels, _on_drop = on_drop },
    metatable
  )
end

return errors.publish(metrics, "metrics.", metrics)
