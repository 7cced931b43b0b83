-- The text of edges and bins. A label must not contradict the counts, so an edge is written as it is
-- wherever that is short, and a picture says when one was not.
local ffi = require("ffi")
local calendar = require("binwise.calendar")
local errors = require("binwise.errors")
local figure = require("binwise.plot.figure")

local labels = {}

local MOST_EXACT_DIGITS, LEAST_ROUNDED_DIGITS, MOST_ROUNDED_DIGITS = 9, 6, 15
local NOTE = "edges are rounded"

-- `outwards` is -1 to round down, 1 to round up, and 0 for the nearest.
local function round(value, digits, outwards)
  local first, rest, exponent = ("%." .. digits - 1 .. "e")
    :format(value)
    :match("(-?%d)%.?(%d*)e(.*)")
  local function in_last_places(count) return tonumber(("%.0fe%d"):format(count, exponent - #rest)) end
  local count = tonumber(first .. rest)
  local nearest = in_last_places(count)
  return (nearest - value) * outwards < 0 and in_last_places(count + outwards) or nearest
end

local function short_form(edge, is_float32)
  for digits = is_float32 and 1 or MOST_EXACT_DIGITS, MOST_EXACT_DIGITS do
    local short = round(edge, digits, 0)
    if (is_float32 and tonumber(ffi.new("float", short)) or short) == edge then return short end
  end
end

-- Keeps every whole digit, and enough more to be within a hundredth of a bin.
local function rounded_form(edge, width, outwards)
  local whole_digits = math.abs(edge) < 1e15 and #("%.0f"):format(math.abs(edge)) or 0
  for digits = math.max(LEAST_ROUNDED_DIGITS, whole_digits), MOST_ROUNDED_DIGITS do
    local rounded = round(edge, digits, outwards)
    if math.abs(rounded - edge) < width / 100 then return rounded end
  end
  return edge
end

local function edge_text(drawn, axis, edges, i)
  local edge = edges[i]
  if math.abs(edge) == math.huge then return errors.exact(edge) end
  local short = short_form(edge, axis.is_float32)
  if short then return errors.exact(short) end
  local width = math.min(edge - (edges[i - 1] or -math.huge), (edges[i + 1] or math.huge) - edge)
  local rounded = rounded_form(edge, width, i == 1 and -1 or i == #edges and 1 or 0)
  if rounded ~= edge then figure.add_note(drawn, NOTE) end
  return errors.exact(rounded)
end

---The first and last edge.
---@param drawn binwise.Figure gets a note if one is rounded
---@param axis binwise.SeriesAxis
---@return string
---@return string
function labels.ends(drawn, axis)
  local edges = axis.edges:totable()
  local dates = axis.time and calendar.texts(edges)
  if dates then return dates[1], dates[#dates] end
  return edge_text(drawn, axis, edges, 1), edge_text(drawn, axis, edges, #edges)
end

local function brackets(axis, edges, i)
  if axis.closed == "outward" then
    return edges[i] <= 0 and "[" or "(", edges[i + 1] >= 0 and "]" or ")"
  end
  local right = axis.closed == "right"
  return (not right or (axis.include_end and i == 1)) and "[" or "(",
    (right or (axis.include_end and i == #edges - 1)) and "]" or ")"
end

---The bins, as intervals, ids, names, or the dates that they start at.
---@param drawn binwise.Figure gets a note if an edge is rounded
---@param axis binwise.SeriesAxis
---@param aligned? boolean pad the edges to one width
---@return string[]
function labels.bins(drawn, axis, aligned)
  if axis.names then return { unpack(axis.names) } end
  local edges, texts, bins, width = axis.edges:totable(), {}, {}, 0
  local dates = axis.time and calendar.texts(edges)
  if dates then return table.move(dates, 1, #dates - 1, 1, {}) end
  for i, edge in ipairs(edges) do
    texts[i] = axis.kind == "integer" and figure.show(edge) or edge_text(drawn, axis, edges, i)
    width = math.max(width, aligned and #texts[i] or 0)
  end
  local interval = ("%%s%%%ds, %%%ds%%s"):format(width, width)
  for i = 1, #edges - 1 do
    local opening, closing = brackets(axis, edges, i)
    bins[i] = axis.kind == "integer" and texts[i]
      or interval:format(opening, texts[i], texts[i + 1], closing)
    if axis.zero and edges[i] <= 0 and edges[i + 1] >= 0 then -- it holds no more, however wide it is
      bins[i] = axis.zero == 0 and "0" or "within " .. errors.exact(axis.zero) .. " of 0"
    end
  end
  return bins
end

---What a mark says when the pointer is on it.
---@param one binwise.Series
---@param bin string
---@param value number
---@param spread? number
---@return string
function labels.title(one, bin, value, spread)
  return ("%s%s: %s"):format(
    one.name and one.name .. ", " or "",
    bin,
    figure.show_with_error(value, spread)
  )
end

return labels
