local bw = require("binwise")
local h = require("spec.support.helpers")
local reference = require("spec.support.reference")

local T, same, refuses, nan, inf, axis = h.T, h.same, h.refuses, 0 / 0, math.huge, bw.axis
local FLOW = { flow = true }

describe("an accumulator #device", function()
  it("puts every value where the reference does, by fill and by add", function()
    local random = bw.random(1)
    for _, closed in ipairs({ "left", "right" }) do
      for _, include_end in ipairs({ true, false }) do
        local options = { closed = closed, include_end = include_end }
        for _, along in ipairs({
          axis.regular(22, -3.7, 98, options),
          axis.log(50, 1e-3, 100, options),
          axis.edges({ -inf, 0, 0.7, 5, inf }, options),
          axis.integer(-2, 9),
        }) do
          local edges = bw.accumulator(along):edges()
          local mixed = bw.concat({
            edges,
            edges * (1 + 2 ^ -52),
            edges * (1 - 2 ^ -53),
            random:normal(600, 0, 40),
            { nan, inf, -inf },
          })
          for _, x in ipairs({
            mixed,
            mixed:cast("float32"),
            random:integers(5000, -128, 128, "int8"),
            random:integers(99, -9, 120),
          }) do
            local expected, added, list =
              reference.zeros(#edges + 1), bw.accumulator(along), edges:totable()
            for _, value in ipairs(x:totable()) do
              local slot = reference.slot(list, value, along.closed, along.include_end) + 1
              expected[slot] = expected[slot] + 1
              added:add(value)
            end
            local filled = bw.accumulator(along):fill(x:to(h.device))
            same(expected, filled:counts(FLOW), "int64")
            same(expected, added:counts(FLOW), "int64")
            assert.same({ x:isnan():sum(), x:isnan():sum() }, { filled:nans(), added:nans() })
          end
        end
      end
    end
  end)

  it("turns to float64 at the first weight, and back at reset", function()
    local a = bw.accumulator(axis.regular(2, 0, 2))
      :fill(T({ 0, 1 }))
      :add(0, 3)
      :fill(T({ 1 }))
      :fill({ 1 }, { weights = T({ 0.5 }) })
      :add(0)
    same({ 5, 2.5 }, a:counts(), "float64")
    same({ 11, 2.25 }, a:variances())
    same({ 10, 6 }, bw.accumulator(unpack(a:axes())):add(1):merge(a):merge(a):counts())
    same({ 0, 0 }, a:reset():counts(), "int64")
  end)

  it("is unchanged by a call that fails", function()
    local a = bw.accumulator(axis.integer(0, 2)):add(1)
    refuses("weights must have the shape", a.fill, a, T({ 1, 1 }), { weights = { 1 } })
    refuses("binwise.add: value must be a number", a.add, a, "1")
    refuses("binwise.add: weight", a.add, a, 1, "x")
    refuses("3 arguments", a.add, a, 1, 1, 1)
    refuses("the edges 1 and 1.5", a.merge, a, bw.accumulator(axis.regular(2, 0, 3)))
    a:counts():fill(9)
    a:edges():fill(9)
    same({ 0, 2 }, a:add(1):counts(), "int64")
  end)

  it("projects and rebins, NaN and flow included", function()
    local a = bw.accumulator(axis.regular(4, 0, 4), axis.integer(0, 2), axis.integer(0, 1))
    a:fill(T({ 0, 1, 3, nan, 9 }), T({ 0, 1, nan, 1, 0 }), T({ 0, 0, 5, 0, 0 })):add(3, 1, 0)
    assert.same({ 3, 6, 2 }, { a:total(), a:total(FLOW), a:nans() })
    same({ 0, 2, 2, 2 }, a:project(1):rebin(2):counts(FLOW))
    same({ { 1, 0, 0, 0 }, { 0, 1, 0, 1 } }, a:project(2, 1):counts())
    assert.same({ 1, 1, 0 }, { a:project(1):nans(), a:project(2):nans(), a:project(3):nans() })
    same({ { 1 / 6, 0 }, { 1 / 6, 1 / 6 } }, a:project(2, 1):rebin(2, 2):density())
    refuses("divide", a.rebin, a, 3)
    refuses("twice", a.project, a, 1, 1)
  end)

  it("gives quantiles that rank the flow but not NaN", function()
    local a = bw.accumulator(axis.regular(4, 0, 4))
    assert.equal("nan", h.show(a:quantile(0.5)))
    a:fill(T({ 1.5, 3.5, 3.5, 3.5, nan }))
    assert.same(
      { 1, 2, 3.5, 4 },
      { a:quantile(0), a:quantile(0.25), a:quantile(0.625), a:quantile(1) }
    )
    assert.same({ -inf, inf }, { a:add(-1):add(9):quantile(0.1), a:quantile(0.99) })
    local rows = {}
    for count, lo, hi in a:bins() do
      rows[#rows + 1] = { count, lo, hi }
    end
    assert.same({ 4, { 3, 3, 4 } }, { #rows, rows[4] })
  end)

  it("gives all its slots, and takes them back", function()
    local a = bw.accumulator(axis.integer(0, 2)):fill(T({ -1, 0, 1, 1, 7, nan, nan, nan }))
    same({ 1, 1, 2, 1, 3 }, a:slots().counts, "int64")
    assert.is_nil(a:slots().variances)
    local weighted = a:clone():fill(T({ 0 }), { weights = { 3 } })
    same({ 1, 10, 2, 1, 3 }, weighted:slots().variances, "float64")
    assert.equal(weighted:serialize(), a:set_slots(weighted:slots()):serialize())
    assert.equal(weighted:counts():device(), a:counts():device())
    refuses(
      "counts must be int64 of shape {5}, got int64 of shape {2}",
      a.set_slots,
      a,
      { counts = { 1, 2 } }
    )
    refuses("must not be negative, got -1", a.set_slots, a, { counts = { 0, 0, -1, 0, 0 } })
    refuses(
      "variances must be float64",
      a.set_slots,
      a,
      { counts = { 0, 0, 0, 0, 0 }, variances = 1 }
    )
    same({ 4, 2 }, a:counts(), "float64")
    same({ 2, 4 }, a:set_slots({ counts = { 0, 2, 3, 0, 0 } }):add(1):counts(), "int64")
  end)

  it("has exact decades and exact int64 values", function()
    same(
      { 1e-30, 1e-20, 1e-10, 1, 1e10 },
      bw.accumulator(axis.log(80, 1e-30, 1e10)):edges():slice(1, 1, -1, 20)
    )
    same(
      { 1, 0 },
      bw.accumulator(axis.edges({ 2 ^ 53, 2 ^ 53 + 4, 2 ^ 53 + 8 }))
        :add(h.int64(2 ^ 53, 3))
        :counts()
    )
  end)
end)

describe("an accumulator on the CPU", function()
  it("merges, resets and gives quantiles without allocating", function()
    local output = h.output_of_lua([[
      local function filled() return bw.accumulator(bw.axis.log(1000, 1, 9)):fill({ 2, 3 }, { weights = { 1, 2 } }) end
      local a, b = filled(), filled()
      jit.off() collectgarbage() collectgarbage("stop")
      local bytes = bw.bytes_in_use()
      for _ = 1, 1000 do a:merge(b) end
      local total = a:total()
      for _ = 1, 1000 do b:reset() end
      print(total, bw.bytes_in_use() - bytes)
      jit.on()
      local function read() for i = 1, 20000 do assert(a:quantile(i / 20000) < 4) end end
      read() read()
      local heap = collectgarbage("count")
      read()
      print(collectgarbage("count") - heap < 8, bw.bytes_in_use() - bytes)]])
    assert.equal("3003\t0\ntrue\t0\n", output)
  end)

  it("gives back its memory, and that of its axes, when it is collected", function()
    local before = h.settled_bytes()
    local a = bw.accumulator(axis.log(1e4, 1, 9), axis.integer(0, 2)):add(2, 1):rebin(2):project(1)
    assert.is_true(h.settled_bytes() > before + 8e4)
    assert.equal(1, a:total())
    a = nil -- luacheck: ignore 311
    assert.equal(before, h.settled_bytes())
  end)
end)

describe("add", function()
  it("allocates nothing, compiled or not", function()
    local output = h.output_of_lua([[
      local function grown(a, ...)
        local function run(x, y) for i = 1, 20000 do a:add(i % 50, x, y) end end
        run(...) run(...) run(...)
        collectgarbage() collectgarbage("stop")
        local before = collectgarbage("count")
        run(...)
        return collectgarbage("count") - before < 32
      end
      for _, switch in ipairs({ jit.on, jit.off }) do
        switch() jit.flush()
        local along = bw.axis.log(20, 1, 40)
        print(grown(bw.accumulator(along)), grown(bw.accumulator(along), 2), grown(bw.accumulator(along, along), 3, 2))
      end]])
    assert.equal(("true\ttrue\ttrue\n"):rep(2), output)
  end)

  it("places boxed integers as fill does, beyond 2^53 too", function()
    for _, base in ipairs({ 0, 2 ^ 53, -2 ^ 60 }) do
      for _, closed in ipairs({ "left", "right" }) do
        for _, include_end in ipairs({ true, false }) do
          local along = axis.edges(
            { base - 256, base, base + 512 },
            { closed = closed, include_end = include_end }
          )
          local added, x = bw.accumulator(along), bw.arange(h.int64(base, -260), h.int64(base, 520))
          for i = 1, #x do
            added:add(h.int64(x[i]))
          end
          same(bw.accumulator(along):fill(x):counts(FLOW):totable(), added:counts(FLOW))
        end
      end
    end
  end)

  it("takes a value for each of many axes, and a weight", function()
    local axes, point = {}, {}
    for k = 1, 9 do
      axes[k], point[k] = axis.integer(k, k + 1), k
    end
    local a = bw.accumulator(unpack(axes)):add(unpack(point))
    point[10] = 2
    assert.equal(5, a:add(unpack(point)):add(unpack(point)):total())
    point[11] = 1
    refuses("11 arguments", a.add, a, unpack(point))
  end)

  it("carries past 2^32", function()
    local text =
      bw.accumulator(axis.integer(0, 1)):serialize():gsub("%[0,0,0%]", "[2147483647,4294967295,0]")
    same({ 2 ^ 31, 2 ^ 32, 0 }, bw.deserialize(text):add(-1):add(0):counts(FLOW))
  end)
end)
