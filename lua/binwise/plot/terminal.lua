-- Pictures made of characters.
local figure = require("binwise.plot.figure")
local text = require("binwise.text")

local terminal = {}

local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }
local SHADES = { [0] = " ", "░", "▒", "▓", "█" }
local MOST_BARS, MOST_GRID_ROWS = 1024, 40

local function widest(texts)
  local width = 0
  for _, one in ipairs(texts) do
    width = math.max(width, #one)
  end
  return width
end

local function padded(one, width) return (" "):rep(width - #one) .. one end

-- The fewest digits that put every edge within a hundredth of a bin of its place.
local function edge_texts(edges)
  local texts = {}
  for i, edge in ipairs(edges) do
    local gap = math.min(edge - (edges[i - 1] or -math.huge), (edges[i + 1] or math.huge) - edge)
    for digits = 4, 17 do
      local rounded = tonumber(("%." .. digits .. "g"):format(edge)) --[[@as number]]
      if math.abs(edge) >= 10 ^ digits and math.abs(edge) < 1e15 then
        rounded = math.floor(edge + 0.5)
      end
      texts[i] = ("%." .. math.max(digits, 15) .. "g"):format(rounded)
      if rounded == edge or math.abs(rounded - edge) <= gap / 100 then break end
    end
  end
  return texts
end

local function bin_texts(axis)
  local edges, bins = edge_texts(axis.edges:totable()), {}
  local width, right = widest(edges), axis.closed == "right"
  for i = 1, #edges - 1 do
    local opening = (not right or (axis.include_end and i == 1)) and "[" or "("
    local closing = (right or (axis.include_end and i == #edges - 1)) and "]" or ")"
    bins[i] = axis.kind == "integer" and figure.show(axis.edges[i])
      or opening .. padded(edges[i], width) .. ", " .. padded(edges[i + 1], width) .. closing
  end
  return bins
end

-- Returns a function from a value to its share of the longest bar.
local function scale_of(drawn)
  local least, greatest = figure.extent(drawn)
  return function(value)
    local share = math.abs(value) / math.max(greatest, -least)
    if drawn.log then
      share = (math.log10(value) - math.log10(least) + 0.3)
        / (math.log10(greatest) - math.log10(least) + 0.3)
    end
    return share > 0 and math.min(share, 1) or 0
  end
end

local function draw_bars(lines, drawn, width)
  figure.coarsen(drawn, 1, MOST_BARS)
  local values, bins, amounts, share_of =
    drawn.values:totable(), bin_texts(drawn.axes[1]), {}, scale_of(drawn)
  for i, value in ipairs(values) do
    amounts[i] = figure.show(value)
  end
  local bin_width, amount_width = widest(bins), widest(amounts)
  local room = math.max(width - bin_width - amount_width - 3, 0)
  for i, value in ipairs(values) do
    local eighths = math.ceil(8 * room * share_of(value))
    local bar = value < 0 and ("░"):rep(math.ceil(eighths / 8))
      or ("█"):rep(math.floor(eighths / 8)) .. EIGHTHS[eighths % 8]
    lines[#lines + 1] = padded(bins[i], bin_width)
      .. "  "
      .. padded(amounts[i], amount_width)
      .. (bar == "" and "" or " " .. bar)
  end
end

local function draw_grid(lines, drawn, width)
  figure.coarsen(drawn, 2, MOST_GRID_ROWS)
  local bins = bin_texts(drawn.axes[2])
  local margin = widest(bins)
  local room = math.max(width - margin - 2, 1)
  figure.coarsen(drawn, 1, room)
  local columns, share_of = drawn.values:totable(), scale_of(drawn)
  local cell_width = math.min(math.floor(room / #columns), 6)
  for row = #bins, 1, -1 do
    local cells = {}
    for i, column in ipairs(columns) do
      cells[i] = SHADES[math.ceil(#SHADES * share_of(column[row]))]:rep(cell_width)
    end
    lines[#lines + 1] = (padded(bins[row], margin) .. " │" .. table.concat(cells)):gsub(" +$", "")
  end
  local edges, span, indent =
    edge_texts(drawn.axes[1].edges:totable()), cell_width * #columns, (" "):rep(margin + 1)
  lines[#lines + 1] = indent .. "└" .. ("─"):rep(span)
  lines[#lines + 1] = indent
    .. " "
    .. edges[1]
    .. " "
    .. padded(edges[#edges], span - #edges[1] - 1)
  if drawn.xlabel then lines[#lines + 1] = indent .. " " .. text.shortened(drawn.xlabel, room) end
  lines[#lines + 1] = ("%s up to %s"):format(
    table.concat(SHADES),
    figure.show((select(2, figure.extent(drawn))))
  )
end

---@param drawn binwise.Figure
---@param width integer
---@return string
function terminal.draw(drawn, width)
  local lines, is_grid = {}, #drawn.axes == 2
  local heading = drawn[is_grid and "ylabel" or "xlabel"]
  if drawn.title then lines[#lines + 1] = text.shortened(drawn.title, width) end
  if heading then lines[#lines + 1] = text.shortened(heading, width) end
  (is_grid and draw_grid or draw_bars)(lines, drawn, width)
  lines[#lines + 1] = drawn.note
  lines[#lines + 1] = drawn.summary
  return table.concat(lines, "\n")
end

return terminal
