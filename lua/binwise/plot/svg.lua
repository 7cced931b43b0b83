-- Pictures in SVG: the frame that all share, and the choice of what goes in it.
local canvas = require("binwise.plot.canvas")
local draw_bins = require("binwise.plot.svg_bins")
local draw_categories = require("binwise.plot.svg_categories")
local draw_heat_map = require("binwise.plot.svg_heat_map")
local figure = require("binwise.plot.figure")
local text = require("binwise.text")

local svg = {}

local LONGEST_NAME = 20

-- To the right of the plotting area, which it narrows.
local function draw_legend(on, drawn)
  local most = math.min(LONGEST_NAME, math.floor((on.right - on.left) / 28))
  local heading = drawn.legend_title and text.shortened(drawn.legend_title, most + 2)
  local names, widest = {}, heading and text.width(heading) - 2 or 0
  for i, one in ipairs(drawn.series) do
    names[i] = text.shortened(one.name, most)
    widest = math.max(widest, text.width(names[i]))
  end
  on.right = on.right - 14 - canvas.CHARACTER * widest
  local x, y = on.right + 14, on.top + 10
  local line = math.min(18, (on.bottom + 30 - y) / #names)
  if heading then
    on:text(x, y, "start", heading, ' font-weight="bold"')
    y = y + line
  end
  for i, name in ipairs(names) do
    on:box(x, y - 9, x + 10, y + 1, canvas.COLOURS[i])
    on:text(x + 15, y, "start", name)
    y = y + line
  end
end

local function draw_contents(on, drawn)
  if figure.is_blank(drawn) then
    return on:text((on.left + on.right) / 2, (on.top + on.bottom) / 2, "middle", "no bins yet")
  end
  local first = drawn.series[1]
  if first.name then draw_legend(on, drawn) end
  if #first.axes == 2 then return draw_heat_map(on, drawn) end
  return (first.axes[1].kind == "category" and draw_categories or draw_bins)(on, drawn)
end

---@param drawn binwise.Figure
---@param width integer
---@param height integer
---@return string
function svg.draw(drawn, width, height)
  local on = canvas.new(width, height, drawn.title and 54 or 34)
  draw_contents(on, drawn)
  if drawn.title then
    on:text(
      width / 2,
      24,
      "middle",
      text.shortened(drawn.title, math.floor(width / 9)),
      ' font-size="16"'
    )
  end
  local remarks = { unpack(drawn.notes) }
  if drawn.summary then table.insert(remarks, 1, drawn.summary) end
  local remark = table.concat(remarks, "; ")
  local end_of_remark = math.min(math.max(on.right, 6 * #remark), width - 4)
  on:text(
    end_of_remark,
    on.top - 10,
    "end",
    remark,
    (' font-size="11" fill="%s"'):format(canvas.FAINT)
  )
  on:add("</svg>\n")
  return table.concat(on, "\n")
end

return svg
