-- The values of a frame's column as text for people to read. Entries go into a buffer, as making a
-- string of each would take most of the time of a long table.
local bw = require("binwise.calls")
local calendar = require("binwise.calendar")
local errors = require("binwise.errors")
local text = require("binwise.text")

local entries = {}

---@class binwise.EntryStyle
---@field digits? integer significant ones, but all that are whole; every digit by default
---@field longest? integer the columns of a terminal that a text may take
---@field missing? string

-- Each of these makes a function that puts one value into an empty buffer. That returns the columns
-- that it takes, unless those are its bytes.

local function of_numbers(digits)
  local format, least_whole = digits and "%." .. digits .. "g", 10 ^ ((digits or 1) - 1)
  return function(entry, number)
    local is_plain = type(number) == "number" and math.abs(number) < 1e15
    if is_plain and (number % 1 == 0 or format and math.abs(number) >= least_whole) then
      entry:putf("%.0f", number)
    elseif format and type(number) == "number" then
      entry:putf(format, number)
    else
      entry:put(errors.plain(number))
    end
  end
end

local function of_times(times, digits)
  local function any_within(length) return (bw.lazy(times) % length):gt(0):any() end
  local unit = any_within(60) and "second" or any_within(86400) and "minute" or "day"
  return function(entry, time)
    local is_date = calendar.holds(time)
    entry:put(is_date and calendar.text(time, unit) or errors.plain(time))
    if is_date and not digits then entry:put(calendar.fraction(time)) end
  end
end

local function of_categories(values, longest)
  return function(entry, code)
    local value = values[code + 1]
    value = type(value) == "string" and value or errors.plain(value)
    local is_plain = #value <= (longest or #value) and not value:find("[^ -~]")
    value = is_plain and value or text.shortened(value, longest or math.huge)
    entry:put(value)
    return not is_plain and text.width(value)
  end
end

local function of_bool(entry, value) entry:put((value == true or value == 1) and "true" or "false") end

---@class binwise.EntryWriter
---@field rows integer
---@field values fun(first: integer, last: integer): any[] of some rows
---@field put fun(entry: string.buffer, value: any): integer replaces the buffer's text, and returns its width

---@param column any as `collect` gives it
---@param type binwise.ColumnType
---@param style binwise.EntryStyle
---@return binwise.EntryWriter
function entries.writer(column, type, style)
  local has_codes, missing = not bw.is_tensor(column), style.missing or ""
  local tensor = has_codes and column.codes or column
  local put = has_codes and of_categories(column.values, style.longest)
    or type == "time" and of_times(column, style.digits)
    or type == "bool" and of_bool
    or of_numbers(type ~= "int64" and style.digits or nil)
  return {
    rows = #tensor,
    values = function(first, last)
      return first <= last and tensor:slice(1, first, last):totable() or {}
    end,
    put = function(entry, value)
      entry:reset()
      if value ~= value or has_codes and value < 0 then return #entry:put(missing) end
      return put(entry, value) or #entry
    end,
  }
end

return entries
