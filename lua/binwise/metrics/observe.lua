-- observe, the hot path: a table look-up for each label and one call of C, with no allocation. Even
-- the way to a new series has no loop and no pcall, or a server that met many of them while it warmed
-- up would make LuaJIT give up on compiling this.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local handle = require("binwise.accumulator.handle")
local point = require("binwise.accumulator.point")
local registry = require("binwise.tensor.registry")

local C = require("binwise.metrics.library")
local bw_observe, type, getmetatable, is_boxed = C.bw_observe, type, getmetatable, check.is_boxed

---@class binwise.Metric
local Metric = {}
local metatable = { __index = Metric }
local observe = { Metric = Metric, metatable = metatable }

---@param value any
---@return boolean
function observe.is_metric(value)
  if getmetatable(value) ~= metatable then return false end
  handle.check_is_open(value._file)
  return true
end

-- Finding a series. A histogram's `_known` is a tree of tables, with a level for each label, whose
-- leaves are the bw_series that it has met.

-- Boxed integers are compared by address.
local function key_of(label) return is_boxed(label) and errors.plain(label) or label end

-- Gives the leaf, if there is one, and then the argument after the labels.
local function descend(node, count, label, ...)
  if count == 0 or type(node) == "nil" then return node, label end
  return descend(node[key_of(label)], count - 1, ...)
end

local function remember(series, node, key, count, label, ...)
  if count == 0 then return rawset(node, key, series) end
  node[key] = node[key] or {}
  return remember(series, node[key], key_of(label), count - 1, ...)
end

local reason = ffi.new("bw_drop_reason[1]") --[[@as any]]

local function find_in_file(self, count, ...)
  local are_labels, extra = true, ...
  if count > 0 then
    are_labels, extra = point.set(count, 1, ...)
  end
  if not are_labels or type(extra) ~= "nil" then return nil, C.BW_BAD_LABELS end
  local series = C.bw_find_series(reason, self._pointer, point.values, self._max_series)
  if series == nil then return nil, reason[0] end
  remember(series, self, "_known", count, ...)
  return series
end

-- Gives a bw_series, or nil and a bw_drop_reason.
local function find(self, ...)
  local series, extra = descend(self._known, self._label_count, ...)
  if series and type(extra) == "nil" then return series end
  return find_in_file(self, self._label_count, ...)
end

-- Observing

-- What is not a number becomes one that cannot be placed either.
local function as_number(value)
  return type(value) == "number" and value or is_boxed(value) and tonumber(value) or -1
end

local function record(self, value, ...)
  local series, why = nil, C.BW_BAD_VALUE
  if value >= 0 then
    series, why = find(self, ...)
  end
  if series then
    bw_observe(series, value)
  else
    C.bw_drop(self._pointer, why)
  end
end

local function never() return false end

-- A call without its colon has no histogram to count the mistake in.
local refuse_self = errors.method("observe", "a histogram or a series", never, never)

-- As h:add does, this names a parameter for each label and one too many, so that a trace can start here.
local function observe_labels(self, value, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  if getmetatable(self) ~= metatable then return refuse_self(self) end
  if registry.is_closed then return end
  if self._label_count <= 4 then
    record(self, as_number(value), a, b, c, d, e)
  else
    record(self, as_number(value), a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  end
end

---Records a value, given one for each label. What cannot be placed is counted as dropped.
---@type fun(self: binwise.Metric, value: binwise.Number, ...: binwise.Category)
Metric.observe = observe_labels

-- Handles

---@class binwise.MetricSeries
---@field _metric binwise.Metric
---@field _pointer? any a bw_series
---@field _labels? any[] if there was no room for it, or they are bad
local Series = {}
local series_metatable = { __index = Series }

---Records a value without looking up the labels.
---@param value binwise.Number
---@param extra? nil
function Series:observe(value, extra)
  if getmetatable(self) ~= series_metatable then return refuse_self(self) end
  if registry.is_closed then return end
  if type(extra) ~= "nil" then
    C.bw_drop(self._metric._pointer, C.BW_BAD_LABELS)
  elseif self._pointer then
    bw_observe(self._pointer, as_number(value))
  else -- there may be room by now
    self._metric:observe(value, unpack(self._labels, 1, self._metric._label_count + 1))
  end
end

local function series_of(self, ...)
  local pointer = find(self, ...)
  local made = { _metric = self, _pointer = pointer, _labels = not pointer and { ... } or nil }
  return setmetatable(made, series_metatable)
end

---The series with these labels, which is exposed from now on even if it stays empty.
---@type fun(self: binwise.Metric, ...: binwise.Category): binwise.MetricSeries
Metric.series = errors.method("series", "a histogram", observe.is_metric, series_of)

return observe
