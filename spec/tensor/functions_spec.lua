-- The elementwise functions: how close they are, where they are exact, and that all CPUs agree.
local ffi = require("ffi")
local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, nan, inf = h.T, h.same, 0 / 0, math.huge
local UNARY =
  "exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
local BINARY = { "atan2", "hypot", "pow" }

for name in UNARY:gmatch("%S+") do
  ffi.cdef(('double libm_%s(double) __asm__("%s");'):format(name, name))
end
for _, name in ipairs(BINARY) do
  ffi.cdef(('double libm_%s(double, double) __asm__("%s");'):format(name, name))
end

local FORMATS = {
  float32 = { bits = 24, least = 2 ^ -149, greatest = 3.4028234663852886e38 },
  float64 = { bits = 53, least = 2 ^ -1074, greatest = 1.7976931348623157e308 },
}

-- Ordinary values, any bits at all, and those near where results overflow.
local function operands(seed, dtype)
  local random, format = bw.random(seed), FORMATS[dtype]
  local anything = bw.from_bytes(random:integers(4000, 0, 256, "uint8"):bytes(), dtype)
  local ends = { 0, -0.0, 1, -1, 2, 88.7, 89.4, 709.78271289338, 710.47, nan, inf, -inf, 1e20 }
  ends = bw.tensor({ format.least, 3 * format.least, format.greatest, unpack(ends) }, dtype)
  local parts = { random:uniform(499, -1, 1, dtype), random:normal(499, 0, 9, dtype), ends, -ends }
  return bw.concat({ anything, unpack(parts) })
end

local function ulps_between(got, want, format)
  if got ~= got or want ~= want then return (got ~= got) == (want ~= want) and 0 or inf end
  if math.abs(got) == inf then
    return got * want > 0 and math.abs(want) > format.greatest and 0 or inf
  end
  return math.abs(got - want)
    / math.max(2 ^ (select(2, math.frexp(want)) - format.bits), format.least)
end

local function apply(name, x, y) return name == "pow" and x ^ y or x[name](x, y) end

describe("the function #device", function()
  local names = { unpack(BINARY) }
  for name in UNARY:gmatch("%S+") do
    table.insert(names, name)
  end
  for number, name in ipairs(names) do
    it(name .. " is close to the C library's, with the same bits on every CPU", function()
      for _, dtype in ipairs({ "float32", "float64" }) do
        local x = operands(number, dtype)
        local y = number <= #BINARY and x:take(bw.random(1):integers(#x, 0, #x)) or nil
        local xs, ys, first = x:totable(), y and y:totable(), nil
        h.in_every_setting(function(setting)
          local found = apply(name, T(x), y and T(y))
          first = first or found
          assert.equal(dtype, found:dtype())
          assert.equal(h.show(first:totable()), h.show(found:totable()), setting)
        end)
        -- In float64 the C library's own error adds up to 2 ULP, and a GPU's library has 1 or 2 more.
        local most = dtype == "float32" and 1 or h.device == "cpu" and 3 or 5
        for i, got in ipairs(first:totable()) do
          local call = ffi.C["libm_" .. name]
          local want = ys and call(xs[i], ys[i]) or call(xs[i])
          if name == "acosh" and xs[i] < 1 then want = nan end -- musl's gives some of these a number
          local ulps = ulps_between(got, want, FORMATS[dtype])
          if ulps > most then
            error(
              ("%s of %s: %s, not %s"):format(dtype, h.show({ xs[i], ys and ys[i] }), got, want)
            )
          end
        end
      end
    end)
  end
end)

describe("a result that a float holds #device", function()
  it("is exact for log2, log10 and powers", function()
    for dtype, ends in pairs({ float32 = { -149, 128, 10 }, float64 = { -1074, 1024, 22 } }) do
      local exponents, powers, digits, tens = {}, {}, {}, {}
      for k = ends[1], ends[2] - 1 do
        exponents[#powers + 1], powers[#powers + 1] = k, math.ldexp(1, k)
      end
      for k = -ends[3], ends[3] do
        digits[#tens + 1], tens[#tens + 1] = k, tonumber("1e" .. k)
      end
      same(exponents, T(powers, dtype):log2())
      same(powers, 2 ^ T(exponents, dtype))
      same(digits, T(tens, dtype):log10())
      same(bw.tensor(tens, dtype):totable(), 10 ^ T(digits, dtype))
      same(
        { 243, -243, 7, 343, 0.5, 1.5 ^ 7 },
        T({ 3, -3, 49, 49, 16, 1.5 }, dtype) ^ T({ 5, 5, 0.5, 1.5, -0.25, 7 }, dtype)
      )
    end
  end)

  it("is the same square however the exponent is given", function()
    local x = T(operands(1, "float64"))
    local exponents = bw.full(#x, 2):set(1, 3)
    same((x * x):totable(), x ^ 2)
    same((x * x):slice(1, 2, -1):totable(), (x ^ T(exponents)):slice(1, 2, -1))
  end)
end)

describe("the other operations #device", function()
  it("give signs, whole parts and infinities", function()
    local x = T({ -2.5, -0.0, 0.75, inf, -inf, nan }, "float32")
    same({ -1, 0, 1, 1, -1, nan }, x:sign(), "float32")
    same({ -2, 0, 0, inf, -inf, nan }, x:trunc(), "float32")
    same({ false, false, false, true, true, false }, x:isinf())
    same({ -1, 0, 1 }, T({ -128, 0, 9 }, "int8"):sign(), "int8")
    same({ 5 }, T({ 3 }, "uint8"):hypot(4), "float64")
  end)

  it("clamp a long tensor as they do a short one", function()
    for _, dtype in ipairs({ "float32", "int16" }) do
      local x = T(bw.random(1):normal(2 ^ 16, 0, 9):cast(dtype))
      assert.equal(x:maximum(-1.5):minimum(4):bytes(), x:clamp(-1.5, 4):bytes())
    end
  end)
end)
