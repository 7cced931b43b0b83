-- f:histogram and f:value_counts: what counting.lua has found, as an accumulator or as rows.
local Groups = require("binwise.frame.groups")
local bin_rows = require("binwise.frame.bin_rows")
local bw = require("binwise.calls")
local category_axes = require("binwise.frame.category_axes")
local check = require("binwise.check")
local columns = require("binwise.frame.columns")
local counting = require("binwise.frame.counting")
local naming = require("binwise.frame.naming")
local spelling = require("binwise.frame.spelling")

local histogram = {}

local EMPTY = 0 -- the slot below the ids

-- The groups, and then the counted values, each with its name as an axis and its stored column.
local function keys_of(job)
  local keys, stored = {}, job.groups:keys()
  for k, group in ipairs(job.by) do
    keys[k] = { name = naming.numbered("group", k, #job.by), label = group.label, is_group = true }
  end
  for k, axis in ipairs(job.axes) do
    local name = naming.numbered("value", k, #job.axes)
    keys[#keys + 1] = axis.is_values and { name = name, label = axis.label } or nil
  end
  for k, key in ipairs(keys) do
    key.column = stored[k]
    if job.f._files then spelling(job.f._files.notes, key.column, job.h) end
  end
  return keys
end

-- As an accumulator

-- The axis of a key, and the slot there of each id. A missing group is the group "".
local function axis_of(key)
  local distinct = Groups.new({ key.column.type })
  local ids = distinct:ids_of({ key.column }, #key.column.values)
  local order = distinct:order()
  local sorted = distinct:keys(order)[1]
  local has_missing = columns.where_missing(sorted):any()
  local is_integers = sorted.type == "int64" and not key.is_group
  local shown = is_integers and sorted or columns.as_text(sorted)
  local listed = shown.values:totable()
  for i, code in ipairs(shown.levels and listed or {}) do
    listed[i] = code < 0 and "" or shown.levels:at(code)
  end
  local slots = order:argsort() + 1
  if has_missing and not key.is_group then
    table.remove(listed)
    slots = bw.where(slots:gt(#listed), #listed + 2, slots)
  end
  return bw.axis.category(listed, { name = key.name, label = key.label, grow = true }),
    slots:take(ids)
end

local function as_accumulator(job, keys)
  if #keys == 0 then return job.h end
  local axes, shape, cells, bin_count = {}, {}, 0, 1
  for k, key in ipairs(keys) do
    local axis, slots = axis_of(key)
    axes[k], shape[k], bin_count = axis, axis.bins + 3, bin_count * axis.bins
    check.bin_limit("the histogram", bin_count)
    cells = cells * shape[k] + slots
  end
  local sources = bw.zeros(shape, "int64"):reshape(-1)
  if #cells > 0 then sources = sources:put_along_axis(cells, bw.arange(1, #cells + 1), 1) end
  sources = sources:reshape(shape)
  local numeric = job.h:axes()
  table.move(numeric, 2, #numeric, #axes + 1, axes)
  local is_swapped = job.axes[2] and job.axes[2].is_values and not job.axes[1].is_values
  if is_swapped then
    axes[#axes - 1], axes[#axes] = axes[#axes], axes[#axes - 1]
  end
  local h = category_axes.with_slots(job.h, axes, function(slots)
    slots = slots:take(sources, 1)
    return is_swapped and slots:transpose(-1, -2) or slots
  end)
  return category_axes.sorted(h, true)
end

local OPTIONS = { "bins", "width", "range", "every", "log", "by", "mean", "weights", "device" }
local histogram_options = check.options(unpack(OPTIONS))

---@param f binwise.Frame
---@param x any
---@param options any
---@return binwise.Accumulator
function histogram.accumulator(f, x, options)
  local job = counting.run(f, x, histogram_options(options))
  return as_accumulator(job, keys_of(job))
end

-- As rows

-- The ids that lack a value are joined in the slot of NaN, where a histogram has what is missing.
local function totals_of(h, present, absent, label)
  local count = math.max(#present, 1)
  local kept = #present > 0 and present + 1 or bw.zeros(1, "int64")
  local function slots_of(ids, last)
    return bw.concat({ bw.tensor({ EMPTY }, "int64"), ids, bw.tensor({ EMPTY, last }, "int64") })
  end
  if #absent > 0 then
    local both = slots_of(bw.concat({ kept, absent + 1 }), EMPTY)
    h = category_axes.rearranged(h, 1, bw.axis.integer(0, count + #absent), both):slice(1, 1, count)
    kept = bw.arange(1, count + 1)
  end
  local axis = bw.axis.integer(0, count, { label = label })
  return category_axes.rearranged(h, 1, axis, slots_of(kept, #absent > 0 and count + 1 or EMPTY))
end

local function group_numbers(job, stored, count)
  local groups = Groups.new(table.move(job.groups.key_types, 1, #job.by, 1, {}))
  local ids = groups:ids_of(table.move(stored, 1, #job.by, 1, {}), count)
  return groups:order():argsort():take(ids)
end

local function as_rows(job, keys, top)
  local names, stored, labels = {}, {}, {}
  local is_absent = bw.zeros(job.groups:count(), "bool")
  for k, key in ipairs(keys) do
    names[k], stored[k], labels[#labels + 1] = key.name, key.column, key.label
    if not key.is_group then is_absent = is_absent:logical_or(columns.where_missing(key.column)) end
  end
  local present = is_absent:logical_not():nonzero()
  local totals =
    totals_of(job.h, present, is_absent:nonzero(), labels[1] and table.concat(labels, ", "))
  stored = columns.take(stored, present)
  local cells = { names = names, keys = stored, group_count = #job.by, top = top }
  cells.group_numbers = group_numbers(job, stored, #present)
  return bin_rows.by_frequency(cells, totals, bw.arange(0, #present)), totals
end

local count_options = check.options("top", unpack(OPTIONS))

---@param f binwise.Frame
---@param x any
---@param given any
---@return binwise.BinRows
---@return binwise.Accumulator totals
function histogram.rows(f, x, given)
  local options = setmetatable(
    { bins = check.default(count_options(given).bins, "values") },
    { __index = given }
  )
  local top, job = bin_rows.check_top(options.top), counting.run(f, x, options)
  local keys = keys_of(job)
  if #keys == #job.by + #job.axes then return as_rows(job, keys, top) end
  local h = as_accumulator(job, keys)
  return bin_rows.of_accumulator(h, { top = top }), h
end

return histogram
