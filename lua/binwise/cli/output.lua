-- A histogram, printed or written in the format asked for.
local bw = require("binwise")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local figure = require("binwise.plot.figure")
local files = require("binwise.io.files")

local output = {}

local number = errors.plain

local function add_rows(rows, prefix, values, edges, k)
  for i, value in ipairs(values) do
    local bin = prefix .. number(edges[k][i]) .. "," .. number(edges[k][i + 1]) .. ","
    if k < #edges then
      add_rows(rows, bin, value, edges, k + 1)
    else
      rows[#rows + 1] = bin .. number(value)
    end
  end
  return rows
end

local formats = {}

function formats.csv(h, given)
  local edges, names = {}, {}
  for k = 1, #h:axes() do
    edges[k], names[k] =
      h:edges(k):totable(), #h:axes() == 1 and "lo,hi" or ("lo%d,hi%d"):format(k, k)
  end
  names[#names + 1] = given.density and "density" or "count"
  local values = given.density and h:density() or h:counts()
  return table.concat(add_rows({ table.concat(names, ",") }, "", values:totable(), edges, 1), "\n")
    .. "\n"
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
    console.complain(figure.summary(h)) -- the table has no row for what fell outside
  end
  if remark then console.complain(remark) end
end

return output
