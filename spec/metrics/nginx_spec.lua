-- The example's nginx under load from wrk, scraped by Prometheus, all on loopback. The access log says
-- what was really served. `scripts/test nginx` fetches the programs. Each spec goes on from the last.
local ffi = require("ffi")
local json = require("dkjson")
local exposition = require("spec.support.exposition")
local h = require("spec.support.helpers")

ffi.cdef([[
struct bw_spec_address { uint16_t family; uint8_t port[2], host[4], zeros[8]; };
int bw_spec_socket(int, int, int) __asm__("socket");
int bw_spec_bind(int, const struct bw_spec_address *, unsigned) __asm__("bind");
int bw_spec_getsockname(int, struct bw_spec_address *, unsigned *) __asm__("getsockname");
int bw_spec_close(int) __asm__("close");
]])

local function free_port()
  local AF_INET, SOCK_STREAM, C = 2, 1, ffi.C
  local socket = C.bw_spec_socket(AF_INET, SOCK_STREAM, 0)
  local address = ffi.new("struct bw_spec_address", { family = AF_INET, host = { 127, 0, 0, 1 } })
  assert.equal(0, C.bw_spec_bind(socket, address, 16))
  assert.equal(0, C.bw_spec_getsockname(socket, address, ffi.new("unsigned[1]", 16)))
  C.bw_spec_close(socket)
  return 256 * address.port[0] + address.port[1]
end

local function wait_for(what, condition)
  for _ = 1, 1200 do
    local found = condition()
    if found then return found end
    os.execute("sleep 0.05")
  end
  error("gave up waiting for " .. what)
end

-- Gives its process id. Its output goes to `log`.
local function start(command, log)
  return (h.output_of(("%s >%s 2>&1 & echo $!"):format(command, log)):match("%d+"))
end

local function has_ended(pid) return not h.shell("ps -o stat= -p " .. pid):find("^%s*[^Z%s]") end

local function fetch(words)
  local body, _, status = h.shell("curl -sf --noproxy '*' --max-time 30 " .. words)
  return status == 0 and body
end

local folder, errors, url, master, prometheus, api

