-- LuaJIT compiles each process differently, so its faults show only in some of many.
local calls = require("spec.support.calls")
local h = require("spec.support.helpers")

describe("compiled code #process", function()
  it("gives what the interpreter gives, for every public call #hot", function()
    local folder = calls.make_folder()
    local seeds = tonumber(os.getenv("BINWISE_HOT_SEEDS")) or #calls.all()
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

  it("is watched for `next` by a check that can see it", function()
    for _, loop in ipairs({ "for _ in pairs(t) do end", "local _ = next(t)" }) do
      local code = 'require("spec.support.watch_next") local t = { a = 1 } for _ = 1, 500 do %s end'
      assert.matches("compiled next at script.lua:2", h.output_of_lua(code:format(loop)))
    end
  end)

  it("survives call sites that see tables with different keys #hot", function()
    local script = h.path(
      "varied.lua",
      [[
      if arg[1] == "1" then require("spec.support.watch_next") end
      local bw = require("binwise")
      local x, h = bw.arange(0, 4), bw.accumulator(bw.axis.regular(2, 0, 4)):fill({ -1, 1 })
      local FLOW = { {}, { flow = true }, { flow = false } }
      local BINS = { { bins = 2 }, { bins = 2, range = { 0, 4 } }, { bins = 3, weights = x } }
      local SHAPES = { { 4 }, { 2, 2 }, { [1] = 1, [2] = 4, [3] = 1 }, { 2, 2, side = 1 } }
      local labels, sum = {}, 0
      for i = 1, 500 do
        local k = bit.band(i, 3) + 1
        labels[1] = tostring(i + 1)
        sum = sum + #bw.histogram(x, BINS[k]) + h:counts(FLOW[k]):sum()
        sum = sum + (pcall(x.reshape, x, SHAPES[k]) and 1 or 0)
      end
      print(sum)]]
    )
    local runs = tonumber(os.getenv("BINWISE_HOT_RUNS")) or 200
    local output =
      h.shell(("for run in $(seq %d); do luajit %s $run 2>&1; done"):format(runs, script))
    assert.equal(("%d\n"):format(125 * (17 + 5 + 3)):rep(runs), output)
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
