-- The text of one field as a value, read as the C readers read it.
local ffi = require("ffi")
local optional = require("binwise.optional")

local fields = {}

local Real, Integer = ffi.typeof("double[1]"), ffi.typeof("int64_t[1]")

---A decimal mark and a mark of thousands, such as ".,". With no first one, either may be it.
---@alias binwise.NumberStyle string

---@param style binwise.NumberStyle
---@return integer[] # which initializes a bw_number_style
function fields.style_for_c(style) return { style:byte(1) or 0, style:byte(2) or 0 } end

---@param text string
---@param style binwise.NumberStyle
---@return number?
---@return boolean is_ambiguous as 1,234 is
function fields.number(text, style)
  local library, value = optional.rows(), Real()
  local fault = library.bw_parse_number(value, text, #text, fields.style_for_c(style))
  return fault == 0 and value[0] or nil, fault == library.BW_AMBIGUOUS_NUMBER
end

---@param text string
---@return any # a boxed int64, or nil
function fields.integer(text)
  local value = Integer()
  local fault = optional.rows().bw_parse_integer(value, text, #text, fields.style_for_c("."))
  return fault == 0 and value[0] or nil
end

---@param text string
---@param time_format? string
---@return number? seconds since 1970
---@return boolean is_ambiguous as 01/02/2015 is
function fields.time(text, time_format)
  local library, seconds = optional.rows(), Real()
  local fault = library.bw_parse_time(seconds, text, #text, time_format, library.BW_UNKNOWN_ORDER)
  return fault == 0 and seconds[0] or nil, fault == library.BW_AMBIGUOUS_DATE
end

---Whether it is missing in a column of numbers or times.
---@param text string
---@param na string[]
---@return boolean
function fields.is_missing(text, na)
  for _, word in ipairs(na) do
    if text == word then return true end
  end
  return optional.rows().bw_is_missing_word(text, #text)
end

---@param text? string
---@param options binwise.ReadingOptions
---@return "missing"|"number"|"time"|"word"
function fields.kind(text, options)
  if not text or fields.is_missing(text, options.na) then return "missing" end
  local number, is_ambiguous = fields.number(text, "")
  if number or is_ambiguous then return "number" end
  local seconds, has_two_readings = fields.time(text, options.time_format)
  return (seconds or has_two_readings) and "time" or "word"
end

return fields
