-- What to tell someone whose CSV file cannot be read safely. Each option is named as a script
-- writes it and as the command does.
local ffi = require("ffi")
local errors = require("binwise.errors")

local fail, show = errors.fail, errors.show
local messages = {}

messages.DECIMAL = 'decimal = "," (--decimal ,)'

---@param lines integer
---@return string
function messages.skip(lines) return ("skip = %d (--skip %d)"):format(lines, lines) end

---@param names string[]
---@return string
function messages.list(names)
  local shown = {}
  for i = 1, math.min(#names, 20) do
    shown[i] = show(names[i])
  end
  return table.concat(shown, ", ") .. (#names > 20 and ", ..." or "")
end

local function cell_hint(text, line, layout)
  if layout.decimal == "," and text:find("^[-+]?[%d.,]*%.[%d,]*$") then
    return "; with a decimal comma a point is not read, so remove any thousands separators"
  elseif text:find("^[-+]?[%d.]*,[%d,.eE+-]*$") then
    return "; for a decimal comma give "
      .. messages.DECIMAL
      .. ", and remove any thousands separators"
  elseif text:find("^[%d.eE+-]+ +[%d.eE +-]+$") then
    return "; if spaces separate the columns give delimiter = \" \" (--delimiter ' ')"
  elseif line == layout.rows[1].line then
    return "; if this line is a header give header = true (--header)"
  elseif layout.rows[2] and line == layout.rows[2].line and not layout.by_name then
    return "; if this line is the header give " .. messages.skip(line - 1)
  end
  return "; only an empty cell, NA, N/A, NaN and null mean missing"
end

local function bad_cell(problem, layout, verdict)
  local line, cell, text = tonumber(problem.line), tonumber(problem.cell), ffi.string(problem.text)
  local column = layout.names and show(layout.names[cell]) or cell
  local hint = cell_hint(text, line, layout)
  if layout.takes_all and layout.cells > 1 and text:find("%a") then
    hint = "; choose with columns (--column)"
      .. (layout.names and " from " .. messages.list(layout.names) or "")
  end
  fail(
    "line %d, column %s: %s %s",
    line,
    column,
    show(text),
    verdict or ("is not a number" .. hint)
  )
end

local function wrong_cell_count(problem, layout)
  local line, cells, first = tonumber(problem.line), tonumber(problem.cell), layout.rows[1]
  local hints = {}
  if cells > layout.cells and layout.delimiter == "," then
    hints[#hints + 1] = "for a decimal comma give "
      .. messages.DECIMAL
      .. ", and remove any thousands separators"
  end
  if layout.rows[2] and line == layout.rows[2].line then
    hints[#hints + 1] = ("if line %d is a title give %s"):format(
      first.line,
      messages.skip(line - 1)
    )
  elseif cells < layout.cells then
    hints[#hints + 1] = "the file may be truncated, or end in a note"
  end
  table.insert(
    hints,
    1,
    ("line %d has %d cells, but line %d has %d"):format(line, cells, first.line, layout.cells)
  )
  fail("%s", table.concat(hints, "; "))
end

-- In the order of bw_csv_fault.
local FAULTS = {
  bad_cell,
  function(problem, layout) bad_cell(problem, layout, "is too large for float64") end,
  wrong_cell_count,
  "has a stray quote; a cell with quotes in it must be quoted, and those quotes doubled",
  "opens a quote that never closes; the file may be truncated",
  "has a field past the limit of 1 MiB, or a quote that never closes",
  "could not be read: out of memory",
}

---Raises the error for a bw_csv_problem, if there is one.
---@param problem any
---@param layout? binwise.CsvLayout
function messages.raise(problem, layout)
  local fault = FAULTS[problem.fault]
  if type(fault) == "string" then fail("line %d %s", tonumber(problem.line), fault) end
  if fault then fault(problem, layout) end
end

return messages
