-- Counting on a GPU equals counting on the CPU, by every kernel and in every layout of blocks.
local bw = require("binwise")
local h = require("spec.support.helpers")
local on_both = require("spec.support.on_both")

local axis, FLOW, nan, inf = bw.axis, { flow = true }, 0 / 0, math.huge

-- Values round 0 to 100, with edges and those that are no numbers where the dtype has them.
local function values(random, shape, dtype)
  if dtype == "bool" then return random:integers(shape, 0, 2):cast(dtype) end
  if not dtype:find("float") then
    return random:integers(shape, dtype:find("^u") and 0 or -9, 110, dtype)
  end
  local odd = bw.tensor({ nan, inf, -inf, 0, 3, 90, 100 }):take(random:integers(shape, 0, 7))
  return bw.where(random:uniform(shape):lt(0.1), odd, random:uniform(shape, -9, 110)):cast(dtype)
end

-- Eighths add up exactly, so that the order does not show.
local function weights_for(random, shape, dtype)
  return (random:integers(shape, 0, 40) / (dtype:find("float") and 8 or 1)):cast(dtype)
end

local function slots(a) return a:slots().counts, a:slots().variances end

local AXES = {
  axis.regular(29, 3, 90),
  axis.regular(7, 0.1, 99.9, { decimal_edges = true }),
  axis.integer(-3, 100),
  axis.edges({ -1, 0, 3, 3.5, 90, 100 }),
}

