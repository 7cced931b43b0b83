local exposition = require("spec.support.exposition")
local h = require("spec.support.helpers")
local init = require("binwise.compat.prometheus").init

local function samples_of(prometheus)
  return exposition.samples(table.concat(prometheus:metric_data()))
end

describe("the interface of nginx-lua-prometheus", function()
  local prometheus, logged, sent

  before_each(function()
    logged, sent = {}, {}
    rawset(_G, "ngx", {
      ERR = 4,
      var = {},
      header = {},
      log = function(_, ...) logged[#logged + 1] = table.concat({ ... }) end,
      print = function(body) sent[#sent + 1] = body end,
    })
    prometheus = init(h.path("metrics"))
  end)

  after_each(function() rawset(_G, "ngx", nil) end)

  it("records counters, gauges and histograms, with labels in a table", function()
    local requests = prometheus:counter("requests_total", "Requests.", { "host", "status" })
    local connections = prometheus:gauge("connections", nil, { "state" })
    local latency = prometheus:histogram("seconds", "Latency.", { "host" })
    local size = prometheus:histogram("bytes", nil, nil, { 10, 100 })
    requests:inc(2, { "a", "200" })
    requests:inc(nil, { "a", 200 })
    requests:inc(1, { nil, true })
    requests:inc(1, { "a\0\255", 200 })
    connections:set("7", { "reading" })
    connections:inc(-2, { "reading" })
    latency:observe(0.06, { "a" })
    size:observe("50")
    local samples = samples_of(prometheus)
    assert.equal(4, samples['requests_total{host="a",status="200"}'])
    assert.equal(1, samples['requests_total{host="",status="true"}'])
    assert.equal(5, samples['connections{state="reading"}'])
    assert.same({ 0, 1 }, { samples['bytes_bucket{le="10"}'], samples['bytes_bucket{le="100"}'] })
    assert.same({ 0, {} }, { samples.nginx_metric_errors_total, logged })
    local bounds = {}
    for _, line in ipairs(prometheus:metric_data()) do
      assert.matches("^[^\n]+\n$", line)
      bounds[#bounds + 1] = line:match('^seconds_bucket{host="a",le="(.-)"} ')
    end
    assert.equal(
      "0.005 0.01 0.02 0.03 0.05 0.075 0.1 0.2 0.3 0.4 0.5 0.75 1 1.5 2 3 4 5 10 +Inf",
      table.concat(bounds, " ")
    )
  end)

  it("deletes one series, or all", function()
    for _, kind in ipairs({ "counter", "gauge", "histogram" }) do
      local metric = prometheus[kind](prometheus, kind, nil, { "id" })
      for id = 1, 3 do
        metric[kind == "histogram" and "observe" or "inc"](metric, 1, { id })
      end
      local function total()
        return exposition.total(
          table.concat(prometheus:metric_data()),
          kind == "histogram" and "histogram_count" or kind
        )
      end
      metric:del({ 2 })
      assert.equal(2, total())
      metric:reset()
      assert.equal(0, total())
    end
  end)

  it("logs and counts a mistake in a handler, and raises no error", function()
    local requests = prometheus:counter("requests_total", nil, { "host" })
    requests:inc(-1, { "a" })
    requests:inc("many", { "a" })
    requests:inc(1, { "a", "b" })
    requests:inc(1, "a")
    requests:del({ "a", "b" })
    requests:del(1)
    requests:set(1, { "a" })
    assert.same({ 7, 7 }, { samples_of(prometheus).nginx_metric_errors_total, #logged })
    assert.equal('binwise: requests_total dropped -1 for the reason "value"', logged[1])
    assert.equal('binwise: the labels of requests_total must be a table, got "a"', logged[4])
  end)

  it("does not go on for ever when even its count of errors has no room", function()
    local path = h.path("metrics")
    prometheus = init(path, { max_series = 1 })
    require("binwise.metrics").open(path):list()[1]:reset()
    local requests = prometheus:counter("requests_total", nil, { "host" })
    requests:inc(1, { "a" })
    requests:inc(1, { "b" })
    assert.equal(1, #logged)
  end)

  it("takes the options of init, or a prefix", function()
    prometheus = init(
      h.path("metrics"),
      { prefix = "p_", error_metric_name = "failed", sync_interval = 1, lookup_max_size = 9 }
    )
    prometheus:counter("hits"):inc()
    assert.same({ 1, 0 }, { samples_of(prometheus).p_hits, samples_of(prometheus).p_failed })
    assert.equal(0, samples_of(init(h.path("metrics"), "q_")).q_nginx_metric_errors_total)
    h.refuses("the path of the metrics file must be a string", init)
    h.refuses("unknown option", init, h.path("metrics"), { prefixes = "p" })
    h.refuses("p_hits has already been declared", prometheus.gauge, prometheus, "hits")
    h.refuses("the name must", prometheus.counter, prometheus, "a b")
    h.refuses("call it with a colon", prometheus.counter, "hits")
  end)

  it("answers a request, with native buckets for a scraper that asks", function()
    local ngx = rawget(_G, "ngx")
    prometheus:histogram("seconds"):observe(0.06)
    prometheus:collect()
    assert.same(
      { "text/plain; version=0.0.4; charset=utf-8", table.concat(prometheus:metric_data()) },
      { ngx.header.content_type, sent[1] }
    )
    ngx.var.http_accept = exposition.ACCEPT_PROTOBUF
    prometheus:collect()
    assert.matches("protobuf", ngx.header.content_type)
    assert.matches(
      "upper_bound: 0.075 .* schema: 2 .* offset: %-16 length: 1",
      exposition.families(sent[2])[2]
    )

    prometheus = init(h.path("metrics"), { native = false })
    prometheus:histogram("seconds"):observe(0.06)
    prometheus:collect()
    assert.is_nil(exposition.families(sent[3])[2]:find("schema"))
    rawset(_G, "ngx", nil)
    h.refuses("use metric_data", prometheus.collect, prometheus)
  end)
end)
