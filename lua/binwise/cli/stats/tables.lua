-- A summary as tables for people to read, whether in a terminal or in SVG.
local figure = require("binwise.plot.figure")
local text = require("binwise.text")

---@class binwise.Table
---@field [integer] string[] rows, of which the first has the headings
---@field name_count integer the first cells are names, and the rest numbers
---@field last_is_text? boolean
---@field histograms? integer[][] by row

local tables = {}

local LONGEST_NAME, LONGEST_VALUE = 28, 24

-- p50 for 0.5, and p99.9 for 0.999.
local function quantile_name(share) return ("p%.13g"):format(100 * share) end

---The headings of what `statistics` gives.
---@param summary binwise.Summary
---@return string[]
function tables.headings(summary)
  local headings = { "count", "missing", "mean", "std", "min" }
  for _, share in ipairs(summary.shares) do
    headings[#headings + 1] = quantile_name(share)
  end
  headings[#headings + 1] = "max"
  return headings
end

---@param row binwise.NumberSummary
---@return number[]
function tables.statistics(row)
  local all = { row.count, row.missing, row.mean, row.std, row.min }
  table.move(row.quantiles, 1, #row.quantiles, #all + 1, all)
  all[#all + 1] = row.max
  return all
end

-- Four digits, or as many as are whole.
local function brief(number)
  if number ~= number then return "" end
  local size = math.abs(number)
  return (size >= 1000 and size < 1e15 and "%.0f" or "%.4g"):format(number)
end

-- The groups of one column stand together, to be compared.
local function numeric_table(summary)
  local groups = summary.groups and #summary.groups or 1
  local rows = { name_count = summary.groups and 2 or 1, histograms = {} }
  rows[1] = { "column", summary.groups and "group" }
  table.move(tables.headings(summary), 1, 6 + #summary.shares, rows.name_count + 1, rows[1])
  local width = #summary.numeric / groups
  for i = 0, #summary.numeric - 1 do
    local row = summary.numeric[i % groups * width + math.floor(i / groups) + 1]
    local cells = { text.shortened(row.column, LONGEST_NAME) }
    if summary.groups then cells[2] = text.shortened(figure.group_name(row.group), LONGEST_NAME) end
    for _, statistic in ipairs(tables.statistics(row)) do
      cells[#cells + 1] = brief(statistic)
    end
    rows[i + 2], rows.histograms[i + 2] = cells, row.histogram
  end
  return rows
end

local function text_table(summary)
  local rows = {
    { "column", "count", "missing", "distinct", "commonest" },
    name_count = 1,
    last_is_text = true,
  }
  for i, row in ipairs(summary.text) do
    local commonest = {}
    for j, found in ipairs(row.commonest) do
      commonest[j] = ("%s (%s)"):format(
        text.shortened(found.value, LONGEST_VALUE),
        figure.show(found.count)
      )
    end
    rows[i + 1] = {
      text.shortened(row.column, LONGEST_NAME),
      figure.show(row.count),
      figure.show(row.missing),
      row.distinct and figure.show(row.distinct) or "over " .. figure.show(row.distinct_over),
      table.concat(commonest, ", "),
    }
  end
  return rows
end

---@param summary binwise.Summary
---@return binwise.Table[]
function tables.of(summary)
  local all = { #summary.numeric > 0 and numeric_table(summary) or nil }
  if #summary.text > 0 then all[#all + 1] = text_table(summary) end
  return all
end

---In characters.
---@param rows binwise.Table
---@return integer[]
function tables.widths(rows)
  local widths = {}
  for _, cells in ipairs(rows) do
    for j, cell in ipairs(cells) do
      widths[j] = math.max(widths[j] or 0, text.width(cell))
    end
  end
  return widths
end

---@param rows binwise.Table
---@param j integer
---@return boolean
function tables.is_flush_left(rows, j)
  return j <= rows.name_count or rows.last_is_text == true and j == #rows[1]
end

return tables
