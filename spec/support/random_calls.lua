-- Prints a line for each of some seeded counting calls, with a digest of every byte of its result.
-- scripts/compare-release runs this on two builds. It uses only calls that the first release has.
local bit = require("bit")
local ffi = require("ffi")
local bw = require("binwise")

local state = tonumber(arg[2]) or 1
local random = bw.random(state)

local function pick(list)
  state = (state * 48271 + 11) % 2147483647
  return list[1 + state % #list]
end

local function digest(value)
  if bw.is_tensor(value) then
    if value:isnan():sum() > 0 then value = bw.where(value:isnan(), 0 / 0, value) end -- of any sign
    return value:dtype() .. table.concat(value:shape(), "x") .. ":" .. digest(value:bytes())
  end
  if type(value) == "table" then
    local parts = {}
    for k, part in ipairs(value) do
      parts[k] = digest(part)
    end
    return table.concat(parts, " ")
  end
  if type(value) == "number" then return ("%.17g"):format(value) end
  if type(value) ~= "string" then return tostring(value) end
  local hash, bytes = 0, ffi.cast("const uint8_t *", value)
  for i = 0, #value - 1 do
    hash = bit.tobit(bit.rol(hash, 5) + hash + bytes[i])
  end
  return #value .. "#" .. bit.tohex(hash)
end

local INTEGERS = { "uint8", "int8", "uint16", "int16", "uint32", "int32", "int64" }
local DTYPES =
  { "float16", "bfloat16", "float32", "float32", "float64", "float64", "float64", unpack(INTEGERS) }
local LENGTHS = { 0, 1, 7, 100, 257, 1000, 5000, 20011, 70001, 140000, 300007, 1200000 }
local RANGES = { { 0, 1 }, { -3.7, 4.1 }, { 0, 100 }, { -10, 40 }, { 1, 99.9 }, { 0, 256 } }

local function laid_out(t)
  local layout = pick({ "plain", "plain", "plain", "strided", "reversed" })
  if layout == "strided" then return bw.stack({ t, t }, -1):select(-1, 1) end
  return layout == "reversed" and t:flip(1) or t
end

local function values(shape, dtype, range)
  local margin = (range[2] - range[1]) * pick({ 0, 0.1, 3 })
  local x = random:uniform(shape, range[1] - margin, range[2] + margin)
  local manner = pick({ "plain", "plain", "rounded", "runs", "missing" })
  if manner == "rounded" then x = (x * 10):floor() / 10 end
  if manner == "runs" then
    x = (random:uniform(shape):lt(0.001):cast("float64"):cumsum(-1) * 0.7 % 50)
  end
  if not dtype:find("float") then
    x = x:clamp(
      dtype:find("^u") and 0 or -128,
      dtype == "int8" and 127 or dtype == "uint8" and 255 or 3e4
    )
  elseif manner == "missing" then
    x = bw.where(random:uniform(shape):lt(0.1), 0 / 0, x)
  end
  return laid_out(x:cast(dtype))
end

local function some_weights(shape)
  local dtype = pick({ false, false, "float64", "float32" })
  return dtype and laid_out(random:normal(shape, 1, 1, dtype)) or nil
end

local function uneven_edges(range)
  local steps = random:uniform(pick({ 2, 9, 257, 3000 }), 0.01, 1):cumsum()
  return steps / steps[-1] * (range[2] - range[1]) + range[1]
end

local function some_axis(most_bins)
  local range, bins = pick(RANGES), math.min(most_bins, pick({ 1, 6, 48, 240, 1200, 150000 }))
  local options =
    { closed = pick({ "left", "left", "right" }), include_end = pick({ true, false }) }
  local kind = pick({ "regular", "regular", "integer", "edges" })
  if kind == "integer" then return bw.axis.integer(3, 3 + bins), { 3, 3 + bins } end
  if kind == "regular" or most_bins < 3000 then
    return bw.axis.regular(bins, range[1], range[2], options), range
  end
  return bw.axis.edges(uneven_edges(range), options), range
end

-- A number is taken for its value, as two texts can be equally near to it.
local function saved(h)
  local text = h:serialize():gsub('"version":"[^"]*"', "")
  return (text:gsub("%d[%d.e+-]*", function(number) return ("%a"):format(tonumber(number)) end))
end

local calls = {}

function calls.histogram()
  local range, length = pick(RANGES), pick(LENGTHS)
  local shape =
    pick({ { length }, { length }, { math.ceil(length / 40), 40 }, { 3, math.ceil(length / 3) } })
  local dim = #shape > 1 and pick({ 1, 2, false }) or nil
  local options =
    { bins = pick({ 1, 10, 50, 256, 500, 1025, 3000, 200000 }), range = range, dim = dim }
  if dim then options.bins = math.min(options.bins, 50) end
  local manner = pick({ "range", "range", "found", "edges", "equal edges", "tenths" })
  if manner ~= "range" then options.range = nil end
  if manner == "edges" and not dim then options.bins = uneven_edges(range) end
  if manner == "equal edges" then
    options.bins = bw.linspace(range[1], range[2], options.bins + 1)
  end
  if manner == "tenths" then
    options.bins = (bw.arange(-7, 44) / 10):cast(pick({ "float32", "float64" }))
  end
  options.weights, options.density = some_weights(shape), pick({ false, false, true })
  return { bw.histogram(values(shape, pick(DTYPES), range), options) }
end

function calls.histogramdd()
  local range, length, axes = pick(RANGES), pick(LENGTHS), pick({ 1, 2, 2, 3 })
  local options = {
    bins = pick({ 1, 5, 64 }),
    range = {},
    weights = some_weights(length),
    density = pick({ false, true }),
  }
  for k = 1, axes do
    options.range[k] = range
  end
  return { bw.histogramdd(values({ length, axes }, pick(DTYPES), range), options) }
end

function calls.bincount()
  local length = pick(LENGTHS)
  local ids = values(length, pick(INTEGERS), { 90, pick({ 100, 120 }) })
  return bw.bincount(ids, { weights = some_weights(length), minlength = pick({ 0, 300 }) })
end

function calls.int_bincount()
  local length, low = pick(LENGTHS), pick({ 0, -20, 5 })
  local high, shape =
    low + pick({ 1, 8, 64, 256, 4096, 200000 }),
    pick({ { length }, { 20, math.ceil(length / 20) } })
  local options = { weights = some_weights(shape), dim = #shape > 1 and 2 or nil }
  return bw.int_bincount(values(shape, pick(INTEGERS), { low, high }), low, high, options)
end

function calls.accumulator()
  local count, axes, ranges = pick({ 1, 1, 1, 2, 3 }), {}, {}
  for k = 1, count do
    axes[k], ranges[k] = some_axis(count == 1 and math.huge or 48)
  end
  local function filled()
    local h, length, x, point = bw.accumulator(unpack(axes)), pick(LENGTHS), {}, {}
    for k = 1, count do
      x[k], point[k] =
        values(length, pick(DTYPES), ranges[k]), pick({ ranges[k][1], ranges[k][2], 3.3, 0 / 0 })
    end
    x[count + 1], point[count + 1] =
      { weights = some_weights(length) }, pick({ false, false, 0.3 }) or nil
    return h:fill(unpack(x)):add(unpack(point)):fill(unpack(x, 1, count + pick({ 0, 1 })))
  end
  local h, k = filled():merge(filled()), pick({ 1, count })
  local factor = pick({ 1, 2, 3, 48 })
  local coarse = h:rebin(axes[k].bins % factor == 0 and factor or axes[k].bins, k)
  local last = h:project(count)
  -- stylua: ignore
  return {
    h:counts(), h:counts({ flow = true }), h:variances({ flow = true }), h:total(), h:nans(),
    h:total({ flow = true }), h:density(), h:edges(k), last:quantile(pick({ 0, 0.07, 0.5, 0.99, 1 })),
    last:counts({ flow = true }), count > 1 and h:project(count, 1):variances(), coarse:counts({ flow = true }),
    coarse:axes()[k].kind, h:counts():numel() < 5000 and saved(coarse),
  }
end

for number = 1, tonumber(arg[1]) do
  local name = pick({
    "histogram",
    "histogram",
    "histogramdd",
    "bincount",
    "int_bincount",
    "accumulator",
    "accumulator",
  })
  bw.set_threads(pick({ 1, 2, 7 }))
  local succeeded, result = pcall(calls[name])
  print(number, name, succeeded and digest(result) or "refused")
end
