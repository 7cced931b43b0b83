-- Two axes in SVG: a heat map, with its colour bar.
local canvas = require("binwise.plot.canvas")
local figure = require("binwise.plot.figure")
local labels = require("binwise.plot.labels")
local scale = require("binwise.plot.scale")

-- Light to dark, so that it reads in grey too.
local RAMP =
  { { 244, 248, 214 }, { 160, 216, 178 }, { 62, 170, 190 }, { 40, 96, 168 }, { 16, 28, 88 } }
local MOST_CELLS_A_SIDE, BAR_STEPS, LEAST_NAMED_CELL = 256, 64, 18

local function colour(share)
  local position = share * (#RAMP - 1)
  local stop = math.min(math.floor(position), #RAMP - 2)
  local channels = {}
  for c = 1, 3 do
    local from, to = RAMP[stop + 1][c], RAMP[stop + 2][c]
    channels[c] = math.floor(from + (to - from) * (position - stop) + 0.5)
  end
  return ("#%02x%02x%02x"):format(unpack(channels))
end

local function draw_colour_bar(on, shades, quantity)
  local left, height = on.right + 16, on.bottom - on.top
  on:add('<g shape-rendering="crispEdges">')
  for step = 1, BAR_STEPS do
    local y = on.bottom - height * step / BAR_STEPS
    on:box(left, y, left + 14, y + height / BAR_STEPS, colour((step - 0.5) / BAR_STEPS))
  end
  on:add("</g>")
  for _, tick in ipairs(shades.ticks) do
    local y = on:y(shades, tick.value)
    on:line(left + 14, y, left + 18, y, canvas.INK)
    on:text(left + 21, y + 4, "start", tick.text)
  end
  on:upright_text(left + 40 + canvas.tick_room(shades), quantity)
end

-- No count lies between 0 and 1, so no colour is spent there.
local function shade_scale(on, drawn)
  local shades, are_whole = canvas.value_scale(drawn, on:ticks_up(56))
  if not (drawn.log and are_whole) then return shades end
  local _, greatest = figure.extent(drawn)
  return scale.for_amounts(10, math.max(greatest, 10), on:ticks_up(56), "log")
end

local function draw_cells(on, drawn, across, up, shades)
  local one = drawn.series[1]
  local x, y = scale.places_of(one.axes[1]), scale.places_of(one.axes[2])
  local x_bins, y_bins = labels.bins(drawn, one.axes[1]), labels.bins(drawn, one.axes[2])
  on:add('<g shape-rendering="crispEdges">')
  for i, column in ipairs(one.values:totable()) do
    local from, to = on:x(across, x[i]), on:x(across, x[i + 1])
    for j, value in ipairs(column) do
      if figure.shows(drawn, value) then
        local title = labels.title(one, x_bins[i] .. " × " .. y_bins[j], value)
        on:titled(
          title,
          on.box,
          from,
          on:y(up, y[j]),
          to,
          on:y(up, y[j + 1]),
          colour(shades.share(value))
        )
      end
    end
  end
  on:add("</g>")
end

---@param on binwise.Canvas
---@param drawn binwise.Figure
return function(on, drawn)
  local one, width, height = drawn.series[1], on.right - on.left, on.bottom - on.top
  local is_named = one.axes[1].kind == "category" -- and then so is the other
  figure.fit(drawn, 1, is_named and math.floor(0.6 * width / LEAST_NAMED_CELL) or MOST_CELLS_A_SIDE)
  figure.fit(
    drawn,
    2,
    is_named and math.floor(0.8 * height / LEAST_NAMED_CELL) or MOST_CELLS_A_SIDE
  )
  local shades = shade_scale(on, drawn)
  local up = is_named and scale.for_names(one.axes[2].names, width / 4 / canvas.CHARACTER, true)
    or scale.for_axes({ one.axes[2] }, on:ticks_up(48))
  on.left = on.left + canvas.tick_room(up)
  on.right = math.max(on.right - 36 - canvas.tick_room(shades), on.left + 20)
  local across = is_named and scale.for_names(one.axes[1].names, height / 2.5 / canvas.CHARACTER)
    or scale.for_axes({ one.axes[1] }, on:ticks_across())
  local is_crowded = is_named and canvas.tick_room(across) * #across.ticks > on.right - on.left
  local slant = is_crowded and 0.7 * canvas.tick_room(across) or nil
  on.bottom = on.bottom - (slant or 0)
  draw_cells(on, drawn, across, up, shades)
  on:axes(across, up, drawn.xlabel, drawn.ylabel, slant)
  draw_colour_bar(on, shades, drawn.quantity)
end