local function workers()
  local pids = {}
  for pid in h.shell("pgrep -P " .. master):gmatch("%d+") do
    pids[#pids + 1] = pid
  end
  return pids
end

local function wait_for_new_workers(old)
  wait_for("new workers", function()
    for _, pid in ipairs(old) do
      if not has_ended(pid) then return false end
    end
    return #workers() == 4
  end)
end

local function scraped_count()
  return exposition.total(assert(fetch(url .. "/metrics")), "http_request_seconds_count")
end

local function served() return tonumber((h.output_of(("wc -l <%saccess.log"):format(folder)))) end

-- Runs `body` under load, and then waits until the requests that were under way have been logged.
local function under_load(body)
  local loads = {}
  for i, route in ipairs({ "/hello", "/work" }) do
    loads[i] = start(("wrk -t1 -c%d -d300s %s%s"):format(8 * i * i, url, route), h.path("wrk"))
  end
  local succeeded, problem = pcall(body)
  h.output_of("kill " .. table.concat(loads, " "))
  assert(succeeded, problem)
  wait_for("a quiet log", function()
    local before = served()
    os.execute("sleep 0.6") -- longer than any request
    return served() == before
  end)
end

local function wait_for_requests()
  local count = scraped_count()
  wait_for("requests", function() return scraped_count() > count + 2000 end)
end

local function query(expression)
  local answer = fetch(("%s --data-urlencode %s"):format(api, h.quote("query=" .. expression)))
  local first = answer and json.decode(answer).data.result[1]
  return first and tonumber(first.value[2])
end

local function scraped_requests()
  return exposition.total(assert(fetch(url .. "/metrics")), "http_requests_total")
end

local function reload()
  local old = workers()
  h.output_of("kill -HUP " .. master)
  wait_for_new_workers(old)
end

local function kill_workers()
  local old = workers()
  h.output_of("kill -9 " .. table.concat(old, " "))
  wait_for_new_workers(old)
end

local function wait_for_prometheus(expression, value)
  wait_for(expression, function() return query(expression) == value end)
end

local function start_servers(configuration)
  local port = free_port()
  folder, errors, url = h.path(""), h.path("errors"), "http://127.0.0.1:" .. port
  master = start(("examples/nginx/run %d %s %s"):format(port, folder, configuration), errors)
  wait_for("nginx", function()
    assert.is_false(has_ended(master), h.read(errors))
    return h.read(errors):find("Serving") and #workers() == 4 and fetch(url .. "/metrics")
  end)

  local address = "127.0.0.1:" .. free_port()
  local config = ("scrape_configs: [{ job_name: nginx, scrape_interval: 1s, static_configs: [{ targets: ['127.0.0.1:%d'] }] }]"):format(
    port
  )
  api = ("http://%s/api/v1/query"):format(address)
  prometheus = start(
    ("prometheus --enable-feature=native-histograms --web.listen-address=%s --config.file=%s --storage.tsdb.path=%s"):format(
      address,
      h.path("prometheus.yml", config),
      h.path("data")
    ),
    h.path("log")
  )
end

local function stop_servers()
  for _, pid in ipairs({ master, prometheus }) do
    h.shell("kill " .. pid)
    wait_for("an exit", function() return has_ended(pid) end)
  end
end

describe("nginx #nginx", function()
  setup(function() start_servers("examples/nginx/nginx.conf") end)
  teardown(stop_servers)

  it("has four workers, which are unprivileged if it is root", function()
    local own = h.output_of("id -u")
    for _, pid in ipairs(workers()) do
      assert.not_equal(0, tonumber((h.output_of("ps -o uid= -p " .. pid))))
    end
    assert.equal("600 " .. own, h.output_of(("stat -c '%%a %%u' %snginx.metrics"):format(folder)))
  end)

  it("counts each request through five reloads under load", function()
    local counts = { 0 }
    under_load(function()
      for round = 1, 5 do
        wait_for_requests()
        counts[#counts + 1] = scraped_count()
        reload()
        counts[#counts + 1] = scraped_count()
        assert.is_true(counts[2 * round + 1] >= counts[2 * round])
      end
      wait_for_requests()
    end)
    assert.same({ served(), served() }, { scraped_count(), scraped_requests() })
    assert.equal("", (h.shell("grep -F '[' " .. errors)))
  end)

  it("gives Prometheus a native histogram, whose p99 is within a bucket of the true one", function()
    wait_for(
      "Prometheus",
      function() return query("histogram_count(sum(http_request_seconds))") == served() end
    )
    assert.equal(served(), query('http_response_bytes_bucket{le="+Inf"}'))
    assert.equal(served(), query("sum(http_requests_total)"))
    assert.equal(1, query('http_connections{state="writing"}'))
    assert.equal(0, query("sum(binwise_dropped_observations_total)"))
    local times, sum = {}, 0
    for time in h.output_of(("grep '^work 200 ' %saccess.log"):format(folder)):gmatch("(%S+)\n") do
      times[#times + 1], sum = tonumber(time), sum + tonumber(time)
    end
    table.sort(times)
    assert.is_true(#times > 500)
    local series = 'http_request_seconds{route="work",status="200"}'
    h.close({ sum }, { query(("histogram_sum(%s)"):format(series)) }, 1e-9)
    for _, q in ipairs({ 0.5, 0.99 }) do
      local found, truth =
        query(("histogram_quantile(%s, %s)"):format(q, series)), times[math.ceil(q * #times)]
      assert.is_true(
        math.abs(math.log(found / truth, 2)) <= 1 / 8 + 1e-9,
        found .. " for " .. truth
      )
    end
  end)

  it("writes text that promtool passes, and protobuf that Prometheus's own schema reads", function()
    h.output_of("promtool check metrics <" .. h.path("text", assert(fetch(url .. "/metrics"))))
    local root = os.getenv("BINWISE_PROMETHEUS_ROOT")
    local schema = h.output_of("find " .. root .. " -type f -name metrics.proto")
      :match("^(.-)/metrics.proto")
    local families = exposition.families(
      fetch(("-H %s %s/metrics"):format(h.quote("Accept: " .. exposition.ACCEPT_PROTOBUF), url)),
      ("--decode io.prometheus.client.MetricFamily -I %s -I %s/usr/include metrics.proto"):format(
        schema,
        root
      )
    )
    assert.matches(
      "HISTOGRAM metric { label .* sample_count: .* schema: 3 zero_threshold: 0.0005 .* positive_span .* positive_delta",
      families[3]
    )
    assert.matches("bucket { cumulative_count: %d+ upper_bound: 100 }", families[4])
    assert.matches("COUNTER .* counter { value: [1-9]", families[1])
    assert.matches("GAUGE .* gauge { value: 1 }", families[2])
    assert.matches("COUNTER .* counter { value: 0 }", families[5])
    assert.is_nil(table.concat(families):match(" %d+[: ]+[{%d]") --[[ a field of no name ]])
  end)

  it("loses nothing recorded when its workers are killed", function()
    local function without_gauges()
      return (fetch(url .. "/metrics"):gsub("\nhttp_connections[^\n]*", ""))
    end
    local before = without_gauges()
    kill_workers()
    assert.equal(before, without_gauges())
    under_load(function()
      wait_for_requests()
      kill_workers()
      wait_for_requests()
    end)
    -- A worker records a request, and then logs it.
    for _, count in ipairs({ scraped_count(), scraped_requests() }) do
      assert.is_true(count - served() >= 0 and count - served() <= 4, tostring(count - served()))
    end
    wait_for_prometheus("sum(http_requests_total)", scraped_requests())
    assert.matches(
      ("\n%d counted, 0 outside"):format(scraped_count()),
      h.output_of(("binwise metrics %snginx.metrics --name http_request_seconds"):format(folder))
    )
  end)
end)

describe("nginx, with a declaration that is changed and changed back #nginx", function()
  setup(function() start_servers("examples/nginx/nginx.conf") end)
  teardown(stop_servers)

  it("shows Prometheus no increase that did not happen", function()
    local original = h.read(folder .. "nginx.conf")
    local changed = original
      :gsub("buckets = { 100,", "buckets = { 200,")
      :gsub('(answered%.",%s*labels = { "route"), "status"', '%1, "code"')
    local function serve_with(configuration, requests)
      h.write(folder .. "nginx.conf", configuration)
      reload()
      for _ = 1, requests do
        assert(fetch(url .. "/hello"))
      end
      wait_for_prometheus("sum(http_requests_total)", requests)
      wait_for_prometheus("http_response_bytes_count", requests)
    end
    under_load(wait_for_requests)
    wait_for_prometheus("sum(http_requests_total)", served())
    local before = query("vector(time())")
    os.execute("sleep 2.5") -- so that the window has samples from before the change
    serve_with(changed, 20)
    serve_with(original, 10)
    local window = ("[%dms]"):format((query("vector(time())") - before) * 1000)
    for _, name in ipairs({ "http_requests_total", "http_response_bytes_count" }) do
      local increase = query(("sum(increase(%s%s))"):format(name, window))
      -- Prometheus stretches an increase to the ends of its window.
      assert.is_true(increase >= 10 and increase <= 2 * 30, name .. " " .. increase)
    end
    assert.is_true(served() > 2000)
  end)
end)

describe("nginx, switched from nginx-lua-prometheus #nginx", function()
  setup(function() start_servers("examples/nginx/switched.conf") end)
  teardown(stop_servers)

  it(
    "counts each request through reloads and kills, and gives Prometheus native buckets",
    function()
      for _ = 1, 2 do
        under_load(function()
          wait_for_requests()
          reload()
          wait_for_requests()
        end)
        kill_workers()
      end
      wait_for_prometheus("sum(http_requests_total)", served())
      wait_for_prometheus("histogram_count(sum(http_request_seconds))", served())
      assert.equal(0, query("nginx_metric_errors_total"))
      assert.equal(1, query('http_connections{state="writing"}'))
      local text = assert(fetch(url .. "/metrics"))
      assert.matches('\nhttp_request_seconds_bucket{route="work",le="0.075"} ', text)
      h.output_of("promtool check metrics <" .. h.path("text", text))
    end
  )
end)

describe("the guide to a server #nginx", function()
  it("works as it is written", function()
    local manual, port = require("spec.support.manual"), free_port()
    local blocks = manual.blocks("docs/guides/server.md")
    folder, errors = h.path(""), h.path("errors")
    for _, block in ipairs(blocks) do
      block.code = block.code:gsub("8080", port):gsub("/run/", folder)
    end
    -- The example's configuration, up to its own settings, stands for the one that a reader has.
    local outer = h.read("examples/nginx/nginx.conf"):match("^.*scgi_temp_path scgi;")
    local path = h.path("guide.conf", ("%s\naccess_log off;\n%s\n}"):format(outer, blocks[1].code))
    master = start(("examples/nginx/run %d %s %s"):format(port, folder, path), errors)
    finally(function() h.shell("kill " .. master) end)
    wait_for("nginx", function()
      assert.is_false(has_ended(master), h.read(errors))
      return h.read(errors):find("Serving") and #workers() == 4
    end)
    for _, block in ipairs(blocks) do
      if manual.is_runnable(block) then
        manual.run(block, 'export no_proxy=127.0.0.1; sudo() { "$@"; }')
      end
    end
  end)
end)
