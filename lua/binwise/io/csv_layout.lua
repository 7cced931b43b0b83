-- Finding a CSV file's delimiter, header and columns from its first rows.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local messages = require("binwise.io.csv_messages")

local fail, show = errors.fail, errors.show

---@class binwise.CsvLayout
---@field delimiter string
---@field decimal string
---@field rows table[] the first rows that are not blank: cells, and `line`
---@field cells integer in a row
---@field least_cells integer
---@field names? string[] if there is a header
---@field chosen integer[] the cell of each column asked for
---@field by_name boolean
---@field takes_all boolean

local csv_layout = {}

local SAMPLE_ROWS = 64

local function split(library, sample, delimiter)
  local out, problem =
    ffi.new("char[?]", 2 * #sample.text + 32 * SAMPLE_ROWS + 32), ffi.new("bw_csv_problem")
  local format =
    ffi.new("bw_csv_layout", { delimiter = delimiter:byte(), first_line = sample.line })
  local size = library.bw_csv_split(
    out,
    sample.text,
    #sample.text,
    sample.is_whole,
    format,
    SAMPLE_ROWS,
    problem
  )
  local rows, row = { delimiter = delimiter, problem = problem }, {}
  for kind, text in ffi.string(out, size):gmatch("(.)(%Z*)%z") do
    if kind == "c" then
      row[#row + 1] = text:match("^%s*(.*%S)") or ""
    else
      row.line = tonumber(text)
      rows[#rows + 1], row = row, {}
    end
  end
  return rows
end

-- The most rows that share one count of several cells. A title does not spoil this.
local function agreement(rows)
  local counts, best = {}, 0
  for _, row in ipairs(rows) do
    counts[#row] = (counts[#row] or 0) + 1
    if #row > 1 then best = math.max(best, counts[#row]) end
  end
  return best
end

-- A comma loses a tie, because it also turns up inside numbers.
local function split_by_best_delimiter(library, sample, decimal)
  local best = split(library, sample, decimal == "," and ";" or ",")
  local first = best
  for _, delimiter in ipairs({ ",", "|", ";", "\t" }) do
    local possible = delimiter ~= decimal or sample.text:find('"', 1, true)
    local rows = possible and delimiter ~= first.delimiter and split(library, sample, delimiter)
    rows = rows or delimiter == first.delimiter and first
    if rows and agreement(rows) > 0 and agreement(rows) >= agreement(best) then best = rows end
  end
  return best
end

local MISSING = { [""] = true, na = true, ["n/a"] = true, nan = true, ["-nan"] = true, null = true }

-- Text that cannot be a number, even a badly written one.
local function is_word(cell)
  return not (MISSING[cell:lower()] or tonumber(cell) or cell:find("^%p*%d"))
end

local function is_number(cell) return cell ~= nil and tonumber((cell:gsub(",", "."))) ~= nil end

-- A word heads a column that is wanted, or that goes on in numbers.
local function looks_like_header(rows, is_wanted)
  for cell, text in ipairs(rows[1]) do
    if is_word(text) then
      local numbers, words = 0, 0
      for i = 2, #rows do
        if is_number(rows[i][cell]) then
          numbers = numbers + 1
        elseif is_word(rows[i][cell] or "") then
          words = words + 1
        end
      end
      if is_wanted(cell) or (numbers > 0 and words == 0) then return true end
    end
  end
  return false
end

local function cells_named(row, name)
  local exact, loose, wanted = {}, {}, name:lower():match("^%s*(.*%S)")
  for cell, text in ipairs(row) do
    if text == name then exact[#exact + 1] = cell end
    if text:lower() == wanted then loose[#loose + 1] = cell end
  end
  return #exact > 0 and exact or loose
end

local function find_named(layout, name)
  if not layout.names then fail("the column %s needs a header, but header is false", show(name)) end
  local found = cells_named(layout.names, name)
  if #found == 1 then return found[1] end
  if #found > 1 then
    fail("columns %d and %d are both named %s; choose by position", found[1], found[2], show(name))
  end
  for i = 2, #layout.rows do
    local row = layout.rows[i]
    if #cells_named(row, name) > 0 then
      fail(
        "the column %s is not in line %d but in line %d; to pass over the lines above give %s",
        show(name),
        layout.rows[1].line,
        row.line,
        messages.skip(row.line - 1)
      )
    end
  end
  fail(
    "there is no column %s; line %d has %s",
    show(name),
    layout.rows[1].line,
    messages.list(layout.names)
  )
end

local function find_numbered(layout, position)
  position = check.integer("a column's position", position)
  if position >= 1 and position <= layout.cells then return position end
  local first, last = layout.rows[1], layout.rows[#layout.rows]
  local hint = #last > #first and "; if that is a title, pass over it with skip (--skip)" or ""
  fail("there is no column %s: line %d has %d cells%s", show(position), first.line, #first, hint)
end

-- With no header, "1,5" on every line is two columns, or one with a comma in its numbers.
local function refuse_split_numbers(layout)
  for _, row in ipairs(layout.rows) do
    local whole = row[1]:find("^[-+]?%d+$") or row[1]:find("^[-+]?%d%d?%d?%.%d%d%d$")
    if #row ~= 2 or not whole or not (row[2]:find("^%d+$") or row[2]:find("^%d%d%d%.%d+$")) then
      return
    end
  end
  local first = layout.rows[1]
  fail(
    'line %d, %s, may be one number or two; give %s or delimiter = "," (--delimiter ,), and remove any thousands separators',
    first.line,
    show(table.concat(first, ",")),
    messages.DECIMAL
  )
end

---@param library any
---@param sample { text: string, line: integer, is_whole: boolean } the start of the file
---@param options binwise.CsvOptions
---@return binwise.CsvLayout? # nil for a file with no rows
function csv_layout.find(library, sample, options)
  local decimal, columns = options.decimal or ".", options.columns
  local rows = options.delimiter and split(library, sample, options.delimiter)
    or split_by_best_delimiter(library, sample, decimal)
  if #rows == 0 then
    messages.raise(rows.problem)
    if not sample.is_whole then fail("no row ends within the first 2 MiB") end
    return nil
  end

  local first, wanted, by_name = rows[1], {}, false
  for _, column in ipairs(columns or {}) do
    wanted[tonumber(column) or 0], by_name = true, by_name or type(column) == "string"
  end
  local has_header = options.header
  if has_header == nil then
    has_header = by_name
      or looks_like_header(rows, function(cell) return not columns or wanted[cell] end)
  end
  local filled = #first
  while has_header and filled > 1 and first[filled] == "" do -- a spreadsheet's trailing empty columns
    filled = filled - 1
  end

  ---@type binwise.CsvLayout
  local layout = {
    delimiter = rows.delimiter,
    decimal = decimal,
    rows = rows,
    cells = #first,
    least_cells = filled,
    names = has_header and first or nil,
    chosen = {},
    by_name = by_name,
    takes_all = not columns,
  }
  for i = 1, columns and #columns or filled do
    local column = columns and columns[i] or i
    layout.chosen[i] = type(column) == "string" and find_named(layout, column)
      or find_numbered(layout, column)
    layout.least_cells = math.max(layout.least_cells, layout.chosen[i])
  end
  local settled = options.delimiter or options.decimal or has_header or wanted[2]
  if not settled and rows.delimiter == "," and sample.text:find("%d,%d") then
    refuse_split_numbers(layout)
  end
  return layout
end

return csv_layout
