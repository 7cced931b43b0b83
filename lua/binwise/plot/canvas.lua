-- An SVG picture as it is being drawn: its shapes, its text and its axes.
local figure = require("binwise.plot.figure")
local scale = require("binwise.plot.scale")
local text = require("binwise.text")

local INK, GRID = "#222222", "#e4e4e4"

local canvas = {
  INK = INK,
  FAINT = "#666666",
  CHARACTER = 7, -- about how many pixels wide one is
  -- Neighbours differ in lightness as well as hue, and no red is next to a green.
  -- stylua: ignore
  COLOURS = {
    "#3b6fb6", "#e8891c", "#1b9e87", "#8e4fa8", "#c9413b",
    "#63b3e0", "#8a5a3c", "#e07bb5", "#9a9c24", "#555555",
  },
}

---The picture so far, and its plotting area.
---@class binwise.Canvas
---@field left number
---@field right number
---@field top number
---@field bottom number
local Canvas = {}
Canvas.__index = Canvas

---@param width integer
---@param height integer
---@param top number
---@return binwise.Canvas
function canvas.new(width, height, top)
  local on =
    setmetatable({ left = 40, right = width - 30, top = top, bottom = height - 52 }, Canvas)
  on:add(
    '<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="%s">',
    width,
    height,
    width,
    height,
    INK
  )
  on:box(0, 0, width, height, "#ffffff")
  return on
end

-- Shapes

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

function Canvas:dot(x, y, fill)
  self:add('<circle cx="%.2f" cy="%.2f" r="3" fill="%s"/>', x, y, fill)
end

function Canvas:line(x1, y1, x2, y2, stroke)
  self:add('<line x1="%.2f" y1="%.2f" x2="%.2f" y2="%.2f" stroke="%s"/>', x1, y1, x2, y2, stroke)
end

---A viewer shows the title when the pointer is on the shape.
---@param title string
---@param shape function a method, whose arguments follow
function Canvas:titled(title, shape, ...)
  self:add("<g><title>%s</title>", text.xml(title))
  shape(self, ...)
  self:add("</g>")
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

function Canvas:turned_text(x, y, anchor, words, degrees)
  self:text(x, y, anchor, words, (' transform="rotate(%d %.2f %.2f)"'):format(degrees, x, y))
end

function Canvas:upright_text(x, words)
  local shortened = text.shortened(words, math.floor((self.bottom - self.top) / 6))
  self:turned_text(x, (self.top + self.bottom) / 2, "middle", shortened, -90)
end

-- Axes

function Canvas:x(along, value) return self.left + along.share(value) * (self.right - self.left) end

function Canvas:y(along, value) return self.bottom - along.share(value) * (self.bottom - self.top) end

function Canvas:ticks_across() return math.ceil((self.right - self.left) / 80) end

function Canvas:ticks_up(spacing) return math.ceil((self.bottom - self.top) / spacing) end

---The width of a scale's widest tick.
---@param along binwise.Scale
---@return number
function canvas.tick_room(along)
  local widest = 1
  for _, tick in ipairs(along.ticks) do
    widest = math.max(widest, text.width(tick.text))
  end
  return canvas.CHARACTER * widest
end

---The scale for a figure's values.
---@param drawn binwise.Figure
---@param most integer ticks
---@return binwise.Scale
---@return boolean are_whole
function canvas.value_scale(drawn, most)
  local least, greatest = figure.extent(drawn)
  if drawn.has_means and not drawn.log then return scale.around(least, greatest, most), false end
  local are_whole = not drawn.has_means
  for _, one in ipairs(drawn.series) do
    are_whole = are_whole
      and (one.values:numel() == 0 or one.values:floor():eq(one.values):min() == true)
  end
  return scale.for_amounts(
    least,
    greatest,
    most,
    drawn.log and "log" or are_whole and "integer" or nil
  ),
    are_whole
end

function Canvas:grid_across(across)
  for _, tick in ipairs(across.ticks) do
    self:line(self:x(across, tick.value), self.top, self:x(across, tick.value), self.bottom, GRID)
  end
end

function Canvas:grid_up(up)
  for _, tick in ipairs(up.ticks) do
    self:line(self.left, self:y(up, tick.value), self.right, self:y(up, tick.value), GRID)
  end
end

---@param across binwise.Scale
---@param up binwise.Scale
---@param xlabel? string
---@param ylabel? string
---@param slant? number the height kept free for ticks across, which then slant
function Canvas:axes(across, up, xlabel, ylabel, slant)
  self:line(self.left, self.bottom, self.right, self.bottom, INK)
  self:line(self.left, self.top, self.left, self.bottom, INK)
  for _, tick in ipairs(across.ticks) do
    local x = self:x(across, tick.value)
    self:line(x, self.bottom, x, self.bottom + 5, INK)
    if slant then
      self:turned_text(x + 3, self.bottom + 15, "end", tick.text, -45)
    else
      self:text(x, self.bottom + 19, "middle", tick.text)
    end
  end
  for _, tick in ipairs(up.ticks) do
    local y = self:y(up, tick.value)
    self:line(self.left - 5, y, self.left, y, INK)
    self:text(self.left - 8, y + 4, "end", tick.text)
  end
  if xlabel then
    self:text(
      (self.left + self.right) / 2,
      self.bottom + 39 + (slant or 0),
      "middle",
      text.shortened(xlabel, math.floor((self.right - self.left) / 7))
    )
  end
  if ylabel then self:upright_text(18, ylabel) end
end

return canvas
