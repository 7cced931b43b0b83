-- The functions of times, which are seconds since 1970 in UTC. They are made of arithmetic, so they
-- run wherever an expression does, and a missing time stays NaN.
local calendar = require("binwise.calendar")
local categories = require("binwise.expr.categories")
local errors = require("binwise.errors")
local lazy = require("binwise.expr.lazy")
local node = require("binwise.expr.node")

local fail, show = errors.fail, errors.show
local MONTHS, SECONDS, DAY = calendar.MONTHS, calendar.SECONDS, calendar.SECONDS.day

---@type table<string, binwise.ExprFunction>
local functions = {}

local function as_seconds(value)
  local e = lazy.expression("t", value)
  if e._read_as and not e._is_time then return e._read_as("time") end
  if categories.is_text(e) then
    fail("%s is text, and no time; write time(%s)", e._text, e._text)
  end
  return node.cast(categories.as_numbers("t", e), "float64")
end

local function over(x, divisor) return (x / divisor):floor() end

-- Years and months. Here a year starts in March, so that a leap day is its last, and months are
-- counted from March of the year 0.

local DAYS_TO_1970, DAYS_IN_400_YEARS = 719468, 146097

local function days_before_year(year)
  return 365 * year + over(year, 4) - over(year, 100) + over(year, 400)
end

-- From March, five months always have 153 days.
local function days_before_month(month) return over(153 * month + 2, 5) end

-- The months since then, and the days since the start of the month.
local function months_and_days(t)
  local days = t:floor_divide(DAY) + DAYS_TO_1970
  local guess = over(400 * (days + 2), DAYS_IN_400_YEARS)
  local year = guess - days_before_year(guess):gt(days)
  local day_of_year = days - days_before_year(year)
  local month = over(5 * day_of_year + 2, 153)
  return 12 * year + month, day_of_year - days_before_month(month)
end

local function start_of_month(months)
  local year = over(months, 12)
  return (days_before_year(year) + days_before_month(months - 12 * year) - DAYS_TO_1970) * DAY
end

local MARCH = 2

local function define_part(name, part)
  local function call(t)
    t = as_seconds(t)
    return node.named(part(t), node.text_of(name, { t }))
  end
  functions[name] = { operand_count = 1, call = call }
end

define_part("year", function(t) return over(months_and_days(t) + MARCH, 12) end)
define_part("month", function(t) return (months_and_days(t) + MARCH) % 12 + 1 end)
define_part("day", function(t) return select(2, months_and_days(t)) + 1 end)
define_part("hour", function(t) return t:floor_divide(SECONDS.hour) % 24 end)
define_part("minute", function(t) return t:floor_divide(SECONDS.minute) % 60 end)
define_part(
  "weekday",
  function(t) return (t:floor_divide(DAY) - calendar.FIRST_MONDAY / DAY) % 7 + 1 end
)

-- Periods

local function start_of_period(t, count, unit)
  if MONTHS[unit] then
    local length = count * MONTHS[unit]
    return start_of_month(over(months_and_days(t) + MARCH, length) * length - MARCH)
  end
  local length, origin = calendar.step(count, unit)
  return over(t:floor() - origin, length) * length + origin
end

functions.every = {
  operand_count = 2,
  call = function(t, period)
    t = as_seconds(t)
    local start = start_of_period(t, calendar.period(period))
    return node.as_time(node.named(start, ("every(%s, %s)"):format(t._text, show(period))))
  end,
}

return functions
