-- observe, the hot path: the labels go straight to C, with no allocation.
--
-- A known series, a new one and one that is dropped all take the same way here. It has no loop, no
-- pcall and no `...`, each of which would abort traces, until LuaJIT stopped trying to compile it.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local registry = require("binwise.tensor.registry")

local C = require("binwise.metrics.library")
local bw_observe, bw_observe_by_labels = C.bw_observe, C.bw_observe_by_labels
local type, getmetatable, is_boxed = type, getmetatable, check.is_boxed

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

-- Labels

-- One array serves all calls. Nothing is allocated between writing it and C's reading it, so no
-- finalizer can come in between. Indexing an array of structs would allocate.
local MOST_GIVEN, NO_COUNT = C.BW_MOST_LABELS + 1, -1
local c_labels = ffi.new("bw_value[?]", MOST_GIVEN)
---@type any[], any[]
local label_at, number_at = {}, {}
for k = 1, MOST_GIVEN do
  label_at[k] = c_labels[k - 1]
  number_at[k] = label_at[k].number
end

-- A function for each type, as one with branches would abort traces while it warms up. Each gives nil
-- if it has set label k, or else the count of the labels, which have ended.
local set = {}

function set.string(k, value)
  label_at[k].text, label_at[k].length = value, #value
end

function set.number(k, value)
  local number = number_at[k]
  label_at[k].text, number.real, number.is_integer = nil, value, false
end

function set.cdata(k, value)
  if not is_boxed(value) then return NO_COUNT end
  local number = number_at[k]
  label_at[k].text, number.integer, number.is_integer = nil, value, true
end

set["nil"] = function(k) return k - 1 end

for _, kind in ipairs({ "boolean", "table", "function", "thread", "userdata" }) do
  set[kind] = function() return NO_COUNT end
end

-- There is a parameter for each of 16 labels, and for one too many. Gives their count.
-- stylua: ignore
local function set_labels(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  return set[type(a)](1, a) or set[type(b)](2, b) or set[type(c)](3, c) or set[type(d)](4, d)
    or set[type(e)](5, e) or set[type(f)](6, f) or set[type(g)](7, g) or set[type(h)](8, h)
    or set[type(i)](9, i) or set[type(j)](10, j) or set[type(k)](11, k) or set[type(l)](12, l)
    or set[type(m)](13, m) or set[type(n)](14, n) or set[type(o)](15, o) or set[type(p)](16, p)
    or set[type(q)](17, q) or NO_COUNT
end

-- Observing

-- What is not a number becomes one that cannot be placed either.
local function as_number(value) return is_boxed(value) and tonumber(value) or -1 end

local function never() return false end

-- A call without its colon has no histogram to count the mistake in.
local refuse_self = errors.method("observe", "a histogram or a series", never, never)

local function observe_by_labels(self, value, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  if getmetatable(self) ~= metatable then return refuse_self(self) end
  if registry.is_closed then return end
  if type(value) ~= "number" then value = as_number(value) end
  local count = set_labels(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  bw_observe_by_labels(self._pointer, value, c_labels, count, self._max_series)
end

---Records a value, given one for each label. What cannot be placed is counted as dropped.
---@type fun(self: binwise.Metric, value: binwise.Number, ...: binwise.Category)
Metric.observe = observe_by_labels

-- Handles

---@class binwise.MetricSeries
---@field _metric binwise.Metric
---@field _pointer? any a bw_series
---@field _labels? any[] in place of that, if they are bad or there was no room
local Series = {}
local series_metatable = { __index = Series }

---Records a value without looking up the labels.
---@param value binwise.Number
---@param extra? nil
function Series:observe(value, extra)
  if getmetatable(self) ~= series_metatable then return refuse_self(self) end
  if registry.is_closed then return end
  if type(value) ~= "number" then value = as_number(value) end
  if type(extra) ~= "nil" then
    C.bw_drop(self._metric._pointer, C.BW_BAD_LABELS)
  elseif self._pointer then
    bw_observe(self._pointer, value)
  else -- there may be room by now
    observe_by_labels(self._metric, value, unpack(self._labels, 1, MOST_GIVEN))
  end
end

local refuse_series = errors.method("series", "a histogram", observe.is_metric, never)

local function series(self, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  if getmetatable(self) ~= metatable or registry.is_closed then return refuse_series(self) end
  local count = set_labels(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  local pointer = C.bw_find_series(self._pointer, c_labels, count, self._max_series)
  local made = pointer ~= nil and { _metric = self, _pointer = pointer }
    or { _metric = self, _labels = { a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q } }
  return setmetatable(made, series_metatable)
end

---The series with these labels, which is exposed from now on even if it stays empty.
---@type fun(self: binwise.Metric, ...: binwise.Category): binwise.MetricSeries
Metric.series = series

return observe
