-- A command's columns from a CSV file.
local Reader = require("binwise.io.csv.reader")
local cells = require("binwise.io.csv.cells")
local columns = require("binwise.cli.columns")
local csv_layout = require("binwise.io.csv.layout")
local doubts_about = require("binwise.cli.doubts")
local errors = require("binwise.errors")
local messages = require("binwise.io.csv.messages")

local fail = errors.fail

local function request_for(input)
  local given = input.given
  local header = given.header
  if given.no_header then header = false end
  return {
    columns = input.columns,
    rest = #given.column == 0 and "any" or nil,
    delimiter = given.delimiter,
    decimal = given.decimal,
    header = header,
    skip = given.skip,
    na = given.na,
    time_format = given.time_format,
    skips_bad_rows = given.skip_bad,
    is_command = true,
  }
end

local function name_at(layout, cell)
  local name = layout.names and layout.names[cell]
  return name ~= "" and name or nil
end

local function refuse_to_choose(layout, command)
  local numeric, others = {}, {}
  for cell = 1, layout.least_cells do
    local is_numeric = cells.are_numbers(layout.rows, layout.names and 2 or 1, cell, layout.request)
    table.insert(is_numeric and numeric or others, name_at(layout, cell) or cell)
  end
  local parts = { ("it has %d columns; choose one with --column"):format(layout.least_cells) }
  if #numeric > 0 then parts[#parts + 1] = "numbers are in " .. messages.list(numeric) end
  if #others > 0 and (command == "count" or #numeric == 0) then
    parts[#parts + 1] = "text is in " .. messages.list(others)
  end
  if command == "count" and not layout.names then
    parts[#parts + 1] = "--delimiter '\\t' counts whole lines"
  end
  fail("%s", table.concat(parts, "; "))
end

-- In later files each is found by its name, if that tells it from the others.
local function add_other_columns(input, layout)
  local is_chosen, uses = {}, {}
  for _, cell in ipairs(layout.chosen) do
    is_chosen[cell] = true
  end
  for _, name in ipairs(layout.names or {}) do
    uses[name] = (uses[name] or 0) + 1
  end
  for cell = 1, layout.least_cells do
    local name = name_at(layout, cell)
    if not is_chosen[cell] then
      input:add_column(cell, name).key = name and uses[name] == 1 and name or cell
      layout.chosen[#input.columns] = cell
    end
  end
  input.takes_rest = false
  csv_layout.choose(layout)
end

---@param input binwise.Input
---@param source binwise.Source
---@return binwise.InputFile?
return function(input, source)
  local layout = csv_layout.find(source, request_for(input))
  if not layout then return nil end
  csv_layout.choose(layout)
  if input.takes_rest then add_other_columns(input, layout) end
  if input.takes_only_column and layout.least_cells > 1 then
    refuse_to_choose(layout, input.given.command)
  end
  for i, column in ipairs(input.columns) do
    column.label = column.label or name_at(layout, layout.chosen[i])
    if column.is_undecided or columns.has_codes(column) then columns.dictionary_of(column) end
  end

  local reader = Reader.new(source, layout)
  local function next_chunk()
    local block, chunk = reader:next_block(), {}
    if reader.first_rounded and input.columns[reader.rounded_column].must_be_exact then
      fail("%s", reader.first_rounded)
    end
    if not block then return nil end
    for i = 1, #input.columns do
      chunk[i] = block:select(2, i)
    end
    return chunk
  end
  local function report()
    return {
      remarks = doubts_about(reader, input.given.command),
      skipped = reader.skipped_rows,
      first_skipped = reader.first_skipped,
    }
  end
  return { next_chunk = next_chunk, report = report }
end
