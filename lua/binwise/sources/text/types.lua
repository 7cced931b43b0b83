-- The type of each column of text, and how its numbers and dates are written, from the sample.
local ffi = require("ffi")
local errors = require("binwise.errors")
local memory = require("binwise.memory")
local optional = require("binwise.optional")
local pieces = require("binwise.sources.text.pieces")
local reader = require("binwise.sources.text.reader")

local POINT, COMMA, EITHER = ".,", ",.", ""

local function given_style(options)
  local decimal, thousands = options.decimal, options.thousands
  if not (decimal or thousands) then return nil end
  decimal = decimal or thousands == "." and "," or "."
  return decimal .. (thousands or decimal == "." and "," or ".")
end

local function survey(source)
  local start, all = source.start, {}
  for position = 1, source.width do
    all[position] = { position = position, type = "category" }
  end
  local reading, kept = reader.reading_for_c(source, all)
  local length = math.min(source.length or math.huge, #start.text)
  local text, evidence =
    pieces.padded(length, start.text), ffi.new("bw_evidence[?]", source.width + 1)
  local rows =
    optional.rows().bw_survey(evidence, reading, text:data(), length, length == source.length)
  memory.keep_until_here(text)
  if rows < 0 or not kept.columns then errors.fail("out of memory") end
  return evidence
end

-- The style in which all of a column's values are numbers: EITHER if both are, and nil if none is.
local function style_shown(found)
  local fits_point, fits_comma = found.with_point == found.values, found.with_comma == found.values
  return fits_point and (fits_comma and EITHER or POINT) or fits_comma and COMMA or nil
end

-- For the columns that show no style of their own, such as one with only 987 and 1,234.
local function usual_style(source, shown)
  if shown[POINT] ~= shown[COMMA] then return shown[POINT] and POINT or COMMA end
  return source.format.delimiter == "," and POINT or EITHER
end

local function style_of(source, found, shown)
  local style = style_shown(found)
  -- Among decimal points, "4,5" is likelier a list than a number.
  if style == COMMA and shown[POINT] and source.format.delimiter == "," then return nil end
  if style ~= EITHER then return style end
  -- A point parts thousands only where a semicolon parts the fields.
  local has_only_points = found.ambiguous_commas == 0 and source.format.delimiter ~= ";"
  return source.usual_style == EITHER and has_only_points and "." or source.usual_style
end

local function has_unordered_dates(found)
  return found.times == found.values and found.ambiguous_dates > 0 and found.date_order == 0
end

local function type_of(source, found, is_numeric)
  local values = found.values
  if values > 0 and found.times == values then
    return has_unordered_dates(found) and "category" or "time"
  end
  if values > 0 and found.bools == values and source.format.has_bools then return "bool" end
  if not is_numeric or found.codes > 0 then return "category" end
  if found.past_int64 > 0 and found.integers + found.past_int64 == values then return "category" end
  return found.huge_integers > 0 and found.integers == values and "int64" or "number"
end

local function note_on(source, position, found)
  local name = errors.show(source.headings[position] or position)
  if has_unordered_dates(found) then
    local problem =
      "column %s is taken as text, as no date shows whether the day or the month comes first"
    return problem:format(name)
  end
  if 2 * found.numbers <= found.values or found.numbers == found.values then return nil end
  local line = source.start.line + tonumber(found.first_word_line)
  return ("column %s is taken as text, as line %d has no number there"):format(name, line)
end

---Sets the source's types, styles and orders of dates.
---@param source binwise.TextSource
---@return integer filled_width the last column that has a filled field in the sample
return function(source)
  local given = given_style(source.options) or source.format.style
  source.usual_style = given or EITHER
  local evidence, shown, filled_width = survey(source), {}, 0
  for position = 1, source.width do
    shown[style_shown(evidence[position - 1]) or "none"] = true
  end
  source.usual_style = given or usual_style(source, shown)
  for position = 1, source.width do
    local found = evidence[position - 1]
    local style = style_of(source, found, shown)
    local commoner = found.with_comma > found.with_point and COMMA or found.numbers > 0 and POINT
    source.styles[position], source.date_orders[position] =
      not given and (style or commoner) or nil, found.date_order
    source.types[position] = type_of(source, found, style ~= nil)
    source.has_dates[position] = has_unordered_dates(found) or nil
    source.is_mostly_numbers[position] = 2 * found.numbers >= found.values
    if source.types[position] == "category" then
      source.column_notes[position] = note_on(source, position, found)
    end
    if found.filled > 0 then filled_width = position end
  end
  return filled_width
end
