-- The layout of a CSV file: its delimiter, its header and its first row of values. It depends on the
-- first rows and on the options alone. docs/rows.md gives the same rules in words.
local fields = require("binwise.sources.fields")
local csv_rows = require("binwise.sources.csv.rows")
local errors = require("binwise.errors")

---@class binwise.CsvLayout: binwise.CsvDialect
---@field rows binwise.CsvRow[] all those of the sample that were split
---@field header? binwise.CsvRow
---@field header_note? string if that is only a guess
---@field first integer the first of the rows that has values; it may be past the last
---@field notes string[]

-- In a wide file, the first columns say enough.
local MOST_JUDGED = 256

-- What the fields of a column are

local function kind_at(row, field, options)
  row.kinds = row.kinds or {}
  row.kinds[field] = row.kinds[field] or fields.kind(row[field], options)
  return row.kinds[field]
end

-- The commonest kind from one row down, and whether it is the only one.
local function column_kind(rows, first, field, options)
  local counts = { missing = 0, number = 0, time = 0, word = 0 }
  for i = first, #rows do
    local kind = kind_at(rows[i], field, options)
    counts[kind] = counts[kind] + 1
  end
  local kind = counts.time > counts.number and "time" or "number"
  if counts[kind] < math.max(counts.word, 1) then kind = counts.word > 0 and "word" or "missing" end
  return kind, counts[kind] + counts.missing == #rows - first + 1
end

local function first_table_row(rows)
  local first = 1
  while rows[first].is_comment and rows[first + 1] do
    first = first + 1
  end
  return first
end

-- The delimiter

