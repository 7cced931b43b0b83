-- Finding where a table starts, under any title or comments, and whether it starts with a header.
local cells = require("binwise.io.csv.cells")

local header = {}

local function names_in(request)
  local names = {}
  for _, column in ipairs(request.columns) do
    if type(column.key) == "string" then names[#names + 1] = column.key end
  end
  return names
end

local function has_names(row, names)
  for _, name in ipairs(names) do
    if #cells.named(row, name) == 0 then return false end
  end
  return true
end

---Whether any row has all the columns that are asked for by name.
---@param rows binwise.CsvRow[]
---@param request binwise.CsvRequest
---@return boolean? # nil if none is asked for so
function header.has_names(rows, request)
  local names = names_in(request)
  if #names == 0 then return nil end
  for _, row in ipairs(rows) do
    if has_names(row, names) then return true end
  end
  return false
end

-- The first row of the table

-- Between blanks, the last cell of the row below may have several words.
local function fits(row, below, delimiter)
  return not below or #below >= row.filled and (below.filled <= #row or delimiter == "blanks")
end

local function fits_row_below(rows, i, delimiter)
  local below = rows[i + 1]
  return not (below and below.is_comment) and fits(rows[i], below, delimiter)
end

local function has_only_titles_above(rows, i, request)
  for above = 1, i - 1 do
    local row = rows[above]
    local is_title = row.filled < rows[i].filled and cells.kind(row[1], request) ~= "number"
    if not (is_title or row.is_comment) then return false end
  end
  return true
end

-- A name may also be a value further down, and that row must not pass for the header.
local function find_named_row(rows, delimiter, request, names)
  local first_with_names
  for i, row in ipairs(rows) do
    -- Between blanks, any word of a title is a cell.
    local is_title = delimiter == "blanks" and rows[i + 1] and has_names(rows[i + 1], names)
    if has_names(row, names) and not is_title then
      local stands_out = has_only_titles_above(rows, i, request)
        or delimiter == "blanks" and has_names(rows[i - 1], names)
        or row.line > rows[i - 1].next_line
        or cells.are_numbers(rows, i + 1, cells.named(row, names[1])[1], request)
      if stands_out and fits_row_below(rows, i, delimiter) then return i end
      first_with_names = first_with_names or stands_out and not row.is_comment and i
    end
  end
  return first_with_names
end

local function is_all_words(row, request)
  for _, text in ipairs(row) do
    if text ~= "" and cells.kind(text, request) ~= "word" then return false end
  end
  return row.filled > 0
end

local function is_above_numbers(rows, i, request)
  for cell, text in ipairs(rows[i]) do
    if text ~= "" and cells.are_numbers(rows, i + 1, cell, request) then return true end
  end
  return false
end

local function find_unnamed_row(rows, delimiter, request)
  local first = 1
  -- "# of visits,20" is a row like those below it.
  local is_table_row = delimiter ~= "blanks" and #rows[1] > 1 and fits(rows[1], rows[2], delimiter)
  while not is_table_row and rows[first].is_comment and rows[first + 1] do
    first = first + 1
  end
  for i = first, request.header == false and 0 or #rows do
    if
      is_all_words(rows[i], request)
      and has_only_titles_above(rows, i, request)
      and fits_row_below(rows, i, delimiter)
      and is_above_numbers(rows, i, request)
    then
      return i
    end
  end
  -- numpy.savetxt writes its header as a comment.
  local has_commented_header = first > 1
    and request.header ~= false
    and #rows[first - 1] == #rows[first]
  return has_commented_header and first - 1 or first
end

---@param rows binwise.CsvRow[] one at least
---@param delimiter string
---@param request binwise.CsvRequest
---@return integer
function header.find_first_row(rows, delimiter, request)
  local names = names_in(request)
  return #names > 0 and find_named_row(rows, delimiter, request, names)
    or find_unnamed_row(rows, delimiter, request)
end

-- Whether that row is a header

local function wanted_type(request, cell)
  for _, column in ipairs(request.columns) do
    if column.key == cell then return column.is_undecided and "any" or column.type end
  end
  return request.rest
end

local function heads_column(rows, cell, request)
  local text, wanted = rows[1][cell], wanted_type(request, cell)
  local kind = cells.kind(text, request)
  if wanted == "number" or wanted == "int64" then
    return kind == "word" or kind == "time" and not text:find("^%d")
  end
  if kind ~= "word" or text == "-" or text == "?" then return false end
  if wanted == "time" then return true end
  local below = cells.count_kinds(rows, 2, cell, request)
  local is_above_data = below.number + below.time > below.word + below.other
  if wanted and (is_above_data or below.missing == #rows - 1) then return true end
  return below.word == 0 and (below.number > 0 or below.time > 0 and is_all_words(rows[1], request))
end

local function recurs_below(rows)
  for i = 2, #rows do
    for cell, text in ipairs(rows[1]) do
      if text ~= "" and rows[i][cell] == text then return true end
    end
  end
  return false
end

local function as_year(text)
  return text and (text:find("^19%d%d$") or text:find("^20%d%d$")) and tonumber(text)
end

-- As in tables of statistics, which have a column for each year.
local function lists_years(rows)
  for cell = 2, #rows[1] - 1 do
    local year = as_year(rows[1][cell])
    if year then
      for i = 2, #rows do
        if as_year(rows[i][cell]) and as_year(rows[i][cell + 1]) then return false end
      end
      return #rows > 1 and as_year(rows[1][cell + 1]) == year + 1
    end
  end
  return false
end

---@param rows binwise.CsvRow[] from the first of the table
---@param request binwise.CsvRequest
---@return boolean is_header
---@return boolean? is_doubtful as no word stands above numbers
function header.is_first_row(rows, request)
  if request.header ~= nil then return request.header end
  if #names_in(request) > 0 or rows[1].is_comment and #rows[1] == 1 then return true end
  local wants_word = false
  for cell, text in ipairs(rows[1]) do
    if heads_column(rows, cell, request) then
      return true, #rows == 1 and wanted_type(request, cell) == "any"
    end
    wants_word = wants_word or text ~= "" and wanted_type(request, cell) ~= nil
  end
  local could_be = wants_word
    and rows[1].filled > 1
    and is_all_words(rows[1], request)
    and not recurs_below(rows)
  could_be = could_be
    or request.is_command == true
      and cells.kind(rows[1][1], request) == "word"
      and lists_years(rows)
  return could_be, could_be
end

return header
