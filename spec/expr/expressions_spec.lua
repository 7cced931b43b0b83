local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses, nan, inf = h.T, h.same, h.refuses, 0 / 0, math.huge
local function L(...) return bw.lazy(T(...)) end

describe("an expression #device", function()
  it("comes from any operation that has one among its operands", function()
    local t, e = T({ 1, 2 }), L({ 10, 20 }, "float32")
    for _, made in ipairs({
      t + e,
      e * 2,
      2 ^ e,
      -e,
      t:lt(e),
      e:cast("int8"),
      t:clamp(0, e),
      bw.where(e, t, 0),
    }) do
      assert.is_true(bw.is_expr(made) and not bw.is_tensor(made))
    end
    assert.is_false(bw.is_expr(t) or bw.is_expr(newproxy()))
    local sum = e:unsqueeze(2) + e
    assert.same(
      { "float32", { 2, 2 }, 2, 4, 2 },
      { sum:dtype(), sum:shape(), sum:ndim(), sum:numel(), #sum }
    )
    assert.equal(t:device(), sum:device())
    assert.equal("sqrt((float32[2] * 2) + 0.5)", tostring((e * 2 + 0.5):sqrt()))
  end)

  it("refuses shapes, numbers and operators that do not fit, when it is made", function()
    refuses("cannot be broadcast", function() return L({ 1, 2 }) + T({ 1, 2, 3 }) end)
    refuses("int8 cannot hold the value 300", function() return L({ 1 }, "int8") % 300 end)
    refuses("use t:lt(u)", function() return L({ 1 }) < L({ 2 }) end)
    refuses("call eval first", function() L({ 1 })[1] = 2 end)
    refuses("call eval first", L({ 1 }).data, L({ 1 }))
  end)

  it("reads its tensors when it is used, and keeps them alive", function()
    local t = T({ 1, 2 })
    local e = bw.lazy(t) * 2
    t:fill(5):release()
    h.settled_bytes()
    same({ 10, 10 }, e:eval())
  end)

  it("is evaluated first by the calls that need a tensor", function()
    local e = L({ { 3, 1 }, { 2, 4 } }) + 0
    same({ 5, 5 }, e:sum(1))
    same({ { 1, 3 }, { 2, 4 } }, e:sort(2))
    same({ 3, 1, 2, 4 }, bw.concat({ e[1], e[-1] }))
    same({ 1, 2, 3, 4 }, (bw.unique(e)))
    same({ 3, 4, 6, 10 }, e:cumsum())
    same({ { 3, 1 }, { 2, 4 } }, bw.tensor(e, "int8"), "int8")
    same({ 2, 2 }, (bw.histogram(e, { bins = L({ 0, 1, 2 }) * 2.5 })))
    assert.equal(4, e[2][2])
  end)

  it("is copied into any view, even one that it reads", function()
    local x = bw.arange(0, 5000):to(h.device)
    local want = x:flip(1) + x
    same(want:totable(), x:copy(bw.lazy(x:flip(1)) + x))
    same((want * 2):totable(), x:copy(bw.lazy(x) * 2))
    local grid = x:new_zeros({ 3, 2 }, "int16")
    grid:transpose():copy(L({ 1.5, 2, 3 }) * 2)
    grid[1] = bw.expr("7")
    same({ { 7, 7 }, { 4, 4 }, { 6, 6 } }, grid)
  end)

  it("leaves the destination alone if a late value does not fit", function()
    local x, into = bw.zeros(9000):set(-1, 300):to(h.device), T(bw.ones(9000, "uint8"))
    refuses("uint8 cannot hold the value 300", into.copy, into, bw.lazy(x) + 0)
    assert.equal(9000, into:sum())
  end)

  it("computes an equal subexpression once, and may be long", function()
    local doubled, left, right = L({ 1 }), L({ 0 }), L({ 0 })
    for _ = 1, 200 do
      doubled = doubled + doubled
    end
    assert.equal(2 ^ 200, doubled:sum())
    for k = 1, h.device == "cpu" and 4000 or 40 do
      left, right = left + k, (bw.lazy(T({ k })) * 1) + right
    end
    assert.equal(left:sum(), right:sum())
    refuses("10,000 operations", function()
      for _ = 1, 30000 do
        left = -left
      end
    end)
  end)

  it("keeps the digits of sums and spreads, and refuses a sum past int64", function()
    local n = h.device == "cpu" and 3e5 or 3e3
    local tenths = L(bw.full(n, 0.1))
    assert.same({ 0.1, 0, n / 10 }, { tenths:mean(), tenths:std(), tenths:sum() })
    local late = L(bw.arange(0, n) % 4) + h.int64(1.7e18)
    assert.same({ 1.25, 1.25 * n / (n - 1) }, { late:var(), late:var({ ddof = 1 }) })
    refuses("a sum would pass what int64 holds", late.sum, late)
    local huge = L({ 1.5e308, 1.5e308, -1.5e308 })
    assert.same({ 1.5e308, 5e307, inf }, { huge:sum(), huge:mean(), huge:var() })
    h.close(math.sqrt(2) * 1e308, huge:std())
  end)

  it("gives the edges of a step axis as its bins", function()
    local random = bw.random(1)
    for _, width in ipairs({ 0.1, 0.25, 0.07, 1 / 3, 5, 1e-7, 3e22, math.pi }) do
      local x = random:uniform(300, -500 * width, 500 * width)
      local edges = bw.accumulator(bw.axis.step(width)):fill(x):edges()
      local inner = edges:slice(1, 2, -2)
      local bits = bw.from_bytes(inner:bytes(), "int64")
      x = bw.concat({
        x,
        inner,
        bw.from_bytes((bits + inner:ne(0)):bytes(), "float64"),
        bw.from_bytes((bits - inner:ne(0)):bytes(), "float64"),
      })
      local want = edges:take(bw.searchsorted(edges, x, { side = "right" }) - 1)
      same(want:totable(), bw.expr("bin(x, width)", { x = T(x), width = width }):eval(), "float64")
    end
    same(
      { nan, inf, -inf, 1e308 },
      bw.expr("bin(x, 0.1)", { x = T({ nan, inf, -inf, 1e308 }) }):eval()
    )
    refuses("width must be above 0", bw.expr, "bin(1, 0)")
  end)
end)

describe("the option where #device", function()
  local x, mask = T({ 1, nan, 3, -4, 1e300 }), T({ true, false, true, false, false })

  it("keeps the other points out of ranges, flow, growth and errors", function()
    same({ 1, 2, 3 }, select(2, bw.histogram(x, { bins = 2, where = mask })))
    assert.equal(3, #select(2, bw.histogram(x, { bins = "sturges", where = mask })))
    same({ 0, 1, 0, 1 }, bw.bincount(bw.lazy(x):cast("int8"), { where = mask }))
    local steps = bw.accumulator(bw.axis.step(1)):fill(x, { where = mask })
    same({ 0, 1, 0, 1, 0 }, steps:counts({ flow = true }))
    refuses("int8 cannot hold the value", bw.bincount, bw.lazy(x):cast("int8"), { where = true })
  end)

  it("serves the reductions of all elements", function()
    assert.same({ 4, 2, 2, 1, 2.5 }, {
      x:sum({ where = mask }),
      x:median({ where = mask }),
      x:argmax({ where = mask }),
      x:var({ where = mask }),
      x:quantile(0.75, { where = mask }),
    })
    same({ { 3 } }, x:cast("float32"):unsqueeze(1):max({ where = mask, keepdim = true }), "float32")
    assert.same(
      { 0, false, true },
      { x:sum({ where = false }), x:any({ where = false }), x:all({ where = false }) }
    )
    refuses("no elements to choose from", x.min, x, { where = false })
    refuses("together with dim", x.sum, x, 1, { where = mask })
  end)

  it("keeps no share of the tensors afterwards, and nor does a long clamp", function()
    local before = h.settled_bytes()
    local long = x:new_zeros(2 ^ 17)
    local chosen = long:lt(1)
    bw.histogram(long, { where = chosen, weights = long })
    assert.equal(0, long:mean({ where = chosen }))
    if h.device == "cpu" then long:clamp(1, 2):release() end
    long:release()
    chosen:release()
    assert.is_true(bw.bytes_in_use() - before < 2 ^ 16)
  end)

  it("must be bools that broadcast to the points", function()
    refuses("where must be of the dtype bool, got float64", bw.histogram, x, { where = x })
    refuses("where of shape {2} cannot be broadcast", bw.histogram, x, { where = { true, false } })
    refuses("give that to bw.expr", bw.histogram, x, { where = "x > 0" })
  end)

  it("counts each line as that line alone is counted", function()
    local random = bw.random(2)
    local values, weights =
      T(random:integers({ 4, 5, 6 }, 0, 9)), T(random:integers({ 4, 5, 6 }, 0, 4))
    for dim = 1, 3 do
      local line = T(random:uniform(values:shape()[dim]):lt(0.7))
      for _, where in ipairs({ values:gt(2), line }) do
        local function last(t) return t:ndim() == 1 and t or t:transpose(dim, 3) end
        local function first_line(t) return t:ndim() == 1 and t or last(t)[1][1] end
        local options = { dim = dim, where = where, weights = bw.lazy(weights) * 1 }
        local alone = { weights = first_line(weights):masked_select(first_line(where)), bins = 4 }
        local chosen = first_line(values):masked_select(first_line(where))
        local want = bw.int_bincount(chosen, 0, 9, { weights = alone.weights })
        same(want:totable(), bw.int_bincount(values, 0, 9, options)[1][1])
        options.bins, options.range = 4, "each"
        local counts, edges = bw.histogram(bw.lazy(values) + 0, options)
        local want_counts, want_edges = bw.histogram(chosen, alone)
        same(want_counts:totable(), counts[1][1])
        same(want_edges:totable(), edges[1][1])
      end
      local expected = bw.bincount(values, { dim = dim, weights = values:gt(2) })
      same(expected:totable(), bw.bincount(values, { dim = dim, where = values:gt(2) }), "int64")
    end
  end)
end)

describe("a counting call #device", function()
  it("takes a number as the weights, and one value as a column", function()
    local x = T({ 0, 1, 1 }, "int32")
    same({ 0.5, 1 }, bw.bincount(x, { weights = 0.5 }))
    assert.equal(1, select("#", bw.bincount(x, { weights = 0.5 })))
    local a = bw.accumulator(bw.axis.category({}, { grow = true }), bw.axis.integer(0, 2))
    a:fill("signal", x):fill("noise", 1, { weights = x })
    same({ { 1, 2 }, { 0, 2 } }, a:counts())
    assert.same({ "signal", "noise" }, a:categories())
  end)

  it("takes the points of histogramdd as columns, or as an expression", function()
    local points = T(bw.random(3):normal({ 50, 7, 2 }))
    local want = bw.histogramdd(points * 2, { bins = 3 }):totable()
    same(want, (bw.histogramdd(bw.lazy(points) * 2, { bins = 3 })))
    same(
      want,
      (bw.histogramdd({ points:select(3, 1) * 2, bw.lazy(points:select(3, 2)) * 2 }, { bins = 3 }))
    )
    refuses("every x must have one shape", bw.histogramdd, { points, points[1] })
  end)
end)

describe("a long pass", function()
  local random = bw.random(4)
  local columns =
    { x = random:normal(7e5), w = random:uniform(7e5), id = random:integers(7e5, 0, 2e4) }
  local function e(text) return bw.expr(text, columns) end

  it("has the same bits on any threads and instruction set", function()
    local first
    h.in_every_setting(function(setting)
      local where = e("w > 0.1")
      local profile = bw.profile(bw.axis.step(0.5))
        :fill(e("x"), { sample = e("exp(x)"), where = where })
      local found = table.concat({
        h.show({ e("x * w"):sum({ where = where }), e("x * w"):std() }),
        bw.histogram(e("x + w"), { bins = 50, weights = e("w / 3"), where = where }):bytes(),
        profile:stds():bytes(),
      })
      first = first or found
      assert.is_true(first == found, setting)
    end)
  end)

  it("grows categories in order of first appearance", function()
    local function new() return bw.accumulator(bw.axis.category({}, { grow = true })) end
    local want = new():fill(columns.id:masked_select(e("w > 0.9")))
    assert.equal(want:serialize(), new():fill(e("id"), { where = e("w > 0.9") }):serialize())
  end)

  it("reports the first error of all, whichever thread meets it", function()
    local x = bw.zeros(7e5):set(3e5, 300):set(6e5, 400)
    h.in_every_setting(
      function() refuses("the value 300", bw.bincount, bw.lazy(x):cast("uint8")) end
    )
  end)

  it("needs little memory #process", function()
    local grown = h.output_of_lua([[
      local function kilobytes(key) return io.open("/proc/self/status"):read("*a"):match(key .. ":%s*(%d+)") end
      bw.set_threads(2)
      local x = bw.ones(2e7, "float32")
      local before, e = kilobytes("VmRSS"), bw.expr("sqrt(x * x + 1)", { x = x })
      bw.histogram(e, { weights = e, where = e:gt(0) })
      bw.sketch():fill(e)
      x:copy(e * e:std())
      print(kilobytes("VmHWM") - before)]])
    assert.is_true(tonumber(grown) < 16e3, grown)
  end)
end)
