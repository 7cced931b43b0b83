-- What the stand-in can watch: waits, launches, streams, contexts and the lives of allocations.
local ffi = require("ffi")
local bw = require("binwise")
local h = require("spec.support.helpers")

if not h.stand_in then return end

local T, stand_in = h.T, h.stand_in
local tally = stand_in.stand_in_watch()
local WATCH = 'local tally = require("spec.support.helpers").stand_in.stand_in_watch()\n'

ffi.cdef([[
int cudaStreamCreateWithFlags(void **stream, unsigned flags);
int cudaStreamSynchronize(void *stream);
int cudaDeviceSynchronize(void);
int cudaSetDevice(int device);
int cuCtxSetCurrent(void *context);
]])

local function new_stream(device)
  local stream = ffi.new("void *[1]")
  stand_in.cudaSetDevice(device or 0)
  stand_in.cudaStreamCreateWithFlags(stream, 1)
  stand_in.cuCtxSetCurrent(nil)
  return stream[0]
end

--- How much each of the named numbers grows during the call.
local function growth(names, call)
  local before, grown = ffi.new("stand_in_tally", tally[0]), {}
  call()
  for name in names:gmatch("%S+") do
    table.insert(grown, tonumber(tally[name] - before[name]))
  end
  return grown
end

describe("a small call #cuda", function()
  local random = bw.random(1)
  local ids, many_ids =
    T(random:integers({ 8192, 8 }, 0, 128)), T(random:integers(2 ^ 16 + 1, 0, 128))
  local x, logits =
    T(random:normal(999):cast("float32")), T(random:normal({ 64, 128 }):cast("float32"))
  local few_ids, range = ids:reshape(-1):slice(1, 1, 999), { -3, 3 }
  local counter = bw.accumulator(bw.axis.regular(9, -3, 3)):fill(x)
  local profile = bw.profile(bw.axis.regular(9, -3, 3)):fill(x, { sample = x })
  local sketch = bw.sketch():fill(x)
  local route = require("examples.route_tokens")
  local long, cut = T(random:normal(9999):cast("float32")), bw.lazy(x):gt(0)
  local letters = bw.categorical(T({ 0, 1, 1 }, "int8"), { "a", "b" })
  local by_letter = bw.accumulator(bw.axis.category({ "b" })):fill(letters)
  local by_id = bw.accumulator(bw.axis.category({ 7, 1 })):fill(few_ids)
  local f, other =
    bw.frame({ x = x, id = few_ids }), bw.accumulator(bw.axis.integer(0, 128)):fill(few_ids)

  -- stylua: ignore
  for _, case in ipairs({
    -- launches other than CUB's, allocations, uploads, waits
    { "int_bincount of 65,536 ids", { 1, 1, 0, 0 }, function() bw.int_bincount(ids, 0, 128) end },
    { "that into int32", { 1, 1, 0, 0 }, function() bw.int_bincount(ids, 0, 128, { dtype = "int32" }) end },
    { "that for each line", { 1, 1, 0, 0 }, function() bw.int_bincount(ids, 0, 128, { dim = 2 }) end },
    { "that with float32 weights", { 2, 2, 0, 0 }, function() bw.int_bincount(few_ids, 0, 128, { weights = x }) end },
    { "bincount", { 2, 2, 0, 1 }, function() bw.bincount(few_ids) end },
    { "histogram with a range", { 2, 2, 0, 0 }, function() bw.histogram(x, { range = range }) end },
    { "histogram without", { 3, 3, 0, 1 }, function() bw.histogram(x) end },
    { "filling an accumulator", { 1, 0, 0, 0 }, function() counter:fill(x) end },
    { "filling a profile", { 5, 4, 0, 0 }, function() profile:fill(x, { sample = x }) end },
    { "filling a sketch", { 3, 3, 1, 1 }, function() sketch:fill(x) end },
    { "filling categories of text again", { 3, 2, 0, 1 }, function() by_letter:fill(letters) end },
    { "filling categories of integers again", { 3, 2, 0, 0 }, function() by_id:fill(few_ids) end },
    { "an expression", { 1, 1, 0, 0 }, function() (bw.lazy(x):exp() * x + 1):eval() end },
    { "its greatest value under a cut", { 2, 2, 0, 1 }, function() bw.lazy(x):exp():max({ where = cut }) end },
    { "a profile of it under a cut", { 16, 9, 3, 0 }, function() profile:fill(x, { sample = bw.lazy(x):exp(), where = cut }) end },
    { "softmax", { 1, 1, 0, 0 }, function() logits:softmax() end },
    { "top-k", { 1, 2, 0, 0 }, function() logits:topk(8) end },
    { "top-k of a long line", { 15, 6, 0, 0 }, function() long:topk(8) end },
    { "sort", { 2, 3, 0, 0 }, function() x:sort() end },
    { "group", { 2, 4, 0, 0 }, function() bw.group(few_ids, 128) end },
    { "quantiles", { 3, 5, 1, 0 }, function() x:quantile({ 0.5, 0.9 }) end },
  }) do
    it("costs no more than it must: " .. case[1], function()
      assert.same(case[2], growth("launches allocations uploads waits", case[3]))
    end)
  end

  it("clears no table that one block counts into", function()
    assert.same({ 0 }, growth("memsets", function() bw.int_bincount(ids, 0, 128) end))
    assert.same({ 1 }, growth("memsets", function() bw.int_bincount(many_ids, 0, 128) end))
  end)

  it("asks nothing about the device, and records no event while there is one thread", function()
    assert.same(
      { 0, 0 },
      growth("attribute_queries event_records", function() counter:fill(x + 1) end)
    )
  end)

  it("sorts nothing for weights, a profile, a scatter, or a few ranks of a long line", function()
    assert.same(
      { 0 },
      growth("cub_launches", function()
        bw.int_bincount(few_ids, 0, 29000, { weights = x:cast("float64") })
        profile:fill(x, { sample = x })
        x:new_zeros(128):scatter_add(few_ids, x, 1)
        return long:topk(8), long:quantile({ 0.5, 0.9 })
      end)
    )
    assert.is_true(growth("cub_launches", function() long:sort() end)[1] > 0)
  end)

  it("makes the fills of a frame in one kernel, with no memory for their columns", function()
    local fills = { { counter, "exp(x)", where = "id > 5" }, { other, "id", where = "x > 0" } }
    local longer = bw.frame({ x = long, id = many_ids:slice(1, 1, #long) })
    for _, frame in ipairs({ f, longer }) do
      -- One kernel counts, and two for each accumulator copy it and add to the copy.
      assert.same(
        { 1 + 2 * 2, 4, 0 },
        growth("launches allocations waits", function() frame:where("x < 1"):fill(fills) end)
      )
    end
  end)

  it("in the routing example waits only to check its three indexes, and for overflow", function()
    assert.same({ 6 }, growth("waits", function() route(logits, 8, 5) end))
  end)
end)

describe("the stand-in #cuda", function()
  it("has the shape that it is asked for, and runs work only when something waits", function()
    local code = WATCH .. "print(tally.multiprocessors, tally.shared_bytes / 1024)"
    assert.equal("40LL\t64LL\n", h.output_of_lua(code, "BINWISE_STAND_IN=T4"))
    assert.equal("3LL\t48LL\n", h.output_of_lua(code, "BINWISE_STAND_IN=3,48"))
    bw.cuda.synchronize()
    local counts = bw.int_bincount(T({ 1 }, "int64"), 0, 2)
    assert.equal(1, tonumber(tally.launches_queued))
    assert.same({ 1, 0 }, { counts[2], tonumber(tally.launches_queued) })
  end)

  it("crashes a host read of device memory", function()
    local script = h.path("peek.lua", 'print(require("binwise").ones(1):to("cuda"):data()[0])')
    assert.equal("139\n", h.output_of("ulimit -c 0; luajit " .. script .. "; echo $?"))
  end)
end)

describe("starting CUDA #cuda", function()
  it("makes a context only on the device that is used", function()
    local code = WATCH .. 'bw.bincount(bw.arange(0, 3):to("cuda:1")):sum() collectgarbage()\n'
    assert.equal("2LL\n", h.output_of_lua(code .. "print(tally.contexts)"))
  end)

  it("is not done by bw.info, which counts the devices that CUDA would see", function()
    local code = WATCH .. "print(bw.info().cuda_devices, tally.driver_started)"
    assert.equal("2\t0LL\n", h.output_of_lua(code, "env -u CUDA_VISIBLE_DEVICES"))
    for _, case in ipairs({
      { "", 0 },
      { "1", 1 },
      { "1,0", 2 },
      { "0,2,1", 1 },
      { "-1", 0 },
      { "0,0", 0 },
      { "GPU-8f", 1 },
    }) do
      assert.equal(case[2] .. "\t0LL\n", h.output_of_lua(code, "CUDA_VISIBLE_DEVICES=" .. case[1]))
    end
  end)
end)

describe("device memory #cuda", function()
  before_each(function()
    h.settled_bytes()
    stand_in.cudaDeviceSynchronize()
  end)

  it("is worked on in the caller's stream, after the earlier work", function()
    local stream, ids = new_stream(), T({ 0 }, "int64") + 1
    bw.cuda.set_stream(stream)
    finally(function() bw.cuda.set_stream(nil) end)
    local counts = bw.int_bincount(ids, 0, 2)
    stand_in.cudaStreamSynchronize(nil)
    assert.equal(1, tonumber(tally.launches_queued))
    h.refuses("invalid stream", bw.cuda.set_stream, new_stream(1))
    bw.cuda.set_stream(nil)
    h.same({ 0, 1 }, counts)
  end)

  it("outlasts the work of another thread, which has ended and destroyed its stream", function()
    assert.equal("1000\n", h.output_of("two_threads owned"))
    assert.equal("1000\n", h.output_of("two_threads borrowed"))
  end)

  it("is finished with before its owner is let go", function()
    local memory, queued_at_release = T({ 1, 1 }, "int64"), nil
    local function count()
      local owner = newproxy(true)
      getmetatable(owner).__gc = function() queued_at_release = tonumber(tally.launches_queued) end
      return bw.int_bincount(
        bw.wrap(memory:data(), 2, "int64", { device = "cuda", owner = owner }),
        0,
        2
      )
    end
    local counts = count()
    assert.same({ 0 }, growth("device_waits", h.settled_bytes))
    assert.equal(0, queued_at_release)
    h.same({ 0, 2 }, counts)
  end)

  it(
    "comes back from DLPack with one wait for many tensors, and is not reused before it",
    function()
      local before = tonumber(tally.bytes_allocated)
      local function lend(count)
        for _ = 1, count do
          local t = T({ 1 })
          local managed = t:to_dlpack()
          t:release()
          bw.from_dlpack(managed):release()
        end
      end
      assert.same({ 1 }, growth("device_waits", function() lend(256) end))
      h.refuses("out of memory", T({}).new_zeros, T({}), 2 ^ 42) -- which frees all that is held
      h.settled_bytes()
      local emptied = tonumber(tally.bytes_allocated)
      assert.is_true(emptied <= before)
      assert.same({ 0, 80 }, growth("device_waits bytes_allocated", function() lend(10) end))
    end
  )

  it("stays in the pool across waits, however much is in use", function()
    local large, ids = T({}):new_zeros(300 * 2 ^ 20, "uint8"), T({ 1 }, "int64")
    bw.cuda.synchronize()
    local function work()
      for _ = 1, 5 do
        bw.int_bincount(ids, 0, 9999):release()
        bw.cuda.synchronize()
      end
    end
    assert.same({ 0 }, growth("pool_shrinks", work))
    large:release()
  end)

  it("stays in the pool after a call that has needed much scratch, but not for ever", function()
    local function use_scratch()
      T({}):new_zeros(600 * 2 ^ 20, "uint8"):release()
      bw.cuda.synchronize()
    end
    use_scratch()
    assert.same({ 0 }, growth("pool_shrinks", use_scratch))
    local function go_on()
      for _ = 1, 2048 do
        T({}):new_zeros(1):release()
      end
      bw.cuda.synchronize()
    end
    assert.same({ 1 }, growth("pool_shrinks", go_on))
  end)

  it("has its garbage collected when it fills up", function()
    stand_in.stand_in_set_capacity(tally.bytes_allocated + 2 ^ 22)
    finally(function() stand_in.stand_in_set_capacity(2 ^ 34) end)
    for _ = 1, 20 do
      assert.equal(0, T({}):new_zeros(2 ^ 17)[-1])
    end
  end)

  it("does not leak when any CUDA call fails, which becomes an error", function()
    local x = T(bw.arange(0, 300))
    local function work()
      local p = bw.profile(bw.axis.category({}, { grow = true }), bw.axis.step(99))
      p:fill(x % 3, x:sort(), { sample = x:masked_select(x:gt(-1)):cumsum() })
      local counts = bw.histogram(p:means():softmax(), { bins = { 0, 0.1, 1 }, density = true })
      counts = counts * bw.bincount(x % 2, { weights = x, where = bw.lazy(x):gt(5) })
      return counts:put_along_axis({ 0 }, 1, 1, "max"):median()
    end
    local function in_use()
      local bytes = h.settled_bytes()
      pcall(x.new_zeros, x, 2 ^ 42) -- which frees all that is held
      return { bytes, tonumber(tally.bytes_allocated) }
    end
    local expected, before, calls = work(), in_use(), 0
    repeat
      stand_in.stand_in_fail_after(calls)
      local succeeded, result = pcall(work)
      local has_failed = stand_in.stand_in_fail_after(-1) == -1
      if succeeded then
        assert.equal(expected, result)
      else
        assert.matches("binwise%.[%w_]+: CUDA could not .*planted failure", result)
      end
      calls = calls + 1
    until not has_failed
    assert.is_true(calls > 200)
    assert.same(before, in_use())
    assert.equal(300, #x)
  end)
end)
