-- The values of a frame's column as text for people to read.
local bw = require("binwise.calls")
local calendar = require("binwise.calendar")
local errors = require("binwise.errors")
local text = require("binwise.text")

local cells = {}

---@class binwise.CellStyle
---@field digits? integer significant ones, but all that are whole; every digit by default
---@field longest? integer the columns of a terminal that a text may take
---@field missing? string

local function of_numbers(digits)
  local format, least_whole = digits and "%." .. digits .. "g", digits and 10 ^ (digits - 1)
  return function(number)
    if not format or type(number) ~= "number" then return errors.plain(number) end
    local size = math.abs(number)
    return (size >= least_whole and size < 1e15 and "%.0f" or format):format(number)
  end
end

local function of_times(times, digits)
  local function any_within(length) return (bw.lazy(times) % length):gt(0):any() end
  local unit = any_within(60) and "second" or any_within(86400) and "minute" or "day"
  return function(time)
    if not calendar.holds(time) then return errors.plain(time) end
    local fraction = digits and ""
      or ("%.6f"):format(math.min(time % 1, 0.999999)):gsub("%.?0*$", ""):sub(2)
    return calendar.text(time, unit) .. fraction
  end
end

local function of_categories(values, longest)
  return function(code)
    local value = values[code + 1]
    return type(value) == "string" and text.shortened(value, longest or math.huge)
      or errors.plain(value)
  end
end

local function of_bool(value) return tostring(value == true or value == 1) end

---A function that gives the text of some rows of a column.
---@param column any as `collect` gives it
---@param type binwise.ColumnType
---@param style binwise.CellStyle
---@return fun(first: integer, last: integer): string[]
function cells.writer(column, type, style)
  local codes = not bw.is_tensor(column) and column.codes or nil
  local write = codes and of_categories(column.values, style.longest)
    or type == "time" and of_times(column, style.digits)
    or type == "bool" and of_bool
    or of_numbers(type ~= "int64" and style.digits or nil)
  return function(first, last)
    local listed = first <= last and (codes or column):slice(1, first, last):totable() or {}
    for i, value in ipairs(listed) do
      local is_missing = value ~= value or codes and value < 0
      listed[i] = is_missing and (style.missing or "") or write(value)
    end
    return listed
  end
end

---@param column any as `collect` gives it
---@return integer
function cells.count(column) return #(bw.is_tensor(column) and column or column.codes) end

return cells
