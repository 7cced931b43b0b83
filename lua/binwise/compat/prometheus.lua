-- The documented interface of nginx-lua-prometheus, over binwise.metrics.
local check = require("binwise.check")
local errors = require("binwise.errors")
local metrics = require("binwise.metrics")

local fail, show, type = errors.fail, errors.show, type

-- stylua: ignore
local DEFAULT_BUCKETS = {
  0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5, 10,
}
local NO_LABELS = {}

---@return any
local function nginx() return rawget(_G, "ngx") end

-- Metrics

---@class binwise.PrometheusMetric
---@field name string
---@field metric any a counter, a gauge or a histogram of binwise.metrics
---@field error_count binwise.CounterMetric
local Metric = {}
local metric_metatable = { __index = Metric }

-- A handler of a request must not raise an error, so a mistake is logged and counted.
local function report(error_count, problem)
  error_count:inc()
  local ngx = nginx()
  if ngx then ngx.log(ngx.ERR, "binwise: ", problem) end
end

-- Calls one of the metric's updates. LuaJIT does not compile `unpack`, so the labels are listed.
-- nginx's variables are strings, and so a value may be one.
local function record(self, call, value, labels)
  local update = self.metric[call]
  if not update then
    return report(
      self.error_count,
      ("%s is a %s, which has no %s"):format(self.name, self.metric.kind, call)
    )
  end
  local l, number = labels or NO_LABELS, type(value) == "string" and tonumber(value) or value
  if type(l) ~= "table" then
    return report(
      self.error_count,
      ("the labels of %s must be a table, got %s"):format(self.name, show(l))
    )
  end
  -- stylua: ignore
  update(
    self.metric, number, l[1], l[2], l[3], l[4], l[5], l[6], l[7], l[8], l[9], l[10], l[11], l[12],
    l[13], l[14], l[15], l[16], l[17]
  )
end

---For a counter or a gauge.
---@param value? number|string 1 by default
---@param labels? any[]
function Metric:inc(value, labels) record(self, "inc", value, labels) end

---For a gauge.
---@param value number|string
---@param labels? any[]
function Metric:set(value, labels) record(self, "set", value, labels) end

---For a histogram.
---@param value number|string
---@param labels? any[]
function Metric:observe(value, labels) record(self, "observe", value, labels) end

local function report_failure(self, succeeded, problem)
  if not succeeded then report(self.error_count, problem) end
end

local function remove(metric, labels) metric:remove(unpack(labels or NO_LABELS, 1, 17)) end

---Removes one series.
---@param labels? any[]
function Metric:del(labels) report_failure(self, pcall(remove, self.metric, labels)) end

---Removes all the series.
function Metric:reset() report_failure(self, pcall(self.metric.reset, self.metric)) end

-- What init returns

---@class binwise.Prometheus
---@field metrics binwise.Metrics
---@field prefix string
---@field native boolean
---@field is_declared table<string, true?>
---@field error_count binwise.CounterMetric
local Prometheus = {}
local metatable = { __index = Prometheus }

-- A second declaration of a name would hide the first, and with it whatever that goes on to record.
local function declare(self, kind, name, options)
  name = self.prefix .. check.string("the name", name)
  if self.is_declared[name] then fail("%s has already been declared", name) end
  local metric = self.metrics[kind](self.metrics, name, options)
  self.is_declared[name] = true
  return setmetatable(
    { name = metric.name, metric = metric, error_count = self.error_count },
    metric_metatable
  )
end

---@param name string
---@param description? string
---@param label_names? string[]
---@return binwise.PrometheusMetric
function Prometheus:counter(name, description, label_names)
  return declare(self, "counter", name, { help = description, labels = label_names })
end

---@param name string
---@param description? string
---@param label_names? string[]
---@return binwise.PrometheusMetric
function Prometheus:gauge(name, description, label_names)
  return declare(self, "gauge", name, { help = description, labels = label_names })
end

---@param name string
---@param description? string
---@param label_names? string[]
---@param buckets? number[]
---@return binwise.PrometheusMetric
function Prometheus:histogram(name, description, label_names, buckets)
  return declare(self, "histogram", name, {
    help = description,
    labels = label_names,
    buckets = buckets or DEFAULT_BUCKETS,
    native = self.native,
  })
end

---Answers nginx's request, in the format that the scraper prefers.
function Prometheus:collect()
  local ngx = nginx()
  if not ngx then fail("it answers a request of nginx; elsewhere, use metric_data") end
  local body, content_type = self.metrics:expose(ngx.var.http_accept)
  ngx.header.content_type = content_type
  ngx.print(body)
end

---The lines of the text format, each with its line end.
---@return string[]
function Prometheus:metric_data()
  local lines = {}
  for line in self.metrics:expose():gmatch("[^\n]*\n") do
    lines[#lines + 1] = line
  end
  return lines
end

errors.publish_methods(
  Prometheus,
  "what init returned",
  function(value) return getmetatable(value) == metatable end
)

-- Nothing here is synchronised or cached, so sync_interval and lookup_max_size have no effect.
local init_options = check.options(
  "prefix",
  "error_metric_name",
  "sync_interval",
  "lookup_max_size",
  "native",
  "max_series",
  "mode",
  "owner"
)

---@class binwise.compat.prometheus
local prometheus = {}

---@param path string of the file that the workers share
---@param options? table|string a string is the prefix of every name
---@return binwise.Prometheus
function prometheus.init(path, options)
  check.c_string("the path of the metrics file", path)
  options = init_options(type(options) == "string" and { prefix = options } or options)
  local prefix = check.string("prefix", check.default(options.prefix, ""))
  local native = check.boolean("native", options.native, true)
  local error_name = check.default(options.error_metric_name, "nginx_metric_errors_total")
  check.string("error_metric_name", error_name)

  local error_count
  local function on_drop(metric, reason, value)
    if metric == error_count then return end -- counting that would fail in the same way
    report(
      error_count,
      ('%s dropped %s for the reason "%s"'):format(metric.name, show(value), reason)
    )
  end
  local opened = metrics.open(path, {
    max_series = check.default(options.max_series, 100000),
    mode = options.mode,
    owner = options.owner,
    clean_labels = true,
    on_drop = on_drop,
  })
  error_count = opened:counter(prefix .. error_name, { help = "Updates of metrics that failed." })
  return setmetatable({
    metrics = opened,
    prefix = prefix,
    native = native,
    error_count = error_count,
    is_declared = { [error_count.name] = true },
  }, metatable)
end

return errors.publish(prometheus, "compat.prometheus.", prometheus)
