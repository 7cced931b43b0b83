-- CSV and its kin as a source of rows.
local fields = require("binwise.sources.fields")
local csv_rows = require("binwise.sources.csv.rows")
local errors = require("binwise.errors")
local find_layout = require("binwise.sources.csv.layout")
local optional = require("binwise.optional")
local sample = require("binwise.sources.text.sample")
local text_source = require("binwise.sources.text")
local totals = require("binwise.sources.csv.totals")

local fail, show = errors.fail, errors.show
local csv = {}

-- The shape of a row

-- As in the output of ps, where the command has its arguments after it.
local function has_tail(layout, options)
  for i = layout.first, layout.delimiter == "blanks" and #layout.rows or 0 do
    local row = layout.rows[i]
    if fields.kind(row[#row], options) ~= "number" then return true end
  end
  return false
end

local function layout_for_c(layout, options)
  local made, header = csv_rows.layout_for_c(layout), layout.header
  made.has_tail, made.fields = has_tail(layout, options), #(header or layout.rows[layout.first])
  for i = layout.first, made.has_tail and not header and #layout.rows or 0 do
    if #layout.rows[i] > 0 then made.fields = math.min(made.fields, #layout.rows[i]) end
  end
  -- A spreadsheet may add empty columns at the end.
  made.least_fields = header and math.max(header.filled, 1) or made.fields
  -- And a program may leave out some of the empty fields that end a row.
  for i = layout.first, header and #layout.rows - 1 or 0 do
    local row = layout.rows[i]
    if #row > row.filled then made.least_fields = math.min(made.least_fields, #row) end
  end
  return made
end

-- Advice

local function advice_on_delimiter(layout, spell)
  if layout.delimiter == "," then
    return ("for a decimal comma give %s"):format(spell("decimal", ","))
  elseif layout.delimiter == " " or layout.delimiter == "\t" then
    return "if runs of blanks separate the columns give " .. spell("delimiter", "blanks")
  end
end

local function explain_count(layout, spell, line, count)
  local top, advice = layout.header or layout.rows[layout.first], {}
  if count > #top and (#top == 1 or layout.delimiter ~= ",") then
    advice[1] = advice_on_delimiter(layout, spell)
  elseif count > #top then
    advice[1] = "a field that has a comma must be quoted"
  end
  if line == top.next_line then
    advice[#advice + 1] = ("if line %d is a title give %s"):format(
      top.line,
      spell("skip", line - 1)
    )
  elseif count < #top then
    advice[#advice + 1] = "the file may be truncated, or end in a note, which "
      .. spell("skip_last", 1)
      .. " leaves out"
  end
  local found = count == 1 and "1 field" or count .. " fields"
  return ("line %d has %s, but line %d has %d"):format(line, found, top.line, #top),
    advice[1] and table.concat(advice, "; ")
end

-- About a word where a number is wanted.
local function advice_on_line(layout, spell, line)
  if line ~= (layout.rows[layout.first] or {}).line then return nil end
  local skip = layout.header and spell("skip", line - 1) .. " and " or ""
  return ("if this line is the header give %s%s"):format(skip, spell("header", true))
end

local function advice_on_column(layout, spell, key)
  local top = layout.header or layout.rows[layout.first]
  for _, row in ipairs(type(key) == "string" and layout.rows or {}) do
    for _, text in ipairs(row) do
      if text:lower() == key:lower() and row ~= layout.header then
        local skip = row.line > 1 and spell("skip", row.line - 1) .. " and " or ""
        return ("if line %d is the header give %s%s"):format(row.line, skip, spell("header", true))
      end
    end
  end
  if #top == 1 and top[1]:find("%s") then
    return "if blanks separate the columns give " .. spell("delimiter", "blanks")
  elseif #layout.rows[#layout.rows] > #top then
    return ("if line %d is a title give %s"):format(top.line, spell("skip", top.line))
  end
end

-- With no header, "1,5" on every line is two columns, or one with a comma in its numbers.
local function may_be_one_number(layout, options)
  if options.delimiter or options.decimal or layout.header or layout.delimiter ~= "," then
    return false
  end
  for _, row in ipairs(layout.rows) do
    if
      #row ~= 2
      or not fields.number(row.text:match("[^\r\n]*"), ",.")
        and not row.text:find("^[-+]?%d%d?%d?,%d%d%d%.%d+%s*$")
    then
      return false
    end
  end
  return true
end

local function doubt_about_number(layout, spell)
  return ("line %d, %s, may be one number or two; for two give %s; for a decimal comma give %s"):format(
    layout.rows[1].line,
    show(table.concat(layout.rows[1], ",")),
    spell("delimiter", ","),
    spell("decimal", ",")
  )
end

-- Whoever reads the second column will see that there are two.
local function shows_second_column(wanted)
  for _, column in ipairs(wanted) do
    if column.position == 2 and not column.is_unasked then return true end
  end
  return #wanted == 0
end

-- Opening

local function named_delimiter(start)
  local line, delimiter = start.text:match('^("?[Ss][Ee][Pp]=([^%w"\r\n])"?\r?[\r\n])')
  if line then sample.advance(start, #line, start.line + 1) end
  return delimiter
end

local function headings_of(header)
  if header and header.is_comment then header[1] = header[1]:gsub("^#+%s+", "") end
  return header
end

local function go_to_values(start, layout)
  local first, last = layout.rows[layout.first], layout.rows[layout.first - 1]
  if last then return sample.advance(start, last.offset + #last.text, last.next_line) end
  sample.advance(start, first.offset, first.line)
end

---@param start binwise.Sample
---@param options binwise.ReadingOptions
---@return binwise.RowSource? # nil for a file with no rows
function csv.open(start, options)
  sample.lengthen(start)
  local spell, delimiter = options.spell, named_delimiter(start)
  local layout = find_layout(start, options.delimiter or delimiter, options)
  if not layout and start.is_whole then return nil end
  if not layout then return fail("no row ends within the first %d MiB", #start.text / 2 ^ 20) end
  go_to_values(start, layout)

  local c_layout, total_row, is_open = layout_for_c(layout, options), nil, false
  local source = text_source(start, options, {
    splitter = optional.rows().bw_csv_splitter(),
    layout = function() return { c_layout } end,
    width = c_layout.fields,
    headings = headings_of(layout.header),
    delimiter = layout.delimiter,
    explain_count = function(line, count) return explain_count(layout, spell, line, count) end,
    advice_on_line = function(line) return advice_on_line(layout, spell, line) end,
    leaves_out_last = function(line)
      total_row = totals.labelled_row(line, start, layout, options)
      if total_row and is_open then totals.refuse_unchecked(total_row, options) end
      return total_row ~= nil
    end,
  })
  is_open = true
  source.notes, source.header_note = layout.notes, layout.header_note
  if start.is_whole then -- only then is it known that a column has nothing in it
    source.last_position = source.width
    source.width = math.max(source.filled_width, (layout.header or {}).filled or 1)
  end
  local doubt = may_be_one_number(layout, options) and doubt_about_number(layout, spell)
  if doubt then source.column_notes[2] = doubt end
  if total_row then table.insert(source.notes, "the last row is a total, and is left out") end
  function source.advice(key) return advice_on_column(layout, spell, key) end

  local batches = source.batches
  function source.batches(wanted)
    if doubt and not shows_second_column(wanted) then fail("%s", doubt) end
    if total_row then totals.check(total_row, source, batches) end
    return batches(wanted)
  end
  return source
end

return csv
