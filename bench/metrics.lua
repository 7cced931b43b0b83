-- Metrics: observing beside h:add, the other updates beside observing, exposing beside a Lua loop, and
-- the size of the file.
local buffer = require("string.buffer")
local ffi = require("ffi")
local bw = require("binwise")
local exact = require("binwise.errors").exact
local open = require("binwise.metrics").open

local COUNT, TURNS, SERIES, STATUSES = 2 ^ 21, 9, 10000, { 200, 304, 404, 500 }
local BOUNDS = bw.accumulator(bw.axis.log(19, 0.001, 10)):edges():totable()
local PROTOBUF = require("binwise.metrics.negotiation").PROTOBUF
local seconds = bw.random(1):normal(COUNT, -3.5, 1.5):exp()

local function in_a_new_file(body)
  local path = os.tmpname()
  body(open(path, { max_series = 1e5 }), path)
  os.remove(path)
end

-- The sides take turns, so that other load on the machine falls on all alike.
local function best_times(...)
  local best = {}
  for _ = 1, TURNS do
    for side, run in ipairs({ ... }) do
      collectgarbage()
      local started = os.clock()
      run()
      best[side] = math.min(best[side] or math.huge, os.clock() - started)
    end
  end
  return unpack(best)
end

-- Observing

local function allocation_and_aborts(run)
  local aborts = 0
  local function watch(event) aborts = aborts + (event == "abort" and 1 or 0) end
  jit.flush()
  jit.attach(watch, "trace")
  run()
  run()
  jit.attach(watch)
  collectgarbage("stop")
  local before = collectgarbage("count")
  run()
  local bytes = (collectgarbage("count") - before) * 1024
  collectgarbage("restart")
  return bytes, aborts
end

local function time_observing(metrics, name, buckets, route_count)
  local options = { labels = { "route", "status" }, buckets = buckets }
  local latency, values, routes = metrics:histogram("seconds", options), seconds:data(), {}
  for i = 1, route_count do
    routes[i] = "/api/v1/resource/" .. i
  end
  local picks = bw.random(2):integers(COUNT, 0, 4 * route_count, "int32")
  local handle, picked = latency:series("handle", 200), picks:data()
  local same, regular = latency:snapshot():reset(), bw.accumulator(bw.axis.regular(20, 0, 10))

  local function by_labels()
    for i = 0, COUNT - 1 do
      latency:observe(
        values[i],
        routes[bit.rshift(picked[i], 2) + 1],
        STATUSES[bit.band(picked[i], 3) + 1]
      )
    end
  end
  local function by_handle()
    for i = 0, COUNT - 1 do
      handle:observe(values[i])
    end
  end
  local function add_to(h)
    for i = 0, COUNT - 1 do
      h:add(values[i])
    end
  end

  local bytes, aborts = allocation_and_aborts(by_labels)
  local labelled, handled, added, added_to_regular = best_times(
    by_labels,
    by_handle,
    function() add_to(same) end,
    function() add_to(regular) end
  )
  local counts, expected = latency:snapshot():counts({ flow = true }), same:counts({ flow = true })
  assert((counts * TURNS):eq(expected * (2 * TURNS + 3)):min(), "the counts are wrong")
  picks:release() -- which has kept `picked` alive
  print(
    ("| %s | %d | %.1f ns | %.1f ns | %.1f ns | %.1fx | %.1fx | %.1f ns | %d | %d |"):format(
      name,
      4 * route_count,
      labelled / COUNT * 1e9,
      handled / COUNT * 1e9,
      added / COUNT * 1e9,
      labelled / added,
      handled / added,
      added_to_regular / COUNT * 1e9,
      bytes,
      aborts
    )
  )
end

print(
  "| buckets | series | observe | a handle | h:add | observe / h:add | handle / h:add | h:add, regular axis | bytes allocated | trace aborts |"
)
print("| --- |" .. (" --: |"):rep(9))
for _, case in ipairs({ { "20", BOUNDS, 10 }, { "exponential", false, 10 }, { "20", BOUNDS, 2400 } }) do
  in_a_new_file(function(metrics) time_observing(metrics, case[1], case[2] or nil, case[3]) end)
end

-- Counters, gauges and the compatible calls

-- Each call gets a loop of its own, compiled from this text, as it would in a program.
local LOOP = [[
  local metric, values, routes, picked, STATUSES, COUNT = ...
  return function()
    for i = 0, COUNT - 1 do
      local route, status = routes[bit.rshift(picked[i], 2) + 1], STATUSES[bit.band(picked[i], 3) + 1]
      metric:%s(values[i], %s)
    end
  end]]

