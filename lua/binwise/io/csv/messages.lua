-- What to tell someone whose CSV file cannot be read safely, and which option settles it.
local ffi = require("ffi")
local cells = require("binwise.io.csv.cells")
local errors = require("binwise.errors")

local fail, show = errors.fail, errors.show
local messages = {}

-- An option, as the command or a script writes it.
local function option(layout, flag, field) return layout.request.is_command and flag or field end

local function skip(layout, lines) return option(layout, "--skip %d", "skip = %d"):format(lines) end

local function decimal_comma(layout)
  return ("for a decimal comma give %s, and remove any thousands separators"):format(
    option(layout, "--decimal ,", 'decimal = ","')
  )
end

local function blanks(layout)
  return "if runs of blanks separate the columns give "
    .. option(layout, "--delimiter blanks", 'delimiter = "blanks"')
end

---@param names (string|integer)[]
---@return string
function messages.list(names)
  local shown = {}
  for i = 1, math.min(#names, 20) do
    shown[i] = show(names[i])
  end
  return table.concat(shown, ", ") .. (#names > 20 and ", ..." or "")
end

-- Of the first rows

---@param layout binwise.CsvLayout
---@return string
function messages.no_header(layout)
  return option(layout, "--no-header was given", "header is false")
end

---@param layout binwise.CsvLayout
---@param name string
function messages.no_such_name(layout, name)
  local line = layout.rows[1].line
  for i = 2, #layout.rows do
    local row = layout.rows[i]
    if #cells.named(row, name) > 0 then
      fail(
        "the column %s is not in line %d but in line %d; if that is the header give %s",
        show(name),
        line,
        row.line,
        skip(layout, row.line - 1)
      )
    end
  end
  fail("there is no column %s; line %d has %s", show(name), line, messages.list(layout.names))
end

---@param layout binwise.CsvLayout
---@param position integer
function messages.no_such_position(layout, position)
  local first, last = layout.rows[1], layout.rows[#layout.rows]
  local hint = #last > #first and "; if that is a title give " .. skip(layout, first.line) or ""
  fail("there is no column %s: line %d has %d cells%s", show(position), first.line, #first, hint)
end

---@param layout binwise.CsvLayout
function messages.split_numbers(layout)
  fail(
    "line %d, %s, may be one number or two; for two give %s; %s",
    layout.rows[1].line,
    show(table.concat(layout.rows[1], ",")),
    option(layout, "--delimiter ,", 'delimiter = ","'),
    decimal_comma(layout)
  )
end

-- Of a cell

---@class binwise.CsvProblem
---@field line integer
---@field text string of the cell
---@field cell integer its position
---@field column binwise.CsvColumn
---@field cells integer that the row has

local function text_hint(layout, problem)
  local request, name = layout.request, layout.names and layout.names[problem.cell]
  local kinds = cells.count_kinds(layout.rows, name and 2 or 1, problem.cell, request)
  if kinds.time > kinds.number then
    return option(
      layout,
      "to count over time give hist --every",
      'for times give its type as "time"'
    )
  elseif problem.text:find("^%p*[%d.]+%s*[^%d%s]*$") then
    return "write it as in -1234.5, with no unit, brackets or sign after it"
      .. (problem.column.dictionary and ", or give --text NAME if the column is text" or "")
  elseif problem.column.dictionary and kinds.number > 0 then
    return "give --na TEXT if it means missing, --skip-bad to pass over such rows, or --text NAME if the column is text"
  elseif kinds.number > 0 or kinds.word + kinds.other == 0 then
    return option(
      layout,
      "give --na TEXT if it means missing, or --skip-bad to pass over such rows",
      "if it means missing list it in na"
    )
  end
  return option(
    layout,
    "to count text use binwise count",
    'for text give its type as "category", or choose other columns'
      .. (name and " from " .. messages.list(layout.names) or "")
  )
end

local function number_hint(layout, problem)
  local text, second = problem.text, layout.rows[2]
  local is_second_row = second and problem.line == second.line
  if layout.decimal == "," and text:find("^[-+]?[%d.,]*%.[%d,]*$") then
    return "with a decimal comma a point is not read, so remove any thousands separators"
  elseif text:find("^[-+]?[%d.]*,[%d,.eE+-]*$") then
    return decimal_comma(layout)
  elseif text:find("^[%d.eE+-]+ +[%d.eE +-]+$") then
    return blanks(layout) .. ", or else remove the thousands separators"
  elseif problem.line == layout.rows[1].line and cells.kind(text, layout.request) ~= "time" then
    return "if this line is a header give " .. option(layout, "--header", "header = true")
  elseif is_second_row and cells.are_numbers(layout.rows, 3, problem.cell, layout.request) then
    return ("if this line is the header give %s; %s"):format(
      skip(layout, problem.line - 1),
      text_hint(layout, problem)
    )
  end
  return text_hint(layout, problem)
end

local function time_format(layout) return option(layout, "--time-format ", "time_format = ") end

local function about_cell(layout, problem, verdict)
  local column = layout.names and show(layout.names[problem.cell]) or problem.cell
  return ("line %d, column %s: %s %s"):format(problem.line, column, show(problem.text), verdict)
end

local function not_a_number(layout, problem)
  return about_cell(layout, problem, "is not a number; " .. number_hint(layout, problem))
end

local function too_large(layout, problem)
  return about_cell(layout, problem, "is too large for float64")
end

local function not_an_integer(layout, problem)
  local hint = option(layout, "; to count the column as text name it with --text", "")
  return about_cell(layout, problem, "is not an integer that fits int64" .. hint)
end

local function missing_integer(layout, problem)
  return about_cell(
    layout,
    problem,
    "is missing, which int64 cannot say; read it as a number or a category"
  )
end

local function not_a_time(layout, problem)
  local format = layout.request.time_format
  return about_cell(
    layout,
    problem,
    format and "is not a time in the format " .. show(format)
      or ("is not a time in a known form; give one as in %s'%%d.%%m.%%y %%H:%%M'"):format(
        time_format(layout)
      )
  )
end

local function ambiguous_date(layout, problem)
  local mark = problem.text:match("[-/.]")
  local clock = ({ "", " %H:%M", " %H:%M:%S" })[select(2, problem.text:gsub(":", "")) + 1] or ""
  return about_cell(
    layout,
    problem,
    ("is ambiguous, as the day or the month may come first; give %s'%s' or '%s'"):format(
      time_format(layout),
      table.concat({ "%d", "%m", "%Y" }, mark) .. clock,
      table.concat({ "%m", "%d", "%Y" }, mark) .. clock
    )
  )
end

local function rounded_integer(layout, problem)
  return about_cell(
    layout,
    problem,
    "is an integer that float64 cannot hold, so it is rounded; binwise count --values keeps such values apart"
  )
end

-- Of a row

local function wrong_cell_count(layout, problem)
  local line, first, second = problem.line, layout.rows[1], layout.rows[2]
  local parts =
    { ("line %d has %d cells, but line %d has %d"):format(line, problem.cells, first.line, #first) }
  if problem.cells > layout.cells and layout.delimiter == "," then
    parts[#parts + 1] = decimal_comma(layout)
  elseif layout.delimiter:find("%s") then
    parts[#parts + 1] = blanks(layout)
  end
  if second and line == second.line then
    parts[#parts + 1] = ("if line %d is a title give %s"):format(first.line, skip(layout, line - 1))
  elseif problem.cells < layout.cells then
    parts[#parts + 1] = "the file may be truncated, or end in a note"
  end
  parts[#parts + 1] = option(layout, "--skip-bad passes over such rows", nil)
  return table.concat(parts, "; ")
end

-- In the order of bw_csv_fault.
local FAULTS = {
  not_a_number,
  too_large,
  not_an_integer,
  missing_integer,
  not_a_time,
  wrong_cell_count,
  "has a stray quote; inside a quoted cell, quotes must be doubled",
  "opens a quote that never closes; the file may be truncated",
  "has a field past the limit of 1 MiB, or a quote that never closes",
  ambiguous_date,
  "could not be read: out of memory",
  rounded_integer,
}

---@param row binwise.CsvRow
function messages.unsplit_row(row) fail("line %d %s", row.line, FAULTS[row.fault] or "is empty") end

---@param layout binwise.CsvLayout
---@param found any a bw_csv_problem
---@param first_line integer of the text that it was found in
---@return string? # nil if nothing is wrong
function messages.describe(layout, found, first_line)
  local fault, line = FAULTS[found.fault], first_line + tonumber(found.line)
  if type(fault) ~= "function" then return fault and ("line %d %s"):format(line, fault) end
  return fault(layout, {
    line = line,
    text = ffi.string(found.text),
    cell = layout.chosen[found.column + 1],
    column = layout.request.columns[found.column + 1],
    cells = tonumber(found.cells),
  })
end

return messages
