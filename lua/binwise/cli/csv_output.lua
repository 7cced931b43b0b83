-- Results as CSV.
local bw = require("binwise")
local calendar = require("binwise.calendar")
local categories = require("binwise.cli.categories")
local errors = require("binwise.errors")
local text = require("binwise.text")

local csv_output = {}

---A value that does not exist is an empty cell.
---@param value binwise.Number
---@return string
function csv_output.number(value) return value == value and errors.plain(value) or "" end

---Text stays text: it is quoted where need be, and never starts a spreadsheet's formula.
---@param value string
---@return string
function csv_output.text(value)
  local is_number = value:find("^[-+][%d.][%d.eE+-]*$") and tonumber(value)
  local cell = (value:find("^[=+@\t\r-]") and not is_number and "'" or "") .. text.printable(value)
  return cell:find('[",]') and '"' .. cell:gsub('"', '""') .. '"' or cell
end

-- The bins of a histogram

local function category_cells(h, k, axis)
  local cells = h:categories(k)
  for i, category in ipairs(cells) do
    cells[i] = type(category) ~= "string" and errors.plain(category)
      or category == "" and not categories.is_group(axis) and '""'
      or csv_output.text(category)
  end
  return cells
end

local function edge_cells(h, k, axis)
  local edges, cells = axis.bins > 0 and h:edges(k):totable() or {}, {}
  local unit = axis.time and calendar.common_unit(edges)
  local has_clock = unit == "minute" or unit == "second"
  for i, edge in ipairs(edges) do
    edges[i] = not unit and errors.plain(edge)
      or has_clock and calendar.text(edge, "second"):gsub(" ", "T") .. "Z"
      or calendar.text(edge, "day")
    if i > 1 then cells[i - 1] = edges[i - 1] .. "," .. edges[i] end
  end
  return cells
end

-- The headings of the axes' columns, and for each axis the cells of its bins.
local function bin_columns(h, groups)
  local axes, headings, cells = h:axes(), {}, {}
  for k, axis in ipairs(axes) do
    local suffix = #axes - groups > 1 and tostring(k - groups) or ""
    local is_category = axis.kind == "category"
    headings[k] = k <= groups and "group"
      or is_category and "value" .. suffix
      or ("lo%s,hi%s"):format(suffix, suffix)
    cells[k] = (is_category and category_cells or edge_cells)(h, k, axis)
  end
  return headings, cells
end

-- Each group's density is its own, so that one group's infinite weight does not spoil the others'.
local function densities(h, groups)
  local counts = h:counts():to("cpu"):cast("float64")
  if groups == 0 or counts:numel() == 0 then return h:density() end
  local sizes = h:widths(2):to("cpu")
  for k = 3, counts:ndim() do
    sizes = (sizes:reshape({ -1, 1 }) * h:widths(k):to("cpu")):reshape(-1)
  end
  counts = counts:reshape({ #counts, -1 })
  local totals = counts:sum(2, { keepdim = true })
  return counts / bw.where(totals:eq(0), 0 / 0, totals) / sizes
end

local function amount_columns(h, given, groups)
  if given.density then return "density", { densities(h, groups) } end
  if h:kind() == "profile" then return "count,mean,std", { h:counts(), h:means(), h:stds() } end
  return "count", { h:counts() }
end

-- The rows of a histogram

local function counts_values(axes, given, groups)
  for k = groups + 1, #axes do
    if not (categories.is_value(axes[k]) or given.top and axes[k].kind == "category") then
      return false
    end
  end
  return true
end

-- Within each group, the values that occur there, from the most frequent down.
local function by_frequency(h, offsets, given, groups)
  local counts, axis_count = h:counts():to("cpu"), offsets:ndim()
  for k = groups + 1, axis_count do
    offsets = offsets:take(categories.byte_order(h:categories(k)), k)
  end
  offsets = offsets:reshape({ groups > 0 and #offsets or 1, -1 })
  offsets = offsets:take_along_axis(counts:take(offsets):argsort(2, { descending = true }), 2)
  offsets = offsets:slice(2, 1, math.min(given.top or math.huge, offsets:shape()[2]))
  return axis_count > 1 and offsets:masked_select(counts:take(offsets):ne(0)) or offsets
end

-- The cells to write, as offsets into the flattened counts.
local function chosen_cells(h, given, groups)
  local counts = h:counts()
  local offsets = bw.arange(0, counts:numel())
  if #offsets == 0 or not counts_values(h:axes(), given, groups) then return offsets end
  offsets = by_frequency(h, offsets:reshape(counts:shape()), given, groups)
  return offsets:reshape({ offsets:numel() })
end

---@param h binwise.Accumulator
---@param given table the command's arguments
---@return string
function csv_output.histogram(h, given)
  local axes = h:axes()
  local groups = categories.count_group_axes(axes)
  local headings, bins = bin_columns(h, groups)
  local last_headings, amounts = amount_columns(h, given, groups)
  local chosen = chosen_cells(h, given, groups)
  for i, amount in ipairs(amounts) do
    amounts[i] = amount:to("cpu"):take(chosen):totable()
  end
  local rows, row = { table.concat(headings, ",") .. "," .. last_headings }, {}
  for i, offset in ipairs(chosen:totable()) do
    for k = #axes, 1, -1 do
      row[k], offset = bins[k][offset % #bins[k] + 1], math.floor(offset / #bins[k])
    end
    for j, amount in ipairs(amounts) do
      row[#axes + j] = csv_output.number(amount[i])
    end
    rows[i + 1] = table.concat(row, ",")
  end
  return table.concat(rows, "\n") .. "\n"
end

return csv_output
