-- Integer results are exact, or else an error.
local bw = require("binwise")
local h = require("spec.support.helpers")
local LIMITS = require("spec.support.properties").LIMITS

local T, same, refuses = h.T, h.same, h.refuses
local MOST, LEAST = h.int64(2 ^ 62) - 1 + 2 ^ 62, h.int64(-2 ^ 63)

local NARROW = { "bool", "uint8", "int8", "uint16", "int16", "uint32", "int32" }

local function add(a, b) return a + b end
local function subtract(a, b) return a - b end
local function multiply(a, b) return a * b end
local function power(a, b) return a ^ b end
local function negate(a) return -a end
local function abs(a) return a:abs() end

describe("arithmetic on integers #device", function()
  it("is int64 and exact at the ends of every narrower dtype", function()
    for _, left in ipairs(NARROW) do
      local lo, hi = unpack(LIMITS[left])
      local a = T({ { lo }, { hi } }, left)
      same({ { 0 - lo }, { -hi } }, -a, "int64")
      same({ { math.abs(lo) }, { hi } }, a:abs(), "int64")
      same({ { lo - 70000 }, { hi - 70000 } }, a - 70000, "int64")
      for _, right in ipairs(NARROW) do
        for _, op in ipairs({ add, subtract, left .. right ~= "uint32uint32" and multiply or nil }) do
          local function row(x)
            return { op(h.int64(x), LIMITS[right][1]), op(h.int64(x), LIMITS[right][2]) }
          end
          same({ row(lo), row(hi) }, op(a, T(LIMITS[right], right)), "int64", left .. right)
        end
      end
    end
    same({ 40000 }, T({ 200 }, "uint8") ^ 2, "int64")
    same({ 2 ^ 40 }, 2 ^ T({ 40 }, "uint8"), "int64")
  end)

  it("gives deviations from a mean, whether or not that is whole", function()
    local whole, other = T({ 10, 20, 30 }, "uint8"), T({ 10, 21 }, "uint8")
    same({ -10, 0, 10 }, whole - whole:mean())
    same({ -5.5, 5.5 }, other - other:mean())
  end)

  it("reaches both ends of int64, and refuses to pass them anywhere in a tensor", function()
    for _, case in ipairs({
      { add, MOST - 1, 1, MOST, 2 },
      { subtract, LEAST + 1, 1, LEAST, 2 },
      { subtract, -1, MOST, LEAST, MOST, -2 },
      { multiply, -2 ^ 32, 2 ^ 31, LEAST, -2 ^ 31 },
      { multiply, 3037000499, 3037000499, h.int64(3037000499) * 3037000499, 3037000502 },
      { power, -2, 63, LEAST, 64 },
      { power, 3, 39, h.int64(3) ^ 39, 40 },
      { power, -1, MOST, -1, MOST, 2 },
      { negate, MOST, 0, -MOST, 0, LEAST },
      { abs, -MOST, 0, MOST, 0, LEAST },
    }) do
      local op, a, b, result, b_too_far, a_too_far = unpack(case)
      same({ result }, op(T({ a }, "int64"), T({ b }, "int64")), "int64")
      local many_a, many_b = bw.ones(150000, "int64"), bw.ones(150000, "int64")
      many_a[140001], many_b[140001] = a_too_far or a, b_too_far
      refuses("int64", op, T(many_a), T(many_b))
    end
    local most = T({ 2 ^ 32 - 1 }, "uint32")
    refuses("int64", multiply, most, most)
  end)

  it("keeps the dtype of what cannot wrap, and refuses the one quotient that would", function()
    local x = T({ 200 }, "uint8")
    for _, result in ipairs({ x % 16, x:floor_divide(3), x:minimum(9), x:clamp(0, 300) }) do
      assert.equal("uint8", result:dtype())
    end
    same({ 127, -128 }, T({ -127, -128 }, "int8"):floor_divide(T({ -1, 1 }, "int8")), "int8")
    refuses("int8 cannot hold -128 divided by -1", x.floor_divide, T({ -128 }, "int8"), -1)
    refuses("int64 cannot hold", x.floor_divide, T({ LEAST }), -1)
  end)

  it("gives roots, exponentials and logarithms in float64", function()
    for _, dtype in ipairs(h.INTEGERS) do
      local x = T({ 12 }, dtype)
      for _, name in ipairs({ "sqrt", "exp", "log", "log10" }) do
        assert.equal("float64", x[name](x):dtype())
        h.close({ math[name](12) }, x[name](x), 1e-15)
      end
    end
  end)
end)

describe("sums of integers #device", function()
  it("are exact wherever the result fits, and otherwise an error", function()
    local x = T({ { MOST, 1, -2 }, { LEAST, -1, 1 } })
    same({ MOST - 1, LEAST }, x:sum(2))
    assert.equal(-2, x:sum())
    same({ { MOST, 1, -2 }, { -1, 0, -1 } }, x:cumsum(1))
    refuses("int64", x.cumsum, x, 2)
    refuses("int64", x.sum, x[1]:slice(1, 1, 2))
    refuses("int64", x.sum, x:slice(2, 1, 2), 2)
    refuses("int64", x.sum, T({ 2 ^ 62 }, "int64"):expand(8)) -- which would wrap to exactly 0
  end)
end)
