-- What the stand-in's interpreter of PTX catches, and how many instructions it counts.
local bw = require("binwise")
local h = require("spec.support.helpers")

if not h.stand_in then return end

describe("the interpreter #cuda", function()
  it(
    "knows every instruction of every kernel",
    function() assert.is_true(h.stand_in.stand_in_read_every_kernel() > 90) end
  )

  it("runs threads in another order each time", function()
    local sums = {}
    for count, sum in h.output_of("planted_faults none"):gmatch("(%d+) (%S+)") do
      assert.equal("128", count)
      sums[sum] = true
    end
    assert.is_truthy(next(sums, next(sums)))
  end)

  for fault, complaint in pairs({
    ["write-past-the-end"] = "a write out of bounds",
    ["early-free"] = "a read out of bounds",
    ["misaligned-read"] = "a misaligned access",
    ["uncleared-global"] = "a read of uninitialised memory.*ld%.global",
    ["uncleared-shared"] = "a read of uninitialised memory.*atom%.shared",
    ["missing-barrier"] = "a race with another thread.*shared",
    ["divided-barrier"] = "a wait at another barrier",
    ["plain-shared-add"] = "a race with another thread.*shared",
    ["plain-global-add"] = "a race with another thread.*global",
    ["unknown-instruction"] = "an unknown instruction: pmevent",
  }) do
    it("catches the planted fault " .. fault, function()
      local _, said, status = h.shell("ulimit -c 0; planted_faults " .. fault)
      assert.matches(complaint, said)
      assert.is_true(status ~= 0)
    end)
  end
end)

-- On a chip of one multiprocessor, each block has as many points as on a large chip with far more.
describe("the instructions for each byte that is read #cuda #budget", function()
  it("are within their budgets", function()
    local tally, random, n = h.stand_in.stand_in_watch(), bw.random(1), 2 ^ 21
    assert.equal(1, tonumber(tally.multiprocessors))
    local function floats() return h.T(random:normal(n, 0, 1, "float32")) end
    local x, y, z, range = floats(), floats(), floats(), { -4, 4 }
    local ids, pixels = h.T(random:integers(n, 0, 1e5, "int32")), {}
    for channels = 1, 4 do
      pixels[channels] = h.T(random:integers({ n, channels }, 0, 256, "uint8"))
    end
    local wide, radius = x:cast("float64"), bw.expr("sqrt(x * x + y * y)", { x = x, y = y })
    local function image(t) return bw.histogram(t, { bins = 256, range = { 0, 256 }, dim = 1 }) end
    local cut = bw.lazy(z):gt(0)

    print(
      "\n| call | bytes a point | instructions a point | for each byte |\n| --- | --: | --: | --: |"
    )
    -- stylua: ignore
    for _, case in ipairs({
      -- the bytes of a point, and the budget for each
      { "the extremes of uint8", 1, 10, function() return pixels[1]:max() end },
      { "the extremes of int32", 4, 10, function() return ids:max() end },
      { "the extremes of float32", 4, 10, function() return x:max() end },
      { "`x + x`, float32", 4, 10, function() return x + x end },
      { "int32 on equal bins", 4, 10, function() return bw.histogram(ids, { bins = 100, range = { 0, 1e5 } }) end },
      { "float32 on equal bins", 4, 10, function() return bw.histogram(x, { bins = 256, range = range }) end },
      { "float32 with weights", 8, 10, function() return bw.histogram(x, { bins = 256, range = range, weights = y }) end },
      { "float64 with weights", 16, 10, function() return bw.histogram(wide, { bins = 256, range = range, weights = wide }) end },
      { "3 channels of an image", 3, 20, function() return image(pixels[3]) end },
      { "4 channels of an image", 4, 20, function() return image(pixels[4]) end },
      { "a radius with a cut", 12, 20, function() return bw.histogram(radius, { bins = 256, range = range, where = cut }) end },
      { "a sum with a cut", 8, 20, function() return bw.lazy(x):sum({ where = cut }) end },
      { "a profile", 8, 64, function() return bw.profile(bw.axis.regular(256, -4, 4)):fill(x, { sample = y }) end },
      { "a median", 4, 72, function() return x:median() end },
    }) do
      local name, bytes, budget, call = unpack(case)
      bw.cuda.synchronize()
      local before = tally.instructions
      call()
      bw.cuda.synchronize()
      local each = tonumber(tally.instructions - before) / n
      print(("| %s | %d | %.0f | %.1f |"):format(name, bytes, each, each / bytes))
      assert.is_true(each > 1 and each / bytes <= budget, name)
    end
  end)
end)
