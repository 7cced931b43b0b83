-- Pictures in SVG.
local figure = require("binwise.plot.figure")
local labels = require("binwise.plot.labels")
local scale = require("binwise.plot.scale")
local text = require("binwise.text")

local svg = {}

local INK, FAINT, GRID, BAR = "#222222", "#666666", "#e4e4e4", "#3b6fb6"
-- Light to dark, so that it reads in grey too.
local RAMP =
  { { 244, 248, 214 }, { 160, 216, 178 }, { 62, 170, 190 }, { 40, 96, 168 }, { 16, 28, 88 } }
local MOST_BARS, MOST_CELLS_A_SIDE, BAR_STEPS = 2048, 256, 64

---The picture so far, and its plotting area.
---@class binwise.Canvas
---@field left number
---@field right number
---@field top number
---@field bottom number
local Canvas = {}
Canvas.__index = Canvas

function Canvas:add(format, ...) table.insert(self, format:format(...)) end

function Canvas:box(x1, y1, x2, y2, fill)
  self:add(
    '<rect x="%.2f" y="%.2f" width="%.2f" height="%.2f" fill="%s"/>',
    math.min(x1, x2),
    math.min(y1, y2),
    math.abs(x2 - x1),
    math.abs(y2 - y1),
    fill
  )
end

-- A viewer shows the title when the pointer is on the box.
function Canvas:titled_box(bin, amount, ...)
  self:add("<g><title>%s: %s</title>", bin, figure.show(amount))
  self:box(...)
  self:add("</g>")
end

function Canvas:line(x1, y1, x2, y2, stroke)
  self:add('<line x1="%.2f" y1="%.2f" x2="%.2f" y2="%.2f" stroke="%s"/>', x1, y1, x2, y2, stroke)
end

function Canvas:text(x, y, anchor, words, attributes)
  self:add(
    '<text x="%.2f" y="%.2f" text-anchor="%s"%s>%s</text>',
    x,
    y,
    anchor,
    attributes or "",
    text.xml(words)
  )
end

function Canvas:upright_text(x, words)
  local y = (self.top + self.bottom) / 2
  self:text(
    x,
    y,
    "middle",
    text.shortened(words, math.floor((self.bottom - self.top) / 6)),
    (' transform="rotate(-90 %.2f %.2f)"'):format(x, y)
  )
end

function Canvas:x(along, value) return self.left + along.share(value) * (self.right - self.left) end

function Canvas:y(along, value) return self.bottom - along.share(value) * (self.bottom - self.top) end

