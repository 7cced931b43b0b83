-- What is particular to a GPU. The specs tagged #device check its results.
local ffi = require("ffi")
local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses = h.T, h.same, h.refuses

ffi.cdef([[
int64_t stand_in_waits(void);
int64_t stand_in_bytes_allocated(void);
void stand_in_set_capacity(int64_t);
void stand_in_fail_after(int64_t);
]])
local library = ffi.load(package.searchpath("binwise.libbinwise", package.cpath))
local is_stand_in = pcall(function() return library.stand_in_waits end)

describe("a GPU #cuda", function()
  it("keeps results on the device, and moves Lua values and edges there", function()
    local x = T({ 1, 2, 2 })
    local counts, edges = bw.histogram(x, { bins = bw.tensor({ 0, 2, 4 }), weights = { 1, 1, 1 } })
    local a = bw.accumulator(bw.axis.integer(0, 3)):fill(x)
    for _, t in ipairs({
      counts,
      edges,
      x + { 1, 2, 3 },
      x:new_zeros(1),
      a:counts(),
      bw.math_int_bincount(x:cast("int32"), 0, 3),
    }) do
      assert.equal("cuda:0", t:device())
    end
    assert.equal("cpu", a:add(1):counts():device())
    assert.equal("float64[3] on cuda:0 {1, 2, 2}", tostring(x))
  end)

  it("refuses tensors from two devices", function()
    refuses("device cuda:0", function() return T({ 1 }) + bw.ones(1) end)
    refuses("weights must be on the device", bw.histogram, T({ 1 }), { weights = bw.ones(1) })
    refuses("cuda:99", T({ 1 }).to, T({ 1 }), "cuda:99")
  end)

  it("refuses by name the calls that it has no kernels for", function()
    local t = T({ 1, 2 })
    for _, name in ipairs({ "sort", "argsort", "topk", "softmax", "quantile", "median" }) do
      refuses("binwise." .. name .. ": ", t[name], t, 1)
      refuses("only on the CPU, got a tensor on cuda:0", t[name], t, 1)
    end
    refuses("only on the CPU", bw.unique, t)
    refuses("only on the CPU", bw.group, t:cast("int32"), 2)
  end)

  it("copies between every pair of devices", function()
    local x = bw.arange(0, 6):flip(1)
    for device = bw.info().cuda_devices - 1, 0, -1 do
      x = x:to("cuda:" .. device) + 0
      same({ 1, 1 }, bw.int_bincount(x, 0, 2))
    end
    same({ 5, 4, 3, 2, 1, 0 }, x:to("cpu"))
  end)

  it("counts from every alignment, with a head and a tail round the 16-byte loads", function()
    for _, dtype in ipairs({
      "uint8",
      "int32",
      "int64",
      "float16",
      "bfloat16",
      "float32",
      "float64",
    }) do
      local x = bw.random(1):integers(dtype == "uint8" and 250000 or 110000, 0, 100, dtype)
      local on_device = x:to("cuda")
      local function count(t)
        return dtype:find("int") and bw.int_bincount(t, 3, 90)
          or bw.histogram(t, { bins = 29, range = { 3, 90 } })
      end
      for _, ends in ipairs({ { 1, -1 }, { 2, 3 }, { 2, -2 }, { 4, 40 }, { 16, -8 } }) do
        same(count(x:slice(1, unpack(ends))):totable(), count(on_device:slice(1, unpack(ends))))
      end
    end
  end)

  it("counts on both sides of each shared-memory limit", function()
    local x = bw.random(2):normal(4e5, 0.5, 0.2, "float32")
    for _, bins in ipairs({ 384, 385, 1816, 1817, 29056, 29057, 58112, 58113 }) do
      local options = { bins = bins, range = { 0, 1 } }
      assert.is_true(
        bw.histogram(x:to("cuda"), options):bytes() == bw.histogram(x, options):bytes()
      )
      h.close(
        bw.histogram(x, { bins = bins, weights = x * x + 0 }),
        bw.histogram(x:to("cuda"), { bins = bins, weights = (x * x):to("cuda") }),
        1e-6
      )
    end
  end)

  it("stays usable after running out of memory", function()
    refuses("out of memory on cuda:0", T({}).new_zeros, T({}), 2 ^ 42)
    assert.equal(3, T({ 1, 2 }):sum())
  end)

  it(
    "serves the command",
    function()
      assert.equal(
        "lo,hi,count\n1,5,4\n5,9,5\n",
        h.output_of("seq 9 | binwise hist - --bins 2 --device cuda --format csv")
      )
    end
  )

  if not is_stand_in then return end

  describe("as the stand-in watches it", function()
    it("is not waited for by int_bincount, or by histogram with a range", function()
      local ids, x = T({ 1, 2 }, "int32"), T({ 1, 2 }, "float32")
      local before = library.stand_in_waits()
      bw.int_bincount(ids, 0, 4)
      bw.histogram(x, { bins = 8, range = { 0, 3 }, weights = x, density = true })
      assert.equal(0, tonumber(library.stand_in_waits() - before))
      bw.bincount(ids)
      assert.is_true(library.stand_in_waits() > before)
    end)

    it("gets its work on the caller's stream", function()
      local stream, ids =
        ffi.new("struct { int device; int64_t submitted; }[2]", { { 0 }, { 1 } }), T({ 1 }, "int64")
      bw.cuda.set_stream(stream)
      bw.int_bincount(ids, 0, 4)
      bw.cuda.synchronize()
      refuses("invalid stream", bw.cuda.set_stream, stream + 1)
      bw.cuda.set_stream(nil)
      local submitted = stream[0].submitted
      bw.int_bincount(ids, 0, 4)
      assert.is_true(submitted >= 5 and stream[0].submitted == submitted)
    end)

    it("has its garbage collected when it fills up", function()
      h.settled_bytes()
      library.stand_in_set_capacity(library.stand_in_bytes_allocated() + 2 ^ 22)
      finally(function() library.stand_in_set_capacity(2 ^ 34) end)
      for _ = 1, 20 do
        assert.equal(0, T({}):new_zeros(2 ^ 17)[-1])
      end
    end)

    it("turns a failure of any CUDA call into an error, and leaks nothing", function()
      local x = T(bw.arange(0, 200))
      local before, failures =
        { h.settled_bytes(), tonumber(library.stand_in_bytes_allocated()) }, 0
      repeat
        library.stand_in_fail_after(failures)
        local succeeded, message = pcall(
          function()
            return bw.histogram(
              x:masked_select(x:gt(3)):cumsum(),
              { bins = { 0, 9, 99 }, density = true }
            )
              :put_along_axis({ 0 }, 1, 1, "max")
              :sum()
          end
        )
        library.stand_in_fail_after(-1)
        if not succeeded then
          assert.matches("binwise%.[%w_]+: CUDA could not .*planted failure", message)
        end
        failures = failures + 1
      until succeeded
      assert.is_true(failures > 50)
      assert.same(before, { h.settled_bytes(), tonumber(library.stand_in_bytes_allocated()) })
      assert.equal(200, #x)
    end)

    it("would crash a host read of its memory", function()
      local script = h.path("peek.lua", 'print(require("binwise").ones(1):to("cuda"):data()[0])')
      assert.equal("139\n", h.output_of("ulimit -c 0; luajit " .. script .. "; echo $?"))
    end)
  end)
end)
