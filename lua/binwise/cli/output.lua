-- A histogram, printed or written in the format asked for.
local bw = require("binwise")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local figure = require("binwise.plot.figure")
local files = require("binwise.io.files")
local text = require("binwise.text")

local output = {}

local number = errors.plain

-- Text stays text: it is quoted where need be, and never starts a spreadsheet's formula.
local function text_cell(value)
  if type(value) ~= "string" then return number(value) end
  local is_formula = value:find("^[=+@\t\r-]") and not tonumber(value)
  local cell = (is_formula and "'" or "") .. text.printable(value)
  return (cell == "" or cell:find('[",]')) and '"' .. cell:gsub('"', '""') .. '"' or cell
end

-- The heading of axis k's columns, and their cells for each bin.
local function bin_columns(h, k, suffix)
  local cells = {}
  if h:axes()[k].kind == "category" then
    for i, category in ipairs(h:categories(k)) do
      cells[i] = text_cell(category)
    end
    return "value" .. suffix, cells
  end
  local edges = h:edges(k):totable()
  for i = 1, #edges - 1 do
    cells[i] = number(edges[i]) .. "," .. number(edges[i + 1])
  end
  return ("lo%s,hi%s"):format(suffix, suffix), cells
end

-- A statistic that does not exist is an empty cell.
local function amount_columns(h, given)
  local amounts = (given.density and h:density() or h:counts()):reshape(-1):totable()
  local statistics = h:kind() == "profile" and { h:means():reshape(-1), h:stds():reshape(-1) } or {}
  for i, amount in ipairs(amounts) do
    amounts[i] = number(amount)
    for _, statistic in ipairs(statistics) do
      amounts[i] = amounts[i]
        .. ","
        .. (statistic[i] == statistic[i] and number(statistic[i]) or "")
    end
  end
  return (given.density and "density" or "count") .. (statistics[1] and ",mean,std" or ""), amounts
end

local function add_rows(rows, prefix, bins, amounts, k)
  for _, bin in ipairs(bins[k]) do
    if k < #bins then
      add_rows(rows, prefix .. bin .. ",", bins, amounts, k + 1)
    else
      rows[#rows + 1] = prefix .. bin .. "," .. amounts[#rows]
    end
  end
  return rows
end

local formats = {}

function formats.csv(h, given)
  local names, bins, count = {}, {}, #h:axes()
  for k = 1, count do
    names[k], bins[k] = bin_columns(h, k, count > 1 and tostring(k) or "")
  end
  local last_names, amounts = amount_columns(h, given)
  local heading = table.concat(names, ",") .. "," .. last_names
  return table.concat(add_rows({ heading }, "", bins, amounts, 1), "\n") .. "\n"
end

function formats.json(h) return h:serialize() .. "\n" end

function formats.svg(h, given)
  return bw.plot.svg(h, { title = given.title, log = given.log_counts, density = given.density })
end

function formats.text(h, given)
  if #h:axes() > 2 then return tostring(h) .. "\n" end
  return bw.plot.text(h, {
    width = console.width(),
    title = given.title,
    log = given.log_counts,
    density = given.density,
  }) .. "\n"
end

---@param h binwise.Accumulator
---@param given table the command's arguments
---@param remark? string
function output.deliver(h, given, remark)
  if given.output then files.replace(given.output, formats[given.output_format](h, given)) end
  console.print(formats[given.format or "text"](h, given))
  if given.format == "csv" and h:total({ flow = true }) ~= h:total() then
    console.complain(figure.summary({ h })) -- the table has no row for what fell outside
  end
  if remark then console.complain(remark) end
end

return output
