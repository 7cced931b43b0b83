-- Handing the values of labels to C, with no allocation.
--
-- A known series, a new one and one that is dropped all take the same way here. It has no loop, no
-- pcall and no `...`, each of which would abort traces, until LuaJIT stopped trying to compile it.
local ffi = require("ffi")
local check = require("binwise.check")

local C = require("binwise.metrics.library")
local type, is_boxed = type, check.is_boxed

-- One array serves all calls. Nothing is allocated between writing it and C's reading it, so no
-- finalizer can come in between. Indexing an array of structs would allocate.
local MOST_GIVEN, NO_COUNT = C.BW_MOST_LABELS + 1, -1
local labels = { values = ffi.new("bw_value[?]", MOST_GIVEN) }
---@type any[], any[]
local label_at, number_at = {}, {}
for k = 1, MOST_GIVEN do
  label_at[k] = labels.values[k - 1]
  number_at[k] = label_at[k].number
end

-- There is a function for each type, as one with branches would abort traces while it warms up. Each
-- gives nil if it has set label k. Otherwise the labels have ended, and it gives their count.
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

-- A variable of nginx that is not set is nil, and Prometheus takes "" for a label that is not set.
set["nil"] = function(k, _, metric)
  if k > metric._label_count then return k - 1 end
  label_at[k].text, label_at[k].length = "", 0
end

function set.boolean(k, value, metric)
  if not metric._recorder.cleans_labels then return NO_COUNT end
  set.string(k, value and "true" or "false")
end

for _, kind in ipairs({ "table", "function", "thread", "userdata" }) do
  set[kind] = function() return NO_COUNT end
end

---Writes `labels.values`, and gives their count. There is a parameter for each of 16 labels, and for
---one too many.
---@param metric binwise.Metric
---@return integer
-- stylua: ignore
function labels.set(metric, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  return set[type(a)](1, a, metric) or set[type(b)](2, b, metric) or set[type(c)](3, c, metric)
    or set[type(d)](4, d, metric) or set[type(e)](5, e, metric) or set[type(f)](6, f, metric)
    or set[type(g)](7, g, metric) or set[type(h)](8, h, metric) or set[type(i)](9, i, metric)
    or set[type(j)](10, j, metric) or set[type(k)](11, k, metric) or set[type(l)](12, l, metric)
    or set[type(m)](13, m, metric) or set[type(n)](14, n, metric) or set[type(o)](15, o, metric)
    or set[type(p)](16, p, metric) or set[type(q)](17, q, metric) or NO_COUNT
end

return labels
