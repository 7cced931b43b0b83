-- LuaJIT compiles each process differently, so its faults show only in some of many.
local calls = require("spec.support.calls")
local h = require("spec.support.helpers")

describe("compiled code #process", function()
  it("gives what the interpreter gives, for every public call #hot", function()
    local folder = calls.make_folder()
    local seeds = tonumber(os.getenv("BINWISE_HOT_SEEDS")) or math.ceil(#calls.all() / 2)
    local function run(flags)
      return ("for seed in $(seq %d); do luajit %s spec/support/hot_mix.lua %s $seed 2>&1; done"):format(
        seeds,
        flags,
        folder
      )
    end
    local compiled, interpreted = h.path("compiled"), h.path("interpreted")
    h.output_of(("%s >%s & %s >%s; wait"):format(run(""), compiled, run("-joff"), interpreted))
    assert.equal("", (h.shell(("diff %s %s"):format(compiled, interpreted))))
    assert.equal(seeds, select(2, h.read(compiled):gsub("\t%d+\t%d+\n", "")))
  end)

  it(
    "starts at h:add when a handler calls it, for any number of axes and for boxed integers",
    function()
      local output = h.output_of_lua([[
      local along = bw.axis.regular(2, 0, 2)
      for _, point in ipairs({ { 1 }, { 1LL }, { 2LL ^ 60 }, { 1, 1ULL }, { 1, 1, 1, 1, 1 } }) do
        for _, weight in ipairs({ false, 2, 2LL }) do
          local axes, arguments = {}, { unpack(point) }
          for k = 1, #point do axes[k] = along end
          arguments[#point + 1] = weight or nil
          local a, is_compiled, started = bw.accumulator(unpack(axes)), false, nil
          local function watch(event, _, func)
            if event == "start" then started = func end
            is_compiled = is_compiled or event == "stop" and started == a.add
          end
          local function serve() for _ = 1, 2000 do a:add(unpack(arguments)) end end
          jit.off(serve) jit.flush() jit.attach(watch, "trace")
          serve()
          jit.attach(watch)
          collectgarbage("stop")
          local before = bw.bytes_in_use()
          serve()
          assert(is_compiled, #point .. " axes, " .. tostring(point[1]) .. ", " .. tostring(weight))
          assert(bw.bytes_in_use() == before, "it made tensors")
          collectgarbage("restart")
          assert(a:total({ flow = true }) == (weight and 8000 or 4000))
        end
      end
      print("done")]])
      assert.equal("done\n", output)
    end
  )
end)
