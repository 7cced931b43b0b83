-- Remarks on a CSV file that has been read by the rules, but perhaps not as it was meant.
local cells = require("binwise.io.csv.cells")
local columns = require("binwise.cli.columns")
local errors = require("binwise.errors")

local show = errors.show

local TOTALS = { total = true, totals = true, sum = true, ["grand total"] = true }

local function about_header(layout)
  if not layout.is_header_doubtful then return nil end
  return ("line %d is taken for a header; give --header or --no-header to settle it"):format(
    layout.rows[1].line
  )
end

-- In a column where other rows have that word too, it is a value like any other.
local function about_totals(reader)
  local last_line = reader.tail:reverse():match("^[%s,;]*([^\r\n]*)"):reverse()
  local word, rows, uses = last_line:lower():match('^[%s",;|]*(%a+ ?%a*)'), reader.layout.rows, 0
  word = word and word:match(".*%a")
  if not TOTALS[word] or #rows < 3 then return nil end
  for i = 1, #rows - 1 do
    uses = uses + ((rows[i][1] or ""):lower() == word and 1 or 0)
  end
  if uses > 0 then return nil end
  return ("the last row, %s, looks like totals but is counted; head -n -1 would leave it out"):format(
    show(last_line)
  )
end

local function is_amount(text)
  return text:find("^%p?[%d.]+ ?[%a%%\128-\255]+$") or text:find("^%$[%d.,]+$")
end

-- One odd first value makes a column text.
local function about_text(layout, column, cell, command)
  if column.type ~= "category" or column.is_group or column.is_named_text then return nil end
  local first, numbers, amounts, all = nil, 0, 0, 0
  for i = layout.names and 2 or 1, #layout.rows do
    local text = layout.rows[i][cell]
    local kind = cells.kind(text, layout.request)
    if kind ~= "missing" then
      first, all = first or text, all + 1
      numbers, amounts =
        numbers + (kind == "number" and 1 or 0), amounts + (is_amount(text) and 1 or 0)
    end
  end
  if numbers <= all / 2 and (amounts <= all / 2 or command ~= "stats") then return nil end
  return ("column %s is taken as text, as its first value %s is not a number"):format(
    show(columns.name_of(column)),
    show(first)
  )
end

---@param reader binwise.CsvReader at the end of its file
---@param command string
---@return string[]
return function(reader, command)
  local layout, remarks = reader.layout, { reader.first_rounded }
  remarks[#remarks + 1] = about_header(layout)
  remarks[#remarks + 1] = about_totals(reader)
  for i, column in ipairs(layout.request.columns) do
    remarks[#remarks + 1] = about_text(layout, column, layout.chosen[i], command)
  end
  return remarks
end
