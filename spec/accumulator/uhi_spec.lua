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

  it("opens boost-histogram's files, and refuses the others by name", function()
    same({ 1, 1, 2, 1 }, bw.load_histogram(BOOST, "int"):counts(FLOW), "int64")
    same({ 0, 1, 2, 0 }, bw.load_histogram(BOOST, "no flow"):counts(FLOW), "float64")
    same({ { 4, 0 }, { 0, 9 } }, bw.load_histogram(BOOST, "weighted"):variances())
    same({ -math.huge, 0, 1 }, bw.load_histogram(BOOST, "weighted"):edges(2))
    same({ 1, 1, 2, 1 }, bw.load_histogram(BOOST, "sparse"):counts(FLOW))
    same({ 1, 1, 2, 2 }, bw.load_histogram(BOOST, "int"):add(2):counts(FLOW))
    refuses('"mean"', bw.load_histogram, BOOST, "mean")
    refuses('"category_str"', bw.load_histogram, BOOST, "category")
    refuses("circular", bw.load_histogram, BOOST, "circular")
    refuses('name must be one of "category"', bw.load_histogram, BOOST)
  end)

  it("refuses truncated, lying and deeply nested text", function()
    local text = bw.accumulator(axis.regular(2, 0, 1)):add(0 / 0):serialize()
    refuses("truncated", bw.deserialize, text:sub(1, -9))
    refuses("shape {200000002}", bw.deserialize, (text:gsub('"bins":2', '"bins":200000000')))
    refuses("does not match", bw.deserialize, (text:gsub("%[0,0,0,1%]", "[0,0,0,5]")))
    refuses("64 levels", bw.deserialize, ("["):rep(1e6))
    refuses("more text", bw.deserialize, text .. text)
  end)

  it("leaves the old file whole when the disk is full #process", function()
    local path = h.path("kept.json", "old")
    local output = h.output_of_lua(
      ("local a = bw.accumulator(bw.axis.regular(9000, 0, 1)) print(pcall(a.save, a, %q))"):format(
        path
      ),
      "trap '' XFSZ; ulimit -f 4;"
    )
    assert.matches("binwise.save: cannot write .*: File too large", output)
    assert.equal("old", h.read(path))
    assert.equal("kept.json\n", h.output_of("ls -A " .. path:match("^.*/")))
  end)

  it("saves through a link, and keeps the file's mode", function()
    local path = h.path("real.json", "old")
    h.output_of(("chmod 600 %s && ln -s %s %s.link"):format(path, path, path))
    bw.accumulator(axis.integer(0, 1)):add(0):save(path .. ".link")
    assert.equal(1, bw.load_histogram(path):total())
    assert.equal("600\n", h.output_of("stat -c %a " .. path))
  end)
end)
