-- Accumulators whose first axes are groups, as `f:histogram` makes them with `by`.
local bw = require("binwise.calls")
local figure = require("binwise.plot.figure")
local keys = require("binwise.keys")
local series = require("binwise.plot.series")

local groups = {}

local MOST_PANELS = 10

---How many of the first axes are of groups.
---@param axes binwise.Axis[]
---@return integer
function groups.count_axes(axes)
  for k, axis in ipairs(axes) do
    local is_group = axis.kind == "category" and (axis.name or ""):find("^group%d*$")
    if k == #axes or not is_group then return k - 1 end
  end
  return 0
end

-- The names of the combinations that occur, and the offsets of their slots.
local function combinations(h, count)
  local numbers, listed, names, slots, is_used =
    bw.arange(1, count + 1):totable(), {}, {}, { 0 }, {}
  for k = 1, count do
    listed[k] = series.names_of(h:categories(k))
  end
  for i, cell in ipairs(h:project(unpack(numbers)):counts():to("cpu"):nonzero():totable()) do
    local parts, slot, stride = {}, 0, 1
    for k = count, 1, -1 do
      local bin = cell % #listed[k] + 1
      parts[k], cell = figure.group_name(listed[k][bin]), math.floor(cell / #listed[k])
      slot, stride = slot + bin * stride, stride * (#listed[k] + 3)
    end
    names[i], slots[i + 1] = table.concat(parts, ", "), slot
    while is_used[names[i]] do -- as "a, b" and "c" read like "a" and "b, c"
      names[i] = names[i] .. " "
    end
    is_used[names[i]] = true
  end
  return names, table.move({ 0, 0 }, 1, 2, #slots + 1, slots)
end

local function with_one_group_axis(h, count)
  local axes, slots, labels = h:axes(), h:slots(), {}
  local names, sources = combinations(h, count)
  for _, field in ipairs(keys.names(slots)) do
    local shape = { -1, unpack(slots[field]:shape(), count + 1) }
    slots[field] = slots[field]:to("cpu"):reshape(shape):take(sources, 1)
  end
  for k = 1, count do
    labels[k] = axes[k].label or axes[k].name
  end
  local joined = bw.axis.category(names, { name = "group", label = table.concat(labels, ", ") })
  return (h:kind() == "profile" and bw.profile or bw.accumulator)(joined, unpack(axes, count + 1)):set_slots(
    slots
  )
end

---What to draw for it: one picture with a series for each group, or one for each of the largest.
---@param h binwise.Accumulator
---@param title? string
---@return { h: binwise.Accumulator, title?: string }[]
function groups.panels(h, title)
  local count = groups.count_axes(h:axes())
  h = count > 1 and with_one_group_axis(h, count) or h
  local axes = h:axes()
  if count == 0 or #axes ~= 3 then return { { h = h } } end
  if axes[1].bins == 0 then return { { h = h:project(2, 3) } } end
  local panels, names = {}, h:categories(1)
  local cut = #names > MOST_PANELS
      and (" (of the %d largest of %d groups)"):format(MOST_PANELS, #names)
    or ""
  for i, number in ipairs(series.largest(h:project(1):counts():totable(), MOST_PANELS)) do
    local name = figure.group_name(series.names_of({ names[number] })[1])
    panels[i] = {
      h = h:at(1, names[number]),
      title = ("%s: %s%s"):format(title or axes[1].label or "group", name, cut),
    }
  end
  return panels
end

return groups
