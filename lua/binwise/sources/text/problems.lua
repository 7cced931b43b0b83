-- What to tell someone whose row cannot be read, and which option settles it.
local ffi = require("ffi")
local fields = require("binwise.sources.fields")
local errors = require("binwise.errors")

local fail, show = errors.fail, errors.show
local problems = {}

---@class binwise.Problem
---@field source binwise.TextSource
---@field spell binwise.Spell
---@field line integer
---@field fields integer that the row has
---@field text string the field, or what C says of the row
---@field position integer of the column
---@field name string of the column

-- Each function for a fault returns its cause, and any advice.

local function about_field(problem, verdict)
  local column = problem.source.headings[problem.position] and show(problem.name)
    or problem.position
  return ("line %d, column %s: %s %s"):format(problem.line, column, show(problem.text), verdict)
end

local function as_type(problem, type) return problem.spell("types", type, problem.name) end

local function if_missing(problem)
  return ("give %s if it means missing, or %s to pass over such rows"):format(
    problem.spell("na", problem.text),
    problem.spell("skip_bad", true)
  )
end

local function marks_that_read(problem)
  for _, style in ipairs({ ".,", ",.", ". ", ", " }) do
    if fields.number(problem.text, style) then
      local decimal = problem.spell("decimal", style:sub(1, 1))
      return style:find(" ") and decimal .. " and " .. problem.spell("thousands", " ") or decimal
    end
  end
end

local function number_advice(problem)
  local source, marks = problem.source, marks_that_read(problem)
  if marks then return ("if all numbers are written so, give %s"):format(marks) end
  if fields.kind(problem.text, source.options) == "time" then
    return "for times give " .. as_type(problem, "time")
  end
  local for_text = "for text give " .. as_type(problem, "category")
  if not source.is_mostly_numbers[problem.position] then
    return ("%s, or give %s if it means missing"):format(
      for_text,
      problem.spell("na", problem.text)
    )
  end
  local for_line = source.format.advice_on_line and source.format.advice_on_line(problem.line)
  return ("%s; %s"):format(if_missing(problem), for_line or for_text)
end

local function not_a_number(problem)
  return about_field(problem, "is not a number"), number_advice(problem)
end

local function too_large(problem) return about_field(problem, "is too large for float64") end

local function not_an_integer(problem)
  local cause = about_field(problem, "is not an integer that fits int64")
  return cause, "for text give " .. as_type(problem, "category")
end

local function not_a_bool(problem)
  return about_field(problem, "is neither true nor false"), if_missing(problem)
end

local function not_a_time(problem)
  local format = problem.source.options.time_format
  if format then
    local zones = format:find("%%Z") and ", in which %Z must be UTC or GMT" or ""
    return about_field(problem, "is not a time in the format " .. show(format) .. zones)
  end
  local example = problem.spell("time_format", "%d.%m.%y %H:%M")
  return about_field(problem, "is not a time in a known form"),
    ("give a format, as in %s; or %s"):format(example, if_missing(problem))
end

local function wrong_field_count(problem)
  local cause, advice = problem.source.format.explain_count(problem.line, problem.fields)
  local skipping = problem.spell("skip_bad", true) .. " passes over such rows"
  return cause, advice and advice .. "; " .. skipping or skipping
end

local function malformed(problem)
  local advice = problem.spell("skip_bad", true) .. " passes over such rows"
  if problem.source.format.delimiter and problem.text:find("quote") then
    advice = ("if quotes are plain text give %s; %s"):format(problem.spell("quote", false), advice)
  end
  return ("line %d %s"):format(problem.line, problem.text), advice
end

local function ambiguous_number(problem)
  local mark = problem.text:match("[.,]")
  return about_field(problem, "is ambiguous, as its mark may be a decimal one or part thousands"),
    ("give %s or %s"):format(problem.spell("decimal", mark), problem.spell("thousands", mark))
end

local function format_of_clock(clock)
  local has_half = clock:find("[AaPp][Mm]")
  return (
    clock
      :gsub("[+-]%d%d:?%d*$", "%%z")
      :gsub("%d+", has_half and "%%I" or "%%H", 1)
      :gsub(":%d+", ":%%M", 1)
      :gsub(":%d+", ":%%S", 1)
      :gsub("%d+", "%%f", 1)
      :gsub("[AaPp][Mm]", "%%p")
  )
end

local function ambiguous_date(problem)
  local mark, year, clock = problem.text:match("^%d+(.)%d+.(%d+)(.*)")
  local rest = mark .. (#year == 4 and "%Y" or "%y") .. format_of_clock(clock)
  return about_field(problem, "is ambiguous, as the day or the month may come first"),
    ("give %s or %s"):format(
      problem.spell("time_format", "%d" .. mark .. "%m" .. rest),
      problem.spell("time_format", "%m" .. mark .. "%d" .. rest)
    )
end

local function rounded_integer(problem) return about_field(problem, "is") end

local function too_long(problem)
  return ("line %d is longer than the limit of 64 MiB"):format(problem.line)
end

local function unreadable(problem)
  return ("line %d cannot be read: %s"):format(problem.line, problem.text)
end

-- In the order of bw_fault.
local FAULTS = {
  not_a_number,
  too_large,
  not_an_integer,
  not_a_bool,
  not_a_time,
  wrong_field_count,
  malformed,
  ambiguous_number,
  ambiguous_date,
  rounded_integer,
  too_long,
  unreadable,
}
local IS_ABOUT_TYPE = {
  [not_a_number] = true,
  [too_large] = true,
  [not_an_integer] = true,
  [not_a_time] = true,
  [ambiguous_date] = true,
}

---@param source binwise.TextSource
---@param wanted binwise.WantedColumn[]
---@param found any a bw_problem
---@param first_line integer of the piece that it was found in
---@return string cause
---@return string? advice
function problems.cause(source, wanted, found, first_line)
  local position = (wanted[found.column + 1] or {}).position or 1
  return FAULTS[found.fault]({
    source = source,
    spell = source.options.spell,
    line = first_line + tonumber(found.line),
    fields = tonumber(found.fields),
    text = ffi.string(found.text),
    position = position,
    name = source:name_at(position),
  })
end

---Fails, unless it is an integer that may be rounded.
---@param source binwise.TextSource
---@param wanted binwise.WantedColumn[]
---@param found any a bw_problem
---@param first_line integer
function problems.raise(source, wanted, found, first_line)
  local fault, column = FAULTS[found.fault], wanted[found.column + 1]
  local cause, advice = problems.cause(source, wanted, found, first_line)
  if fault == rounded_integer then return source:meet_rounding(column, cause) end
  local is_fraction = fault == not_an_integer and fields.number(ffi.string(found.text), "")
  if IS_ABOUT_TYPE[fault] and not is_fraction then source.mistyped = column.position end
  fail("%s%s", cause, advice and "; " .. advice or "")
end

return problems
