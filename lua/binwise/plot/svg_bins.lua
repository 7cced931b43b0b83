-- One numeric axis in SVG: bars for a histogram, outlines for several, and points for means.
local canvas = require("binwise.plot.canvas")
local figure = require("binwise.plot.figure")
local labels = require("binwise.plot.labels")
local scale = require("binwise.plot.scale")

local MOST_BARS, MOST_BUCKETS = 2048, 160

-- Each of these has `x`, where a series's edges are drawn, and `y`, which places a value.

local function draw_bars(on, drawn, one, x, y, colour)
  local bins, spread = labels.bins(drawn, one.axes[1]), one.errors and one.errors:totable() or {}
  on:add('<g shape-rendering="%s">', #x <= 257 and "crispEdges" or "auto")
  for i, value in ipairs(one.values:totable()) do
    local gap = x[i + 1] - x[i] >= 6 and 0.5 or 0
    if value > 0 or value < 0 then
      local title = labels.title(one, bins[i], value, spread[i])
      on:titled(title, on.box, x[i] + gap, y(0), x[i + 1] - gap, y(value), colour)
    end
  end
  on:add("</g>")
end

local function draw_outline(on, _, one, x, y, colour)
  local steps = { ("M%.2f %.2f"):format(x[1], y(0)) }
  for i, value in ipairs(one.values:totable()) do
    steps[i + 1] = ("V%.2fH%.2f"):format(y(value == value and value or 0), x[i + 1])
  end
  local path = '<path d="%sV%.2f" stroke="%s" stroke-width="1.5" fill="%s" fill-opacity="0.08"/>'
  on:titled(one.name, on.add, path, table.concat(steps), y(0), colour, colour)
end

local function draw_means(on, drawn, one, x, y, colour)
  local bins, spread = labels.bins(drawn, one.axes[1]), one.errors and one.errors:totable() or {}
  for i, mean in ipairs(one.values:totable()) do
    if figure.shows(drawn, mean) then
      on:line(x[i], y(mean), x[i + 1], y(mean), colour)
      on:titled(
        labels.title(one, bins[i], mean, spread[i]),
        on.dot,
        (x[i] + x[i + 1]) / 2,
        y(mean),
        colour
      )
    end
  end
end

local function draw_errors(on, one, x, y, colour)
  local spread = one.errors:totable()
  for i, value in ipairs(one.values:totable()) do
    local middle = (x[i] + x[i + 1]) / 2
    if spread[i] > 0 then
      on:line(middle, y(value - spread[i]), middle, y(value + spread[i]), colour)
    end
  end
end

---@param on binwise.Canvas
---@param drawn binwise.Figure
return function(on, drawn)
  figure.fit(drawn, 1, MOST_BARS, MOST_BUCKETS)
  local up, axes = canvas.value_scale(drawn, on:ticks_up(56)), {}
  for i, one in ipairs(drawn.series) do
    axes[i] = one.axes[1]
  end
  on.left = on.left + canvas.tick_room(up)
  local across = scale.for_axes(axes, on:ticks_across(), drawn.log_x)
  on:grid_up(up)
  local draw = drawn.has_means and draw_means or #drawn.series > 1 and draw_outline or draw_bars
  local function y(value) return on:y(up, value) end
  for i, one in ipairs(drawn.series) do
    local x = scale.places_of(axes[i])
    for j, edge in ipairs(x) do
      x[j] = on:x(across, edge)
    end
    if #x > 0 then draw(on, drawn, one, x, y, canvas.COLOURS[i]) end
    if one.errors then
      draw_errors(on, one, x, y, draw == draw_bars and canvas.INK or canvas.COLOURS[i])
    end
  end
  on:axes(across, up, drawn.xlabel, drawn.ylabel or drawn.quantity)
end
