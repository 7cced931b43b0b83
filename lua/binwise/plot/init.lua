-- bw.plot: pictures of histograms and profiles of one or two axes, as strings.
local check = require("binwise.check")
local errors = require("binwise.errors")
local figure = require("binwise.plot.figure")
local svg = require("binwise.plot.svg")
local terminal = require("binwise.plot.terminal")
local text = require("binwise.text")

---@class binwise.PlotOptions
---@field width? integer in characters or pixels
---@field height? integer of an SVG, in pixels
---@field title? string
---@field xlabel? string the first axis's label by default
---@field ylabel? string
---@field log? boolean counts on a log scale
---@field log_x? boolean in an SVG of bars or means, the bins on a log scale whatever their axis
---@field density? boolean an accumulator's density in place of its counts
---@field errors? boolean standard errors; by default only means have them
---@field note? string a remark beside the totals
---@field top? integer how many of the largest categories to draw; as many as fit by default
---@field labels? string[] the legend, for an array of accumulators

---@class binwise.plot
local plot = {}

local plot_options = check.options(
  "width",
  "height",
  "title",
  "xlabel",
  "ylabel",
  "log",
  "log_x",
  "density",
  "errors",
  "labels",
  "note",
  "top"
)

local function size(name, value, default, least)
  value = check.integer(name, check.default(value, default))
  if value < least or value > 10000 then
    errors.fail("%s must be from %d to 10000, got %s", name, least, errors.show(value))
  end
  return value
end

local function is_accumulator(value) return type(value) == "table" and value.axes ~= nil end

local function check_labels(labels, count)
  if type(labels) == "nil" then return nil end
  if #check.array("labels", labels) ~= count or count == 0 then
    errors.fail(
      "labels must be one for each of an array of accumulators, got %d for %d",
      #labels,
      count
    )
  end
  for _, label in ipairs(labels) do
    check.string("a label", label)
  end
  return labels
end

local function figure_and_options(has_category_grids, first, second, third)
  local is_array = type(first) == "table" and is_accumulator(first[1])
  for _, other in ipairs(is_array and check.array("h", first) or {}) do
    if not is_accumulator(other) then
      errors.fail("h must hold only accumulators, got %s", errors.show(other))
    end
  end
  local options =
    plot_options((is_array or is_accumulator(first)) and check.default(second, {}) or third)
  local wanted = {
    density = check.boolean("density", options.density),
    labels = check_labels(options.labels, is_array and #first or 0),
    has_category_grids = has_category_grids,
  }
  if type(options.errors) ~= "nil" then wanted.errors = check.boolean("errors", options.errors) end
  local drawn = is_array and figure.of_accumulators(first, wanted)
    or is_accumulator(first) and figure.of_accumulator(first, wanted)
    or figure.of_counts(first, second, wanted)
  for _, name in ipairs({ "title", "xlabel", "ylabel" }) do
    if type(options[name]) ~= "nil" then drawn[name] = check.string(name, options[name]) end
  end
  if type(options.note) ~= "nil" then
    figure.add_note(drawn, text.printable(check.string("note", options.note)))
  end
  drawn.top = size("top", options.top, 10000, 1)
  drawn.log = check.boolean("log", options.log)
  drawn.log_x = check.boolean("log_x", options.log_x)
  return drawn, options
end

---Bars, points for means, or a shaded grid for two numeric axes.
---@param h binwise.Accumulator|binwise.Accumulator[]|binwise.TensorLike one or several; or counts, followed by their edges
---@param ... any then binwise.PlotOptions
---@return string
function plot.text(h, ...)
  local drawn, options = figure_and_options(false, h, ...)
  return terminal.draw(drawn, size("width", options.width, 80, 20))
end

---Bars, outlines for several series, points for means, or a heat map for two axes of one sort.
---@param h binwise.Accumulator|binwise.Accumulator[]|binwise.TensorLike one or several; or counts, followed by their edges
---@param ... any then binwise.PlotOptions
---@return string
function plot.svg(h, ...)
  local drawn, options = figure_and_options(true, h, ...)
  return svg.draw(
    drawn,
    size("width", options.width, 720, 280),
    size("height", options.height, 440, 200)
  )
end

return errors.publish(plot, "plot.", plot)
