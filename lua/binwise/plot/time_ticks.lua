-- Ticks for an axis of times: at round clock times, Mondays, or the starts of months or years.
local calendar = require("binwise.calendar")

local SECONDS = calendar.SECONDS
local MINUTE, HOUR, DAY, WEEK = SECONDS.minute, SECONDS.hour, SECONDS.day, SECONDS.week

-- stylua: ignore
local STEPS = {
  1, 5, 15, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR,
  DAY, 2 * DAY, WEEK, 2 * WEEK,
}
local STEPS_IN_MONTHS = { 1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 12000, 60000 }

local function at_even_steps(lo, hi, step)
  local times = {}
  for time = lo + (calendar.FIRST_MONDAY - lo) % step, hi, step do
    times[#times + 1] = time
  end
  return times
end

local function at_months(lo, hi, months)
  local times = {}
  for _, start in ipairs(calendar.starts(months < 12 and "month" or "year", lo, hi)) do
    local year, month = calendar.text(start, "month"):match("(%d+)-(%d+)")
    if start >= lo and start <= hi and (12 * year + month - 1) % months == 0 then
      times[#times + 1] = start
    end
  end
  return times
end

local function round_times(lo, hi, most)
  for _, step in ipairs(STEPS) do
    local room = step < DAY and 0.5 * most or 0.8 * most -- a clock time makes a long text
    if (hi - lo) / step <= room then return at_even_steps(math.ceil(lo), hi, step) end
  end
  for _, months in ipairs(STEPS_IN_MONTHS) do
    if (hi - lo) / (31 * DAY * months) <= most then return at_months(lo, hi, months) end
  end
  return {}
end

---@param lo number
---@param hi number
---@param most integer ticks, if they were numbers
---@return { value: number, text: string }[]? # nil if the range is no span of dates
return function(lo, hi, most)
  if not (calendar.holds(lo) and calendar.holds(hi)) then return nil end
  local times, ticks = round_times(lo, hi, most), {}
  for i, text in ipairs(calendar.texts(times) or {}) do
    local overhangs = #text > 8 and times[i] > hi - (hi - lo) * #text / (25 * most)
    if not overhangs then ticks[#ticks + 1] = { value = times[i], text = text } end
  end
  return #ticks > 0 and ticks or nil
end
