-- A result, printed or written in the format asked for.
local console = require("binwise.cli.console")
local csv_output = require("binwise.cli.csv_output")
local errors = require("binwise.errors")
local figure = require("binwise.plot.figure")
local files = require("binwise.io.files")
local flow = require("binwise.plot.flow")
local pictures = require("binwise.cli.pictures")
local spelling = require("binwise.cli.spelling")

local output = {}

---@param result any
---@param formats table<string, fun(result: any, given: table): string>
---@param given table the command's arguments
---@param remarks string[] for standard error
function output.deliver(result, formats, given, remarks)
  if given.output then files.replace(given.output, formats[given.output_format](result, given)) end
  if not given.quiet then console.print(formats[given.format or "text"](result, given)) end
  for _, remark in ipairs(remarks) do
    console.complain(remark)
  end
end

local HISTOGRAM_FORMATS = {
  text = pictures.text,
  svg = pictures.svg,
  csv = csv_output.histogram,
  json = function(h) return h:serialize() .. "\n" end,
}

---@param h binwise.Accumulator
---@param given table
---@param remarks string[]
function output.deliver_histogram(h, given, remarks)
  local axes = h:axes()
  if given.top and axes[#axes].kind ~= "category" then
    errors.fail("--top needs counts of values, not bins")
  end
  local is_table = given.format == "csv" and not given.quiet
  -- The table has no row for what is outside or missing.
  if is_table and (flow.is_filled(h) or given.mean and h:missing() > 0) then
    table.insert(remarks, 1, table.concat({ figure.summary({ h }), pictures.outside(h) }, "; "))
  end
  for k, axis in ipairs(axes) do
    if axis.kind == "category" then remarks[#remarks + 1] = spelling(h, k) end
  end
  output.deliver(h, HISTOGRAM_FORMATS, given, remarks)
end

return output
