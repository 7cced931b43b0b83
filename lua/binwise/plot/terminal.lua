-- Pictures made of characters.
local figure = require("binwise.plot.figure")
local labels = require("binwise.plot.labels")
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
    drawn.values:totable(), labels.bins(drawn, 1, true), {}, scale_of(drawn)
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
  local bins = labels.bins(drawn, 2, true)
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
  local first, last = labels.ends(drawn, 1)
  local span, indent = cell_width * #columns, (" "):rep(margin + 1)
  lines[#lines + 1] = indent .. "└" .. ("─"):rep(span)
  lines[#lines + 1] = indent .. " " .. first .. " " .. padded(last, span - #first - 1)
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
