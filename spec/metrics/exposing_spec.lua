local exposition = require("spec.support.exposition")
local h = require("spec.support.helpers")
local open = require("binwise.metrics").open

local function observed(histogram, values, ...)
  for _, value in ipairs(values) do
    histogram:observe(value, ...)
  end
  return histogram
end

local function families(metrics)
  return exposition.families((metrics:expose(exposition.ACCEPT_PROTOBUF)))
end

describe("the text format", function()
  it("has running totals, a sum and a count, and keeps help and labels as text", function()
    local metrics = open()
    local options = { help = 'a\\b\n# "c"', labels = { "x", "y" }, buckets = { 0, 0.1, 1e5 } }
    observed(metrics:histogram("t", options), { 0, 0.1, 0.25, 1e6, -1 }, '"} 1\n\\', "é")
    metrics:histogram("plain", { buckets = { 1 } })
    metrics:histogram("unused", { labels = { "x" } })
    local text, content_type = metrics:expose()
    assert.equal("text/plain; version=0.0.4; charset=utf-8", content_type)
    assert.equal(
      [[
# HELP t a\\b\n# "c"
# TYPE t histogram
t_bucket{x="\"} 1\n\\",y="é",le="0"} 1
t_bucket{x="\"} 1\n\\",y="é",le="0.1"} 2
t_bucket{x="\"} 1\n\\",y="é",le="100000"} 3
t_bucket{x="\"} 1\n\\",y="é",le="+Inf"} 4
t_sum{x="\"} 1\n\\",y="é"} 1000000.35
t_count{x="\"} 1\n\\",y="é"} 4
# HELP plain plain
# TYPE plain histogram
plain_bucket{le="1"} 0
plain_bucket{le="+Inf"} 0
plain_sum 0
plain_count 0
# HELP unused unused
# TYPE unused histogram
# HELP binwise_dropped_observations_total Observations that are in no metric.
# TYPE binwise_dropped_observations_total counter
binwise_dropped_observations_total{metric="t",reason="value"} 1
]],
      text:match('^.-reason="value"} 1\n')
    )
    assert.equal(1, exposition.total(text, "binwise_dropped_observations_total"))
    assert.equal("\n", text:sub(-1))
  end)

  it("has room for the longest lines", function()
    local metrics, names, values = open(), {}, {}
    for i = 1, 16 do
      names[i], values[i] = ("l"):rep(254) .. ("%02d"):format(i), ('"'):rep(256)
    end
    local name, longest = ("n"):rep(256), 1.2345678901234567e-300
    local options = { help = ("\n"):rep(4096), labels = names, buckets = { longest } }
    observed(metrics:histogram(name, options), { longest }, unpack(values))
    assert.equal(longest, exposition.total(metrics:expose(), name .. "_sum"))
  end)

  it("gives an exponential histogram a few bounds, each with its exact count", function()
    for _, options in ipairs({
      {},
      { scale = 8 },
      { scale = -4 },
      { range = { 0.001, 10 } },
      { range = { 1, 1.01 } },
    }) do
      local metrics, values, bounds = open(), { 0, 1e308, 1e308 }, 0
      for i = -200, 200 do
        values[#values + 1] = 2 ^ (i / 7)
      end
      observed(metrics:histogram("t", options), values)
      for sample, count in pairs(exposition.samples(metrics:expose())) do
        local bound, expected = tonumber(sample:match('le="(.*)"')), 0
        for _, value in ipairs(bound and values or {}) do
          expected = expected + (value <= bound and 1 or 0)
        end
        bounds = bounds + (bound and 1 or 0)
        assert.equal(bound and expected or count, count, sample)
      end
      assert.is_true(bounds >= 3 and bounds <= 23)
      assert.matches("\nt_sum %+Inf\n", (metrics:expose()))
    end
  end)
end)

describe("the protobuf format", function()
  it("has counters and gauges", function()
    local metrics = open()
    metrics:counter("c", { labels = { "x" } }):inc(2.5, "a")
    metrics:gauge("g"):set(-3)
    assert.same({
      'name: "c" help: "c" type: COUNTER series { labels { name: "x" value: "a" } counter { value: 2.5 } } ',
      'name: "g" help: "g" type: GAUGE series { gauge { value: -3 } } ',
    }, { unpack(families(metrics), 1, 2) })
  end)

  it("has native buckets beside classic ones, and both count each value exactly", function()
    local pick = h.picker(1)
    for _, bounds in ipairs({ { 0.005, 0.1, 0.5, 1, 1.1, 1.15, 10 }, { 0, 3 }, { 0 }, { 2 ^ 0.5 } }) do
      local metrics, values = open(), { 0, 1e9, unpack(bounds) }
      for _ = 1, 300 do
        values[#values + 1] = 2 ^ (pick(-130, 90) / 10)
      end
      local both = observed(metrics:histogram("t", { buckets = bounds, native = true }), values)
      local other = open()
      local classic = observed(other:histogram("t", { buckets = bounds }), values)
      assert.equal(other:expose(), (metrics:expose()))
      assert.equal(classic:snapshot():serialize(), both:snapshot():serialize())

      local family, found, index = families(metrics)[1], {}, nil
      assert.equal(
        families(other)[1]:match("count: .*upper_bound: %S+ }"),
        family:match("count: .*upper_bound: %S+ }")
      )
      local threshold, zeros = family:match("schema: 2 zero_threshold: (%S+) zero_count: (%d+)")
      local next_delta, count = family:gmatch("deltas: (%S+)"), 0
      for offset, length in family:gmatch("offset: (%S+) length: (%d+)") do
        index = (index or 0) + offset
        for _ = 1, length do
          count = count + next_delta()
          found[index], index = count, index + 1
        end
      end
      local expected, expected_zeros = {}, 0
      for _, value in ipairs(values) do
        local own = math.min(math.ceil(4 * math.log(value, 2) - 1e-9), index - 1)
        if value <= tonumber(threshold) then
          expected_zeros = expected_zeros + 1
        else
          expected[own] = (expected[own] or 0) + 1
        end
      end
      assert.same({ expected_zeros, expected }, { tonumber(zeros), found })
      assert.is_true(2 ^ ((index - 2) / 4) >= 8 * bounds[#bounds])
    end
  end)

  it("has classic buckets, and what was dropped", function()
    local metrics = open()
    metrics:histogram("unused", { labels = { "x" } })
    local t = metrics:histogram("t", { help = "a\nb", labels = { "x" }, buckets = { 1, 2 } })
    observed(t, { 1, 1.5, 9, -1 }, 'a"\0')
    local decoded = families(metrics)
    assert.equal(2, #decoded)
    assert.equal(
      [[name: "t" help: "a\nb" type: HISTOGRAM series { labels { name: "x" value: "a\"\000" } histogram { count: 3 sum: 11.5 ]]
        .. "buckets { cumulative_count: 1 upper_bound: 1 } buckets { cumulative_count: 2 upper_bound: 2 } } } ",
      decoded[1]
    )
    assert.matches(
      'type: COUNTER .* value: "t" } labels { name: "reason" value: "value" } counter { value: 1 }',
      decoded[2]
    )
  end)

  it("has native buckets, where number i ends at 2^(i / 2^scale)", function()
    local metrics = open()
    local t = metrics:histogram("t", { scale = 0, range = { 0.1, 30 } })
    assert.matches("schema: 0 zero_threshold: 0.1 zero_count: 0 } } $", families(metrics)[1])
    observed(t, { 0, 0.1, 0.11, 0.25, 0.25, 0.2, 2, 32, 33, 1e9 })
    assert.matches(
      "zero_count: 2 spans { offset: -3 length: 2 } spans { offset: 2 length: 1 } spans { offset: 3 length: 2 } "
        .. "deltas: 1 deltas: 2 deltas: -2 deltas: 0 deltas: 1 }",
      families(metrics)[1],
      1,
      true
    )
    for _, scale in ipairs({ -4, -1, 3, 8 }) do
      for _, value in ipairs({ 1.1e-6, 0.003, 1, 9999 }) do
        metrics = open()
        metrics:histogram("t", { scale = scale }):observe(value)
        local schema, index = families(metrics)[1]:match("schema: (%S+) .* offset: (%S+)")
        assert.same(
          { scale, math.ceil(math.log(value, 2) * 2 ^ scale) },
          { tonumber(schema), tonumber(index) }
        )
      end
    end
  end)

  it("has the length of a long family", function()
    local metrics = open()
    local t = metrics:histogram("t", { labels = { "id" } })
    for id = 1, 200 do
      t:observe(id, id)
    end
    assert.equal(200, select(2, families(metrics)[1]:gsub("histogram { count: 1 ", "")))
  end)

  it("is given only to a scraper that prefers it", function()
    local metrics = open()
    local PROTOBUF =
      "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited"
    local function is_protobuf(accept)
      return select(2, metrics:expose(accept)):gsub(" ", "") == PROTOBUF
    end
    for _, accept in ipairs({
      PROTOBUF,
      exposition.ACCEPT_PROTOBUF,
      'text/plain; q=0.2 , Application/Vnd.Google.Protobuf; encoding="delimited"; q=0.5; proto=io.prometheus.client.MetricFamily',
      { "application/openmetrics-text", PROTOBUF .. ";q=0.1" },
    }) do
      assert.is_true(is_protobuf(accept))
    end
    for _, accept in ipairs({
      "",
      "*/*",
      ",;=,",
      PROTOBUF .. ";q=0",
      PROTOBUF .. ";q=nan",
      PROTOBUF .. ";q=0.2,text/plain;q=0.3",
      (PROTOBUF:gsub("delimited", "text")),
      "application/vnd.google.protobuf",
    }) do
      assert.is_false(is_protobuf(accept), accept)
    end
    h.refuses("accept must be a string", metrics.expose, metrics, 1)
  end)
end)
