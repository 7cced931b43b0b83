-- What is particular to a GPU. The specs tagged #device check its results.
local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses = h.T, h.same, h.refuses

describe("a GPU #cuda", function()
  it("keeps results on the device, and moves Lua values and edges there", function()
    local x = T({ 1, 2, 2 })
    local counts, edges = bw.histogram(x, { bins = bw.tensor({ 0, 2, 4 }), weights = { 1, 1, 1 } })
    local a = bw.accumulator(bw.axis.integer(0, 3)):fill(x)
    for _, t in ipairs({
      counts,
      edges,
      x + { 1, 2, 3 },
      x:new_zeros(1),
      a:counts(),
      bw.math_int_bincount(x:cast("int32"), 0, 3),
    }) do
      assert.equal("cuda:0", t:device())
    end
    assert.equal("cpu", a:add(1):counts():device())
    assert.equal("float64[3] on cuda:0 {1, 2, 2}", tostring(x))
  end)

  it("refuses tensors from two devices", function()
    refuses("device cuda:0", function() return T({ 1 }) + bw.ones(1) end)
    refuses("weights must be on the device", bw.histogram, T({ 1 }), { weights = bw.ones(1) })
    refuses("cuda:99", T({ 1 }).to, T({ 1 }), "cuda:99")
  end)

  it("copies between every pair of devices", function()
    local x = bw.arange(0, 6):flip(1)
    for device = bw.info().cuda_devices - 1, 0, -1 do
      x = x:to("cuda:" .. device) + 0
      same({ 1, 1 }, bw.int_bincount(x, 0, 2))
    end
    same({ 5, 4, 3, 2, 1, 0 }, x:to("cpu"))
  end)

  it("stays usable after running out of memory", function()
    refuses("out of memory on cuda:0", T({}).new_zeros, T({}), 2 ^ 42)
    assert.equal(3, T({ 1, 2 }):sum())
  end)

  it("takes its device from a categorical's codes, and moves codes that are on the CPU", function()
    local a = bw.accumulator(bw.axis.category({ "a", "b" }), bw.axis.integer(0, 1))
    assert.equal("cuda:0", a:fill(bw.categorical({ "b" }), T({ 0 })):counts():device())
    a:add("a", 0):fill(bw.categorical(T({ 0, 0 }, "int8"), { "b" }), { 0, 0 })
    assert.equal("cuda:0", a:counts():device())
    same({ { 1 }, { 3 } }, a:counts())
  end)

  it("keeps subnormal floats in a scatter", function()
    local tiny = T({ 2 ^ -149, 2 ^ -130, 2 ^ -126, -2 ^ -127 }, "float32")
    local sums = tiny:new_zeros(2, "float32"):scatter_add({ 0, 0, 1, 1 }, tiny, 1)
    same({ 2 ^ -149 + 2 ^ -130, 2 ^ -127 }, sums)
  end)

  it("evaluates an expression in pieces, of any view #long", function()
    local grid = bw.random(1):integers({ 3, 1100, 1000 }, 0, 9, "uint8")
    local function long_formula(x)
      local total = bw.lazy(x)
      for k = 2, 17 do -- each constant takes a register, and so makes the pieces shorter
        total = total:maximum(k % 9 + k * 2 ^ -9)
      end
      return total + bw.lazy(x)
    end
    require("spec.support.on_both")("pieces", function(put)
      local e = long_formula(put(grid):transpose(2, 3))
      return e:eval(), e:argmax({ where = e:lt(15) })
    end)
  end)

  it("serves the command", function()
    if not package.searchpath("binwise.libbinwise_rows", package.cpath) then
      pending("it needs libcsv and the date library")
    end
    local file = h.path("pets.csv", "pet,x,y\ncat,1,2\ndog,2,4\ncat,3,9\n,4,1\n")
    for _, words in ipairs({
      "hist -c x --bins 2",
      "hist -c x --width 2 --mean y --by pet",
      "count -c pet",
    }) do
      local command = ("binwise %s %s --format csv"):format(words, file)
      assert.equal(h.output_of(command), h.output_of(command .. " --device cuda"))
    end
  end)
end)
