-- One category axis in SVG. Its bars lie on their sides, so that names have room.
local canvas = require("binwise.plot.canvas")
local figure = require("binwise.plot.figure")
local labels = require("binwise.plot.labels")
local scale = require("binwise.plot.scale")

local LEAST_ROW, LEAST_BAR, THICKEST_BAR = 14, 5, 36

-- Its marks are `offset` below the middle of each row.
local function draw_series(on, drawn, one, rows, across, offset, thickness, colour)
  local names, spread = one.axes[1].names, one.errors and one.errors:totable() or {}
  for i, value in ipairs(one.values:totable()) do
    local x, y = on:x(across, value), on:y(rows, i - 0.5) + offset
    local title = labels.title(one, names[i], value, spread[i])
    if figure.shows(drawn, value) and drawn.has_means then
      on:titled(title, on.dot, x, y, colour)
    elseif figure.shows(drawn, value) then
      on:titled(title, on.box, on:x(across, 0), y - thickness / 2, x, y + thickness / 2, colour)
    end
    if spread[i] and spread[i] > 0 then
      local from, to = on:x(across, value - spread[i]), on:x(across, value + spread[i])
      on:line(from, y, to, y, drawn.has_means and colour or canvas.INK)
    end
  end
end

---@param on binwise.Canvas
---@param drawn binwise.Figure
return function(on, drawn)
  local height, count = on.bottom - on.top, #drawn.series
  figure.fit(drawn, 1, math.max(math.floor(height / math.max(LEAST_ROW, LEAST_BAR * count)), 1))
  local names = drawn.series[1].axes[1].names --[=[@as string[]]=]
  local rows = scale.for_names(names, (on.right - on.left) / 3 / canvas.CHARACTER, true)
  on.left = on.left + canvas.tick_room(rows)
  local across = canvas.value_scale(drawn, on:ticks_across())
  on:grid_across(across)
  local thickness = math.min(0.8 * height / #names / count, THICKEST_BAR)
  for i, one in ipairs(drawn.series) do
    draw_series(
      on,
      drawn,
      one,
      rows,
      across,
      (i - (count + 1) / 2) * thickness,
      thickness,
      canvas.COLOURS[i]
    )
  end
  on:axes(across, rows, drawn.ylabel or drawn.quantity, drawn.xlabel)
end
