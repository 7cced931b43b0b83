-- The pool, in a process that has threads of its own. `scripts/test races` runs calls side by side.
local h = require("spec.support.helpers")

describe("the pool #process", function()
  local cpus = tonumber(h.output_of("nproc"))
  local with_two_cpus = cpus > 1 and it or pending

  with_two_cpus("leaves a caller one pass over its input when it is busy", function()
    local program = h.path("busy_pool")
    h.output_of(
      "cc -D_GNU_SOURCE -Icore -pthread core/base/threads.c core/os/cpus.c spec/support/c/busy_pool.c -o "
        .. program
    )
    assert.matches("^8 items in [2-8]\n8 items in 1\n$", h.output_of(program))
  end)

  with_two_cpus("leaves no thread pinned, whatever earlier callers were", function()
    local output = h.output_of_lua([[
      local ffi, lfs = require("ffi"), require("lfs")
      ffi.cdef("int sched_getaffinity(int, size_t, void *), sched_setaffinity(int, size_t, void *), sched_getcpu(void);")
      local function mask_of(task) return io.open("/proc/self/task/" .. task .. "/status"):read("*a"):match("Cpus_allowed:%s*(%S+)") end
      local x, all, one = bw.random(1):uniform(2e6), ffi.new("uint8_t[128]"), ffi.new("uint8_t[128]")
      local own, cpu = io.open("/proc/self/stat"):read("*n"), ffi.C.sched_getcpu()
      one[math.floor(cpu / 8)] = 2 ^ (cpu % 8)
      ffi.C.sched_getaffinity(0, 128, all)
      local whole = mask_of(own)
      bw.set_threads(4)
      for _, mask in ipairs({ one, all, one, all }) do
        assert(ffi.C.sched_setaffinity(0, 128, mask) == 0 and bw.histogram(x):sum() == 2e6)
        for task in lfs.dir("/proc/self/task") do
          assert(not tonumber(task) or tonumber(task) == own or mask_of(task) == whole)
        end
      end
      print(tonumber(io.open("/proc/self/status"):read("*a"):match("Threads:%s*(%d+)")) >= 4)]])
    assert.equal("true\n", output)
  end)
end)
