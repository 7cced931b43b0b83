local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses = h.T, h.same, h.refuses

-- On the CPU, for tensors of two or more dimensions.
local function by_definition(a, b)
  return (a:cast("float64"):unsqueeze(-1) * b:unsqueeze(-3)):sum(-2)
end

describe("matmul #device #openblas", function()
  it("equals the definition for every layout, batch and length", function()
    local random, pick = bw.random(1), h.picker(1)
    local batches = {
      { {}, {} },
      { { 3 }, {} },
      { {}, { 2 } },
      { { 2 }, { 2 } },
      { { 2, 1 }, { 3 } },
      { { 2, 3 }, { 1 } },
    }
    for round = 1, 200 do
      local m, k, n, batch = pick({ 1, 2, 5 }), pick({ 1, 3, 9 }), pick({ 1, 2, 7 }), pick(batches)
      local function operand(leading, rows, columns)
        local shape, dtype = { unpack(leading) }, pick({ "float32", "float64", "int8" })
        shape[#shape + 1], shape[#shape + 2] = rows, columns
        local t = random:integers(shape, -9, 10):cast(dtype):to(h.device)
        return pick({
          h.in_layout(t, pick(1, 5)),
          t:transpose(-1, -2):clone():transpose(-1, -2),
          bw.concat({ t, t }, -1):slice(-1, 1, columns),
          t:slice(-2, 1, 1):expand(shape),
        })
      end
      local a, b = operand(batch[1], m, k), operand(batch[2], k, n)
      same(
        by_definition(a:to("cpu"), b:to("cpu")):totable(),
        a:matmul(b),
        (a:flatten():slice(1, 1, 1) * b:flatten():slice(1, 1, 1)):dtype(),
        round
      )
    end
  end)

  it("takes a vector as a row or a column", function()
    local m, v = T({ { 1, 2 }, { 3, 4 } }), T({ 1, 10 })
    same({ 21, 43 }, m:matmul(v))
    same({ 31, 42 }, v:matmul(m))
    same({ { 31, 42 } }, v:matmul(m:unsqueeze(1)))
    same(101, v:matmul({ 1, 10 }))
  end)

  it("gives zeros for an empty inner dimension", function()
    same(
      { { 0 }, { 0 } },
      T(bw.zeros({ 2, 0 }), "int8"):matmul(T(bw.zeros({ 0, 1 }), "int8")),
      "int64"
    )
    assert.same({ 0, 3 }, T(bw.zeros({ 0, 2 })):matmul(T(bw.zeros({ 2, 3 }))):shape())
  end)

  it("adds 16-bit floats in float32, and counts bools", function()
    local ones = T(bw.ones(600), "bfloat16")
    same(600, ones:matmul(ones), "bfloat16")
    same(600, ones:cast("bool"):matmul(ones:cast("bool")), "int64")
  end)

  it("multiplies integers exactly, or not at all", function()
    local big = T({ h.int64(2 ^ 60, 1), 1 })
    same(h.int64(3 * 2 ^ 60, 5), big:matmul(T({ 3, 2 }, "int8")), "int64")
    refuses("would pass what int64 holds", big.matmul, big, T({ 8, 0 }, "int8"))
    local halves = T({ 2 ^ 62, 2 ^ 62 }, "int64")
    refuses("would pass what int64 holds", halves.matmul, halves, T({ 1, 1 }, "int8"))
  end)

  it("lets NaN through a zero", function()
    local nan = 0 / 0
    same({ { nan, 2 }, { nan, 2 } }, T({ { 0, 1 }, { 0, 1 } }):matmul({ { nan, 1 }, { 1, 2 } }))
    same({ nan, 2 }, T({ 0, 1 }):matmul({ { nan, 1 }, { 1, 2 } }))
  end)

  it("refuses shapes that do not fit", function()
    local m = T(bw.ones({ 2, 2, 3 }))
    refuses("the shapes {2,2,3} and {2,2,3} do not fit", m.matmul, m, m)
    refuses("do not fit", m.matmul, m, T(bw.ones({ 3, 3, 1 })))
    refuses("do not fit", m.matmul, m, 2)
    local long = T(1):expand(2 ^ 31)
    refuses("fewer than 2^31", long.matmul, long, long)
  end)
end)

describe("matmul on the CPU #openblas", function()
  it("has the same bits on any number of threads, across its tiles", function()
    local random = bw.random(2)
    for _, lengths in ipairs({ { 530, 20, 300 }, { 9000, 70, 1 }, { 1, 70, 9000 } }) do
      local a = random:normal({ lengths[1], lengths[2] }, 0, 1, "float32")
      local b = random:normal({ lengths[3], lengths[2] }, 0, 1, "float32"):transpose()
      local product = a:matmul(b)
      assert.is_true(product:allclose(by_definition(a, b), { atol = 1e-4 }))
      h.with_kernels(
        h.KERNELS[1],
        function(setting) assert.is_true(product:eq(a:matmul(b)):all(), setting) end
      )
    end
  end)

  it(
    "loads OpenBLAS at first use, leaves its threads as they were, and works after a fork #process",
    function()
      local output = h.output_of_lua([[
      local ffi = require("ffi")
      ffi.cdef("int fork(void), wait(int *), openblas_get_num_threads(void); void openblas_set_num_threads(int), _exit(int);")
      local function is_loaded() return io.open("/proc/self/maps"):read("*a"):find("openblas") ~= nil end
      local m = bw.ones({ 600, 600 })
      print(is_loaded(), m:matmul(m):max(), is_loaded())
      local blas, status = ffi.load("libopenblas.so.0"), ffi.new("int[1]")
      blas.openblas_set_num_threads(3)
      if ffi.C.fork() == 0 then ffi.C._exit(m:matmul(m):min() == 600 and 0 or 1) end
      ffi.C.wait(status)
      print(status[0], m:matmul(m):min(), blas.openblas_get_num_threads())]])
      assert.equal("false\t600\ttrue\n0\t600\t3\n", output)
    end
  )
end)

describe("dot #device", function()
  it("multiplies floats in float64, and integers exactly", function()
    assert.equal(4097 ^ 2 + 1, T({ 4097, 1 }, "float32"):dot(T({ 4097, 1 }, "float32")))
    assert.equal(
      h.int64(2 ^ 60, 2 ^ 31 + 1),
      T({ 2 ^ 30 + 1 }, "int32"):dot(T({ 2 ^ 30 + 1 }, "int32"))
    )
    assert.equal(0, T({}):dot({}))
    local m = T({ { 1 } })
    refuses("matmul takes matrices", m.dot, m, m)
  end)
end)

describe("prod and cumprod #device", function()
  it("work along any dimension, and on nothing", function()
    local t = T({ { 2, 3, 4 }, { 5, -1, 0 } }, "int8")
    same({ 24, 0 }, t:prod(2), "int64")
    same({ { 2, 3, 4 }, { 10, -3, 0 } }, t:cumprod(1), "int64")
    same({ 2, 6, 24, 120, -120, 0 }, t:cumprod())
    assert.equal(-120, t:prod({ where = t:ne(0) }))
    same({ 1, 1 }, T(bw.zeros({ 2, 0 }), "float32"):prod(2), "float32")
    assert.equal(1, T({}):prod())
    assert.equal(2 ^ 500, T({ 2, 0.5, 2 }):tile(500):prod())
  end)

  it(
    "multiply float32 in float64",
    function()
      same({ 2 ^ 100 }, T({ { 2 ^ 100, 2 ^ 100, 2 ^ -100 } }, "float32"):prod(2), "float32")
    end
  )

  it("never wrap", function()
    local t = T({ 2 ^ 32, 2 ^ 32, 0 }, "int64")
    assert.equal(0, t:prod())
    refuses("a product would pass what int64 holds", t.cumprod, t)
    refuses("a product would pass what int64 holds", t.prod, T(bw.full(2000, 2), "int8"))
    assert.equal(h.int64(-2 ^ 63), T({ 2 ^ 32, -2 ^ 31 }, "int64"):prod())
  end)
end)
