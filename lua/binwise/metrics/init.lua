-- binwise.metrics: histograms that a server's workers share, and that Prometheus scrapes.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local declaration = require("binwise.metrics.declaration")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local histogram = require("binwise.metrics.histogram")
local memory = require("binwise.memory")
local native = require("binwise.native")
local negotiation = require("binwise.metrics.negotiation")

local C, fail, show = require("binwise.metrics.library"), errors.fail, errors.show
local MetricsResult, MetricResult = ffi.typeof("bw_metrics *[1]"), ffi.typeof("bw_metric *[1]")

---@class binwise.Metrics
---@field _file binwise.Handle a bw_metrics
---@field _max_series integer
local Metrics = {}
local metatable = { __index = Metrics }

-- Calls `visit` with each bw_metric that is exposed, and its bw_declaration.
local function each_metric(self, visit)
  local pointer, declared = self._file._pointer, ffi.new("bw_declaration")
  memory.call(C.bw_metrics_refresh, pointer)
  local metric = C.bw_next_metric(declared, pointer, nil)
  while metric ~= nil do
    visit(metric, declared)
    metric = C.bw_next_metric(declared, pointer, metric)
  end
  handle.keep(self._file)
end

---Declares a histogram. One that the file already has goes on from its counts.
---@param name string
---@param options? binwise.MetricOptions
---@return binwise.Metric
function Metrics:histogram(name, options)
  local wanted, metric = declaration.check(name, options), MetricResult()
  each_metric(self, function(_, other) declaration.check_apart(name, ffi.string(other.name)) end)
  declaration.with_c_struct(
    wanted,
    function(declared) memory.call(C.bw_declare, metric, self._file._pointer, declared) end
  )
  local made = histogram.new(self, metric[0], wanted)
  if #wanted.labels == 0 then made:series() end -- so that its zeros are exposed from the start
  return made
end

---The newest histogram of each name, whichever process declared it.
---@return binwise.Metric[]
function Metrics:histograms()
  local all = {}
  each_metric(
    self,
    function(metric, declared)
      all[#all + 1] = histogram.new(self, metric, declaration.from_c(declared))
    end
  )
  return all
end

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

---@class binwise.OpenMetricsOptions
---@field max_series? integer of all histograms together; 10,000 by default
---@field mode? string|integer the file's permissions, such as "640"; a new file's are "600" by default
---@field owner? string|integer the user to give the file to
---@field read_only? boolean then the file must exist, and nothing can be declared or observed

local open_options = check.options("max_series", "mode", "owner", "read_only")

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
  local mode, owner = check_mode(options.mode), check_owner(options.owner)
  if (mode >= 0 or owner) and (read_only or not path) or read_only and not path then
    fail("mode, owner and read_only need a path, and read_only excludes the other two")
  end
  local file = open_file(path, read_only, mode, owner)
  return setmetatable({ _file = file, _max_series = most }, metatable)
end

return errors.publish(metrics, "metrics.", metrics)
