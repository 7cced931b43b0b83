-- How binwise behaves inside a process: memory, forks, threads and settings.
local h = require("spec.support.helpers")

local PEAK =
  'local function peak_mb() return io.open("/proc/self/status"):read("*a"):match("VmHWM:%s*(%d+)") / 1000 end\n'

describe("a process #process", function()
  it("stays small through 10,000 temporaries of 1 MiB, its own or wrapped", function()
    local output = h.output_of_lua(PEAK .. [[
      local x, ffi = bw.ones(2 ^ 17), require("ffi")
      for i = 1, 10000 do assert((x + i)[1] == i + 1) end
      for _ = 1, 2000 do bw.wrap(ffi.new("double[?]", 2 ^ 17), 2 ^ 17, "float64") end
      for _ = 1, 2e6 do x:flip(1) end
      print(peak_mb())]])
    assert.is_true(tonumber(output) < 200, output)
  end)

  it("copies no input, and keeps scratch within bounds", function()
    local output = h.output_of_lua(PEAK .. [[
      bw.set_threads(7)
      local x, ids = bw.ones(2e7), bw.ones(2e7, "int32")
      local before = peak_mb()
      bw.histogram(x, { bins = 256, weights = ids }) bw.bincount(ids) bw.histogramdd(x:reshape({ -1, 2 }))
      print(peak_mb() - before)]])
    assert.is_true(tonumber(output) < 10, output)
  end)

  it(
    "can fork after a threaded call, and count in the child",
    function()
      assert.equal(
        "child\t1000000\t2\nparent\t1000000\t0\n",
        h.output_of_lua(
          [[
      local ffi = require("ffi")
      ffi.cdef("int fork(void); int wait(int *);")
      bw.set_threads(2)
      local x, status = bw.random(1):uniform(1e6), ffi.new("int[1]")
      bw.histogram(x)
      if ffi.C.fork() == 0 then
        print("child", bw.histogram(x):sum(), io.open("/proc/self/status"):read("*a"):match("Threads:%s*(%d+)"))
        os.exit(0)
      end
      ffi.C.wait(status)
      print("parent", bw.histogram(x):sum(), status[0])]],
          "timeout 20"
        )
      )
    end
  )

  it("can count in two Lua states at once", function()
    local program = h.path("two_states")
    h.output_of(
      "cc spec/support/c/two_states.c -I/usr/include/luajit-2.1 -lluajit-5.1 -pthread -o "
        .. program
    )
    assert.equal(
      "",
      h.output_of(program .. " " .. h.path(
        "count.lua",
        [[
      local bw, number = require("binwise"), ...
      bw.set_threads(3)
      local x = bw.arange(0, 6e5) % (2 + number)
      for _ = 1, 200 do
        assert(bw.bincount(x):eq(6e5 / (2 + number)):min())
        assert(select(2, pcall(bw.histogram, x, { bins = -number })):find("got " .. 0 - number, 1, true))
      end]]
      ))
    )
  end)

  it(
    "goes on, and leaks nothing, when memory runs out",
    function()
      assert.equal(
        "true\t0\t3\n",
        h.output_of_lua(
          [[
      local function settled() collectgarbage() collectgarbage() return bw.bytes_in_use() end
      local x, failures = bw.random(1):uniform({ 1e6, 2 }), 0
      local before = settled()
      for bins = 2e6, 4e7, 3e6 do
        for _, call in ipairs({
          function() return bw.histogram(x, { bins = bins, weights = x, density = true }) end,
          function() return bw.histogramdd(x, { bins = { bw.linspace(0, 1, bins), 1 } }) end,
          function() return bw.bincount({ bins }):cast("float64") + 1 end,
          function() return bw.accumulator(bw.axis.regular(bins, 0, 1, { closed = "right" })):fill(x):add(0, 2) end,
        }) do
          local succeeded, message = pcall(call)
          assert(succeeded or message:find("binwise%.[%w_.]+: out of memory"), message)
          failures = failures + (succeeded and 0 or 1)
        end
      end
      print(failures > 20, settled() - before, bw.histogram({ 1, 2, 3 }):sum())
      assert(x)]],
          "ulimit -v 300000; BINWISE_THREADS=2"
        )
      )
    end
  )

  it("starts no thread at load, and follows its environment", function()
    local report =
      'print(io.open("/proc/self/status"):read("*a"):match("Threads:%s*(%d+)"), bw.threads(), bw.info().isa)'
    assert.equal("1\t5\tscalar\n", h.output_of_lua(report, "BINWISE_THREADS=5 BINWISE_ISA=scalar"))
    local one_cpu = h.read("/proc/self/status"):match("Cpus_allowed_list:%s*(%d+)")
    assert.matches("^1\t1\t", h.output_of_lua(report, "BINWISE_THREADS= taskset -c " .. one_cpu))
    assert.matches(
      'BINWISE_THREADS must be from 1 to 1024, got "many"',
      (select(2, h.shell("BINWISE_THREADS=many binwise info")))
    )
  end)

  it("uses AVX-512 where the CPU has it, unless told not to", function()
    local cpu = h.read("/proc/cpuinfo")
    local has = cpu:find(" avx512_vbmi2") and cpu:find(" avx512_bitalg") and cpu:find(" gfni")
    local script = [[
      local first = bw.info().avx512
      bw.allow_avx512(false)
      local second = bw.info().avx512
      bw.allow_avx512(true)
      print(first, second, bw.info().avx512)]]
    for environment, expected in pairs({
      ["BINWISE_ISA= BINWISE_AVX512="] = "has\tfalse\thas\n",
      ["BINWISE_ISA= BINWISE_AVX512=0"] = "false\tfalse\thas\n",
      ["BINWISE_ISA=scalar BINWISE_AVX512=1"] = "false\tfalse\tfalse\n",
    }) do
      assert.equal(
        (expected:gsub("has", tostring(has ~= nil))),
        h.output_of_lua(script, environment)
      )
    end
    assert.matches(
      'BINWISE_AVX512 must be 0 or 1, got "off"',
      (select(2, h.shell("BINWISE_AVX512=off binwise info")))
    )
  end)

  it("finds its container's CPU quota", function()
    local program = h.path("quota")
    h.output_of(
      "cc -D_GNU_SOURCE -Icore core/os/quota.c spec/support/c/print_quota.c -o " .. program
    )
    local function quota(groups, files)
      local root, steps = h.path("root"), {}
      files["proc/self/cgroup"] = groups
      for name, content in pairs(files) do
        local path = root .. "/" .. name:gsub("^/", "sys/fs/cgroup/")
        steps[#steps + 1] = ("mkdir -p $(dirname %s); echo '%s' >%s;"):format(path, content, path)
      end
      return tonumber(h.output_of(table.concat(steps) .. program .. " " .. root))
    end
    assert.equal(0, quota("0::/", { ["/cpu.max"] = "max 100000" }))
    assert.equal(
      3,
      quota("0::/a/b", { ["/a/cpu.max"] = "250000 100000", ["/a/b/cpu.max"] = "800000 100000" })
    )
    for _, listed in ipairs({ "cpu,cpuacct", "cpuacct,cpu" }) do
      for _, mount in ipairs({ "/cpu,cpuacct", "/cpu", "/" .. listed }) do
        local files =
          { [mount .. "/cpu.cfs_quota_us"] = "200000", [mount .. "/cpu.cfs_period_us"] = "100000" }
        assert.equal(2, quota("5:cpuset:/\n4:" .. listed .. ":/docker/x", files))
      end
    end
  end)

  it("says why there is no GPU, and works without one", function()
    local output = h.output_of_lua(
      'print(bw.cuda.available(), bw.ones(2):sum(), pcall(bw.ones(2).to, bw.ones(2), "cuda"))',
      "CUDA_VISIBLE_DEVICES="
    )
    assert.matches("^false\t2\tfalse\t.*binwise.to: the device cuda:0 is not available: %a", output)
  end)
end)
