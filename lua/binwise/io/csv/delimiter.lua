-- Finding what separates the cells of a file.
local cells = require("binwise.io.csv.cells")
local header = require("binwise.io.csv.header")
local sample = require("binwise.io.csv.sample")

-- A quote that is left inside a cell hints that the row was split in the wrong places.
local function has_loose_quote(row)
  for _, cell in ipairs(row.text:find('"', 1, true) and row or {}) do
    if cell:find('"', 1, true) and row.text:find(cell, 1, true) then return true end
  end
  return false
end

-- The share of rows that have the commonest count of several cells. A title does not spoil this.
local function agreement(rows)
  local counts, best, all = {}, 0, 0
  for i, row in ipairs(rows) do
    if not row.is_comment or i == #rows then
      counts[#row], all = (counts[#row] or 0) + (has_loose_quote(row) and 0.5 or 1), all + 1
      if #row > 1 then best = math.max(best, counts[#row]) end
    end
  end
  return best / math.max(all, 1)
end

-- A comma loses a tie, because it also turns up inside numbers.
local function split_by_best_character(start, decimal)
  local usual = decimal == "," and ";" or ","
  local usual_rows = sample.split(start, usual)
  local best, best_rows, most = usual, usual_rows, agreement(usual_rows)
  for _, delimiter in ipairs({ ",", "|", ";", "\t" }) do
    local is_possible = delimiter ~= decimal or start.text:find('"', 1, true)
    if is_possible and start.text:find(delimiter, 1, true) then
      local rows = delimiter == usual and usual_rows or sample.split(start, delimiter)
      local share = agreement(rows)
      if share > 0 and share >= most then
        best, best_rows, most = delimiter, rows, share
      end
    end
  end
  return best_rows, best, most
end

-- Blanks

-- The # before a header is no cell.
local function split_at_blanks(start)
  local rows = sample.split(start, "blanks")
  for _, row in ipairs(rows) do
    if row.is_comment and row[1] == "#" then
      table.remove(row, 1)
      row.filled = row.filled - 1
    end
  end
  return rows
end

-- Neither "Jan 31 2015" nor "12 500" is several columns.
local function has_column_of_numbers(rows, request)
  local first, has_thousands = math.min(2, #rows), true
  if #rows == 1 and cells.kind(rows[1][1], request) ~= "number" then return false end -- a lone header
  while rows[first].is_comment and rows[first + 1] do
    first = first + 1
  end
  for i = first, #rows do
    local row = rows[i]
    if #row < 2 or cells.kind(table.concat(row, " "), request) == "time" then return false end
    has_thousands = has_thousands
      and row.text:find("^[-+]?%d%d?%d? %d%d%d%f[%D][%d ,.]*%s*$") ~= nil
  end
  for cell = 1, has_thousands and 0 or #rows[first] do
    if cells.are_numbers(rows, first, cell, request) then return true end
  end
  return false
end

local function needs_blanks(rows, delimiter, at_blanks, request)
  if #rows == 0 or #at_blanks == 0 then return false end
  local has_names = header.has_names(rows, request)
  if has_names ~= nil then return not has_names and header.has_names(at_blanks, request) end
  for _, column in ipairs(request.columns) do
    if column.key > #rows[#rows] and column.key <= #at_blanks[#at_blanks] then return true end
  end
  local is_undivided = #rows[#rows] <= 1 or delimiter == "\t" and agreement(at_blanks) == 1
  return is_undivided and has_column_of_numbers(at_blanks, request)
end

-- Single spaces may have empty cells between them, but then some row has all its cells.
local function is_aligned(rows)
  local is_indented, any_is_full = false, false
  for _, row in ipairs(rows) do
    if #row < rows[1].filled or row.filled > #rows[1] then return true end
    is_indented = is_indented or row.text:find("^[ \t]") ~= nil
    any_is_full = any_is_full or row[1] ~= "" and not row.text:find("%S  +%S")
  end
  return is_indented and not any_is_full
end

---@param start binwise.CsvSample
---@param given? string the delimiter, if it is known
---@param request binwise.CsvRequest
---@return binwise.CsvRow[]
---@return string delimiter a character, or "blanks"
return function(start, given, request)
  if given == "blanks" then return split_at_blanks(start), given end
  if given then
    local rows = sample.split(start, given)
    if given == " " and is_aligned(rows) then return split_at_blanks(start), "blanks" end
    return rows, given
  end
  local rows, delimiter, share = split_by_best_character(start, request.decimal)
  local at_blanks = share <= 0.5 and split_at_blanks(start)
  if at_blanks and needs_blanks(rows, delimiter, at_blanks, request) then
    return at_blanks, "blanks"
  end
  return rows, delimiter
end
