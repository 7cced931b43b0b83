-- Pictures made of characters.
local figure = require("binwise.plot.figure")
local labels = require("binwise.plot.labels")
local text = require("binwise.text")

local terminal = {}

local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }
local SHADES = { [0] = " ", "░", "▒", "▓", "█" }
local MOST_BARS, MOST_BUCKETS, MOST_GRID_ROWS = 1024, 40, 40

local function widest(texts)
  local width = 0
  for _, one in ipairs(texts) do
    width = math.max(width, text.width(one))
  end
  return width
end

local function padding(one, width) return (" "):rep(width - text.width(one)) end

local function padded(one, width) return padding(one, width) .. one end

-- Returns a function from a value to its share of the longest bar, or of the span of the means.
local function scale_of(drawn)
  local least, greatest = figure.extent(drawn)
  return function(value)
    local share = math.abs(value) / math.max(greatest, -least)
    if drawn.log then
      share = (math.log10(value) - math.log10(least) + 0.3)
        / (math.log10(greatest) - math.log10(least) + 0.3)
    elseif drawn.has_means then
      share = least < greatest and (value / 2 - least / 2) / (greatest / 2 - least / 2) or 0.5
    end
    return share > 0 and math.min(share, 1) or 0
  end
end

-- One axis

local function bar(room, share_of, value)
  local eighths = math.ceil(8 * room * share_of(value))
  if value < 0 then return ("░"):rep(math.ceil(eighths / 8)) end
  return ("█"):rep(math.floor(eighths / 8)) .. EIGHTHS[eighths % 8]
end

local function point(room, share_of, mean, spread)
  if mean ~= mean or room == 0 then return "" end
  local function column(value) return math.floor((room - 1) * share_of(value) + 0.5) end
  spread = spread and spread > 0 and spread or 0
  local from, middle, to = column(mean - spread), column(mean), column(mean + spread)
  return (" "):rep(from) .. ("─"):rep(middle - from) .. "●" .. ("─"):rep(to - middle)
end

local function rows_of(drawn, one, width)
  local is_named = one.axes[1].kind == "category"
  local rows =
    { bins = labels.bins(drawn, one.axes[1], true), amounts = {}, values = one.values:totable() }
  rows.errors = one.errors and one.errors:totable() or {}
  for i, value in ipairs(rows.values) do
    if is_named then rows.bins[i] = text.shortened(rows.bins[i], math.floor(width / 3)) end
    local is_absent = value ~= value and (drawn.has_means or is_named)
    rows.amounts[i] = is_absent and "" or figure.show_with_error(value, rows.errors[i])
  end
  return rows
end

-- Several series come one under another, on one scale.
local function draw_rows(lines, drawn, width)
  figure.fit(drawn, 1, MOST_BARS, MOST_BUCKETS)
  local all, bin_width, amount_width = {}, 0, 0
  for i, one in ipairs(drawn.series) do
    all[i] = rows_of(drawn, one, width)
    bin_width, amount_width =
      math.max(bin_width, widest(all[i].bins)), math.max(amount_width, widest(all[i].amounts))
  end
  local room, share_of = math.max(width - bin_width - amount_width - 3, 0), scale_of(drawn)
  for number, rows in ipairs(all) do
    local one = drawn.series[number]
    if number > 1 then lines[#lines + 1] = "" end
    if one.name then
      lines[#lines + 1] =
        text.shortened((drawn.legend_title and drawn.legend_title .. ": " or "") .. one.name, width)
    end
    for i, bin in ipairs(rows.bins) do
      local mark = (drawn.has_means and point or bar)(
        room,
        share_of,
        rows.values[i],
        rows.errors[i]
      )
      bin = one.axes[1].names and bin .. padding(bin, bin_width) or padded(bin, bin_width)
      lines[#lines + 1] = ("%s  %s %s")
        :format(bin, padded(rows.amounts[i], amount_width), mark)
        :gsub(" +$", "")
    end
  end
end

-- Two axes

local function draw_grid(lines, drawn, width)
  local one = drawn.series[1]
  figure.fit(drawn, 2, MOST_GRID_ROWS)
  local bins = labels.bins(drawn, one.axes[2], true)
  local margin = widest(bins)
  local room = math.max(width - margin - 2, 1)
  figure.fit(drawn, 1, room)
  local columns, share_of = one.values:totable(), scale_of(drawn)
  local cell_width = math.max(math.min(math.floor(room / #columns), 6), 1)
  for row = #bins, 1, -1 do
    local cells = {}
    for i, column in ipairs(columns) do
      local least_shade = drawn.has_means and figure.shows(drawn, column[row]) and 1 or 0
      local shade = column[row] == column[row] and math.ceil(#SHADES * share_of(column[row])) or 0
      cells[i] = SHADES[math.max(shade, least_shade)]:rep(cell_width)
    end
    lines[#lines + 1] = (padded(bins[row], margin) .. " │" .. table.concat(cells)):gsub(" +$", "")
  end
  local first, last = labels.ends(drawn, one.axes[1])
  local span, indent = cell_width * #columns, (" "):rep(margin + 1)
  lines[#lines + 1] = indent .. "└" .. ("─"):rep(span)
  lines[#lines + 1] = indent .. " " .. first .. " " .. padded(last, span - #first - 1)
  if drawn.xlabel then lines[#lines + 1] = indent .. " " .. text.shortened(drawn.xlabel, room) end
  local least, greatest = figure.extent(drawn)
  local from = drawn.has_means and " means from " .. figure.show(least) or ""
  lines[#lines + 1] = ("%s%s up to %s"):format(table.concat(SHADES), from, figure.show(greatest))
end

---@param drawn binwise.Figure
---@param width integer
---@return string
function terminal.draw(drawn, width)
  local lines, is_grid = {}, drawn.series[1] and #drawn.series[1].axes == 2
  local heading = drawn[is_grid and "ylabel" or "xlabel"]
  if drawn.title then lines[#lines + 1] = text.shortened(drawn.title, width) end
  if heading then lines[#lines + 1] = text.shortened(heading, width) end
  if not figure.is_blank(drawn) then (is_grid and draw_grid or draw_rows)(lines, drawn, width) end
  if #drawn.notes > 0 then lines[#lines + 1] = table.concat(drawn.notes, "; ") end
  lines[#lines + 1] = drawn.summary
  return table.concat(lines, "\n")
end

return terminal
