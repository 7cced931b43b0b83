-- A scale from values to a share of an axis's length, with round ticks.
local text = require("binwise.text")
local time_ticks = require("binwise.plot.time_ticks")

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

---The least of 1, 2 or 5 times a power of ten that crosses the range in `most` steps.
---@param lo number
---@param hi number
---@param most number
---@param whole? boolean
---@return number
function scale.round_step(lo, hi, most, whole)
  local rough = math.max(hi / most - lo / most, 1e-300)
  for _, multiple in ipairs({ 1, 2, 5, 10 }) do
    local step = tonumber(("%de%d"):format(multiple, math.floor(math.log10(rough)))) --[[@as number]]
    if step >= rough then return whole and math.max(step, 1) or step end
  end
  return rough
end

local function linear_ticks(lo, hi, most, whole)
  local step, ticks = scale.round_step(lo, hi, most, whole), {}
  local digits = math.floor(math.log10(math.max(-lo, hi, step))) - math.floor(math.log10(step)) + 1
  if digits > 8 and most > 3 then return linear_ticks(lo, hi, 3, whole) end -- long texts need room
  for i = 0, most do
    -- A tick stands where its text says, which in a very narrow range is not at every step.
    local written = tick_text((math.ceil(lo / step - 1e-9) + i) * step, math.min(digits, 17))
    local value, previous = tonumber(written), ticks[#ticks]
    local is_inside = value >= lo - step * 1e-9 and value <= hi + step * 1e-9
    if is_inside and not (previous and previous.value == value) then
      ticks[#ticks + 1] = { value = value, text = written }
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
  local step = scale.round_step(lo, hi, most, kind == "integer")
  if math.max(-lo, hi) < 1e307 then
    lo, hi = math.floor(lo / step) * step, math.ceil(hi / step) * step
  end
  return scale.new(lo, hi, most + 1, kind)
end

---A scale for means, which need not hold 0.
---@param least number
---@param greatest number
---@param most integer ticks
---@return binwise.Scale
function scale.around(least, greatest, most)
  local margin = least < greatest and greatest / 20 - least / 20
    or math.max(math.abs(least) / 10, least == 0 and 1 or 0)
  return scale.new(math.max(least - margin, -1e308), math.min(greatest + margin, 1e308), most + 1)
end

---A scale on which category i reaches from i - 1 to i.
---@param names string[]
---@param longest number characters of a name
---@param is_reversed? boolean
---@return binwise.Scale
function scale.for_names(names, longest, is_reversed)
  local ticks = {}
  for i, name in ipairs(names) do
    ticks[i] = { value = i - 0.5, text = text.shortened(name, math.max(math.floor(longest), 2)) }
  end
  return {
    ticks = ticks,
    share = function(value) return is_reversed and 1 - value / #names or value / #names end,
  }
end

-- Scales for the edges of bins

---Where an axis's edges are drawn. Ids sit mid-bar.
---@param axis binwise.SeriesAxis
---@return number[]
function scale.places_of(axis)
  return (axis.kind == "integer" and axis.edges - 0.5 or axis.edges):totable()
end

-- Logarithmic on each side of 0, and linear between the edges that are nearest to it.
local function mirrored_log(places, lo, hi, most)
  local inner = { [-1] = math.huge, [1] = math.huge }
  for _, place in ipairs(places) do
    local sign = place < 0 and -1 or 1
    if place ~= 0 then inner[sign] = math.min(inner[sign], sign * place) end
  end
  local function decades(sign, size) return math.max(math.log10(size) - math.log10(inner[sign]), 0) end
  local all = decades(-1, math.max(-lo, 0)) + decades(1, math.max(hi, 0))
  local middle = math.max(all / 30, 0.01)
  local function warp(value)
    local sign, size = value < 0 and -1 or 1, math.abs(value)
    return sign * (middle * math.min(size / inner[sign], 1) + decades(sign, size))
  end
  local function share(value) return (warp(value) - warp(lo)) / (warp(hi) - warp(lo)) end

  local ticks = { hi >= 0 and { value = 0, text = "0" } or nil }
  for sign = -1, 1, 2 do
    local outer = sign < 0 and -lo or hi
    local own_ticks = outer > inner[sign] and math.ceil(most * decades(sign, outer) / all) + 1
    for _, tick in ipairs(own_ticks and log_ticks(inner[sign], outer, own_ticks) or {}) do
      if hi < 0 or math.abs(share(sign * tick.value) - share(0)) > 0.5 / most then
        ticks[#ticks + 1] =
          { value = sign * tick.value, text = (sign < 0 and "-" or "") .. tick.text }
      end
    end
  end
  return { share = share, ticks = ticks }
end

-- An infinite bin gets a finite share.
local function finite_ends(places)
  local lo, hi, least, greatest = math.huge, -math.huge, math.huge, -math.huge
  for _, place in ipairs(places) do
    least, greatest = math.min(least, place), math.max(greatest, place)
    if math.abs(place) < math.huge then
      lo, hi = math.min(lo, place), math.max(hi, place)
    end
  end
  if lo > hi then
    lo, hi = 0, 0
  end
  local extra = lo < hi and hi / 10 - lo / 10 or math.max(1, math.abs(hi))
  if least == -math.huge or lo == hi then lo = math.max(lo - extra, -1e308) end
  if greatest == math.huge or lo == hi then hi = math.min(hi + extra, 1e308) end
  return lo, hi
end

---One scale for the numeric axes of all series.
---@param axes binwise.SeriesAxis[]
---@param most integer ticks
---@param is_log? boolean otherwise that follows from the axes
---@return binwise.Scale
function scale.for_axes(axes, most, is_log)
  local places, kind = {}, nil
  for _, axis in ipairs(axes) do
    local own = (is_log or axis.kind == "exponential") and "log" or axis.kind
    kind = (kind == nil or kind == own) and own or "edges"
    for _, place in ipairs(scale.places_of(axis)) do
      places[#places + 1] = place
    end
  end
  local lo, hi = finite_ends(places)
  if kind == "log" and lo <= 0 then return mirrored_log(places, lo, hi, most) end
  local along = scale.new(lo, hi, most, kind)
  along.ticks = axes[1].time and time_ticks(lo, hi, most) or along.ticks
  return along
end

return scale
