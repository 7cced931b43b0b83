-- When a tensor's memory is released, and how it is reused.
local bw = require("binwise")
local ffi = require("ffi")
local h = require("spec.support.helpers")

describe("the collector", function()
  it("releases just the tensors that have gone, in whatever order they go", function()
    local before, pick = h.settled_bytes(), h.picker(1)
    local kept = {}
    for value = 1, 30000 do
      local t = bw.full(3, value)
      kept[pick(1, 3000)] = { value = value, t = pick(1, 2) == 1 and t or t:flip(1) }
    end
    h.settled_bytes()
    for place, entry in pairs(kept) do
      assert(bw.zeros(3):sum() == 0 and entry.t:sum() == 3 * entry.value)
      kept[place] = nil
    end
    assert.equal(before, h.settled_bytes())
  end)

  it("leaves a tensor whole for a finalizer, which may make more", function()
    local before, sums = h.settled_bytes(), {}
    for value = 1, 2000 do
      local t = bw.full(2, value)
      local function finalize() sums[value] = (bw.zeros(2) + t):sum() end
      if value % 2 == 0 then
        getmetatable(newproxy(true)).__gc = finalize
      else
        ffi.gc(ffi.new("char[1]"), finalize)
      end
    end
    h.settled_bytes()
    for value = 1, 2000 do
      assert.equal(2 * value, sums[value])
    end
    assert.equal(before, h.settled_bytes())
  end)

  it("keeps releasing at any pace, and with the compiler off #process", function()
    for _, pace in ipairs({ "0, 1", "0, 1000", "100, 200", "400, 100" }) do
      local output = h.output_of_lua(([[
        local pause, multiplier = %s
        jit.off() collectgarbage("setpause", pause) collectgarbage("setstepmul", multiplier)
        local kept = {}
        for value = 1, 5000 do kept[value %% 1500] = bw.full(2, value) end
        for place, t in pairs(kept) do assert(t[2] %% 1500 == place) kept[place] = nil end
        collectgarbage()
        print(bw.bytes_in_use())]]):format(pace))
      assert.equal("0\n", output, pace)
    end
  end)

  -- A trace's exit can run finalizers between any two instructions. A hook does so at each in turn.
  it("can interrupt the making and releasing of a tensor anywhere #process", function()
    local output = h.output_of_lua([[
      jit.off()
      local kept, interrupted = {}, true
      while interrupted do
        local left = #kept / 2
        interrupted = false
        for _ = 1, 3 do bw.ones(1) end
        local doomed, doomed_too = bw.ones(1), bw.ones(1)
        debug.sethook(function()
          left = left - 1
          if left ~= -1 then return end
          collectgarbage()
          doomed_too:release()
          bw.ones(1):release()
          kept[#kept + 1], interrupted = bw.zeros(1):fill(#kept + 1), true
        end, "", 1)
        local t = bw.zeros(1)
        doomed:release()
        debug.sethook()
        kept[#kept + 1] = t:fill(#kept + 1)
      end
      collectgarbage()
      for place, t in ipairs(kept) do assert(bw.zeros(1):fill(-1) and t[1] == place) end
      print(#kept > 200)
      kept = nil
      collectgarbage()
      print(bw.bytes_in_use())]])
    assert.equal("true\n0\n", output)
  end)

  it("releases everything when a Lua state closes #process", function()
    local output = h.output_of_lua([=[
      local ffi = require("ffi")
      ffi.cdef([[void *luaL_newstate(void); void luaL_openlibs(void *); void lua_close(void *);
        int luaL_loadstring(void *, const char *); int lua_pcall(void *, int, int, int);]])
      local state = ffi.C.luaL_newstate()
      ffi.C.luaL_openlibs(state)
      ffi.C.luaL_loadstring(state, [[
        local bw, ffi = require("binwise"), require("ffi")
        kept = { bw.ones(9):flip(1), bw.from_dlpack(bw.ones(9):to_dlpack()) }
        wrapped = bw.wrap(ffi.new("double[9]"), 9, "float64")
        bw.histogramdd(bw.ones({ 9, 2 }))]])
      print(ffi.C.lua_pcall(state, 0, 0, 0), bw.bytes_in_use() > 0)
      ffi.C.lua_close(state)
      print(bw.bytes_in_use())]=])
    assert.equal("0\ttrue\n0\n", output)
  end)
end)

describe("release #device", function()
  it("gives memory back at once, but leaves views whole", function()
    local before = h.settled_bytes()
    local t = h.T({}):new_zeros(1e5):fill(1)
    local views =
      { t:flip(1), t:to(t:device()), t:transpose(), t:contiguous(), t:reshape(-1), t:squeeze() }
    t:release()
    for _, view in ipairs(views) do
      assert.is_true(view:sum() == 1e5 and bw.bytes_in_use() >= before + 8e5)
      view:release()
      view:release()
    end
    assert.is_true(bw.bytes_in_use() < before + 1e3)
    assert.equal(before, h.settled_bytes())
  end)

  it("makes any later use a clear error", function()
    local t, other = h.T({ 1, 2 }), h.T({ 1, 2 })
    t:release()
    for _, code in ipairs({
      "t:sum()",
      "t:shape()",
      "t:data()",
      "t[1]",
      "#t",
      "-t",
      "t + 1",
      "1 + t",
      "other * t",
      "tostring(t)",
      "bw.tensor(t)",
      "bw.histogram(t)",
      "bw.histogram(other, { bins = t })",
      "bw.histogram(other, { range = t })",
      "bw.bincount({ 0 }, { weights = t })",
      "bw.concat({ other, t })",
      "other:copy(t)",
      "other:fill(t)",
      "bw.accumulator(bw.axis.integer(0, 1)):fill(t)",
      "bw.axis.edges(t)",
      "bw.plot.text(t)",
    }) do
      h.refuses(
        "has been released",
        loadstring("local bw, t, other = ... local _ = " .. code),
        bw,
        t,
        other
      )
    end
    h.refuses("has been released", function() t[1] = 0 end)
    assert.is_true(bw.is_tensor(t))
  end)

  it("frees just its own tensor, however the others come and go", function()
    local before, pick, kept = h.settled_bytes(), h.picker(2), {}
    for value = 1, 30000 do
      local place = pick(1, 3000)
      if kept[place] and pick(1, 2) == 1 then kept[place].t:release() end
      kept[place] = { value = value, t = bw.full(3, value) }
    end
    for place = 1, 3000 do
      assert(
        not kept[place] or bw.zeros(3):sum() == 0 and kept[place].t:sum() == 3 * kept[place].value
      )
      kept[place] = nil
    end
    assert.equal(before, h.settled_bytes())
  end)

  it("lets go an owner that holds its own tensor", function()
    local weak = setmetatable({}, { __mode = "v" })
    local function make(owner)
      weak[1], owner.t = owner, bw.wrap(ffi.new("double[1]"), 1, "float64", { owner = owner })
    end
    make({})
    h.settled_bytes()
    weak[1].t:release()
    h.settled_bytes()
    assert.is_nil(weak[1])
  end)
end)

describe("reused memory", function()
  it("has room for every size, and is cleared for zeros and for counts", function()
    for power = 3, 22 do
      for _, cells in ipairs({ 2 ^ power - 8, 2 ^ power - 7, 2 ^ power, 1.125 * 2 ^ power - 8 }) do
        local function dirty()
          bw.full(cells, -1, "int64")
          collectgarbage()
        end
        dirty()
        assert.equal(0, bw.zeros(cells, "int64"):sum())
        dirty()
        assert.equal(math.min(cells, 1), bw.int_bincount({ 0 }, 0, cells):sum())
        dirty()
        assert.equal(0, bw.bincount({}, { minlength = cells }):sum())
      end
    end
  end)

  it("spares a loop its page faults, and is not hoarded #process", function()
    local output = h.output_of_lua([[
      local function field(name, pattern) return tonumber(io.open("/proc/self/" .. name):read("*a"):match(pattern)) end
      local function faults() return field("stat", "%)" .. (" %S+"):rep(7) .. " (%d+)") end
      local x = bw.ones(10)
      local function loop() for _ = 1, 1000 do bw.histogram(x, { bins = 2 ^ 14 }) end end
      loop()
      local before = faults()
      loop()
      print(faults() - before)
      for length = 1e6, 4e6, 1e5 do bw.ones(length) end
      collectgarbage()
      print(field("status", "VmRSS:%s*(%d+)") / 1000)]])
    local faults, megabytes = output:match("(%S+)\n(%S+)")
    assert.is_true(tonumber(faults) < 2000, output) -- the results span 64,000 pages
    assert.is_true(tonumber(megabytes) < 160, output)
  end)
end)
