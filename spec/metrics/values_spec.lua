local exposition = require("spec.support.exposition")
local h = require("spec.support.helpers")
local open = require("binwise.metrics").open

local nan, inf = 0 / 0, math.huge

local function csv_of(frame)
  local path = h.path("rows.csv")
  frame:save(path)
  return h.read(path)
end

describe("a counter", function()
  it("adds amounts, and 1 by default", function()
    local metrics = open()
    local hits = metrics:counter("hits_total", { help = "Hits.", labels = { "host", "le" } })
    hits:inc(nil, 'a"', 200)
    hits:inc(2.5, 'a"', "200")
    hits:inc(h.int64(999999), "b")
    hits:series("b"):inc()
    hits:series("c", 1)
    metrics:counter("plain_total")
    assert.equal(
      [[
# HELP hits_total Hits.
# TYPE hits_total counter
hits_total{host="a\"",le="200"} 3.5
hits_total{host="b",le=""} 1000000
hits_total{host="c",le="1"} 0
# HELP plain_total plain_total
# TYPE plain_total counter
plain_total 0
]],
      (metrics:expose():match("^(.-)# HELP binwise"))
    )
  end)

  it(
    "drops an amount that is negative, not finite or no number, and adds no series for it",
    function()
      local metrics = open()
      local hits = metrics:counter("hits", { labels = { "host" } })
      local known, bad = hits:series("known"), { -1, -5e-324, nan, inf, -inf, "1", false, {} }
      for _, amount in ipairs(bad) do
        hits:inc(amount, "new")
        known:inc(amount)
      end
      hits:inc(1, "a", "one too many")
      assert.same({ 2 * #bad, 1 }, { hits:dropped().value, hits:dropped().labels })
      assert.equal("host,value\nknown,0\n", csv_of(hits:snapshot()))
    end
  )

  it("goes on when it is declared again, unless the name has had another kind meanwhile", function()
    local path = h.path("metrics")
    open(path):counter("n"):inc(5)
    assert.equal(5, open(path):counter("n", { help = "New." }):total())
    open(path):gauge("n"):inc(2)
    assert.matches("# TYPE n gauge\nn 2\n", (open(path):expose()))
    assert.equal(0, open(path):counter("n"):total())
    assert.equal(0, open(path):gauge("n"):total())
  end)
end)

describe("a gauge", function()
  it("is set, raised and lowered", function()
    local metrics = open()
    local depth = metrics:gauge("depth", { labels = { "queue" } })
    local mail = depth:series("mail")
    depth:set(10, "mail")
    depth:inc(-2.5, "mail")
    mail:inc()
    depth:inc(-3, "jobs")
    assert.same(
      { 8.5, -3, 5.5 },
      { depth:total({ queue = "mail" }), depth:total({ queue = "jobs" }), depth:total() }
    )
    mail:set(-1e308)
    mail:inc(-1e308)
    assert.matches(
      '# TYPE depth gauge\ndepth{queue="mail"} %-Inf\ndepth{queue="jobs"} %-3\n',
      (metrics:expose())
    )
    mail:set(0.1)
    assert.equal(0.1, exposition.samples(metrics:expose())['depth{queue="mail"}'])
  end)

  it("keeps its value when it is given one that is not a finite number", function()
    local depth, bad = open():gauge("depth"), { nan, inf, -inf, "1", false }
    depth:set(4)
    for _, value in ipairs(bad) do
      depth:set(value)
      depth:inc(value)
    end
    depth:set(nil)
    assert.same({ 4, 2 * #bad + 1 }, { depth:total(), depth:dropped().value })
  end)

  it("is not changed by a reader", function()
    local path = h.path("metrics")
    open(path):gauge("depth"):set(4)
    local depth = open(path, { read_only = true }):list()[1]
    depth:set(1)
    depth:series():inc()
    h.refuses("read_only", depth.reset, depth)
    h.refuses("read_only", depth.remove, depth)
    assert.equal(4, depth:total())
  end)
end)

describe("counters and gauges", function()
  it("have snapshots, with a row for each series or for each value of a label", function()
    local hits = open():counter("hits", { labels = { "route", "status" } })
    for i, labels in ipairs({ { "/b", 200 }, { "/a b", 200 }, { "/a", 500 }, { "/a", 200 } }) do
      hits:inc(i, unpack(labels))
    end
    assert.equal(
      "route,status,value\n/a,200,4\n/a,500,3\n/a b,200,2\n/b,200,1\n",
      csv_of(hits:snapshot())
    )
    assert.equal("status,value\n200,7\n500,3\n", csv_of(hits:snapshot(nil, { by = "status" })))
    assert.equal("route,status,value\n/a,500,3\n", csv_of(hits:snapshot({ status = 500 })))
    assert.equal("route,status,value\n", csv_of(hits:snapshot({ status = 404 })))
    local odd = open():gauge("odd", { labels = { "value", "and" } })
    odd:set(2, "a", "b")
    assert.equal("value,and,__value__\na,b,2\n", csv_of(odd:snapshot()))
  end)

  it("are listed with the histograms, and clash only with a histogram's lines", function()
    local metrics = open()
    metrics:counter("a")
    metrics:gauge("a_count")
    metrics:histogram("b")
    h.refuses("clashes", metrics.histogram, metrics, "a")
    h.refuses("clashes", metrics.gauge, metrics, "b_sum")
    h.refuses("unknown option", metrics.counter, metrics, "c", { buckets = { 1 } })
    local listed = {}
    for i, metric in ipairs(metrics:list()) do
      listed[i] = metric.kind .. " " .. metric.name
    end
    assert.same({ "counter a", "gauge a_count", "histogram b" }, listed)
    assert.equal(1, #metrics:histograms())
  end)

  it("need their colon, and have only their own calls", function()
    local metrics = open()
    local hits, depth = metrics:counter("hits"), metrics:gauge("depth")
    h.refuses("call it with a colon", hits.inc, 1)
    h.refuses("call it with a colon", depth.set, 1)
    h.refuses("call it with a colon", depth:series().set, 1)
    h.refuses("must be a gauge", depth.set, hits, 1)
    assert.is_nil(hits.set or hits.observe or hits:series().set)
  end)
end)
