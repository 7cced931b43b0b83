local ffi = require("ffi")
local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses, int64, nan, inf = h.T, h.same, h.refuses, h.int64, 0 / 0, math.huge

describe("making tensors", function()
  it("finds the dtype and shape of Lua data", function()
    same({ { 1, 2 }, { 3, 4.5 } }, bw.tensor({ { 1, 2 }, { 3, 4.5 } }), "float64")
    same({ true, false }, bw.tensor({ true, false }), "bool")
    same({ 1, int64(2 ^ 60, 1) }, bw.tensor({ 1, int64(2 ^ 60, 1) }), "int64")
    assert.same({ 2, 0 }, bw.tensor({ {}, {} }):shape())
    assert.same({}, bw.tensor(3):shape())
  end)

  it("refuses what it would lose", function()
    local cycle = {}
    cycle[1] = cycle
    refuses("ragged", bw.tensor, { { 1, 2 }, { 3 } })
    refuses("ragged", bw.tensor, { 1, { 2 } })
    refuses("holes", bw.tensor, { 1, [3] = 2 })
    refuses("16 dimensions", bw.tensor, cycle)
    refuses("uint8 cannot hold the value 300", bw.tensor, { 300 }, "uint8")
    refuses("got 0.5", bw.tensor, { int64(1), 0.5 })
    refuses("2^48", bw.zeros, { 2 ^ 40, 2 ^ 40 })
  end)

  it("makes sequences", function()
    same({ 5, 3, 1 }, bw.arange(5, 0, -2), "int64")
    same({ 0, 0.25, 0.5 }, bw.arange(0, 0.7, 0.25), "float64")
    same({ 0, 0.5, 1 }, bw.linspace(0, 1, 3))
    same({ 4 }, bw.linspace(4, 9, 1))
    same({ 7, 7 }, bw.full(2, 7, "int8"), "int8")
  end)

  it("draws from the distributions asked for", function()
    local random = bw.random(1)
    local uniform, normal = random:uniform(1e5, 1, 2, "float16"), random:normal(1e5, 3, 2)
    assert.same({ 1, 2 - 2 ^ -10 }, { uniform:min(), uniform:max() })
    assert.near(3, normal:mean(), 0.03)
    assert.near(4, ((normal - 3) ^ 2):mean(), 0.08)
    h.close({ 1e4, 1e4, 1e4 }, bw.int_bincount(random:integers(3e4, -1, 2), -1, 2), 0.03)
    assert.not_equal(random:uniform(1):item(), random:uniform(1):item())
  end)

  it("prints readably, and shortly when large", function()
    assert.equal("int64[2,2]\n{{0, 1},\n {2, 3}}", tostring(bw.arange(0, 4):reshape({ 2, 2 })))
    assert.equal(
      "float64[1001] {0, 0.001, 0.002, ..., 0.998, 0.999, 1}",
      tostring(bw.linspace(0, 1, 1001))
    )
    assert.is_true(#tostring(bw.zeros({}):expand(bw.full(16, 5):totable())) < 8000)
  end)
end)

describe("elements and views #device", function()
  it("count from 1, and from -1 at the end", function()
    local t = T({ { 1, 2, 3 }, { 4, 5, 6 } })
    assert.same({ 2, 6, 4 }, { #t, t:get(-1, -1), t[2][1] })
    t[1], t[2][2] = 0, 9
    same({ { 0, 0, 0 }, { 4, 9, 6 } }, t)
    refuses("got 0", t.get, t, 0, 1)
    refuses("binwise.get: position", function() return t[3] end)
    refuses("colon", t.sum)
  end)

  it("share storage", function()
    local t = T(bw.arange(0, 12)):reshape({ 3, 4 })
    t:transpose():flip(1):slice(1, 1, -1, 2):select(2, 1):fill(-1)
    same({ 0, -1, 2, -1 }, t[1])
    assert.same({ 8, 2, 1 }, t:slice(1, 1, 3, 2):reshape({ 2, 2, 2 }):strides())
    assert.same({ 0, 4 }, t:slice(1, 2, 1):shape())
    assert.same({ 3, 4 }, t:unsqueeze(2):unsqueeze(-1):squeeze():shape())
    same({ 0, 4, 8, -1 }, t:transpose():reshape(-1):slice(1, 1, 4))
  end)

  it("write safely in place", function()
    local t = T({ 1, 2, 3, 4 }, "int32")
    same({ 4, 3, 2, 1 }, t:copy(t:flip(1)))
    refuses("nan", t.copy, t, { 1, 2, 3, nan })
    refuses("got 4", t.scatter_add, t, { 0, 4 }, 1, 1)
    refuses("1.5", t.set, t, 1, 1.5)
    refuses("expanded", t.fill, t:expand({ 2, 4 }), 0)
    same({ 4, 4, 4, 4 }, t:scatter_add(t:slice(1, 2, 4), t:slice(1, 2, 4), 1))
  end)

  it("round to 16-bit floats once, to even", function()
    same(
      { 1, 1 + 2 ^ -10, 1 + 2 ^ -9, 65504, inf, 2 ^ -24, 0, nan },
      T({
        1 + 2 ^ -11,
        1 + 2 ^ -11 + 2 ^ -40,
        1 + 3 * 2 ^ -11,
        65519,
        65520,
        2 ^ -25 + 2 ^ -60,
        2 ^ -25,
        nan,
      }):cast("float16")
    )
    same({ 1, 1 + 2 ^ -7, -inf }, T({ 1 + 2 ^ -8, 1 + 2 ^ -8 + 2 ^ -40, -1e39 }):cast("bfloat16"))
    for _, dtype in ipairs({ "float16", "bfloat16" }) do
      local every = bw.from_bytes(bw.arange(0, 2 ^ 16, 1, "uint16"):bytes(), dtype):to(h.device)
      every = every:masked_select(every:isnan():logical_not())
      assert.is_true(every:cast("float32"):cast(dtype):bytes() == every:bytes())
    end
  end)

  it("cast only what fits", function()
    same({ -1, 255 }, T({ -1.9, 255.9 }):cast("int16"))
    same({ 0, 255 }, T({ -0.9, 255.9 }):cast("uint8"))
    refuses("int64 cannot hold", T({}).cast, T({ 2 ^ 63 }), "int64")
    local long = T(bw.zeros(2 ^ 19 + 1, "int64")):set(-1, 256)
    refuses("uint8 cannot hold the value 256", long.cast, long, "uint8")
  end)
end)

describe("operations #device", function()
  it("promote as NumPy 2 does", function()
    for _, case in ipairs({
      { "uint8", "int8", "int16" },
      { "uint32", "int8", "int64" },
      { "int16", "float16", "float32" },
      { "int32", "float32", "float64" },
      { "bool", "bool", "bool" },
      { "uint8", "bfloat16", "bfloat16" },
      { "float16", "bfloat16", "float32" },
    }) do
      assert.equal(case[3], T({ 1 }, case[1]):maximum(T({ 1 }, case[2])):dtype())
    end
    same({ 0.5 }, 1 / T({ 2 }, "int8"), "float64")
    same({ 2.5 }, T({ 2 }, "float32") + 0.5, "float32")
    same({ true }, T({ 200 }, "uint8"):lt(300))
    refuses(
      "binwise.mod: uint8 cannot hold the value 300",
      function() return T({ 1 }, "uint8") % 300 end
    )
    refuses("exponent", function() return T({ 2 }, "int32") ^ -1 end)
    refuses("t:lt(u)", function() return T({ 1 }) < T({ 2 }) end)
  end)

  it("handle signs, zeros and NaN", function()
    same({ 2, -1, 0, 0 }, T({ -7, 5, 5, -2 ^ 63 }, "int64") % T({ 3, -3, 0, -1 }, "int64"))
    same({ 0, nan, 1 }, T({ -5, nan, 5 }):clamp(0, 1))
    same({ 9, 200 }, T({ 1, 200 }, "uint8"):clamp(9, 1000), "uint8")
    same({ 1, 0 }, bw.where(T({ true, false }), 1, 0), "int64")
    assert.equal(
      "{nan,nan,1}",
      h.show({ T({ 1, nan, 3 }):min(), T({ 1, nan, 3 }):max(), T({ 1, nan, nan }):argmax() })
    )
    assert.equal(2, bw.from_bytes("\2\0\255", "bool"):to(h.device):sum())
    assert.equal(4, T({ 4, 1 }):expand({ 2 ^ 40, 2 }):max())
    refuses("no elements", T({}).min, T({}))
  end)

  it("agree with Lua's arithmetic for every pair of dtypes", function()
    local pick, random = h.picker(1), bw.random(1)
    local operations = {
      function(a, b) return a + b end,
      function(a, b) return a * b end,
      function(a, b) return a % b end,
      function(a, b) return b ^ 2 - -a * -1 + a end,
    }
    for _, left in ipairs({ unpack(h.DTYPES, 2) }) do
      for _, right in ipairs({ unpack(h.DTYPES, 2) }) do
        local a, b, operate =
          random:integers({ 3, 345 }, 0, 11, left),
          random:integers(345, 1, 11, right),
          pick(operations)
        local expected, less, divisors = a:totable(), a:totable(), b:totable()
        for i, row in ipairs(expected) do
          for j, value in ipairs(row) do
            row[j], less[i][j] = operate(value, divisors[j]), value < divisors[j]
          end
        end
        a, b = h.laid_out(a, pick(1, 5)), h.laid_out(b, pick(1, 4))
        if operate == operations[4] then a = a:cast("int32") end
        assert.is_true(operate(a, b):eq(expected):min(), left .. " " .. right)
        assert.is_true(b:gt(a):eq(less):min(), left .. " " .. right)
      end
    end
  end)

  it("reduce and scan along every dimension as a loop does", function()
    local pick, random = h.picker(2), bw.random(2)
    for _, shape in ipairs({ { 7, 31 }, { 8, 32 }, { 1025, 9 }, { 3, 70000 }, { 9000, 40 } }) do
      for dim = 1, 2 do
        local x =
          random:integers(shape, 0, 100, pick({ "uint8", "int16", "int64", "float32", "float64" }))
        local want =
          { sum = {}, min = {}, max = {}, argmax = {}, cumsum = x:transpose(dim, 2):totable() }
        for i, line in ipairs(want.cumsum) do
          local sum, min, max, argmax = 0, inf, -inf, 0
          for j, value in ipairs(line) do
            sum, min, max, argmax =
              sum + value,
              math.min(min, value),
              math.max(max, value),
              value > max and j - 1 or argmax
            line[j] = sum
          end
          want.sum[i], want.min[i], want.max[i], want.argmax[i] = sum, min, max, argmax
        end
        want.cumsum = bw.tensor(want.cumsum):transpose(dim, 2)
        x = h.laid_out(x, pick(1, 5))
        for name, expected in pairs(want) do
          expected = bw.tensor(expected)
          h.in_every_setting(
            function()
              assert.is_true(
                x[name](x, dim):to("cpu"):eq(expected):min(),
                name .. h.show(shape) .. dim
              )
            end
          )
        end
        assert.equal(bw.tensor(want.sum):sum(), x:sum())
        h.close(bw.tensor(want.sum) / shape[dim], x:mean(dim), 1e-6)
      end
    end
  end)

  it("scatter and gather as a loop does", function()
    local pick, random = h.picker(3), bw.random(3)
    local puts = {
      assign = function(_, new) return new end,
      add = function(old, new) return old + new end,
      min = math.min,
      max = math.max,
    }
    for _, dtype in ipairs({ unpack(h.DTYPES, 2) }) do
      for name, put in pairs(puts) do
        local rows, dim = dtype == "int32" and 2 ^ 15 or 5, pick(1, 2)
        local t, index, values =
          random:integers({ rows, 4 }, 0, 9, dtype),
          random:integers({ rows, 9 }, 0, 4, pick(h.INTEGERS)),
          random:integers({ rows, 9 }, 0, 9)
        local expected, taken, numbers = t:totable(), index:totable(), values:totable()
        for i, row in ipairs(taken) do
          for j, offset in ipairs(row) do
            expected[i][offset + 1] = put(expected[i][offset + 1], numbers[i][j])
          end
          for j, offset in ipairs(row) do
            row[j] = expected[i][offset + 1]
          end
        end
        local function placed(u) return h.laid_out(u:transpose(dim, 2), pick(1, 5)) end
        local result = placed(t):put_along_axis(placed(index), placed(values), dim, name)
        assert.is_true(result:transpose(dim, 2):eq(expected):min(), dtype .. name)
        assert.is_true(result:take_along_axis(placed(index), dim):transpose(dim, 2):eq(taken):min())
      end
    end
  end)

  it("join and select", function()
    same({ { 1, 3 }, { 2, 4.5 } }, bw.stack({ T({ 1, 2 }, "int8"), { 3, 4.5 } }, 2), "float64")
    same({ 1, 2, 3 }, bw.concat({ T({ 1 }), T({}), T({ 2, 3 }) }))
    local long = T(bw.arange(0, 5000))
    same(bw.arange(0, 5000, 7):totable(), long:masked_select((long % 7):eq(0)))
    refuses("{2} and {1,1}", bw.concat, { { 1, 2 }, { { 3 } } })
  end)
end)

describe("exchange", function()
  it("wraps memory without copying, and keeps its owner for as long as any view lives", function()
    local alive = setmetatable({}, { __mode = "v" })
    local view = (function()
      alive.buffer = ffi.new("int32_t[6]", 0, 1, 2, 3, 4, 5)
      local t = bw.wrap(
        alive.buffer + 5,
        { 2, 3 },
        "int32",
        { strides = { -1, -2 }, owner = alive.buffer }
      )
      alive.buffer[4] = 40
      return { t[2] }
    end)()
    h.settled_bytes()
    same({ 40, 2, 0 }, view[1])
    assert.is_not_nil(alive.buffer)
    view[1] = nil
    h.settled_bytes()
    assert.is_nil(alive.buffer)
  end)

  it("refuses pointers that cannot be right", function()
    refuses("NULL", bw.wrap, ffi.new("void *"), 1, "uint8")
    refuses("aligned", bw.wrap, ffi.cast("char *", 4097), 1, "int32")
    refuses("C pointer", bw.wrap, 4096, 1, "uint8")
    refuses("C pointer", bw.from_dlpack, "text")
  end)

  it("copies bytes both ways", function()
    same({ { 1 }, { 256 } }, bw.from_bytes("\1\0\0\1", "uint16", { 2, 1 }))
    assert.equal("\2\1", bw.tensor({ 1, 2 }, "uint8"):flip(1):bytes())
    refuses("3 bytes", bw.from_bytes, "abc", "uint16")
  end)

  it("lets a lender's deleter be a Lua callback, called by the collector", function()
    local DELETER_SLOT, calls = 7, 0 -- after a DLTensor and its context, counted in pointers
    local deleters, own = "void (**)(void *)", nil
    local counting = ffi.cast("void (*)(void *)", function(managed)
      calls = calls + 1
      own(managed)
    end)
    for _ = 1, 300 do
      local managed = bw.ones(2):to_dlpack()
      own = ffi.cast(deleters, managed)[DELETER_SLOT]
      ffi.cast(deleters, managed)[DELETER_SLOT] = counting
      assert.equal(2, bw.from_dlpack(managed):sum())
    end
    collectgarbage()
    h.settled_bytes()
    assert.equal(300, calls)
    counting:free()
  end)

  it("passes views through DLPack, and frees them with the last one #device", function()
    local before = h.settled_bytes()
    for _, dtype in ipairs(h.DTYPES) do
      local managed = T({ { 1, 0 }, { 1, 1 } }, dtype):transpose():to_dlpack()
      h.settled_bytes()
      local back = bw.from_dlpack(managed)
      assert.same(
        { dtype, T({}):device(), { 1, 2 } },
        { back:dtype(), back:device(), back:strides() }
      )
      same({ { 1, 1 }, { 0, 1 } }, back:cast("int8"))
    end
    assert.equal(before, h.settled_bytes())
  end)

  it("lends no negative stride #device", function()
    local flipped = T({ 1, 2 }):flip(1)
    refuses("contiguous", flipped.to_dlpack, flipped)
    same({ 2, 1 }, bw.from_dlpack(flipped:contiguous():to_dlpack()))
    assert.same({ 2, 1 }, bw.from_dlpack(T({ { 1, 2 } }):flip(1):to_dlpack()):strides())
  end)

  describe("through versioned DLPack #device", function()
    local VERSIONED, READ_ONLY, IS_COPIED = { versioned = true }, 1, 2
    local Header = ffi.typeof("struct { uint32_t major, minor; void *own[2]; uint64_t flags; } *")

    it("shares a view, but copies a flipped one", function()
      local before, t = h.settled_bytes(), T({ 1, 2, 3 })
      local shared, flipped = t:slice(1, 2, 3):to_dlpack(VERSIONED), t:flip(1):to_dlpack(VERSIONED)
      assert.same({ 1, 0 }, { Header(shared).major, tonumber(Header(shared).flags) })
      assert.equal(IS_COPIED, tonumber(Header(flipped).flags))
      shared, flipped = bw.from_dlpack(shared, VERSIONED), bw.from_dlpack(flipped, VERSIONED)
      shared[1] = 9
      same({ { 1, 9, 3 }, { 3, 2, 1 } }, bw.stack({ t, flipped }))
      assert.same({ 1 }, flipped:strides())
      for _, each in ipairs({ t, shared, flipped }) do
        each:release()
      end
      assert.equal(before, h.settled_bytes())
    end)

    it("writes to no view of what is read-only, and refuses another major version", function()
      local managed = T({ 1, 2 }):to_dlpack(VERSIONED)
      Header(managed).major, Header(managed).flags = 2, READ_ONLY
      refuses("version must be 1.x, got 2.0", bw.from_dlpack, managed, VERSIONED)
      Header(managed).major = 1
      local view = bw.from_dlpack(managed, VERSIONED):slice(1, 2, 2)
      refuses("read-only", view.set, view, 1, 0)
      refuses("read-only", view.copy, view, { 0 })
      refuses("read-only", view.scatter_add, view, { 0 }, 1, 1)
      refuses("read-only", view.to_dlpack, view)
      same({ 5 }, view:clone():set(1, 5))
      local again = view:to_dlpack(VERSIONED)
      assert.equal(READ_ONLY, tonumber(Header(again).flags))
      same({ 2 }, bw.from_dlpack(again, VERSIONED))
    end)
  end)
end)
