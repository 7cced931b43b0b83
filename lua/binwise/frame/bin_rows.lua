-- The bins of an accumulator as the rows of a frame.
local Levels = require("binwise.expr.levels")
local bw = require("binwise.calls")
local calendar = require("binwise.calendar")
local category_axes = require("binwise.frame.category_axes")
local check = require("binwise.check")
local columns = require("binwise.frame.columns")
local errors = require("binwise.errors")
local naming = require("binwise.frame.naming")
local sorting = require("binwise.frame.sorting")

local bin_rows = {}

---@class binwise.BinRows
---@field names string[]
---@field columns binwise.StoredColumn[]
---@field count integer
---@field note? string if `top` has left some out

---What some cells of an accumulator are called.
---@class binwise.NamedCells
---@field names string[]
---@field keys binwise.StoredColumn[] the groups, and then the values or edges
---@field group_count integer
---@field group_numbers? binwise.Tensor
---@field top? integer
---@field density? boolean

---@param top any
---@return integer?
function bin_rows.check_top(top)
  if type(top) == "nil" then return nil end
  if check.integer("top", top) < 1 then
    errors.fail("top must be 1 or more, got %s", errors.show(top))
  end
  return tonumber(top)
end

-- Amounts

-- Each group's density is its own, so that one group's infinite weight does not spoil the others'.
local function densities(h, groups)
  local counts = h:counts():to("cpu"):cast("float64")
  if groups == 0 or counts:numel() == 0 then return h:density() end
  local sizes = h:widths(groups + 1):to("cpu")
  for k = groups + 2, counts:ndim() do
    sizes = (sizes:reshape({ -1, 1 }) * h:widths(k):to("cpu")):reshape(-1)
  end
  counts = counts:reshape({ -1, #sizes })
  local totals = counts:sum(2, { keepdim = true })
  return counts / bw.where(totals:eq(0), 0 / 0, totals) / sizes
end

local function amounts_of(h, cells)
  if cells.density then return { "density" }, { densities(h, cells.group_count) } end
  if h:kind() ~= "profile" then return { "count" }, { h:counts() } end
  return { "count", "mean", "std" }, { h:counts(), h:means(), h:stds() }
end

local function with_amounts(cells, keys, h, offsets)
  local names, amounts = amounts_of(h, cells)
  for _, amount in ipairs(amounts) do
    local type = amount:dtype() == "int64" and "int64" or "number"
    keys[#keys + 1] = { type = type, values = amount:to("cpu"):take(offsets) }
  end
  names = table.move(names, 1, #names, #cells.names + 1, { unpack(cells.names) })
  return { names = names, columns = keys, count = #offsets }
end

---Within each group, the cells from the most frequent down, with ties in byte order.
---@param cells binwise.NamedCells
---@param h binwise.Accumulator
---@param offsets binwise.Tensor of those cells in its flattened counts
---@return binwise.BinRows
function bin_rows.by_frequency(cells, h, offsets)
  local counts = h:counts():to("cpu"):take(offsets)
  local keys = { { column = { type = "number", values = counts }, descending = true } }
  for k = cells.group_count + 1, #cells.keys do
    local column = cells.keys[k]
    keys[#keys + 1] = { column = column, as_text = column.type == "int64" }
  end
  local order = sorting.order_in_groups(cells.group_numbers, keys, cells.top)
  local rows = with_amounts(cells, columns.take(cells.keys, order), h, offsets:take(order))
  if #order < #offsets then
    for k, column in ipairs(rows.columns) do
      rows.columns[k] = columns.compact(column)
    end
    local where = cells.group_count > 0 and " in each group," or ""
    local amount = counts:dtype() == "int64" and "count" or "weight"
    rows.note = ("the %d largest%s of %d categories, by %s"):format(
      cells.top,
      where,
      #offsets,
      amount
    )
  end
  return rows
end

-- Axes

local function category_column(h, k, is_group)
  local values = h:categories(k)
  if check.is_number(values[1]) then
    return { type = "int64", values = bw.tensor(values, "int64") }
  end
  local codes = bw.arange(0, #values):cast("int32")
  for i, value in ipairs(is_group and values or {}) do
    if value == "" then codes[i] = -1 end
  end
  return { type = "category", values = codes, levels = Levels.of_list(values) }
end

local function edge_columns(h, k, axis)
  local edges = axis.bins > 0 and h:edges(k):to("cpu") or bw.zeros(1)
  local type = axis.time and calendar.common_unit(edges:totable()) and "time" or "number"
  local bins = bw.arange(0, axis.bins)
  return { type = type, values = edges:take(bins) }, { type = type, values = edges:take(bins + 1) }
end

local function name_cells(cells, h, offsets)
  local axes, groups, stride = h:axes(), cells.group_count, math.max(h:counts():numel(), 1)
  for k, axis in ipairs(axes) do
    local bins = math.max(axis.bins, 1)
    local function numbered(word) return naming.numbered(word, k - groups, #axes - groups) end
    local names = { k <= groups and naming.numbered("group", k, groups) or numbered("value") }
    local is_category = axis.kind == "category"
    local own = is_category and { category_column(h, k, k <= groups) }
      or { edge_columns(h, k, axis) }
    names = is_category and names or { numbered("lo"), numbered("hi") }
    stride = math.max(stride / bins, 1)
    table.move(names, 1, #names, #cells.names + 1, cells.names)
    table.move(
      columns.take(own, offsets:floor_divide(stride) % bins),
      1,
      #own,
      #cells.keys + 1,
      cells.keys
    )
  end
end

local function counts_values(axes, groups, top)
  for k = groups + 1, #axes do
    if not (category_axes.is_value(axes[k]) or top and axes[k].kind == "category") then
      return false
    end
  end
  return true
end

-- Of several axes of groups, or of values, most combinations may never have occurred.
local function occurring(h, groups, is_values)
  local counts = h:counts():to("cpu")
  local all = bw.arange(0, counts:numel())
  if #all == 0 then return all, 1 end
  local in_group = 1
  for k = groups + 1, counts:ndim() do
    in_group = in_group * counts:shape()[k]
  end
  local is_filled = counts:ne(0):reshape({ -1, in_group })
  if is_values and counts:ndim() > 1 then return is_filled:nonzero(), in_group end
  if groups < 2 then return all, in_group end
  local has_rows = is_filled:sum(2, { keepdim = true }):gt(0)
  return has_rows:expand(is_filled:shape()):nonzero(), in_group
end

local frame_options = check.options("top", "density")

---@param h binwise.Accumulator
---@param options any
---@return binwise.BinRows
function bin_rows.of_accumulator(h, options)
  options = frame_options(options)
  local axes, top = h:axes(), bin_rows.check_top(options.top)
  local groups = require("binwise.plot.groups").count_axes(axes)
  if top and axes[#axes].kind ~= "category" then
    errors.fail("top needs counts of values, not bins")
  end
  local cells = { names = {}, keys = {}, group_count = groups, top = top }
  cells.density = check.boolean("density", options.density)
  local is_values = counts_values(axes, groups, top)
  local offsets, in_group = occurring(h, groups, is_values)
  name_cells(cells, h, offsets)
  if not is_values then return with_amounts(cells, cells.keys, h, offsets) end
  cells.group_numbers = offsets:floor_divide(in_group)
  return bin_rows.by_frequency(cells, h, offsets)
end

return bin_rows
