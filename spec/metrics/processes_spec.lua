-- Each of these is a script in a process of its own, which forks.
local h = require("spec.support.helpers")

local function output_of(code, prefix)
  return h.output_of_lua(([[
    local open, processes = require("binwise.metrics").open, require("spec.support.processes")
    local path = %q
    local function declare(options) return open(path, options):histogram("t", { labels = { "id" }, buckets = { 1, 2 } }) end
    math.randomseed(1)
  ]]):format(h.path("metrics")) .. code, prefix)
end

describe("processes that share metrics #process", function()
  it("count exactly, whether they open the file before the fork or after", function()
    local output = output_of(
      [[
      local before = declare()
      local handle = before:series(0)
      handle:observe(1) -- so that the children inherit a claim and shards that are not theirs
      local function work(t) for i = 1, 2e5 do t:observe(2, i % 500 + 1) handle:observe(1) end end
      local children = {}
      for i = 1, 4 do children[i] = processes.start(function() work(i <= 2 and before or declare()) end) end
      work(before)
      for i = 1, 4 do processes.finish(children[i]) end
      local by_id = before:snapshot(nil, { by = "id" })
      print(before:snapshot():counts(), #by_id:categories(1), by_id:counts():select(2, 2):max())]]
    )
    assert.equal("int64[2] {1000001, 1000000}\t501\t2000\n", output)
  end)

  it("may all create it at once, and together keep to max_series", function()
    local output = output_of([[
      for _ = 1, 20 do
        os.remove(path)
        local children = {}
        for i = 1, 4 do
          children[i] = processes.start(function()
            local t = declare({ max_series = 150 })
            for id = 1, 100 do t:observe(1, 100 * i + id) end
          end)
        end
        for i = 1, 4 do processes.finish(children[i]) end
        local t = declare()
        assert(t:snapshot():total() == 150 and t:dropped().series == 250)
      end
      print("done")]])
    assert.equal("done\n", output)
  end)

  it("add to one counter and one gauge exactly", function()
    local output = output_of([[
      local metrics, children = open(path), {}
      local hits, depth = metrics:counter("hits", { labels = { "id" } }), metrics:gauge("depth")
      depth:set(100)
      for i = 1, 4 do
        children[i] = processes.start(function()
          for k = 1, 2e5 do hits:inc(i, k % 300) depth:inc(3) depth:inc(-2) end
        end)
      end
      for i = 1, 4 do processes.finish(children[i]) end
      print(hits:total(), hits:snapshot():count(), depth:total())
      processes.run(function() depth:set(-1.5) end)
      print(depth:total())]])
    assert.equal("2000000\t300\t800100\n-1.5\n", output)
  end)

  it("start a declaration that comes back from zero once, however many declare it", function()
    local output = output_of([[
      for _ = 1, 30 do
        local children = {}
        open(path):gauge("t"):set(5)
        for i = 1, 4 do
          children[i] = processes.start(function()
            local t = declare()
            for id = 1, 100 do t:observe(1, id) end
          end)
        end
        for i = 1, 4 do processes.finish(children[i]) end
        assert(declare():snapshot():total() == 400)
      end
      print("done")]])
    assert.equal("done\n", output)
  end)

  -- Series number n only ever gets the amount n, so a value that is no multiple of n is another's.
  it("never mix series up, while some remove them and others are killed", function()
    local output = output_of(
      [[
      local metrics, children, samples, done = open(path), {}, 0, processes.shared_numbers(4)
      local hits, level = metrics:counter("hits", { labels = { "id" } }), metrics:gauge("level", { labels = { "id" } })
      local kept, handles = metrics:counter("kept"), {}
      local function label(n) return ("x"):rep(n % 3 * 40) .. n end
      for n = 1001, 1040 do handles[n] = hits:series(label(n)) end
      local function start(i)
        local seed = math.random(1e6)
        children[i] = processes.start(function()
          math.randomseed(seed)
          while true do
            local n, choice = math.random(1001, 1040), math.random(400)
            hits:inc(n, label(n)) handles[n]:inc(n) level:inc(n, label(n)) kept:inc()
            done[i] = done[i] + 1
            if choice <= 80 then hits:remove(label(n)) level:remove(label(n)) end
            if choice == 400 then hits:reset() end
          end
        end)
      end
      for i = 1, 3 do start(i) end
      local KILLS = 200
      for _ = 1, KILLS do
        for _ = 1, 20 do
          local seen = {}
          for series, n, value in metrics:expose():gmatch('\n(%a+{id="x*(%d+)"}) (%S+)') do
            assert(value % n == 0 and not seen[series], series .. value)
            seen[series], samples = true, samples + 1
          end
          processes.sleep(math.random(50))
        end
        local i = math.random(3)
        processes.kill(children[i])
        start(i)
      end
      for i = 1, 3 do processes.kill(children[i]) end
      local unsaid = kept:total() - tonumber(done[1] + done[2] + done[3])
      local dropped = select(2, metrics:expose():gsub('reason="%a+"} [1-9]', ""))
      print(samples > 10000, unsaid >= 0 and unsaid <= KILLS + 3, dropped, processes.size_of(path) <= 2 * 65536)]]
    )
    assert.equal("true\ttrue\t0\ttrue\n", output)
  end)

  it("do not share those that have no file", function()
    local output = output_of([[
      local t = open():histogram("t")
      t:observe(1)
      processes.run(function() t:observe(1) assert(t:snapshot():total() == 2) end)
      print(t:snapshot():total())]])
    assert.equal("1\n", output)
  end)

  it("lose nothing to kills at random moments, and no count ever goes back", function()
    local output = output_of(
      [[
      local WRITERS, IDS, metrics = 3, 300, open(path)
      local t, done, children, kills = declare(), processes.shared_numbers(WRITERS + 1), {}, 0
      local function start(i)
        children[i] = processes.start(function()
          while true do
            t:observe(math.random(3), math.random(math.min(IDS, 1 + kills * 3)))
            done[i] = done[i] + 1
          end
        end)
      end
      local function read()
        local samples = {}
        for sample, value in metrics:expose():gmatch("\n(t_%S+) (%S+)") do samples[sample] = tonumber(value) end
        return samples
      end
      for i = 1, WRITERS do start(i) end
      local earlier = {}
      while kills < 150 do
        processes.sleep(math.random(1000))
        local i, now = math.random(WRITERS), read()
        for _, sample in ipairs(require("binwise.keys").names(earlier)) do
          assert(now[sample] >= earlier[sample], sample)
          assert(now[sample:gsub("_count(.*)}", '_bucket%1,le="+Inf"}')] == now[sample], sample)
        end
        processes.kill(children[i])
        earlier, kills = now, kills + 1
        start(i)
      end
      for i = 1, WRITERS do processes.kill(children[i]) end
      -- A writer may have been killed between observing and saying so.
      local unsaid = t:snapshot():total({ flow = true }) - tonumber(done[1] + done[2] + done[3])
      print(unsaid >= 0 and unsaid <= kills + WRITERS, done[1] > 0, processes.size_of(path) <= 2 * 65536)]]
    )
    assert.equal("true\ttrue\ttrue\n", output)
  end)

  it("neither wait for one that is adding a series, nor suffer when it is killed", function()
    local output = output_of([[
      local t, lock_holder = declare({ max_series = 1e7 }), processes.watch_lock(path)
      local done, KILLS = processes.shared_numbers(1), 40
      t:series("known")
      for _ = 1, KILLS do
        local child = processes.start(function()
          while true do
            t:observe(1, ("x"):rep(math.random(200)) .. tostring(done[0]))
            done[0] = done[0] + 1
            if done[0] % 50 == 0 then processes.sleep(50) end
          end
        end)
        repeat
          processes.resume(child)
          processes.sleep(math.random(100))
          processes.stop(child)
        until lock_holder() == child
        processes.run(function() declare():observe(2, "known") end) -- as a new writer
        assert(t:snapshot():total() > 0)
        processes.kill(child)
      end
      t:observe(2, "new")
      local counts = open(path, { read_only = true }):histograms()[1]:snapshot():counts()
      print(counts[1] == done[0], counts[2] - KILLS)]])
    assert.equal("true\t1\n", output)
  end)

  it("leave the file at one size through any number of reloads", function()
    local output = output_of([[
      local sizes = {}
      for reload = 1, 60 do
        processes.run(function()
          local t = open(path):histogram("t", { labels = { "id" }, scale = reload % 2, help = "v" .. reload % 3 })
          for id = 1, 200 do t:observe(1, id) end
        end)
        sizes[reload] = processes.size_of(path)
      end
      print(sizes[60] == sizes[6], open(path):histograms()[1]:snapshot():total())]])
    assert.equal("true\t200\n", output)
  end)

  it("are dropped past 256 writers, until one has gone", function()
    local output = output_of([[
      local t, ready, children = declare(), processes.shared_numbers(257), {}
      for i = 1, 256 do
        children[i] = processes.start(function() t:observe(1, "a") ready[i] = 1 processes.sleep(1e8) end)
      end
      for i = 1, 256 do while ready[i] == 0 do processes.sleep(1000) end end
      t:observe(1, "a")
      t:observe(1, "a")
      local size = processes.size_of(path)
      processes.kill(children[100])
      processes.sleep(20000)
      t:observe(1, "a")
      print(t:snapshot():total(), t:dropped().writers, processes.size_of(path) == size)]])
    assert.equal("257\t2\ttrue\n", output)
  end)

  it(
    "count exactly after the host has closed a descriptor of the file, which drops its locks",
    function()
      local output = output_of([[
      local t, started = declare(), processes.shared_numbers(1)
      local function work() for _ = 1, 3e6 do t:observe(1, "a") end end
      t:observe(1, "a")
      assert(io.open(path)):close()
      local child = processes.start(function() t:observe(1, "a") started[0] = 1 work() end)
      while started[0] == 0 do processes.sleep(100) end
      work()
      processes.finish(child)
      print(t:snapshot():total())]])
      assert.equal("6000002\n", output)
    end
  )
end)

describe("observing in a host #process", function()
  it(
    "is compiled with no abort and no allocation, from a loop or a handler, even while series are new",
    function()
      local output = output_of([[
      local routes = {}
      for i = 1, 3000 do routes[i] = "/" .. i end
      for _, is_handler in ipairs({ false, true }) do
        local t = open(nil, { max_series = 2000 }):histogram("t", { labels = { "route", "status" } })
        local handle = t:series("/", 200)
        local function serve() for i = 1, 3000 do t:observe(i / 100, routes[i], 200) handle:observe(i) end end
        if is_handler then jit.off(serve) end
        local compiled, aborts, bytes = require("spec.support.warm_up")(serve)
        print(aborts, bytes, is_handler and compiled[t.observe] and compiled[handle.observe] or compiled[serve], t:dropped().series)
      end]])
      assert.equal(("0\t0\ttrue\t3003\n"):rep(2), output)
    end
  )

  it(
    "is compiled and allocates nothing for counters and gauges too, natively or through the compatible module",
    function()
      local output = output_of([[
      local metrics, prometheus = open(path), require("binwise.compat.prometheus").init(path)
      local hits, depth = metrics:counter("hits", { labels = { "a", "b" } }), metrics:gauge("depth", { labels = { "a" } })
      local requests, labels = prometheus:counter("requests", nil, { "a" }), { "x" }
      local function serve()
        for i = 1, 3000 do hits:inc(1, i % 7, nil) depth:set(i, "x") depth:inc(-1, "x") requests:inc(1, labels) end
      end
      local compiled, _, bytes = require("spec.support.warm_up")(serve)
      print(compiled[serve], bytes)]])
      assert.equal("true\t0\n", output)
    end
  )

  it("works from a finalizer while the Lua state closes, and after loading again", function()
    local output = output_of([[
      local t = declare()
      t:observe(1, "a")
      for _, name in ipairs(require("binwise.keys").names(package.loaded)) do
        if name:find("^binwise") then package.loaded[name] = nil end
      end
      require("binwise.metrics").open(path):histograms()[1]:observe(1, "a")
      last = newproxy(true)
      getmetatable(last).__gc = function() t:observe(1, "b") print(t:snapshot():total()) end]])
    assert.equal("3\n", output)
  end)

  it("counts or drops each value when an allocation fails, and then recovers #glibc", function()
    local failing = h.path("failing.so")
    h.output_of("cc -D_GNU_SOURCE -shared -fPIC spec/support/c/failing.c -o " .. failing)
    local output = output_of(
      [[
      local ffi = require("ffi")
      ffi.cdef("void fail_after(long, long); bool stop_failing(void);")
      local function use()
        local t = declare()
        t:observe(1, "a")
        observed = observed + 1
        t:snapshot()
        open(path):gauge("g"):reset()
        open(path):expose()
        open(path, { read_only = true }):expose(require("binwise.metrics.negotiation").PROTOBUF)
      end
      local ended, errors = processes.shared_numbers(1), processes.shared_numbers(1)
      for successes = 0, math.huge do
        os.remove(path)
        processes.run(function()
          observed = 0
          ffi.C.fail_after(successes, 2 ^ 30)
          local succeeded, problem = pcall(use)
          ended[0] = ffi.C.stop_failing() and 0 or 1
          assert(succeeded or problem:find("binwise%.[%w_.]+: .*memory"), problem)
          errors[0] = errors[0] + (succeeded and 0 or 1)
          use()
          local t = declare()
          assert(t:snapshot():total() + t:dropped().space == observed and t:dropped().space <= 1)
        end)
        if ended[0] == 1 then break end
      end
      print(errors[0] > 10)]],
      "LD_PRELOAD=" .. failing
    )
    assert.equal("true\n", output)
  end)
end)
