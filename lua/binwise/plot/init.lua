-- bw.plot: pictures of a histogram of one or two axes, as strings.
local check = require("binwise.check")
local errors = require("binwise.errors")
local figure = require("binwise.plot.figure")
local svg = require("binwise.plot.svg")
local terminal = require("binwise.plot.terminal")

---@class binwise.PlotOptions
---@field width? integer in characters or pixels
---@field height? integer of an SVG, in pixels
---@field title? string
---@field xlabel? string the first axis's label by default
---@field ylabel? string
---@field log? boolean counts on a log scale
---@field density? boolean an accumulator's density in place of its counts

---@class binwise.plot
local plot = {}

local plot_options = check.options("width", "height", "title", "xlabel", "ylabel", "log", "density")

local function size(name, value, default, least)
  value = check.integer(name, check.default(value, default))
  if value < least or value > 10000 then
    errors.fail("%s must be from %d to 10000, got %s", name, least, errors.show(value))
  end
  return value
end

local function figure_and_options(first, second, third)
  local is_accumulator = type(first) == "table" and first.axes ~= nil
  local options = plot_options(is_accumulator and check.default(second, {}) or third)
  local drawn = is_accumulator
      and figure.of_accumulator(first, check.boolean("density", options.density))
    or figure.of_counts(first, second)
  for _, name in ipairs({ "title", "xlabel", "ylabel" }) do
    if type(options[name]) ~= "nil" then drawn[name] = check.string(name, options[name]) end
  end
  drawn.log = check.boolean("log", options.log)
  return drawn, options
end

---Bars, or a shaded grid for two axes.
---@param h binwise.Accumulator|binwise.TensorLike an accumulator; or counts, followed by their edges
---@param ... any then binwise.PlotOptions
---@return string
function plot.text(h, ...)
  local drawn, options = figure_and_options(h, ...)
  return terminal.draw(drawn, size("width", options.width, 80, 20))
end

---Bars, or a heat map for two axes.
---@param h binwise.Accumulator|binwise.TensorLike an accumulator; or counts, followed by their edges
---@param ... any then binwise.PlotOptions
---@return string
function plot.svg(h, ...)
  local drawn, options = figure_and_options(h, ...)
  return svg.draw(
    drawn,
    size("width", options.width, 720, 280),
    size("height", options.height, 440, 200)
  )
end

return errors.publish(plot, "plot.", plot)
