-- A last row that is labelled as a total. It is left out if its numbers are the sums of those above,
-- and is otherwise an error.
local fields = require("binwise.sources.fields")
local csv_rows = require("binwise.sources.csv.rows")
local errors = require("binwise.errors")

local totals = {}

local function label_of(row)
  for _, text in ipairs(row) do
    local word = text:lower():gsub("^grand ", "")
    if word:find("^totals?%f[%A]") or word:find("^sum:?$") then return text end
    if text ~= "" then return nil end
  end
end

local function refuse(row, reason, spell)
  errors.fail(
    "the last row, %s, looks like totals, but %s; give %s to leave it out, or %s to count it",
    errors.show(row.text:match("[^\r\n]*")),
    reason,
    spell("skip_last", 1),
    spell("skip_last", 0)
  )
end

---The line as a row, if it is labelled as a total and has a number.
---@param line string the last of the file
---@param start binwise.Sample from the first row of values on
---@param dialect binwise.CsvDialect
---@param options binwise.ReadingOptions
---@return binwise.CsvRow?
function totals.labelled_row(line, start, dialect, options)
  -- Splitting a line of many millions of fields would take seconds.
  local words = line:lower()
  if not (words:find("total", 1, true) or words:find("sum", 1, true)) then return nil end
  local row = csv_rows.split({ text = line, line = 1, is_whole = true }, dialect)[1]
  local label, has_number = row and label_of(row), false
  if not label then return nil end
  for _, text in ipairs(row) do
    has_number = has_number or fields.kind(text, options) == "number"
  end
  -- In a column where other rows have that label too, it is a value like any other.
  local above = start.is_whole and start.text:sub(1, -#line - 1) or start.text
  if not has_number or above == "" or above:find(label, 1, true) then return nil end
  return row
end

---For a file that cannot be read twice.
---@param row binwise.CsvRow
---@param options binwise.ReadingOptions
function totals.refuse_unchecked(row, options)
  refuse(row, "its sums cannot be checked in a long pipe or compressed file", options.spell)
end

---Reads the file to check the sums.
---@param row binwise.CsvRow
---@param source binwise.TextSource
---@param batches fun(wanted: binwise.WantedColumn[]): fun(): binwise.Batch?
function totals.check(row, source, batches)
  local wanted, spell = {}, source.options.spell
  for position, text in ipairs(row) do
    local stated = fields.number(text, source.styles[position] or source.usual_style)
    if stated and source.is_mostly_numbers[position] then
      wanted[#wanted + 1] =
        { position = position, type = "number", stated = stated, sum = 0, size = 0 }
    end
  end
  local is_read = #wanted > 0
    and pcall(function()
      for batch in batches(wanted) do
        for i, column in ipairs(wanted) do
          local is_there = { where = batch[i]:eq(batch[i]) }
          column.sum = column.sum + batch[i]:sum(is_there)
          column.size = column.size + batch[i]:abs():sum(is_there)
        end
      end
    end)
  source.skipped_rows, source.mistyped = 0, nil
  if not is_read then refuse(row, "the rows above it are not all numbers", spell) end
  for _, column in ipairs(wanted) do
    if math.abs(column.sum - column.stated) > 1e-9 * column.size then
      local name = errors.show(source:name_at(column.position))
      refuse(row, ("column %s adds up to %.15g"):format(name, column.sum), spell)
    end
  end
end

return totals
