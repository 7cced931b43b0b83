local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses = h.T, h.same, h.refuses

-- A small destination is copied whole, and of a large one only the elements that are named.
local LENGTHS = { 3, 1e6 }

local function zeros(shape, dtype) return T({}):new_zeros(shape, dtype) end

describe("scatter_add #device", function()
  it("adds floats in float64, and rounds once", function()
    for _, length in ipairs(LENGTHS) do
      for _, case in ipairs({ { "float16", 3000 }, { "bfloat16", 1000 } }) do
        local dtype, count = unpack(case)
        assert.equal(count, zeros(length, dtype):scatter_add(zeros(count, "int32"), 1, 1)[1])
      end
      local t = zeros(length, "float32"):set(1, 2 ^ 24)
      assert.equal(2 ^ 24 + 4, t:scatter_add({ 0, 0, 0, 0 }, 1, 1)[1])
      assert.equal(1, t:put_along_axis({ 1, 1, 1 }, T({ 1e8, 1, -1e8 }, "float32"), 1, "add")[2])
      assert.equal(1, t:scatter_add({ 2, 2 }, { 1e9 + 1, -1e9 }, 1)[3]) -- nor are values rounded first
    end
  end)

  it("refuses a sum that an integer dtype cannot hold, and changes nothing", function()
    for _, length in ipairs(LENGTHS) do
      for _, case in ipairs({
        { "uint8", 200, 28 },
        { "uint8", 3, -2 },
        { "int16", -32000, -400 },
        { "int32", 2 ^ 31 - 2, 1 },
        { "uint32", 0, 2 ^ 31 },
        { "int64", 2 ^ 62, 2 ^ 61 },
        { "int8", 0, h.int64(-2 ^ 63) },
      }) do
        local dtype, held, added = unpack(case)
        local t = zeros(length, dtype):set(2, held)
        local named = type(added) == "number" and dtype or "int64"
        refuses(named, t.scatter_add, t, { 0, 1, 1 }, T({ 1, added, added }, "int64"), 1)
        assert.same({ 0, held }, { t[1], tonumber(t[2]) })
      end
    end
  end)

  it("takes values that the dtype cannot hold, if the sums fit", function()
    same({ 100, 255 }, T({ 200, 0 }, "uint8"):scatter_add({ 0, 1, 1 }, { -100, 300, -45 }, 1))
    same({ true, false }, T({ true, false }):scatter_add({ 0, 0 }, 1, 1))
  end)

  it("equals a sum in float64 for any layout, whether few elements are named or many", function()
    local random, pick = bw.random(8), h.picker(8)
    for case = 1, 60 do
      local dtype, dim = pick({ "float32", "float16", "int16", "int32", "int64" }), pick(1, 2)
      local shape = { pick({ 2, 40 }), pick({ 3, 3000 }) }
      local index_shape = { pick({ 1, shape[1] }), pick({ 1, shape[2] }) }
      index_shape[dim] = pick(1, 9)
      local index = T(random:integers(index_shape, 0, math.min(shape[dim], pick({ 2, 5000 }))))
      local values, before = T(random:integers(index_shape, -9, 9)), random:integers(shape, 0, 9)
      local expected = T(before, "float64"):scatter_add(index, values, dim)
      local t = h.laid_out(before:cast(dtype), case % 5 + 1)
      assert.is_true(t:scatter_add(index, values, dim):eq(expected):all(), case)
    end
  end)

  it("may take its values from the destination", function()
    for _, length in ipairs(LENGTHS) do
      local t = zeros(length, "int32"):set(1, 1):set(2, 2)
      same({ 3, 3 }, t:scatter_add({ 1, 0 }, t:slice(1, 1, 2), 1):slice(1, 1, 2))
    end
  end)
end)
