-- bw.plot.table: the rows of a frame, lined up in text or in SVG.
local buffer = require("string.buffer")
local bw = require("binwise.calls")
local entries = require("binwise.plot.entries")
local check = require("binwise.check")
local errors = require("binwise.errors")
local text = require("binwise.text")

---@class binwise.TableOptions
---@field digits? integer significant ones, 6 by default; all whole digits are shown, and 17 shows every one
---@field longest? integer the columns of a terminal that a text may take
---@field width? integer that a line may take, if it ends in text
---@field keys? integer how many of the first columns name the rows, and so say that they are missing
---@field bins? integer how many of the last columns are counts, which are drawn as a small histogram
---@field title? string
---@field note? string goes below
---@field svg? boolean
---@field write? fun(lines: string) takes the text in pieces, as the rows are read

local table_options =
  check.options("digits", "longest", "width", "keys", "bins", "title", "note", "svg", "write")

-- So many rows are turned into text at a time.
local BLOCK = 1024

-- Laying out

local function optional_count(name, value, most)
  if type(value) == "nil" then return nil end
  if check.integer(name, value) < 0 or value > most then
    errors.fail("%s must be from 0 to %d, got %s", name, most, errors.show(value))
  end
  return tonumber(value)
end

local function new_layout(f, options)
  local names, types = f:names(), f:types()
  local digits = math.max(optional_count("digits", options.digits, 17) or 6, 1)
  local layout =
    { names = names, lines = {}, bins = optional_count("bins", options.bins, #names) or 0 }
  local keys, longest =
    optional_count("keys", options.keys, #names) or 0,
    optional_count("longest", options.longest, 2 ^ 31)
  for k = 1, #names - layout.bins do
    local heading = text.shortened(names[k], longest or math.huge)
    layout[k] = {
      type = types[k],
      heading = heading,
      width = text.width(heading),
      is_left = types[k] == "category",
    }
    layout[k].style = {
      digits = digits < 17 and k > keys and digits or nil,
      longest = longest,
      missing = k <= keys and "(missing)" or nil,
    }
  end
  return layout
end

-- Some rows, with the values of each column and a way to write them, and the counts of any histograms.
---@class binwise.TableBlock
---@field [integer] { values: any[], put: fun(entry: string.buffer, value: any): integer }
---@field rows integer
---@field counts? binwise.Tensor

local function writers_of(layout, chunk)
  local writers = {}
  for k, column in ipairs(layout) do
    writers[k] = entries.writer(chunk[layout.names[k]], column.type, column.style)
  end
  writers.rows = writers[1] and writers[1].rows or 0
  return writers
end

local function for_each_block(layout, chunk, visit)
  local writers, counts = writers_of(layout, chunk), {}
  for first = 1, writers.rows, BLOCK do
    local last = math.min(first + BLOCK - 1, writers.rows)
    local block = { rows = last - first + 1 }
    for k, writer in ipairs(writers) do
      block[k] = { values = writer.values(first, last), put = writer.put }
    end
    for bin = 1, layout.bins do
      counts[bin] = bw.tensor(chunk[layout.names[#layout + bin]]:slice(1, first, last), "float64")
    end
    block.counts = layout.bins > 0 and bw.stack(counts, 2) or nil
    visit(block)
  end
end

-- Returns how many rows the chunk has.
local function widen(layout, chunk)
  local entry, rows = buffer.new(), 0
  for_each_block(layout, chunk, function(block)
    for k, column in ipairs(layout) do
      for i = 1, block.rows do
        column.width = math.max(column.width, block[k].put(entry, block[k].values[i]))
      end
    end
    rows = rows + block.rows
  end)
  return rows
end

-- As shares of the tallest in their row.
local function heights_of(counts)
  if not counts then return {} end
  counts = bw.where(counts:isnan(), 0, counts)
  return (counts / counts:max(2, { keepdim = true }):maximum(1)):clamp(0, 1):totable()
end

local function put_heading(entry, heading)
  entry:reset():put(heading)
  return text.width(heading)
end

local function headings_of(layout)
  local block = { rows = 1 }
  for k, column in ipairs(layout) do
    block[k] = { values = { column.heading }, put = put_heading }
  end
  return block
end

-- Text

local BLOCKS = { [0] = " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

-- A line ends in no blanks, so each has a count of those that are due if more follows.
local function put_column(lines, blanks, column, entries_of_column)
  local entry = buffer.new()
  for i, line in ipairs(lines) do
    local padding = column.width - entries_of_column.put(entry, entries_of_column.values[i])
    local before = blanks[i] + (column.is_left and 0 or padding)
    if #entry > 0 then line:put((" "):rep(before), entry) end
    blanks[i] = (#entry > 0 and 0 or before) + (column.is_left and padding or 0) + 2
  end
end

local function put_lines(into, layout, block, most)
  local lines, blanks = layout.lines, {}
  for i = 1, BLOCK do
    lines[i], blanks[i] = i <= block.rows and (lines[i] or buffer.new()):reset() or nil, 0
  end
  for k, column in ipairs(layout) do
    put_column(lines, blanks, column, block[k])
  end
  for i, heights in ipairs(heights_of(block.counts)) do
    for _, height in ipairs(heights) do
      if height > 0 then lines[i]:put((" "):rep(blanks[i]), BLOCKS[math.ceil(#BLOCKS * height)]) end
      blanks[i] = height > 0 and 0 or blanks[i] + 1
    end
  end
  for _, line in ipairs(lines) do
    into:put(most and text.shortened(line:get(), most) or line, "\n")
  end
end

local function draw_text(f, layout, options)
  local lines, has_headings = buffer.new(), false
  local most = layout[1]
      and layout[#layout].is_left
      and optional_count("width", options.width, 2 ^ 31)
    or nil
  local function flush()
    if options.write then errors.call_users(options.write, lines:get()) end
  end
  local function put_headings()
    if not has_headings then put_lines(lines, layout, headings_of(layout), most) end
    has_headings = true
  end
  if options.title then lines:put(text.printable(options.title), "\n\n") end
  for chunk in f:chunks() do
    widen(layout, chunk)
    for_each_block(layout, chunk, function(block)
      put_headings()
      put_lines(lines, layout, block, most)
      flush()
    end)
  end
  put_headings()
  if options.note then lines:put(text.printable(options.note), "\n") end
  flush()
  return lines:get(math.max(#lines - 1, 0))
end

-- SVG

local MARGIN, ROW, GAP, BAR = 16, 24, 14, 10

local function draw_block(on, layout, block, weight)
  local colour, entry = require("binwise.plot.canvas").COLOURS[1], buffer.new()
  local heights = heights_of(block.counts)
  for i = 1, block.rows do
    on.top = on.top + ROW
    for k, column in ipairs(layout) do
      local x = column.is_left and layout.starts[k] or layout.starts[k + 1] - GAP
      block[k].put(entry, block[k].values[i])
      on:text(x, on.top, column.is_left and "start" or "end", entry:get(), weight)
    end
    for bin, height in ipairs(heights[i] or {}) do
      local x, y = layout.starts[#layout + 1] + (bin - 1) * BAR, on.top + 3
      on:box(x, y, x + BAR - 1, y - (height > 0 and math.max((ROW - 6) * height, 1) or 0), colour)
    end
  end
end

local function draw_svg(f, layout, options)
  local canvas, all = require("binwise.plot.canvas"), f:collect()
  local rows, top = widen(layout, all), options.title and ROW + MARGIN or 0
  layout.starts = { MARGIN }
  for k, column in ipairs(layout) do
    layout.starts[k + 1] = layout.starts[k] + (canvas.CHARACTER + 0.6) * column.width + GAP
  end
  local width = math.max(280, layout.starts[#layout + 1] + layout.bins * BAR + MARGIN)
  local on = canvas.new(math.ceil(width), top + (rows + (options.note and 3 or 2)) * ROW, top)
  if options.title then on:text(MARGIN, ROW + 4, "start", options.title, ' font-size="16"') end
  draw_block(on, layout, headings_of(layout), ' font-weight="bold"')
  for_each_block(layout, all, function(block) draw_block(on, layout, block) end)
  if options.note then
    on:text(MARGIN, on.top + ROW, "start", options.note, (' fill="%s"'):format(canvas.FAINT))
  end
  return table.concat(on, "\n") .. "\n</svg>\n"
end

---@param f binwise.Frame
---@param options any
---@return string
return function(f, options)
  options = table_options(options)
  for _, name in ipairs({ "title", "note" }) do
    check.string(name, check.default(options[name], ""))
  end
  return (check.boolean("svg", options.svg) and draw_svg or draw_text)(
    f,
    new_layout(f, options),
    options
  )
end