local function time_updates(metrics, path, route_count)
  local prometheus, labels, routes =
    require("binwise.compat.prometheus").init(path), { "route", "status" }, {}
  for i = 1, route_count do
    routes[i] = "/api/v1/resource/" .. i
  end
  local picks, loops = bw.random(2):integers(COUNT, 0, 4 * route_count, "int32"), {}
  local calls =
    { { "histogram", "observe" }, { "counter", "inc" }, { "gauge", "set" }, { "gauge", "inc" } }
  local function add_loop(metric, call, given)
    local make = assert(load(LOOP:format(call, given)))
    loops[#loops + 1] = make(metric, seconds:data(), routes, picks:data(), STATUSES, COUNT)
  end
  for i, case in ipairs(calls) do
    local kind, call = unpack(case)
    local buckets = kind == "histogram" and BOUNDS or nil
    add_loop(
      metrics[kind](metrics, "native" .. i, { labels = labels, buckets = buckets }),
      call,
      "route, status"
    )
    add_loop(
      prometheus[kind](prometheus, "compatible" .. i, nil, labels, buckets),
      call,
      "{ route, status }"
    )
  end
  local times = { best_times(unpack(loops)) }

  local last, values, picked = {}, seconds:data(), picks:data()
  for i = 0, COUNT - 1 do
    last[picked[i] + 1] = values[i]
  end
  local expected =
    { TURNS * COUNT, TURNS * seconds:sum(), bw.tensor(last):sum(), TURNS * seconds:sum() }
  for _, metric in ipairs({ unpack(metrics:list(), 2) }) do -- all but the count of errors
    local total = metric.total and metric:total() or metric:snapshot():total({ flow = true })
    assert(
      math.abs(total / expected[tonumber(metric.name:sub(-1))] - 1) < 1e-9,
      metric.name .. " is wrong"
    )
  end
  picks:release() -- which has kept its data alive
  for i, case in ipairs(calls) do
    local native, compatible = times[2 * i - 1], times[2 * i]
    print(
      ("| a %s's `%s` | %d | %.1f ns | %.2f | %.1f ns | %.2f |"):format(
        case[1],
        case[2],
        4 * route_count,
        native / COUNT * 1e9,
        native / times[1],
        compatible / COUNT * 1e9,
        compatible / native
      )
    )
  end
end

print("\n| call | series | native | of observe | compatible | of native |")
print("| --- |" .. (" --: |"):rep(5))
for _, route_count in ipairs({ 10, 2400 }) do
  in_a_new_file(function(metrics, path) time_updates(metrics, path, route_count) end)
end

-- Exposing

-- The loop is given all that it can have ready: the labels and bounds as text, and the running totals.
local function lines_in_lua(name, labels, bounds, totals, sums, out)
  out:reset():put("# HELP ", name, " ", name, "\n# TYPE ", name, " histogram\n")
  for series = 1, #labels do
    local own, label = totals[series], labels[series]
    for k = 1, #bounds do
      out:put(name, "_bucket{", label, ',le="', bounds[k], '"} ', own[k], "\n")
    end
    out:put(name, "_sum{", label, "} ", sums[series], "\n")
    out:put(name, "_count{", label, "} ", own[#bounds], "\n")
  end
  return out:tostring()
end

local function without_sums(text) return (text:gsub("(_sum%b{} )%S+", "%1")) end

local function file_size(path)
  local file = assert(io.open(path, "rb"))
  return file:seek("end"), file:close()
end

ffi.cdef("int fork(void); int wait(int *); void _exit(int);")

-- Each process stays until its child has finished, so that the child becomes another writer.
local function record_in_processes(count, record)
  record()
  if count == 1 then return end
  if ffi.C.fork() ~= 0 then return ffi.C.wait(nil) end
  record_in_processes(count - 1, record)
  ffi.C._exit(0)
end

local function time_exposing(metrics, path)
  local name, WRITERS, EACH = "http_request_seconds", 4, 200
  local latency = metrics:histogram(name, { labels = { "route", "status" }, buckets = BOUNDS })
  local rows = seconds:slice(1, 1, SERIES * EACH):reshape({ SERIES, EACH })
  local function labels_of(series)
    return "/api/v1/resource/" .. math.ceil(series / 4), STATUSES[series % 4 + 1]
  end
  record_in_processes(WRITERS, function()
    for series = 1, SERIES do
      local handle = latency:series(labels_of(series))
      for _, value in ipairs(rows:select(1, series):totable()) do
        handle:observe(value)
      end
    end
  end)

  local labels, bounds, totals, sums = {}, {}, {}, (WRITERS * rows:sum(2)):totable()
  for series = 1, SERIES do
    labels[series] = ('route="%s",status="%d"'):format(labels_of(series))
    local row = rows:select(1, series)
    totals[series] = {}
    for k = 1, #BOUNDS + 1 do
      bounds[k] = BOUNDS[k] and exact(BOUNDS[k]) or "+Inf"
      totals[series][k] = WRITERS * row:le(BOUNDS[k] or math.huge):sum()
    end
  end
  local out = buffer.new()
  local function in_lua() return lines_in_lua(name, labels, bounds, totals, sums, out) end
  assert(
    without_sums(metrics:expose():match("^(.*)# HELP binwise")) == without_sums(in_lua()),
    "the lines differ"
  )
  local bytes = #in_lua()
  local as_text, looped, as_protobuf = best_times(
    function() metrics:expose() end,
    in_lua,
    function() metrics:expose(PROTOBUF) end
  )
  print(
    "\n| text | expose | Lua loop | times as fast | as protobuf | file, for each bucket and writer |"
  )
  print("|" .. (" --: |"):rep(6))
  print(
    ("| %.1f MB | %.1f ms | %.1f ms | %.1fx | %.1f ms | %.1f bytes |"):format(
      bytes / 1e6,
      as_text * 1e3,
      looped * 1e3,
      looped / as_text,
      as_protobuf * 1e3,
      file_size(path) / (SERIES * #bounds * WRITERS)
    )
  )
end

in_a_new_file(time_exposing)
