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
local function fits_row_below(rows, i, delimiter)
  local row, below = rows[i], rows[i + 1]
  if not below then return true end
  if below.is_comment or #below < row.filled then return false end
  return below.filled <= #row or delimiter == "blanks"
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
    if has_names(row, names) then
      local stands_out = has_only_titles_above(rows, i, request)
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
  while rows[first].is_comment and rows[first + 1] do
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
  local data = below.number + below.time
  if wanted and (data > below.word + below.other or below.missing == #rows - 1) then return true end
  return data > 0 and below.word == 0
end

local function recurs_below(rows)
  for i = 2, #rows do
    for cell, text in ipairs(rows[1]) do
      if text ~= "" and rows[i][cell] == text then return true end
    end
  end
  return false
end

---@param rows binwise.CsvRow[] from the first of the table
---@param request binwise.CsvRequest
---@return boolean is_header
---@return boolean? is_doubtful as there is only text to go by
function header.is_first_row(rows, request)
  if request.header ~= nil then return request.header end
  if #names_in(request) > 0 or rows[1].is_comment then return true end
  for cell = 1, #rows[1] do
    if heads_column(rows, cell, request) then return true end
  end
  local could_be = rows[1].filled > 1 and is_all_words(rows[1], request) and not recurs_below(rows)
  return could_be, could_be
end

return header
