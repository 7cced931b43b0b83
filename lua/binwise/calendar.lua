-- Dates for times, which are seconds since 1970 in UTC.
local errors = require("binwise.errors")

local calendar = {}

local MINUTE, HOUR, DAY = 60, 3600, 86400

---The units that have one length, in seconds.
calendar.SECONDS = { minute = MINUTE, hour = HOUR, day = DAY, week = 7 * DAY }
---The units whose length varies, in months.
calendar.MONTHS = { month = 1, year = 12 }
---5 January 1970.
calendar.FIRST_MONDAY = 4 * DAY

---@alias binwise.PeriodUnit "second"|"minute"|"hour"|"day"|"week"|"month"|"year"

---Reads a period such as "hour" or "5 minutes".
---@param text any
---@return integer count
---@return binwise.PeriodUnit unit
function calendar.period(text)
  local digits, unit = tostring(text):match("^%s*(%d*)%s*(%a-)s?%s*$")
  local count = digits and (tonumber(digits) or 1)
  local is_known = unit == "second" or calendar.SECONDS[unit] or calendar.MONTHS[unit]
  if type(text) ~= "string" or not is_known or count < 1 or count > 1e9 then
    errors.fail(
      'the period must be such as "hour" or "5 minutes", in units from second to year; got %s',
      errors.show(text)
    )
  end
  return count, --[[@as integer]]
    unit
end

---The seconds in a period of weeks or of a shorter unit, and a time at which one starts.
---@param count integer
---@param unit binwise.PeriodUnit
---@return integer length
---@return integer origin
function calendar.step(count, unit)
  return count * (calendar.SECONDS[unit] or 1), unit == "week" and calendar.FIRST_MONDAY or 0
end

local YEAR_0, YEAR_10000, YEAR_10001 = -719528 * DAY, 2932897 * DAY, 2933263 * DAY

---Whether a calendar axis has a bin for the time, which it does in the years 0 to 9999.
---@param time number
---@return boolean
function calendar.has_month(time) return time >= YEAR_0 and time < YEAR_10000 end

---Whether the time lies in the years 0 to 10000.
---@param time number
---@return boolean
function calendar.holds(time) return time >= YEAR_0 and time <= YEAR_10001 end

local function fields_of(time)
  return os.date("!*t", math.floor(time)) --[[@as osdate]]
end

---@param unit "month"|"year"
---@param time number
---@return number
function calendar.start_of(unit, time)
  local fields = fields_of(time)
  return (math.floor(time / DAY) - (unit == "year" and fields.yday or fields.day) + 1) * DAY
end

---The starts of the months or years from the one that holds lo, up to the first that is past hi.
---@param unit "month"|"year"
---@param lo number
---@param hi number
---@return number[]
function calendar.starts(unit, lo, hi)
  local starts = { calendar.start_of(unit, lo) }
  while starts[#starts] <= hi do
    starts[#starts + 1] =
      calendar.start_of(unit, starts[#starts] + (unit == "year" and 366 or 31) * DAY)
  end
  return starts
end

---@alias binwise.TimeUnit "year"|"month"|"day"|"minute"|"second"

local function starts_unit(unit, time)
  if unit == "year" or unit == "month" then return calendar.start_of(unit, time) == time end
  return time % (calendar.SECONDS[unit] or 1) == 0
end

---The longest unit that each of the times is a start of.
---@param times number[]
---@return binwise.TimeUnit? # nil if they cannot be written as dates and whole seconds
function calendar.common_unit(times)
  local units, coarsest = { "year", "month", "day", "minute", "second" }, 1
  for _, time in ipairs(times) do
    if not (calendar.holds(time) and starts_unit("second", time)) then return nil end
    while not starts_unit(units[coarsest], time) do
      coarsest = coarsest + 1
    end
  end
  return units[coarsest]
end

local FORMATS = {
  year = "%04d",
  month = "%04d-%02d",
  day = "%04d-%02d-%02d",
  minute = "%04d-%02d-%02d %02d:%02d",
  second = "%04d-%02d-%02d %02d:%02d:%02d",
}

---@param time number
---@param unit binwise.TimeUnit the last that is written
---@return string
function calendar.text(time, unit)
  local at = fields_of(time)
  return FORMATS[unit]:format(at.year, at.month, at.day, at.hour, at.min, at.sec)
end

---What follows the whole seconds of a time, such as ".25", to a microsecond.
---@param time number
---@return string
function calendar.fraction(time)
  return (("%.6f"):format(math.min(time % 1, 0.999999)):gsub("%.?0*$", ""):sub(2))
end

---Each time, written down to the unit that they need.
---@param times number[]
---@return string[]? # nil where `common_unit` is
function calendar.texts(times)
  local unit, texts = calendar.common_unit(times), {}
  for i, time in ipairs(unit and times or {}) do
    texts[i] = calendar.text(time, unit --[[@as binwise.TimeUnit]])
  end
  return unit and texts
end

return calendar
