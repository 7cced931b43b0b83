local bw = require("binwise")
local h = require("spec.support.helpers")

local same, refuses, axis = h.same, h.refuses, bw.axis
local FLOW, BOOST = { flow = true }, "spec/fixtures/boost.json"

local function filled()
  local random = bw.random(1)
  local a = bw.accumulator(
    axis.log(7, 0.003, 11, { closed = "right", label = 'a "µ"\n' }),
    axis.edges({ -math.huge, 0.1, 1 / 3, math.huge }),
    axis.regular(3, 0.1, 0.7)
  )
  local x = random:normal({ 3, 900 })
  return a:fill(x[1], x[2], x[3]:log(), { weights = random:normal(900) })
end

describe("UHI JSON", function()
  it("comes back bit for bit", function()
    local a, path = filled(), h.path("a.json")
    a:save(path)
    local b = bw.load_histogram(path)
    assert.equal(
      a:counts(FLOW):bytes() .. a:variances(FLOW):bytes(),
      b:counts(FLOW):bytes() .. b:variances(FLOW):bytes()
    )
    assert.same(
      { a:nans(), a:project(3):nans(), 'a "µ"\n', "log" },
      { b:nans(), b:project(3):nans(), b:axes()[1].label, b:axes()[1].kind }
    )
    assert.equal(a:clone():merge(a):serialize(), b:merge(a):serialize())
  end)

  it("keeps counts past 2^53, and edges that a rebin took off the regular ones", function()
    local text =
      bw.accumulator(axis.integer(0, 1)):serialize():gsub("%[0,0,0%]", "[0,9223372036854775806,0]")
    assert.matches("[0,9223372036854775807,0]", bw.deserialize(text):add(0):serialize(), 1, true)
    local a = bw.accumulator(axis.regular(21, 0.1, 7.3)):rebin(3)
    assert.equal(a:edges():bytes(), bw.deserialize(a:serialize()):edges():bytes())
  end)

  it("opens format 1 as it was first written", function()
    local a = bw.load_histogram("spec/fixtures/format1.json")
    same({ { 0, 0, 0 }, { 0, 2, 0 }, { 0, 0, 0.5 }, { 0, 7, 0 } }, a:counts(FLOW), "float64")
    assert.same(
      { 3.5, 3, "right", "ms" },
      { a:nans(), a:project(1):nans(), a:axes()[1].closed, a:axes()[1].label }
    )
  end)

  it("opens boost-histogram's files", function()
    same({ 1, 1, 2, 1 }, bw.load_histogram(BOOST, "int"):counts(FLOW), "int64")
    same({ 0, 1, 2, 0 }, bw.load_histogram(BOOST, "no flow"):counts(FLOW), "float64")
    same({ { 4, 0 }, { 0, 9 } }, bw.load_histogram(BOOST, "weighted"):variances())
    same({ -math.huge, 0, 1 }, bw.load_histogram(BOOST, "weighted"):edges(2))
    same({ 1, 1, 2, 1 }, bw.load_histogram(BOOST, "sparse"):counts(FLOW))
    same({ 1, 1, 2, 2 }, bw.load_histogram(BOOST, "int"):add(2):counts(FLOW))
    same({ 0, 1 }, bw.load_histogram(BOOST, "circular"):counts())
    same(
      { 0, 2, 1, 1 },
      bw.load_histogram(BOOST, "circular"):fill({ 2, -4, math.huge }):counts(FLOW)
    )
    assert.same({ "#12", "a", "b" }, bw.load_histogram(BOOST, "category"):add("b"):categories())
    refuses('name must be one of "category"', bw.load_histogram, BOOST)
  end)

  it("wraps all of int64 round a circular axis exactly", function()
    local text = bw.accumulator(bw.axis.regular(7, 0, 7))
      :serialize()
      :gsub('"circular":%s*false', '"circular":true')
    local x = bw.from_bytes(bw.random(1):integers(8000, 0, 256, "uint8"):bytes(), "int64")
    same(bw.bincount(x % 7):totable(), bw.deserialize(text):fill(x):counts())
  end)

  it("opens means, whose extremes are then not known", function()
    local p, nan = bw.load_histogram(BOOST, "mean"), 0 / 0
    same({ 2, 1 }, p:counts(), "int64")
    same(
      { { 2, 7 }, { math.sqrt(2), nan }, { nan, nan } },
      bw.stack({ p:means(), p:stds(), p:maxs() })
    )
    p = bw.deserialize((bw.profile(unpack(p:axes())):add(1, 9):add(5, 1) + p):serialize())
    same({ { nan, 2, 8, 1 }, { nan, nan, nan, 1 } }, bw.stack({ p:means(FLOW), p:mins(FLOW) }))
    p = bw.load_histogram(BOOST, "weighted mean")
    h.close({ 3, 3, 5, 4.5 }, bw.concat({ p:means(), p:counts(), p:variances(), p:stds() ^ 2 }))
  end)

  it("writes back names, metadata, flow and the type of storage", function()
    local named = bw.load_histogram(BOOST, "named")
    local first, second = unpack(named:axes())
    assert.same(
      { "n", "n", "integer", "b", "B" },
      { first.name, first.label, first.kind, second.name, second.label }
    )
    local function parsed(a) return require("dkjson").decode(a:serialize()) end
    local saved, original =
      parsed(named:clone()),
      require("dkjson").decode((h.read(BOOST):gsub("NaN", "0"):gsub("%-Infinity", "0"))).named
    assert.same({ original.metadata, original.storage }, { saved.metadata, saved.storage })
    for k, described in ipairs(saved.axes) do
      described.writer_info.binwise = nil
      described.writer_info = next(described.writer_info) and described.writer_info
      assert.same(original.axes[k], described)
    end
    assert.equal("double", parsed(named:project(2) * 2).storage.type)
    assert.same(
      { false, true },
      (function(a) return { a.underflow, a.overflow } end)(parsed(named:add(0, 2)).axes[2])
    )
    assert.equal("int", parsed(named:reset()).storage.type)
  end)

  it("keeps any text as a category", function()
    local odd = { "#123", "NaN", "null", "\255NaN", "\254", "%FF", '"\\', "\0\27", "", "é" }
    for _, categories in ipairs({ odd, { "#123", "%FF" }, {} }) do
      local text = bw.accumulator(axis.category(categories)):fill(categories):serialize()
      assert.same(categories, bw.deserialize(text):categories())
      assert.equal(text, require("binwise.text").valid_utf8(text))
    end
  end)

  it("keeps profiles, sketches and growing axes, empty or not, so that they go on alike", function()
    local x = bw.tensor({ -3, 0, 0.1, 7, 0 / 0, math.huge })
    for _, case in ipairs({
      { bw.sketch({ label = "ms" }), {} },
      { bw.sketch(), { weights = x:flip(1):isnan() + 0.5 } },
      { bw.accumulator(axis.step(0.1, { origin = 0.05, name = "x" })), {} },
      {
        bw.profile(axis.exponential({ scale = 4, max_bins = 9, zero = 1e-3 })),
        { sample = x:flip(1) },
      },
      { bw.profile(axis.regular(2, 0, 9)), { sample = x, weights = bw.full(6, -0.3) } },
    }) do
      local a, options = unpack(case)
      for _ = 1, 3 do
        local b = bw.deserialize(a:serialize())
        assert.equal(a:kind(), b:kind())
        assert.equal(a:fill(x, options):serialize(), b:fill(x, options):serialize())
        x = x * 3
      end
    end
  end)

  it("refuses writer_info that the rest of the file belies", function()
    local function changed(a, from, to)
      local text, count = a:serialize():gsub(from, to, 1)
      assert.equal(1, count, from)
      return text
    end
    local p, s = bw.profile(axis.step(1)):add(4, 77), bw.sketch():add(3)
    refuses("does not match the storage", bw.deserialize, changed(p, "0,77,0%]", "0,78,0]"))
    refuses("a number for each cell", bw.deserialize, changed(p, 'profile_mins":"%[', "%01,"))
    refuses("do not match the axis", bw.deserialize, changed(p, '"width":1', '"width":2'))
    refuses("do not match the edges", bw.deserialize, changed(s, '"scale":6', '"scale":5'))
    refuses(
      "do not match the edges",
      bw.deserialize,
      changed(s, '"positives":1', '"positives":1e8')
    )
    refuses(
      "min must not be above max",
      bw.deserialize,
      changed(s, '"sketch_min":3', '"sketch_min":4')
    )
    refuses("said to be empty", bw.deserialize, changed(s:reset(), "0,0,0", "0,1,0"))
  end)

  it("refuses truncated, lying and deeply nested text", function()
    local text = bw.accumulator(axis.regular(2, 0, 1)):add(0 / 0):serialize()
    refuses("truncated", bw.deserialize, text:sub(1, -9))
    refuses("shape {200000002}", bw.deserialize, (text:gsub('"bins":2', '"bins":200000000')))
    refuses("does not match", bw.deserialize, (text:gsub("%[0,0,0,1%]", "[0,0,0,5]")))
    refuses("64 levels", bw.deserialize, ("["):rep(1e6) .. ("]"):rep(1e6))
    refuses("more text", bw.deserialize, text .. text)
  end)

  it("refuses a wrong key, wherever it is", function()
    local text =
      bw.accumulator(axis.regular(2, 0, 1), axis.log(1, 1, 2)):add(0 / 0, 1, 2):serialize()
    for key in
      ("uhi_schema axes storage type lower upper bins edges underflow overflow circular values variances writer_info kind closed include_end nans unfolded_values unfolded_variances"):gmatch(
        "%S+"
      )
    do
      refuses("", bw.deserialize, (text:gsub('"' .. key .. '":', '"wrong":', 1)))
    end
    refuses(
      'storage has the unknown key "counts"',
      bw.deserialize,
      (text:gsub('"values"', '"counts"'))
    )
    refuses("values must be an array", bw.deserialize, (text:gsub('"values":%b[],', "")))
    refuses("unknown key", bw.deserialize, (text:gsub('"weighted"', '"double"')))
    assert.equal(
      0,
      bw.deserialize((text:gsub('"storage":.*', '"storage":{"type":"int"}}'))):total(FLOW)
    )
  end)

  describe("as boost-histogram writes it", function()
    local TWO = '"lower":0, "upper":1, "bins":2, "underflow":false, "overflow":false'
    local NONE = '"lower":5, "upper":5, "bins":0, "underflow":false, "overflow":false'
    local GROWS = ', "writer_info":{"boost-histogram":{"orig_type":"Integer", "growth":true}}'
    local function loaded(described, values)
      local text = '{"uhi_schema":1, "axes":[%s], "storage":{"type":"int", "values":%s}}'
      local axes = described and '{"type":"regular", "circular":false, ' .. described .. "}" or ""
      return bw.deserialize(text:format(axes, values))
    end

    it("loads negative counts as sums of weights", function()
      local a = loaded(TWO, "[-2, 3]")
      same({ -2, 3 }, a:counts(), "float64")
      same({ -1, 3 }, bw.deserialize(a:add(0):serialize()):counts())
      refuses("within 2^53", loaded, TWO, "[-2, 9007199254740993]")
    end)

    it("loads an axis that has yet to grow, which then does", function()
      local a = bw.deserialize(loaded(NONE .. GROWS, "[]"):serialize())
      same({ 1, 0, 1 }, a:fill({ 7, 9 }):counts())
      same({ 7, 8, 9, 10 }, bw.deserialize(a:serialize()):edges())
    end)

    it("refuses by name what an accumulator cannot be", function()
      refuses("a reversed axis", loaded, TWO:gsub('"lower":0', '"lower":2'), "[0, 0]")
      refuses("an axis with no bins", loaded, NONE, "[]")
      refuses("1 to 16 axes, got 0", loaded, nil, "0")
    end)
  end)

  it("refuses what is no number, and keeps strings that look like one", function()
    local a = bw.accumulator(axis.edges({ 0, 55 }, { label = "#NaN" })):fill(bw.full(77, 1))
    for _, weighted in ipairs({ a, a:clone():add(0, 0) }) do
      for _, word in ipairs({
        "true",
        "false",
        "null",
        '"77"',
        '"#77"',
        '"#NaN"',
        "{}",
        "[]",
        "[77]",
      }) do
        refuses("values", bw.deserialize, (weighted:serialize():gsub("77", word, 1)))
        refuses("edges", bw.deserialize, (weighted:serialize():gsub("55", word, 1)))
      end
    end
    for _, word in ipairs({ "1.5", "-1", "NaN", "Infinity", "9223372036854775808" }) do
      refuses("values", bw.deserialize, (a:serialize():gsub("77", word)))
    end
    assert.equal("#NaN", bw.deserialize(a:serialize()):axes()[1].label)
  end)
end)
