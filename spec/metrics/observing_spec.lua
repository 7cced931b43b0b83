local ffi = require("ffi")
local bw = require("binwise")
local exposition = require("spec.support.exposition")
local h = require("spec.support.helpers")
local open = require("binwise.metrics").open

local nan, inf = 0 / 0, math.huge

local function dropped(counts)
  local all = { value = 0, labels = 0, series = 0, writers = 0, space = 0 }
  for reason, count in pairs(counts) do
    all[reason] = count
  end
  return all
end

local function latency(options)
  local metrics = open(nil, options)
  return metrics:histogram("t", { labels = { "route", "status" }, buckets = { 0.1, 1 } }), metrics
end

local function counts_of(histogram, ...) return histogram:snapshot(...):counts({ flow = true }) end

describe("observing", function()
  it("puts a value in the first bucket whose bound is not below it", function()
    local pick = h.picker(1)
    for round = 1, 40 do
      local bounds, bound = {}, pick({ 0, 1e-9, 0.005, 1, 1e12 })
      for k = 1, pick(1, 30) do
        bounds[k], bound =
          bound, round % 2 == 0 and bound + 0.25 or bound * pick(11, 99) / 10 + 1e-6
      end
      local t, expected =
        open():histogram("t", { buckets = bounds }), bw.zeros(#bounds + 2):totable()
      for _ = 1, 200 do
        local value = pick(bounds) * pick({ 1, 1, 1 + 2 ^ -52, 1 - 2 ^ -53, 0, 0.7, 3, 1e250 })
        local k = 1
        while bounds[k] and bounds[k] < value do
          k = k + 1
        end
        expected[k + 1] = expected[k + 1] + 1
        t:observe(value)
      end
      h.same(expected, counts_of(t), "int64")
      assert.equal(0, t:snapshot():edges()[1])
    end
  end)

  it("uses the exponential axis's buckets, with one for all up to the range", function()
    local x = bw.random(1):normal(2000, -4, 2):exp()
    for _, scale in ipairs({ -4, -1, 0, 3, 8 }) do
      local t = open():histogram("t", { scale = scale, range = { 2 ^ -32, 2 ^ 16 } })
      for _, value in ipairs(bw.concat({ x, { 2 ^ -31.999, 2 ^ 16 } }):totable()) do
        t:observe(value)
      end
      local expected = bw.accumulator(bw.axis.exponential({ scale = scale, max_bins = 1e5 }))
      expected:fill(x):fill({ 2 ^ -31.999, 2 ^ 16 })
      h.same(bw.concat({ { 0 }, expected:edges() }):totable(), t:snapshot():edges())
      h.same(expected:counts():totable(), t:snapshot():counts():slice(1, 2, -1))
    end
    local t = open():histogram("t", { scale = 0, range = { 0.3, 3 } })
    for _, value in ipairs({ 0, -0.0, 0.29, 0.3, 0.31, 4, 4.1, 1e308 }) do
      t:observe(value)
    end
    h.same({ 0, 0.3, 0.5, 1, 2, 4 }, t:snapshot():edges())
    h.same({ 0, 4, 1, 0, 0, 1, 2 }, counts_of(t))
  end)

  it("takes a number as its text, boxed or not", function()
    local t, metrics = latency()
    for _, status in ipairs({ 200, "200", h.int64(200), ffi.new("uint64_t", 200) }) do
      t:observe(h.int64(1), "/", status)
      h.same({ 0, 0, 1, 0 }, counts_of(t, { status = status }):gt(0):cast("int64"))
    end
    for _, status in ipairs({ -0.0, 0.1, -7, 1e20, h.int64(2 ^ 62, 1) }) do
      t:observe(1, "/", status)
      assert.equal(1, t:snapshot({ status = status }):total())
    end
    local by_status = t:snapshot(nil, { by = "status" })
    assert.same(
      { "-7", "0", "0.1", "1e+20", "200", "4611686018427387905" },
      by_status:categories(1)
    )
    assert.equal(4, exposition.samples(metrics:expose())['t_count{route="/",status="200"}'])
  end)

  it("keeps labels apart, for any number of them", function()
    local t = latency()
    t:observe(1, "a", "bc")
    t:observe(1, "ab", "c")
    t:observe(1, "a\0", "")
    assert.same({ "a", "a\0", "ab" }, t:snapshot(nil, { by = "route" }):categories(1))
    local names, values = {}, {}
    for count = 0, 16 do
      names[count], values[count] =
        count > 0 and "l" .. count or nil, count > 0 and ("é"):rep(128) or nil
      local metrics = open()
      t = metrics:histogram("t", { labels = names })
      t:observe(1, unpack(values))
      t:series(unpack(values)):observe(1)
      t:observe(1, "one too many", unpack(values))
      assert.equal(2, exposition.total(metrics:expose(), "t_count"))
      assert.same(dropped({ labels = 1 }), t:dropped())
    end
  end)

  it("counts a value that it cannot place, and adds no series for it", function()
    local t, metrics = latency()
    local known, bad =
      t:series("/", 200), { nan, -1, -5e-324, inf, -inf, "1", true, {}, ffi.new("void *") }
    for i = 1, #bad + 1 do
      t:observe(bad[i], "/new", 200)
      known:observe(bad[i])
    end
    assert.same(dropped({ value = 2 * (#bad + 1) }), t:dropped())
    assert.equal(0, counts_of(t):sum())
    assert.is_nil(metrics:expose():find("/new"))
  end)

  it("counts labels that are bad", function()
    local t = latency()
    -- stylua: ignore
    local bad = {
      nan, inf, true, false, {}, print, coroutine.create(print), io.stdout, ffi.new("void *"), ("x"):rep(257),
      "\255", "caf\233", "\195", "\192\128", "\237\160\128", "\244\144\128\128", "\248\136\128\128\128",
    }
    for i = 1, #bad do
      t:observe(1, bad[i], 200)
      t:observe(1, "/", bad[i])
      t:series(bad[i], 200):observe(1)
    end
    t:series("/", 200):observe(1, "/")
    assert.same(dropped({ labels = 3 * #bad + 1 }), t:dropped())
    t:observe(1, "\244\143\191\191\239\191\191", 200)
    assert.equal(1, counts_of(t):sum())
  end)

  it("takes a label that is nil, or left out, for the empty string", function()
    local t, metrics = latency()
    t:observe(1, nil, 200)
    t:observe(1, "", 200)
    t:series(nil, 200):observe(1)
    t:observe(1, "/")
    t:observe(1)
    local samples = exposition.samples(metrics:expose())
    assert.equal(3, samples['t_count{route="",status="200"}'])
    assert.equal(1, samples['t_count{route="/",status=""}'])
    assert.equal(1, samples['t_count{route="",status=""}'])
    assert.same(dropped({}), t:dropped())
  end)

  it("mends labels if clean_labels asks it to", function()
    local t = latency({ clean_labels = true })
    for _, route in ipairs({
      "/a",
      "/\0a\n",
      "/a\255",
      "\237\160\128/\194\133a",
      ("é"):rep(200),
      true,
    }) do
      t:observe(1, route, 200)
      t:series(route, 200):observe(1)
    end
    local by_route = t:snapshot(nil, { by = "route" })
    assert.same({ "/a", "true", ("é"):rep(128) }, by_route:categories(1))
    h.same({ 8, 2, 2 }, by_route:project("route"):counts())
    t:remove("/a\127", 200)
    t:observe(1, {}, 200)
    assert.same({ 4, dropped({ labels = 1 }) }, { t:snapshot():total(), t:dropped() })
  end)

  it("tells on_drop of what it drops", function()
    local told = {}
    local t = latency({
      max_series = 1,
      on_drop = function(metric, reason, value) told[#told + 1] = { metric.name, reason, value } end,
    })
    t:observe(1, "/", 200)
    t:observe("slow", "/", 200)
    t:observe(2, "/new", 200)
    t:series("/", 200):observe(3, "extra")
    assert.same({ { "t", "value", "slow" }, { "t", "series", 2 }, { "t", "labels", 3 } }, told)
  end)

  it("stops at max_series, over all histograms, and memory then stops growing", function()
    local path = h.path("metrics")
    local metrics = open(path, { max_series = 3 })
    local t, other = metrics:histogram("t", { labels = { "id" } }), metrics:histogram("other")
    local function flood(from)
      for id = from, from + 4999 do
        t:observe(1, "id " .. id)
      end
      return h.settled_bytes(), collectgarbage("count"), require("lfs").attributes(path, "size")
    end
    local before, after = { flood(1) }, { flood(5001) }
    assert.same({ before[1], before[3] }, { after[1], after[3] })
    assert.is_true(after[2] < before[2] + 100)
    t:observe(1, "id 1")
    t:series("late"):observe(1)
    other:observe(1)
    assert.same(dropped({ series = 9999 }), t:dropped())
    assert.same({ 3, 1 }, { counts_of(t):sum(), counts_of(other):sum() })

    local late = t:series("late")
    open(path, { max_series = 4 }):histogram("t", { labels = { "id" } }):series("late")
    late:observe(1)
    assert.equal(1, t:snapshot({ id = "late" }):total())
  end)

  it("needs its colon", function()
    local t = latency()
    h.refuses("call it with a colon", t.observe, 0.1, "/", 200)
    h.refuses("call it with a colon", t:series("/", 200).observe, 0.1)
    h.refuses("call it with a colon", t.series, "/", 200)
  end)

  it("keeps a series alive through its handle alone, and frees all in the end", function()
    local before, path = h.settled_bytes(), h.path("metrics")
    local kept = { open(path):histogram("t"):series() }
    h.settled_bytes()
    kept[1]:observe(1)
    assert.equal(1, open(path):histograms()[1]:snapshot():total())
    kept[1] = nil
    assert.equal(before, h.settled_bytes())
  end)
end)

describe("a snapshot", function()
  it("sums the series that match, or has a category for each value of a label", function()
    local t = latency()
    t:observe(0.1, "/b", 200)
    t:observe(0.5, "/a", 200)
    t:observe(5, "/a", 500)
    h.same({ 0, 1, 1, 1 }, counts_of(t))
    h.same({ 0, 0, 1, 1 }, counts_of(t, { route = "/a" }))
    h.same({ 0, 0, 0, 1 }, counts_of(t, { route = "/a", status = 500 }))
    h.same({ 0, 0, 0, 0 }, counts_of(t, { route = "/" }))
    local by_route = t:snapshot({ status = 200 }, { by = "route" })
    assert.same({ "/a", "/b" }, by_route:categories("route"))
    h.same({ { 0, 1 }, { 1, 0 } }, by_route:counts())
    assert.equal(0, t:snapshot({ status = 1 }, { by = "route" }):total())
    h.refuses('no label "path"; its labels are route, status', t.snapshot, t, { path = "/" })
    h.refuses("no label 1", t.snapshot, t, { "/" })
    h.refuses("no label false", t.snapshot, t, {}, { by = false })
    h.refuses("route must be a string or a number", t.snapshot, t, { route = true })
    h.refuses("match must be a table", t.snapshot, t, "/")
  end)

  it("less an earlier one gives a recent quantile", function()
    local t = open():histogram("t", { labels = { "route" } })
    for _ = 1, 1000 do
      t:observe(5, "/old")
    end
    local earlier, by_route = t:snapshot(), t:snapshot(nil, { by = "route" })
    for i = 1, 1000 do
      t:observe(i / 1e4, "/new")
    end
    h.close({ 0.099 }, { (t:snapshot() - earlier):quantile(0.99) }, 2 ^ (1 / 8) - 1)
    h.same({ 1000, 0 }, (t:snapshot(nil, { by = "route" }) - by_route):project("route"):counts())
    assert.equal(1000, h.deserialize(earlier:serialize()):total())
  end)
end)

describe("declaring", function()
  it("refuses what Prometheus would not take", function()
    local metrics, many = open(), {}
    for i = 1, 17 do
      many[i] = "l" .. i
    end
    for _, name in ipairs({ "", "1a", "a-b", "a b", "é", "a\n", "a\0", ("a"):rep(257), "__a" }) do
      h.refuses("the name must", metrics.histogram, metrics, name)
      h.refuses("a label must", metrics.histogram, metrics, "t", { labels = { name } })
    end
    for words, options in pairs({
      ['not be "le"'] = { labels = { "le" } },
      ["a label must be up to"] = { labels = { "a:b" } },
      ["twice"] = { labels = { "a", "a" } },
      ["at most 16"] = { labels = many },
      ["labels must be an array"] = { labels = "a" },
      ["UTF-8"] = { help = "\255" },
      ["up to 4096 bytes"] = { help = ("a"):rep(4097) },
      ["NUL"] = { help = "\0" },
      ["a finite bound"] = { buckets = { inf } },
      ["got -1"] = { buckets = { -1, 1 } },
      ["got nan"] = { buckets = { nan } },
      ["increase strictly"] = { buckets = { 1, 1 } },
      ["flat array"] = { buckets = 3 },
      ["more than 16384 buckets"] = { buckets = bw.arange(0, 16385) },
      ["do not go with buckets"] = { buckets = { 1 }, scale = 1 },
      ["needs buckets"] = { native = false },
      ["between 1e-300 and 1e300"] = { buckets = { 1, 1e301 }, native = true },
      ["with the native ones"] = { buckets = bw.arange(0, 16384), native = true },
      ["from -4 to 8"] = { scale = 9 },
      ["range must increase"] = { range = { 0, 1 } },
      ["{ lo, hi }"] = { range = { 1 } },
      ["lower the scale"] = { scale = 8, range = { 1e-300, 1e300 } },
      ["unknown option"] = { label = "a" },
    }) do
      h.refuses(words, metrics.histogram, metrics, "t", options)
    end
    assert.equal("", (metrics:expose()))
    metrics:histogram("a:b_count")
    h.refuses("clashes", metrics.histogram, metrics, "a:b")
    h.refuses("clashes", metrics.histogram, metrics, "a:b_count_sum")
    h.refuses("is taken", metrics.histogram, metrics, "binwise_dropped_observations_total")
  end)

  it("again goes on from the counts, but starts from zero after other buckets or labels", function()
    local path = h.path("metrics")
    local function declare(options)
      local t = open(path, { max_series = 1 }):histogram("t", options)
      t:observe(1, unpack(options.labels or {}))
      return t, open(path, { read_only = true }):expose()
    end
    local first = declare({ buckets = { 1, 2 } })
    local _, text = declare({ buckets = { 1, 2, inf }, help = "New." })
    assert.matches('^# HELP t New.\n.*le="2"} 2\n', text)
    _, text = declare({ buckets = { 1, 3 } })
    assert.same(
      { 1, 1 },
      { exposition.total(text, "t_count"), exposition.samples(text)['t_bucket{le="3"}'] }
    )
    first:observe(1) -- as an old worker does during a reload
    assert.equal(text, (open(path):expose()))
    _, text = declare({ buckets = { 1, 3 }, labels = { "a" } })
    assert.equal(1, exposition.total(text, "t_count"))
    _, text = declare({ buckets = { 1, 2 } })
    assert.matches('^# HELP t t\n.*le="2"} 1\n', text)
    first:observe(1)
    assert.equal(2, first:snapshot():total())
  end)

  it("stops at 4,096 different declarations", function()
    local metrics = open()
    for i = 1, 4096 do
      metrics:histogram("t", { help = "v" .. i, buckets = { 1 } })
    end
    h.refuses("4096 different declarations", metrics.histogram, metrics, "u")
    assert.equal("v7", metrics:histogram("t", { help = "v7", buckets = { 1 } }).help)
    assert.equal("v7", metrics:histograms()[1].help)
    local t = metrics:histograms()[1]
    t:observe(1)
    assert.equal(1, t:snapshot():total())
  end)
end)

describe("hostile arguments to the metrics", function()
  it("give a result or a clear error, and observing never raises", function()
    -- stylua: ignore
    local hostile = {
      0, -1, 0.5, 2 ^ 63, nan, inf, h.int64(2), ffi.new("float", 1), ffi.new("void *"), true, false, "",
      "a\0", "%s", print, {}, { {} }, { nan, inf }, { 2, 1 }, { "x", 1 }, { a = 1 }, bw.zeros({}), bw.zeros({ 2, 2 }),
    }
    local t, metrics = latency()
    local calls = {
      function(v) open(nil, v) end,
      function(v) metrics:histogram(v) end,
      function(v) metrics:histogram("u", v) end,
      function(v) metrics:histogram("u", { range = { v, 2 } }) end,
      function(v) metrics:expose(v) end,
      function(v) metrics.histograms(v) end,
      function(v) t:snapshot(v, v) end,
      function(v) t:snapshot({ route = v }) end,
      function(v) t:snapshot(nil, { by = v }) end,
      function(v) t.dropped(v) end,
      function(v) t.reset(v) end,
      function(v) t:remove("absent", v) end,
      function(v) metrics:counter(v, v) end,
      function(v) metrics:gauge("g", { labels = { "a" } }):snapshot(v, { by = v }) end,
      function(v) metrics:gauge("g"):total(v) end,
    }
    for option in ("max_series mode owner read_only clean_labels on_drop"):gmatch("%S+") do
      calls[#calls + 1] = function(v) open(h.path("metrics"), { [option] = v }) end
    end
    for option in ("help labels buckets native scale range"):gmatch("%S+") do
      calls[#calls + 1] = function(v) metrics:histogram("u", { [option] = v }) end
    end
    for _, value in ipairs(hostile) do
      for _, call in ipairs(calls) do
        local succeeded, problem = pcall(call, value)
        assert.is_true(succeeded or h.is_clear_error(problem), problem)
      end
      t:observe(value, value, value)
      t:series(value, value):observe(value)
    end
    assert.equal(2 * #hostile, counts_of(t):sum() + t:dropped().value + t:dropped().labels)
  end)
end)
