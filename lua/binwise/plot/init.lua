-- bw.plot: pictures of histograms, profiles and frames, as strings.
local check = require("binwise.check")
local errors = require("binwise.errors")
local figure = require("binwise.plot.figure")
local flow = require("binwise.plot.flow")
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
---@field outside? boolean adds how much lay below each axis, and how much above
---@field keys? integer how many of a frame's first columns name its bars; all before `value` by default
---@field value? string the column of a frame that gives its bars; the one after the keys, or the last
---@field spread? string a column of errors, which makes them points
---@field totals? binwise.Accumulator for a frame, says how much was counted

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
  "top",
  "outside",
  "keys",
  "value",
  "spread",
  "totals"
)

local function size(name, value, default, least)
  value = check.integer(name, check.default(value, default))
  if value < least or value > 10000 then
    errors.fail("%s must be from %d to 10000, got %s", name, least, errors.show(value))
  end
  return value
end

local function is_accumulator(value) return type(value) == "table" and value.axes ~= nil end

local function is_frame(value) return type(value) == "table" and value.chunks ~= nil end

-- Loading modules is a good part of a short run, so each picture loads only its own.
local function part(name) return require("binwise.plot." .. name) end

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
  local options = plot_options(
    (is_array or is_accumulator(first) or is_frame(first)) and check.default(second, {}) or third
  )
  if type(options.totals) ~= "nil" and not is_accumulator(options.totals) then
    errors.fail("totals must be an accumulator, got %s", errors.show(options.totals))
  end
  local wanted = {
    density = check.boolean("density", options.density),
    labels = check_labels(options.labels, is_array and #first or 0),
    has_category_grids = has_category_grids,
  }
  if type(options.errors) ~= "nil" then wanted.errors = check.boolean("errors", options.errors) end
  local drawn = is_array and figure.of_accumulators(first, wanted)
    or is_accumulator(first) and figure.of_accumulator(first, wanted)
    or is_frame(first) and part("frame_bars")(first, options)
    or figure.of_counts(first, second, wanted)
  for _, name in ipairs({ "title", "xlabel", "ylabel" }) do
    if type(options[name]) ~= "nil" then drawn[name] = check.string(name, options[name]) end
  end
  if type(options.note) ~= "nil" then
    figure.add_note(drawn, text.printable(check.string("note", options.note)))
  end
  if check.boolean("outside", options.outside) and is_accumulator(first) then
    local note = flow.describe_sides(first)
    if note then drawn.notes[#drawn.notes + 1] = text.printable(note) end
  end
  drawn.top = size("top", options.top, 10000, 1)
  drawn.log = check.boolean("log", options.log)
  drawn.log_x = check.boolean("log_x", options.log_x)
  return drawn, options
end

-- Groups of two axes make a picture for each of the largest groups.
local function draw_panels(draw, h, second, third)
  if not is_accumulator(h) or #h:axes() <= 2 then return { draw(h, second, third) } end
  local drawn = {}
  for i, panel in ipairs(part("groups").panels(h, plot_options(second).title)) do
    drawn[i] = draw(panel.h, second, nil, panel.title)
  end
  return drawn
end

local function draw_text(h, second, third, title)
  local drawn, options = figure_and_options(false, h, second, third)
  drawn.title = title or drawn.title
  return part("terminal").draw(drawn, size("width", options.width, 80, 20))
end

local function draw_svg(h, second, third, title)
  local drawn, options = figure_and_options(true, h, second, third)
  drawn.title = title or drawn.title
  local width, height =
    size("width", options.width, 720, 280), size("height", options.height, 440, 200)
  return part("svg").draw(drawn, width, height)
end

---Bars, points for means, or a shaded grid for two numeric axes.
---@param h binwise.Accumulator|binwise.Accumulator[]|binwise.Frame|binwise.TensorLike one or several; or counts, followed by their edges
---@param ... any then binwise.PlotOptions
---@return string
function plot.text(h, ...) return table.concat(draw_panels(draw_text, h, ...), "\n\n") end

---Bars, outlines for several series, points for means, or a heat map for two axes of one sort.
---@param h binwise.Accumulator|binwise.Accumulator[]|binwise.Frame|binwise.TensorLike one or several; or counts, followed by their edges
---@param ... any then binwise.PlotOptions
---@return string
function plot.svg(h, ...) return plot.stack(draw_panels(draw_svg, h, ...)) end

---Pictures in SVG that binwise has drawn, one under another.
---@param pictures string[]
---@return string
function plot.stack(pictures)
  if #check.array("pictures", pictures) == 1 then return check.string("a picture", pictures[1]) end
  local parts, widest, top = {}, 0, 0
  for i, picture in ipairs(pictures) do
    local width, height =
      check.string("a picture", picture):match('^<svg [^>]-width="(%d+)" height="(%d+)"')
    if not width then errors.fail("a picture must be SVG that binwise has drawn") end
    parts[i] = ('<g transform="translate(0 %d)">\n%s</g>\n'):format(top, picture)
    widest, top = math.max(widest, tonumber(width)), top + height
  end
  local outer = '<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d">\n%s</svg>\n'
  return outer:format(widest, top, table.concat(parts))
end

---The rows of a frame, lined up.
---@param f binwise.Frame
---@param options? binwise.TableOptions
---@return string
function plot.table(f, options)
  if not is_frame(f) then errors.fail("f must be a frame, got %s", errors.show(f)) end
  return part("table")(f, options)
end

---How much an accumulator has counted, and how much lies outside its bins or is missing.
---@param h binwise.Accumulator
---@return string
---@return boolean has_left_out whether any point is in no bin, or has no sample
function plot.summary(h)
  if not is_accumulator(h) then errors.fail("h must be an accumulator, got %s", errors.show(h)) end
  local summary = table.concat({ figure.summary({ h }), flow.describe_sides(h) }, "; ")
  return text.printable(summary), flow.is_filled(h) or h:kind() == "profile" and h:missing() > 0
end

return errors.publish(plot, "plot.", plot)