-- The share of rows that have the commonest count of several fields. A quote that is left inside a
-- field hints that the row was split in the wrong places, so such a row counts for half.
local function agreement(rows)
  local counts, best, first = {}, 0, rows[1] and first_table_row(rows) or 1
  for i = first, #rows do
    local row, weight = rows[i], 1
    for _, text in ipairs(row.text:find('"', 1, true) and row or {}) do
      if text:find('"', 1, true) and row.text:find(text, 1, true) then weight = 0.6 end
    end
    counts[#row] = (counts[#row] or 0) + weight
    if #row > 1 then best = math.max(best, counts[#row]) end
  end
  return best / math.max(#rows - first + 1, 1)
end

local function has_equal_tabs(text)
  local tabs
  for line in text:gmatch("([^\n]*)\n") do
    local count = select(2, line:gsub("\t", ""))
    if line:find("[^\r]") and count ~= (tabs or count) then return false end
    tabs = tabs or count > 0 and count or nil
    if not tabs and line:find("[^\r]") then return false end
  end
  return tabs ~= nil
end

local function split(start, delimiter, options)
  local is_plain = delimiter == "\t"
    and start.text:find('"', 1, true)
    and has_equal_tabs(start.text)
  local quoting = options.quote == false and "BW_CSV_NO_QUOTES"
    or is_plain and "BW_CSV_PLAIN_QUOTES"
    or "BW_CSV_QUOTES"
  local layout = { delimiter = delimiter, quoting = quoting, notes = {} }
  layout.rows = csv_rows.split(start, layout)
  return layout
end

-- Neither "Jan 31 2015", nor "12 500", nor "Room 1" under a header of one word is several columns.
local function is_table_of_numbers(rows, options)
  local top, has_thousands = rows[1] and first_table_row(rows), true
  if not top then return false end
  local below = math.min(top + 1, #rows)
  if #rows[top] < 2 and column_kind({ rows[below] }, 1, #rows[below], options) ~= "word" then
    return false
  end
  if #rows == 1 and kind_at(rows[1], 1, options) ~= "number" then return false end
  for i = below, #rows do
    local row = rows[i]
    if #row < 2 or fields.kind(table.concat(row, " "), options) == "time" then return false end
    has_thousands = has_thousands
      and row.text:find("^[-+]?%d%d?%d? %d%d%d%f[%D][%d ,.]*%s*$") ~= nil
  end
  for field = 1, has_thousands and 0 or math.min(#rows[#rows], MOST_JUDGED) do
    local kind, is_pure = column_kind(rows, math.min(below + 1, #rows), field, options)
    if kind == "number" and is_pure then return true end
  end
  return false
end

-- Single spaces may have empty fields between them, but then some row has all its fields.
local function is_aligned(rows)
  local is_indented, any_is_full = false, false
  for _, row in ipairs(rows) do
    if #row < rows[1].filled or row.filled > #rows[1] then return true end
    is_indented = is_indented or row.text:find("^[ \t]") ~= nil
    any_is_full = any_is_full or row[1] ~= "" and not row.text:find("%S  +%S")
  end
  return is_indented and not any_is_full
end

-- A comma loses a tie, because it also turns up inside numbers.
local function split_at_best(start, options)
  local usual = options.decimal == "," and ";" or ","
  local head, best, most = start.text:sub(1, 2 ^ 16), nil, 0
  for _, delimiter in ipairs({ ",", "|", ";", "\t" }) do
    local is_possible = delimiter ~= options.decimal or head:find('"', 1, true)
    local tried = is_possible and head:find(delimiter, 1, true) and split(start, delimiter, options)
    local share = tried and agreement(tried.rows) or 0
    local divides = share > 0.5 or share > 0 and #tried.rows[first_table_row(tried.rows)] > 1
    if (divides or share > 0 and delimiter == usual) and share >= most then
      best, most = tried, share
    end
  end
  local at_blanks = most <= 0.5 and split(start, "blanks", options)
  local is_undivided = not best or #best.rows[#best.rows] <= 1 or best.delimiter == "\t"
  if at_blanks and is_undivided and is_table_of_numbers(at_blanks.rows, options) then
    return at_blanks
  end
  return best or split(start, usual, options)
end

local function split_rows(start, delimiter, options)
  if not delimiter then return split_at_best(start, options) end
  local layout = split(start, delimiter, options)
  return delimiter == " " and is_aligned(layout.rows) and split(start, "blanks", options) or layout
end

-- Whether a row is a header

local function recurs(rows, i, field)
  for below = i + 1, #rows do
    if
      rows[below][field] == rows[i][field] and (#rows[i] == 1 or rows[below].text ~= rows[i].text)
    then
      return true
    end
  end
  return false
end

local function is_year_above_others(rows, i, field)
  for below = i + 1, #rows do
    if (rows[below][field] or ""):find("^[12]%d%d%d$") then return false end
  end
  return rows[i][field]:find("^19%d%d$") or rows[i][field]:find("^20%d%d$")
end

-- Whether the fields from one on are numbers that rise, and whether they do so in steps of 1.
local function rises(row, first)
  local in_ones = true
  for field = first, #row do
    local number, before = tonumber(row[field]), field > first and tonumber(row[field - 1])
    if not number or before and number <= before then return false end
    in_ones = in_ones and row[field]:find("^%d+$") ~= nil and number == (before or number - 1) + 1
  end
  return first <= #row, in_ones
end

-- As in ",0,1" and ",16.5,17", in "0,1,2" above fractions, and in "name,1,2,3".
local function numbers_its_columns(rows, i, options)
  local row, below, first = rows[i], rows[i + 1], 1
  while first < #row and kind_at(row, first, options) ~= "number" do
    first = first + 1
  end
  local is_rising, in_ones = rises(row, first)
  if not (below and is_rising) then return false end
  if first == 2 and row[1] == "" then return below[1] ~= "" and (#row > 2 or row[2] == "0") end
  if first > 1 then return in_ones and #row - first >= 2 and not recurs(rows, i, 1) end
  return in_ones and row[1] == "0" and #row > 1 and below.text:find("[^%d%s,;|+-]") ~= nil
end

-- What a field of row i is to the fields below it, if it shows anything. A label is a number that may
-- well name its column, and an amount is a word such as 12kg.
local function sign_of(rows, i, field, options)
  local text, kind = rows[i][field], kind_at(rows[i], field, options)
  local below = column_kind(rows, i + 1, field, options)
  local is_above_text = below == "word" or below == "missing"
  if kind == "missing" or text == "-" or text == "?" then
    return not is_above_text and field > 1 and "gap" or nil
  end
  if is_above_text then
    return recurs(rows, i, field) and "repeated" or kind == "word" and "text" or "label"
  end
  if kind == "word" then return text:find("^%p*%d[%d%p ]*%a?%a?$") and "amount" or "name" end
  if kind == "time" then return below == "number" and "name" or "value" end
  return is_year_above_others(rows, i, field) and "year"
    or text:find("^%d+$") and "label"
    or "value"
end

---@return "header"|"guess"|"data"|"split" # a guess is a header that gets a note
local function judge(rows, i, options)
  if numbers_its_columns(rows, i, options) then return "guess" end
  local signs = setmetatable({}, { __index = function() return 0 end })
  for field = 1, math.min(#rows[i], MOST_JUDGED) do
    local sign = sign_of(rows, i, field, options) or "none"
    signs[sign] = signs[sign] + 1
  end
  local names, numbers = signs.name + signs.amount, signs.value + signs.label
  if names > 0 then
    local is_lone_word = signs.name == 0 and signs.amount == 1 or #rows[i] == 2 and signs.label == 1
    local is_like_others = signs.repeated >= names and 2 * signs.repeated >= names + signs.text
    if signs.value >= names or is_like_others or is_lone_word then return "split" end
    return numbers + signs.repeated + (rows[i].filled == 1 and #rows[i] - 1 or 0) > 0 and "guess"
      or "header"
  end
  local starts_with_word = kind_at(rows[i], 1, options) ~= "number" or signs.year > 2
  if signs.year > numbers and signs.repeated == 0 and starts_with_word then return "guess" end
  if numbers + signs.year + signs.gap > 0 or signs.repeated >= signs.text then return "data" end
  return signs.repeated > 0 and "split" or "guess"
end

-- Where the table starts

-- R's write.table gives each row a name, and that column has no heading.
local function lacks_first_heading(layout, i)
  local rows = layout.rows
  for below = i + 1, #rows do
    local is_name = layout.delimiter == "\t" or rows[below].text:find('^"')
    if rows[below].filled > #rows[i] + 1 or #rows[below] ~= #rows[i] + 1 or not is_name then
      return false
    end
  end
  return rows[i + 1] ~= nil
    and rows[i + 1].filled > #rows[i]
    and (#rows[i] > 1 or rows[i].text:find('^"'))
end

-- Between blanks, the last field of the row below may have several words.
local function fits_row_below(layout, i)
  local row, below = layout.rows[i], layout.rows[i + 1]
  if not below then return i == 1 end
  local has_tail = layout.delimiter == "blanks" and not row.is_comment
  return not below.is_comment and #below >= row.filled and (below.filled <= #row or has_tail)
end

local function has_only_titles_above(rows, i, is_set_apart, options)
  for above = 1, i - 1 do
    local row = rows[above]
    local is_title = (row.filled < rows[i].filled or is_set_apart)
      and kind_at(row, 1, options) ~= "number"
    if not (is_title or row.is_comment) then return false end
  end
  return true
end

-- The widest header that has only titles and comments above it, or else the first row of the table.
local function find_top(layout, options)
  local rows, top, verdict = layout.rows, nil, nil
  for i = 1, options.header == false and 0 or #rows do
    local is_set_apart = verdict ~= "header" and i > 1 and rows[i].line > rows[i - 1].next_line
    if has_only_titles_above(rows, i, is_set_apart, options) and #rows[i] > 0 then
      if lacks_first_heading(layout, i) and not top then
        table.insert(rows[i], 1, "")
        rows[i].filled, rows[i].kinds = rows[i].filled + 1, nil
      end
      local own = fits_row_below(layout, i) and judge(rows, i, options)
      local is_guess = own == "guess" and verdict ~= "header" and not (top and is_set_apart)
      if own == "header" or is_guess and (not top or rows[top].filled == 1) then
        top, verdict = i, own
      end
    end
  end
  -- "# of visits,20" is a row like those below it.
  local is_row = layout.delimiter ~= "blanks" and #rows[1] > 1 and fits_row_below(layout, 1)
  if verdict == "header" or top and not (is_row and rows[1].is_comment) then return top, verdict end
  top = is_row and 1 or first_table_row(rows)
  return top, judge(rows, top, options)
end

-- Every column of numbers has a word here, and they differ, as marks for a missing value would not.
local function is_row_of_units(rows, i, options)
  local units, seen, has_other_text = 0, {}, false
  for field = 1, rows[i + 1] and math.min(#rows[i], MOST_JUDGED) or 0 do
    local text, kind = rows[i][field], kind_at(rows[i], field, options)
    local below, is_pure = column_kind(rows, i + 1, field, options)
    if kind == "number" or kind == "time" or text:find("^%p?%d+%f[^%d/]") then return false end
    if below == "word" or not is_pure then
      has_other_text = has_other_text or text ~= ""
    elseif kind == "word" and below ~= "missing" and not seen[text] then
      units, seen[text] = units + 1, true
    end
  end
  local is_bracketed = rows[i].text:find("%b[]") or rows[i].text:find("%b()")
  return units > 1
    or units == 1 and (is_bracketed or #rows[i] > 1 and not has_other_text and rows[i][1] == "")
end

---@param start binwise.Sample
---@param delimiter? string if it is known
---@param options binwise.ReadingOptions
---@return binwise.CsvLayout? # nil if no row is found
return function(start, delimiter, options)
  local layout, spell = split_rows(start, delimiter, options), options.spell
  local rows, notes = layout.rows, layout.notes
  if #rows == 0 then return nil end
  local top, verdict = find_top(layout, options)
  local line, settle =
    rows[top].line, ("give %s or %s"):format(spell("header", true), spell("header", false))
  if rows[top].problem then errors.fail("line %d %s", line, rows[top].problem) end
  if options.header ~= nil then verdict = options.header and "header" or "data" end
  if verdict == "split" then
    errors.fail("line %d may be a header or a row of values; %s", line, settle)
  end
  if verdict == "guess" then
    layout.header_note = ("line %d is taken for a header; %s to settle it"):format(line, settle)
  end
  if top > 1 and not rows[top - 1].is_comment and rows[top - 1].filled >= rows[top].filled then
    notes[#notes + 1] = ("the lines above the header, which is line %d, are passed over"):format(
      line
    )
  end
  layout.header = verdict ~= "data" and rows[top] or nil
  layout.first = layout.header and top + 1 or top
  if layout.header and rows[top + 1] and is_row_of_units(rows, top + 1, options) then
    notes[#notes + 1] = ("line %d is taken for units, and passed over"):format(rows[top + 1].line)
    layout.first = top + 2
  end
  return layout
end