describe("counting #cuda", function()
  for number, dtype in ipairs(h.DTYPES) do
    it("reads " .. dtype .. " from any alignment, onto each kind of axis", function()
      local x = values(bw.random(number), 20011, dtype)
      for k, ends in ipairs({ { 1, -1 }, { 2, 3 }, { 2, -2 }, { 4, 40 }, { 16, -8 } }) do
        on_both(h.show(ends), function(put)
          local part = put(x):slice(1, unpack(ends))
          local ids = part:dtype():find("int") and bw.int_bincount(part, 3, 90, { dtype = "int32" })
          return bw.histogram(part, { bins = 29, range = { 3, 90 } }),
            ids,
            slots(bw.accumulator(AXES[k % #AXES + 1]):fill(part))
        end)
      end
      for k, along in ipairs(AXES) do
        on_both("axis " .. k, function(put) return slots(bw.accumulator(along):fill(put(x))) end)
      end
    end)
  end

  it("puts the floats next to each edge on their own sides of it", function()
    for _, case in ipairs({
      { 4096, -3, 3 },
      { 50000, 0.1, 0.7 },
      { 1000, 4000, 4001 },
      { 1, -1e38, 3e38 },
    }) do
      local bins, lo, hi = unpack(case)
      local bits = bw.from_bytes(bw.linspace(lo, hi, bins + 1):cast("float32"):bytes(), "int32")
      local x = bw.from_bytes(bw.concat({ bits - 1, bits, bits + 1 }):bytes(), "float32")
      on_both(h.show(case), function(put)
        local options, ones = { bins = bins, range = { lo, hi } }, put(bw.ones(#x))
        local function new() return bw.accumulator(axis.regular(bins, lo, hi)) end
        return bw.histogram(put(x), options),
          bw.histogram(put(x), { bins = bins, range = { lo, hi }, weights = ones }),
          new():fill(put(x)):counts(FLOW),
          new():fill(put(x), { weights = ones }):counts(FLOW)
      end)
    end
  end)

  it("takes any axes, dtypes, weights and layouts together", function()
    local random, pick = bw.random(20), h.picker(20)
    for case = 1, 120 do
      local shape, columns = pick({ 1, 9, 700, 8 * 896, 9001, { 37, 41 } }), {}
      local along, layout = {}, pick({ 1, 1, 1, 2, 3, 4, 5 })
      for k = 1, pick(1, 3) do
        along[k], columns[k] = pick(AXES), values(random, shape, pick(h.DTYPES))
      end
      local weights = case % 2 == 0 and weights_for(random, shape, pick(h.DTYPES)) or nil
      on_both("case " .. case, function(put)
        local function laid_out(t) return t and h.in_layout(put(t), layout) end
        local arguments = {}
        for k, column in ipairs(columns) do
          arguments[k] = laid_out(column)
        end
        arguments[#columns + 1] = { weights = laid_out(weights) }
        local a = bw.accumulator(unpack(along))
        return slots(a:fill(unpack(arguments)))
      end)
    end
  end)

  for _, shape in ipairs({
    { 5, 9000 },
    { 70, 300 },
    { 400, 5 },
    { 30000, 3 },
    { 4, 50, 35 },
    { 2, 70000 },
  }) do
    it(
      "counts each line of the shape " .. h.show(shape) .. (#shape == 3 and " #races" or ""),
      function()
        local random, pick = bw.random(shape[1]), h.picker(shape[1])
        for dim = 1, #shape do
          for _, dtype in ipairs({ "uint8", "float32" }) do
            local x, layout = values(random, shape, dtype), pick({ 1, 1, 4, 5 })
            local bins = x:numel() / shape[dim] > 1000 and 3 or pick({ 7, 256, 3000 })
            local weights = weights_for(random, pick({ shape, shape[dim] }), "float32")
            on_both(("%s along %d, layout %d"):format(dtype, dim, layout), function(put)
              local lines, options =
                h.in_layout(put(x), layout), { bins = bins, range = { 0, 100 }, dim = dim }
              local counts = bw.histogram(lines, options)
              options.weights = put(weights)
              return counts, bw.histogram(lines, options)
            end)
          end
        end
      end
    )
  end

  it("counts each channel of images #races", function()
    local random, pick = bw.random(8), h.picker(8)
    for channels = 1, 5 do
      local bytes = values(random, 2 * 70001 * channels + 3, pick({ "uint8", "int8", "bool" }))
      on_both(channels .. " channels", function(put)
        local images = put(bytes):slice(1, 4, -1):reshape({ 2, -1, channels })
        local options = { bins = 29, range = { 0, 90 }, dim = -2 }
        return bw.histogram(images, options), bw.histogram(images[2], options)
      end)
    end
  end)

  it("counts on both sides of the limits of shared memory", function()
    local random = bw.random(2)
    local x, weights = random:normal(7e4, 0.5, 0.2, "float32"), weights_for(random, 7e4, "float64")
    local lines, bytes = x:reshape({ 2, -1 }), values(random, 7e4, "uint8")
    for _, kibibytes in ipairs({ 64, 163, 227 }) do
      for _, spare_rows in ipairs({ 0, 1, 2, 3, 4 }) do
        local function options(entry_bytes, more)
          local bins = math.floor(kibibytes * 1024 / entry_bytes) + 1 - spare_rows
          return { bins = bins, range = { 0, 1 }, weights = more.weights, dim = more.dim }
        end
        on_both(kibibytes .. " KiB less " .. spare_rows, function(put)
          local squared = bw.accumulator(axis.regular(options(2 * 28, {}).bins - 3, 0, 1))
          return bw.histogram(put(lines), options(4, { dim = 2 })),
            bw.int_bincount(put(bytes), 0, (kibibytes - 32) * 256 - spare_rows),
            bw.histogram(put(x), options(28, { weights = put(weights) })),
            slots(squared:fill(put(x), { weights = put(weights) }))
        end)
      end
    end
  end)

  it("shares a line among blocks, by each kernel #races", function()
    local random = bw.random(3)
    local x, ids = values(random, 7e4, "float32"), random:integers(7e4, 0, 1e5, "int32")
    local bytes, weights = values(random, 7e4, "uint8"), weights_for(random, 7e4, "float32")
    on_both("pieces", function(put)
      local options = { weights = put(weights) }
      return bw.histogram(put(x), { bins = 40, range = { 0, 100 } }),
        bw.int_bincount(put(bytes), 0, 256, { dtype = "int32" }),
        bw.int_bincount(put(ids), 0, 1e5),
        bw.int_bincount(put(ids), 0, 1e5, options),
        slots(bw.accumulator(AXES[1]):fill(put(x), options))
    end)
  end)

  it("fills every multiprocessor, with its largest table", function()
    local n = 2 ^ 23 + 5
    local x = bw.random(4):uniform(n, 0, 1, "float32")
    local bytes = bw.from_bytes(x:bytes(), "uint8"):slice(1, 1, 2 * n)
    on_both(
      "a long line",
      function(put)
        return bw.histogram(put(x), { bins = 58000, range = { 0, 1 } }),
          bw.int_bincount(put(bytes), 0, 256)
      end
    )
  end)
end)
