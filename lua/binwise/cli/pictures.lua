-- The command's pictures of a histogram, and what they say of values that fell outside it.
local bw = require("binwise")
local categories = require("binwise.cli.categories")
local console = require("binwise.cli.console")
local figure = require("binwise.plot.figure")
local flow = require("binwise.plot.flow")
local series = require("binwise.plot.series")

local pictures = {}

local MOST_PANELS, PANEL_WIDTH, PANEL_HEIGHT = 10, 720, 440

---How much lay below each axis, and how much above.
---@param h binwise.Accumulator
---@return string? # nil if nothing did
function pictures.outside(h)
  local axes, sides, parts = h:axes(), flow.sides(h), {}
  local groups = categories.count_group_axes(axes)
  for k, axis in ipairs(axes) do
    local where = #axes - groups > 1 and " in " .. (axis.label or ("axis %d"):format(k - groups))
      or ""
    for _, word in ipairs(axis.kind == "category" and {} or { "below", "above" }) do
      local amount = sides[k][word]
      if amount ~= 0 then
        parts[#parts + 1] = ("%s %s%s"):format(figure.show(amount), word, where)
      end
    end
  end
  return #parts > 0 and "outside: " .. table.concat(parts, ", ") or nil
end

local function options_for(h, given, title)
  local notes = { pictures.outside(h) }
  if given.mean then table.insert(notes, 1, ("means of %s"):format(given.mean)) end
  return {
    title = title,
    log = given.log_counts,
    density = given.density,
    top = given.top and math.min(given.top, 10000),
    note = #notes > 0 and table.concat(notes, "; ") or nil,
  }
end

-- Two axes in groups make a picture for each of the largest groups.
local function panels_of(h, given)
  local axes = h:axes()
  if not (#axes == 3 and categories.is_group(axes[1]) and axes[1].bins > 0) then
    return { { h, options_for(h, given, given.title) } }
  end
  local panels, groups = {}, h:categories(1)
  local cut = #groups > MOST_PANELS
      and (" (of the %d largest of %d groups)"):format(MOST_PANELS, #groups)
    or ""
  for i, number in ipairs(series.largest(h:project(1):counts():totable(), MOST_PANELS)) do
    local part, name = h:at(1, groups[number]), figure.group_name(groups[number])
    local title = ("%s: %s%s"):format(given.title or axes[1].label or "group", name, cut)
    panels[i] = { part, options_for(part, given, title) }
  end
  return panels
end

---@param h binwise.Accumulator
---@param given table the command's arguments
---@return string
function pictures.text(h, given)
  local drawn = {}
  for i, panel in ipairs(panels_of(h, given)) do
    panel[2].width = console.width()
    drawn[i] = #panel[1]:axes() > 2 and tostring(h) or bw.plot.text(panel[1], panel[2])
  end
  return table.concat(drawn, "\n\n") .. "\n"
end

---@param h binwise.Accumulator
---@param given table
---@return string
function pictures.svg(h, given)
  local drawn = {}
  for i, panel in ipairs(panels_of(h, given)) do
    panel[2].width, panel[2].height = PANEL_WIDTH, PANEL_HEIGHT
    drawn[i] = bw.plot.svg(panel[1], panel[2])
  end
  if #drawn == 1 then return drawn[1] end
  for i, svg in ipairs(drawn) do
    drawn[i] = ('<g transform="translate(0 %d)">\n%s</g>\n'):format((i - 1) * PANEL_HEIGHT, svg)
  end
  return ('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d">\n%s</svg>\n'):format(
    PANEL_WIDTH,
    #drawn * PANEL_HEIGHT,
    table.concat(drawn)
  )
end

return pictures
