local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses, axis, nan = h.T, h.same, h.refuses, bw.axis, 0 / 0

describe("a frame #device", function()
  local function requests()
    return bw.frame({
      ms = T({ 5, 80, nan, 300 }, "float32"),
      route = { "/a", "/b", "/a", "/c" },
      Status = T({ 200, 500, 200, 503 }, "int64"),
      ["is new"] = { true, false, true, true },
    })
  end

  it("has names in byte order, and their types", function()
    local f = requests()
    assert.same({ "Status", "is new", "ms", "route" }, f:names())
    assert.same({ "int64", "bool", "number", "category" }, f:types())
    assert.same({ 4, 0 }, { f:count(), bw.frame({}):count() })
  end)

  it("is left alone by the calls that make another", function()
    local f = requests()
    local slow =
      f:with("s", "ms / unit", { unit = 1000 }):with("ms", "ms * 2"):where("Status >= 500")
    assert.same({ "Status", "is new", "ms", "route", "s" }, slow:names())
    local rows = slow:where("is new"):with("one", 1):select("route", "one", "ms"):collect()
    same({ 600 }, rows.ms, "float32")
    same({ 1 }, rows.one)
    assert.equal("/c", rows.route.values[rows.route.codes[1] + 1])
    assert.is_nil(rows.s)
    assert.same({ 4, 2, 4 }, { f:count(), slow:count(), #f:names() })
  end)

  it("copies nothing, and reads its tensors when it is used", function()
    local x = T({ 1, 2, 3 })
    local f = bw.frame({ x = x }):where(bw.lazy(x):gt(1))
    x:fill(7)
    assert.equal(3, f:count())
  end)

  it("computes a later filter and its columns only for the rows that are left", function()
    local f = requests():with("whole", "cast(ms, 'int32')")
    same({ 80, 300 }, f:where("isfinite(ms)"):where("whole % 2 == 0"):collect().whole)
    local all, some = bw.accumulator(axis.integer(0, 9)), bw.accumulator(axis.integer(0, 9))
    f:fill({ { all, "whole", where = "ms > 0" }, { some, "whole", where = "ms < 9" } })
    assert.same({ 3, 1 }, { all:total({ flow = true }), some:total({ flow = true }) })
    refuses("int32 cannot hold the value nan", f.collect, f)
  end)

  it("fills histograms, profiles and sketches together", function()
    local by_route = bw.accumulator(axis.category({}, { grow = true }), axis.edges({ 0, 100, 999 }))
    local means, sketch = bw.profile(axis.category({ 200, 500 })), bw.sketch()
    requests():fill({
      { by_route, "route", "ms" },
      { means, "Status", sample = "ms / 5" },
      { sketch, "ms", where = "route ~= '/c'" },
      { by_route, "'all'", 50, weights = 0.5 },
    })
    assert.same({ "/a", "/b", "/c", "all" }, by_route:categories())
    same({ { 1, 0 }, { 1, 0 }, { 0, 1 }, { 2, 0 } }, by_route:counts())
    same({ 1, 16 }, means:means())
    assert.same({ 2, 85 }, { sketch:count(), sketch:sum() })
  end)

  it("changes no accumulator if any fill fails", function()
    local a, steps = bw.accumulator(axis.regular(4, 0, 400)):add(1), bw.accumulator(axis.step(1e-9))
    local before, f = a:serialize(), requests()
    refuses("past the limit", f.fill, f, { { a, "ms", weights = 2 }, { steps, "ms" } })
    refuses('fill 2: unknown name "mz"; there are ms', f.fill, f, { { a, "ms" }, { a, "mz" } })
    assert.same({ before, 0 }, { a:serialize(), steps:total() })
  end)

  it("refuses what does not fit", function()
    local f, a = requests(), bw.accumulator(axis.integer(0, 2))
    refuses(
      'the column "b" must have one dimension of length 1',
      bw.frame,
      { a = { 1 }, b = { 1, 2 } }
    )
    refuses("must have one dimension, got 2", bw.frame, { a = { { 1 } } })
    refuses("strings as their names", bw.frame, { { 1 } })
    refuses("where must be of the dtype bool", f.where, f, "ms")
    refuses("of length 4, got shape {2}", f.with, f, "x", { 1, 2 })
    refuses('unknown name "status"; there are Status', f.select, f, "status")
    refuses("named twice", f.select, f, "ms", "ms")
    refuses('got the key "weight"', f.fill, f, { { a, "ms", weight = "ms" } })
    refuses("got the key 3", f.fill, f, { { a, "ms", "ms" } })
    refuses("only a profile takes a sample", f.fill, f, { { a, "ms", sample = "ms" } })
    refuses("it must be {accumulator, x, ...}", f.fill, f, { a, "ms" })
  end)

  it("gives each of many fills what it would get alone", function()
    local random, pick, rows = bw.random(1), h.picker(1), h.device == "cpu" and 150001 or 2001
    local columns = { x = random:normal(rows), y = random:normal(rows, 0, 1, "float32") }
    for k = 1, 20 do -- eighths add up exactly, in any order
      columns["w" .. k] = (random:integers(rows, -8, 40) / 8):cast(pick({ "float32", "float64" }))
    end
    columns.x:set(7, nan)
    for name, column in pairs(columns) do
      columns[name] = T(column)
    end
    local KINDS = {
      function() return { bw.accumulator(axis.regular(9, -2, 2)), "x" } end,
      function() return { bw.accumulator(axis.regular(9, -2, 2.5)), "x" } end,
      function()
        return { bw.accumulator(axis.regular(9, -2, 2, { closed = "right" })), "round(x)" }
      end,
      function()
        return { bw.accumulator(axis.regular(4, -2, 2), axis.integer(0, 2)), "round(x)", "y" }
      end,
      function() return { bw.accumulator(axis.regular(9, -2, 2)), "x", where = "y < 1" } end,
      function() return { bw.accumulator(axis.step(1)), "x" } end,
    }
    local fills = {}
    for k = 1, 70 do
      fills[k] = KINDS[k <= 19 and 1 or pick(1, #KINDS)]()
      fills[k].weights = k % 7 > 0 and "w" .. pick(1, 20) or nil
    end
    local alone = {}
    for k, fill in ipairs(fills) do
      local mask = bw.expr("y > -1 and " .. (fill.where or "true"), columns)
      local function chosen(text) return text and bw.expr(text, columns):masked_select(mask) end
      local arguments = { chosen(fill[2]), chosen(fill[3]) }
      arguments[#fill] = { weights = chosen(fill.weights) }
      alone[k] = fill[1]:clone():fill(unpack(arguments))
    end
    bw.frame(columns):where("y > -1"):fill(fills)
    for k, fill in ipairs(fills) do
      assert.equal(alone[k]:serialize(), fill[1]:serialize(), "fill " .. k)
    end
  end)
end)
