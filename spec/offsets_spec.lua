-- Sums, means and spreads of values that are large beside their differences, or near overflow.
local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same = h.T, h.same
local OFFSET, HUGE = 1700000000000123, { 1e308, 1.5e308, -1e308 }

local function close(expected, found, tolerance) h.close(expected, found, tolerance or 1e-15) end

-- Zeros and ones, with the mean 0.1 and the standard deviation 0.3.
local function one_in_ten(length) return (bw.arange(0, length) % 10):eq(3) end

describe("a tensor #device", function()
  it("of one value has that as its mean, and no spread", function()
    h.in_every_setting(function()
      for _, value in ipairs({ 0.1, 19.99, OFFSET, 1.7e308, 5e-324 }) do
        for _, length in ipairs({ 3, 1000, 70001 }) do
          local x = T(bw.full(length, value))
          assert.same({ value, 0 }, { x:mean(), x:std() })
        end
        local columns = T(bw.full({ 49, 10 }, value))
        same(bw.full(10, value):totable(), columns:mean(1))
        same(bw.zeros(49):totable(), columns:var(2))
      end
    end)
  end)

  it("loses no digits to an offset", function()
    local tenths = one_in_ten(200000)
    for _, dtype in ipairs({ "float64", "int64" }) do
      local x = T(tenths + OFFSET, dtype)
      assert.equal(OFFSET + 0.1, x:mean())
      close(0.3, x:std())
      close(0.09 * 200000 / 199999, x:var({ ddof = 1 }))
      local columns = x:unsqueeze(2):expand({ 200000, 8 }):contiguous()
      same(bw.full(8, OFFSET + 0.1):totable(), columns:mean(1))
      close(bw.full(8, 0.3), columns:std(1))
    end
    assert.equal(340000000000024620000, T(tenths + OFFSET, "float64"):sum())
    close(340000000000024620000, T(tenths + OFFSET, "float64"):cumsum()[-1], 1e-14)
    assert.equal(1, T({ 1e16, 1, -1e16 }):sum())
  end)

  it("has the spread of integers that float64 would round", function()
    local nanoseconds = T({ { 0, 1, 2, 3 }, { 0, 2, 4, 6 } }, "int64") + h.int64(1.7e18)
    same({ 1.25, 5 }, nanoseconds:var(2))
    assert.equal(1.25, nanoseconds[1]:var())
    local least, greatest, late = h.int64(-2 ^ 63), h.int64(-2 ^ 63, -1), h.int64(1.7e18)
    assert.equal(2 ^ 63, T({ least, greatest }):std())
    local lines = T({ { least, greatest }, { late, late + 1 }, { least, least + 3 } })
    same({ 2 ^ 63, 0.5, 1.5 }, lines:std(2))
  end)

  it("has a finite sum, mean and spread where they are, whatever overflows on the way", function()
    local x = T({ HUGE, { 1e-300, 2e-300, 3e-300 }, { 1, math.huge, 1 } })
    close({ 1.5e308, 6e-300 }, x:sum(2):slice(1, 1, 2))
    close({ 5e307, 2e-300 }, x:mean(2):slice(1, 1, 2))
    close(math.sqrt(7 / 6) * 1e308, x[1]:std())
    assert.same({ math.huge, math.huge }, { x[1]:var(), x[3]:mean() })
  end)
end)

-- Each is given the samples, and returns a profile that holds them in its one bin.
local function empty() return bw.profile(bw.axis.integer(0, 1)) end
local function filled(x, weight)
  local zeros = x:new_zeros(#x, "int32")
  return empty():fill(zeros, { sample = x, weights = weight and zeros + weight })
end
local WAYS = {
  function(x) return filled(T(x)) end,
  function(x) return filled(T(x), 1) end,
  function(x) return filled(T(x:slice(1, 1, 1))):merge(filled(T(x:slice(1, 2, -1)))) end,
  function(x) return h.deserialize(filled(x):serialize()) end,
  function(x)
    local p = empty()
    for _, sample in ipairs(x:totable()) do
      p:add(0, sample)
    end
    return p
  end,
}

describe("a profile #device", function()
  it("loses no digits to an offset", function()
    local tenths = one_in_ten(100000)
    for _, way in ipairs(WAYS) do
      for _, case in ipairs({
        { OFFSET, 1, 170000000000012310000 },
        { 1700000000.25, 2 ^ -20, 170000000025000.0095 },
      }) do
        local offset, unit, sum = unpack(case)
        local p = way(tenths:cast("float64") * unit + offset)
        same({ offset + 0.1 * unit }, p:means())
        same({ sum }, p:sums())
        close({ 0.3 * unit }, p:stds({ ddof = 0 }), 1e-11)
      end
      same({ 0 }, way(bw.full(1000, 19.99)):stds())
    end
  end)

  it("keeps the sum of integers exact", function()
    for _, way in ipairs(WAYS) do
      same({ 99999 * 50000 + 1e11 }, way(bw.arange(0, 100000, 1, "float64") + 1e6):sums())
    end
  end)

  it("has the mean of values whose sum overflows", function()
    for _, way in ipairs(WAYS) do
      close({ 5e307 }, way(bw.tensor(HUGE)):means())
      close({ 1.5e308 }, way(bw.tensor(HUGE)):sums())
      local p = way(bw.tensor(HUGE):expand({ 9000, 3 }):reshape(-1))
      close({ 5e307 }, p:means(), 1e-12)
      same({ math.huge }, p:stds())
    end
  end)

  it("loads from a file whose means came from its plain sums", function()
    local p = filled(bw.tensor({ 1e9, 1e9 + 0.5 }))
    local saved =
      p:serialize():gsub("2000000000%.5", "2000000100"):gsub("1000000000%.25", "1000000050")
    same({ 1000000000.25 }, h.deserialize(saved):means())
    h.refuses("does not match", bw.deserialize, (saved:gsub("1000000050", "1000000070")))
  end)
end)

describe("a sketch #device", function()
  it("loses no digits of its sum to an offset", function()
    local x, one_by_one = bw.full(50000, OFFSET), bw.sketch()
    for _ = 1, #x do
      one_by_one:add(OFFSET)
    end
    for _, s in ipairs({ one_by_one, bw.sketch():fill(T(x), { weights = T(bw.ones(#x)) }) }) do
      close(50000 * OFFSET, s:sum())
    end
    local many = h.device == "cpu" and 3e7 or 1e5 -- a block's own sum is plain, and may lose one digit
    close(many * OFFSET, bw.sketch():fill(T(OFFSET):expand(many)):sum(), 1e-14)
  end)
end)
