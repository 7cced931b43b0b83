-- The collector is the host's: binwise only steps it, and can be called from its finalizers.
local h = require("spec.support.helpers")

describe("the host's collector #process", function()
  it("stays stopped, even when memory runs out", function()
    local output = h.output_of_lua([[
      local is_finalized = false
      collectgarbage("stop")
      getmetatable(newproxy(true)).__gc = function() is_finalized = true end
      for _ = 1, 20 do bw.zeros(1e6) end
      print(pcall(bw.zeros, 2 ^ 45) or collectgarbage("isrunning"), is_finalized)
      collectgarbage("restart")
      for _ = 1, 20 do bw.zeros(1e6) end
      print(collectgarbage("isrunning"), is_finalized, bw.bytes_in_use() < 8e7)]])
    assert.equal("false\tfalse\ntrue\ttrue\ttrue\n", output)
  end)

  it("gets short steps on a large heap, and they keep up", function()
    local output = h.output_of_lua([[
      local heap = {}
      for i = 1, 1e6 do heap[i] = { i } end
      local heap_bytes, collect, longest, most = 1024 * collectgarbage("count"), collectgarbage, 0, 0
      function collectgarbage(option, kilobytes)
        assert(option == "step" or option == "count" or option == "isrunning", "a full collection")
        longest = math.max(longest, 1024 * (kilobytes or 0))
        return collect(option, kilobytes)
      end
      for i = 1, 4000 do
        bw.zeros(i % 500 == 0 and 1e7 or 2 ^ 17)
        most = math.max(most, bw.bytes_in_use())
      end
      print(longest > 0 and longest < heap_bytes / 8, most < 6 * heap_bytes, #heap)]])
    assert.equal("true\ttrue\t1000000\n", output)
  end)

  it("can run a thousand finalizers that compute", function()
    local output = h.output_of_lua([[
      local x, total, all = bw.ones(1e5), 0, {}
      for i = 1, 1000 do
        all[i] = newproxy(true)
        getmetatable(all[i]).__gc = function() local t = x + 1; total = total + t:sum(); t:release() end
      end
      all = nil
      collectgarbage()
      print(total)]])
    assert.equal("200000000\n", output)
  end)

  it("leaves everything whole for finalizers at exit, whenever they were set", function()
    local script = h.path(
      "exit.lua",
      ([[
      local ffi = require("ffi")
      local bw, t, a
      local function finalize()
        local wrapped = bw.wrap(ffi.new("double[1]", 3), 1, "float64")
        print(t:sum(), a:add(0.5):counts():max(), t:cumsum():argmax(), wrapped[1], bw.read_csv(%q)[1][1])
        a:reset()
      end
      local function proxy(gc) local made = newproxy(true) getmetatable(made).__gc = gc return made end
      early = { proxy(finalize), ffi.gc(ffi.new("char[1]"), finalize) }
      bw = require("binwise")
      t, a = bw.ones(1e5), bw.accumulator(bw.axis.regular(5e6, 0, 1))
      late = { proxy(finalize), ffi.gc(ffi.new("char[1]"), finalize), proxy(function() proxy(finalize) end) }
      local function again() proxy(again) pcall(a.add, a, 2) end -- to the very last round
      again()]]):format(h.path("a.csv", "7\n"))
    )
    assert.equal(("100000\t1\t99999\t3\t7\n"):rep(5), h.output_of("luajit " .. script))
  end)
end)