local function tick_room(along)
  local widest = 1
  for _, tick in ipairs(along.ticks) do
    widest = math.max(widest, #tick.text)
  end
  return 7 * widest
end

-- The edges as drawn, and their scale. An infinite bin gets a finite share; ids sit mid-bar.
local function place_axis(axis, most_ticks)
  local edges = (axis.kind == "integer" and axis.edges - 0.5 or axis.edges):totable()
  local lo, hi = math.huge, -math.huge
  for _, edge in ipairs(edges) do
    if math.abs(edge) < math.huge then
      lo, hi = math.min(lo, edge), math.max(hi, edge)
    end
  end
  if lo > hi then
    lo, hi = 0, 0
  end
  local extra = lo < hi and hi / 10 - lo / 10 or math.max(1, math.abs(hi))
  if edges[1] == -math.huge or lo == hi then lo = math.max(lo - extra, -1e308) end
  if edges[#edges] == math.huge or lo == hi then hi = math.min(hi + extra, 1e308) end
  return edges, scale.new(lo, hi, most_ticks, axis.kind)
end

local function amount_scale(drawn, canvas)
  local least, greatest = figure.extent(drawn)
  local is_whole = drawn.values:floor():eq(drawn.values):min()
  return scale.for_amounts(
    least,
    greatest,
    math.ceil((canvas.bottom - canvas.top) / 56),
    drawn.log and "log" or is_whole and "integer" or nil
  )
end

local function draw_axes(canvas, across, up, xlabel, ylabel)
  canvas:line(canvas.left, canvas.bottom, canvas.right, canvas.bottom, INK)
  canvas:line(canvas.left, canvas.top, canvas.left, canvas.bottom, INK)
  for _, tick in ipairs(across.ticks) do
    local x = canvas:x(across, tick.value)
    canvas:line(x, canvas.bottom, x, canvas.bottom + 5, INK)
    canvas:text(x, canvas.bottom + 19, "middle", tick.text)
  end
  for _, tick in ipairs(up.ticks) do
    local y = canvas:y(up, tick.value)
    canvas:line(canvas.left - 5, y, canvas.left, y, INK)
    canvas:text(canvas.left - 8, y + 4, "end", tick.text)
  end
  if xlabel then
    canvas:text(
      (canvas.left + canvas.right) / 2,
      canvas.bottom + 39,
      "middle",
      text.shortened(xlabel, math.floor((canvas.right - canvas.left) / 7))
    )
  end
  if ylabel then canvas:upright_text(18, ylabel) end
end

local function ticks_across(canvas) return math.ceil((canvas.right - canvas.left) / 80) end

local function draw_bars(canvas, drawn)
  figure.coarsen(drawn, 1, MOST_BARS)
  local up = amount_scale(drawn, canvas)
  canvas.left = canvas.left + tick_room(up)
  local edges, across = place_axis(drawn.axes[1], ticks_across(canvas))
  for _, tick in ipairs(up.ticks) do
    canvas:line(canvas.left, canvas:y(up, tick.value), canvas.right, canvas:y(up, tick.value), GRID)
  end
  local bins = labels.bins(drawn, 1)
  canvas:add('<g shape-rendering="%s">', #edges <= 257 and "crispEdges" or "auto")
  for i, value in ipairs(drawn.values:totable()) do
    local from, to = canvas:x(across, edges[i]), canvas:x(across, edges[i + 1])
    local gap = to - from >= 6 and 0.5 or 0
    if value > 0 or value < 0 then
      canvas:titled_box(
        bins[i],
        value,
        from + gap,
        canvas:y(up, 0),
        to - gap,
        canvas:y(up, value),
        BAR
      )
    end
  end
  canvas:add("</g>")
  draw_axes(canvas, across, up, drawn.xlabel, drawn.ylabel or drawn.quantity)
end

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

local function draw_colour_bar(canvas, shades, quantity)
  local left, height = canvas.right + 16, canvas.bottom - canvas.top
  canvas:add('<g shape-rendering="crispEdges">')
  for step = 1, BAR_STEPS do
    local y = canvas.bottom - height * step / BAR_STEPS
    canvas:box(left, y, left + 14, y + height / BAR_STEPS, colour((step - 0.5) / BAR_STEPS))
  end
  canvas:add("</g>")
  for _, tick in ipairs(shades.ticks) do
    local y = canvas:y(shades, tick.value)
    canvas:line(left + 14, y, left + 18, y, INK)
    canvas:text(left + 21, y + 4, "start", tick.text)
  end
  canvas:upright_text(left + 40 + tick_room(shades), quantity)
end

local function draw_heat_map(canvas, drawn)
  figure.coarsen(drawn, 1, MOST_CELLS_A_SIDE)
  figure.coarsen(drawn, 2, MOST_CELLS_A_SIDE)
  local shades = amount_scale(drawn, canvas)
  local y_edges, up = place_axis(drawn.axes[2], math.ceil((canvas.bottom - canvas.top) / 48))
  canvas.left = canvas.left + tick_room(up)
  canvas.right = math.max(canvas.right - 36 - tick_room(shades), canvas.left + 20)
  local x_edges, across = place_axis(drawn.axes[1], ticks_across(canvas))
  local x_bins, y_bins = labels.bins(drawn, 1), labels.bins(drawn, 2)
  canvas:add('<g shape-rendering="crispEdges">')
  for i, column in ipairs(drawn.values:totable()) do
    local from, to = canvas:x(across, x_edges[i]), canvas:x(across, x_edges[i + 1])
    for j, value in ipairs(column) do
      if value > 0 or (value < 0 and not drawn.log) then
        canvas:titled_box(
          x_bins[i] .. " × " .. y_bins[j],
          value,
          from,
          canvas:y(up, y_edges[j]),
          to,
          canvas:y(up, y_edges[j + 1]),
          colour(shades.share(value))
        )
      end
    end
  end
  canvas:add("</g>")
  draw_axes(canvas, across, up, drawn.xlabel, drawn.ylabel)
  draw_colour_bar(canvas, shades, drawn.quantity)
end

---@param drawn binwise.Figure
---@param width integer
---@param height integer
---@return string
function svg.draw(drawn, width, height)
  local canvas = setmetatable(
    { left = 40, right = width - 30, top = drawn.title and 54 or 34, bottom = height - 52 },
    Canvas
  )
  canvas:add(
    '<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="%s">',
    width,
    height,
    width,
    height,
    INK
  )
  canvas:box(0, 0, width, height, "#ffffff")
  local draw = #drawn.axes == 1 and draw_bars or draw_heat_map
  draw(canvas, drawn)
  if drawn.title then
    canvas:text(
      width / 2,
      24,
      "middle",
      text.shortened(drawn.title, math.floor(width / 9)),
      ' font-size="16"'
    )
  end
  local remarks = {}
  remarks[#remarks + 1] = drawn.summary
  remarks[#remarks + 1] = drawn.note
  canvas:text(
    canvas.right,
    canvas.top - 10,
    "end",
    table.concat(remarks, "; "),
    (' font-size="11" fill="%s"'):format(FAINT)
  )
  canvas:add("</svg>\n")
  return table.concat(canvas, "\n")
end

return svg
