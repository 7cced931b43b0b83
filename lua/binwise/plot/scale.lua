-- A scale from values to a share of an axis's length, with round ticks.
local scale = {}

---@class binwise.Scale
---@field share fun(value: number): number from 0 to 1
---@field ticks { value: number, text: string }[]

local function power_of_ten(exponent)
  return tonumber(("1e%d"):format(exponent)) --[[@as number]]
end

local function tick_text(value, digits)
  local size = math.abs(value)
  if value == 0 then return "0" end
  if size >= 1e-4 and size < 1e7 then digits = math.max(digits, 7) end
  return (("%." .. digits .. "g"):format(value):gsub("e%+?(%-?)0*", "e%1"))
end

local function round_step(lo, hi, most, whole)
  local rough = math.max(hi / most - lo / most, 1e-300)
  local unit = power_of_ten(math.floor(math.log10(rough)))
  for _, multiple in ipairs({ 1, 2, 5, 10 }) do
    if multiple * unit >= rough then
      return whole and math.max(multiple * unit, 1) or multiple * unit
    end
  end
  return rough
end

local function linear_ticks(lo, hi, most, whole)
  local step, ticks = round_step(lo, hi, most, whole), {}
  local digits = math.floor(math.log10(math.max(-lo, hi, step))) - math.floor(math.log10(step)) + 1
  if digits > 8 and most > 3 then return linear_ticks(lo, hi, 3, whole) end -- long texts need room
  for i = 0, most do
    -- A tick stands where its text says, which in a very narrow range is not at every step.
    local text = tick_text((math.ceil(lo / step - 1e-9) + i) * step, math.min(digits, 17))
    local value, previous = tonumber(text), ticks[#ticks]
    local is_inside = value >= lo - step * 1e-9 and value <= hi + step * 1e-9
    if is_inside and not (previous and previous.value == value) then
      ticks[#ticks + 1] = { value = value, text = text }
    end
  end
  return ticks
end

local function log_ticks(lo, hi, most)
  local first, last, ticks = math.floor(math.log10(lo)), math.ceil(math.log10(hi)), {}
  local stride = math.ceil((last - first) / most)
  local multiples = 3 * (last - first) <= most + 1 and { 1, 2, 5 } or { 1 }
  for exponent = first, last do
    for _, multiple in ipairs(exponent % math.max(stride, 1) == 0 and multiples or {}) do
      local value = multiple * power_of_ten(exponent)
      if value >= lo and value <= hi then
        ticks[#ticks + 1] = { value = value, text = tick_text(value, 1) }
      end
    end
  end
  return #ticks >= 2 and ticks or linear_ticks(lo, hi, most, false)
end

---@param lo number
---@param hi number
---@param most integer ticks
---@param kind? string "log", or "integer" for whole ticks
---@return binwise.Scale
function scale.new(lo, hi, most, kind)
  local warp = kind == "log" and math.log10 or function(value) return value / 2 end
  return {
    share = function(value)
      local share = (warp(value) - warp(lo)) / (warp(hi) - warp(lo))
      return share > 0 and math.min(share, 1) or 0
    end,
    ticks = kind == "log" and log_ticks(lo, hi, most)
      or linear_ticks(lo, hi, most, kind == "integer"),
  }
end

---A scale for amounts: it holds 0, or on a log scale whole decades, and ends at round numbers.
---@param least number
---@param greatest number
---@param most integer ticks
---@param kind? string
---@return binwise.Scale
function scale.for_amounts(least, greatest, most, kind)
  if kind == "log" then
    local lo = power_of_ten(math.max(math.ceil(math.log10(least)) - 1, -323))
    return scale.new(lo, power_of_ten(math.min(math.ceil(math.log10(greatest)), 308)), most, kind)
  end
  local lo, hi = math.min(least, 0), math.max(greatest, 0)
  if lo == hi then hi = 1 end
  local step = round_step(lo, hi, most, kind == "integer")
  if math.max(-lo, hi) < 1e307 then
    lo, hi = math.floor(lo / step) * step, math.ceil(hi / step) * step
  end
  return scale.new(lo, hi, most + 1, kind)
end

return scale
