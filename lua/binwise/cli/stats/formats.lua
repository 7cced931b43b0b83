-- A summary as text, CSV, JSON or SVG.
local canvas = require("binwise.plot.canvas")
local console = require("binwise.cli.console")
local csv_output = require("binwise.cli.csv_output")
local json = require("binwise.io.json")
local tables = require("binwise.cli.stats.tables")
local text = require("binwise.text")

---@type table<string, fun(summary: binwise.Summary, given: table): string>
local formats = {}

-- For programs

function formats.csv(summary)
  local lines = {
    (summary.groups and "group,column," or "column,")
      .. table.concat(tables.headings(summary), ","),
  }
  for i, row in ipairs(summary.numeric) do
    local cells = { summary.groups and csv_output.text(row.group) }
    cells[#cells + 1] = csv_output.text(row.column)
    for _, statistic in ipairs(tables.statistics(row)) do
      cells[#cells + 1] = csv_output.number(statistic)
    end
    lines[i + 1] = table.concat(cells, ",")
  end
  return table.concat(lines, "\n") .. "\n"
end

function formats.json(summary)
  local headings, numeric = tables.headings(summary), {}
  for i, row in ipairs(summary.numeric) do
    numeric[i] = {
      column = row.column,
      group = summary.groups and (row.group == "" and json.NULL or row.group),
    }
    for j, statistic in ipairs(tables.statistics(row)) do
      numeric[i][headings[j]] = statistic == statistic and statistic or json.NULL
    end
  end
  local order = { "numeric", "text", "group", "column", "value", unpack(headings) }
  return json.encode({ numeric = numeric, text = summary.text }, order) .. "\n"
end

-- For people

local BLOCKS = { [0] = " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

local function tallest(counts) return math.max(1, unpack(counts)) end

local function small_histogram(counts)
  local blocks = {}
  for i, count in ipairs(counts) do
    blocks[i] = BLOCKS[math.ceil(#BLOCKS * count / tallest(counts))]
  end
  return table.concat(blocks)
end

local function table_as_text(rows)
  local widths, lines = tables.widths(rows), {}
  for i, cells in ipairs(rows) do
    local padded = {}
    for j, cell in ipairs(cells) do
      local padding = (" "):rep(widths[j] - text.width(cell))
      padded[j] = tables.is_flush_left(rows, j) and cell .. padding or padding .. cell
    end
    padded[#padded + 1] = rows.histograms
      and rows.histograms[i]
      and small_histogram(rows.histograms[i])
    local line = table.concat(padded, "  "):match("^.*%S") or ""
    lines[i] = rows.last_is_text and text.shortened(line, math.max(console.width(), 80)) or line
  end
  return table.concat(lines, "\n")
end

function formats.text(summary, given)
  local parts = { given.title and text.printable(given.title) }
  for _, rows in ipairs(tables.of(summary)) do
    parts[#parts + 1] = table_as_text(rows)
  end
  return (#parts > 0 and table.concat(parts, "\n\n") or "no rows") .. "\n"
end

local MARGIN, ROW, GAP, BAR, HISTOGRAM = 16, 24, 14, 10, 100

local function draw_histogram(on, counts, x, y)
  for i, count in ipairs(counts) do
    local height = count > 0 and math.max((ROW - 6) * count / tallest(counts), 1) or 0
    on:box(x + (i - 1) * BAR, y + 3, x + i * BAR - 1, y + 3 - height, canvas.COLOURS[1])
  end
end

-- Where each column starts, and where the last one ends.
local function column_starts(rows)
  local starts = { MARGIN }
  for j, width in ipairs(tables.widths(rows)) do
    starts[j + 1] = starts[j] + (canvas.CHARACTER + 0.6) * width + GAP
  end
  return starts
end

local function draw_table(on, rows, top)
  local starts = column_starts(rows)
  for i, cells in ipairs(rows) do
    local y, weight = top + i * ROW, i == 1 and ' font-weight="bold"' or nil
    for j, cell in ipairs(cells) do
      local is_left = tables.is_flush_left(rows, j)
      on:text(
        is_left and starts[j] or starts[j + 1] - GAP,
        y,
        is_left and "start" or "end",
        cell,
        weight
      )
    end
    if rows.histograms and rows.histograms[i] then
      draw_histogram(on, rows.histograms[i], starts[#starts], y)
    end
  end
end

function formats.svg(summary, given)
  local all, tops, width = tables.of(summary), { given.title and ROW + MARGIN or 0 }, 280
  for i, rows in ipairs(all) do
    local starts = column_starts(rows)
    width = math.max(width, starts[#starts] + (rows.histograms and HISTOGRAM or 0) + MARGIN)
    tops[i + 1] = tops[i] + (#rows + 1) * ROW
  end
  local on = canvas.new(math.ceil(width), math.max(tops[#tops], ROW), 0)
  if given.title then on:text(MARGIN, ROW + 4, "start", given.title, ' font-size="16"') end
  for i, rows in ipairs(all) do
    draw_table(on, rows, tops[i])
  end
  return table.concat(on, "\n") .. "\n</svg>\n"
end

return formats
