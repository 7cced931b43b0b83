-- LuaJIT keeps type tags in the payloads of NaNs, so one from elsewhere must never be loaded.
local h = require("spec.support.helpers")

describe("a NaN with a payload #process", function()
  it("reaches Lua as a plain NaN, by every way out", function()
    local script = ([[
      local function is_nan(value) return type(value) == "number" and value ~= value end
      local path, along, checked = %q, bw.axis.regular(1, 0, 1), 0
      for dtype, size in pairs({ float16 = 2, bfloat16 = 2, float32 = 4, float64 = 8 }) do
        for second_byte = 0xf1, 0xff do -- in float64, every type tag
          local t = bw.from_bytes(("\255"):rep(size - 2) .. string.char(second_byte, 255), dtype)
          local a = bw.accumulator(along):fill({ 0 }, { weights = t })
          local p = bw.profile(along):fill({ 0 }, { sample = { 1 }, weights = t })
          local s = bw.sketch():fill({ 1 }, { weights = t })
          bw.save_npy(path, t:cast("float64"))
          for k, value in ipairs({
            t[1], t:get(1), t:item(), t:totable()[1], t:reshape({}):totable(), (t + 1)[1], (-t):abs()[1],
            t:sum(), t:mean(), t:min(), t:max(), t:cumsum()[1], t:sum(1):item(), bw.load_npy(path)[1],
            bw.load_npy(path, { mmap = true }):totable()[1], bw.bincount({ 0 }, { weights = t })[1],
            a:total(), (a:bins()()), a:add(0):add(0, 2):counts()[1], a:variances()[1], a:quantile(0.5),
            bw.accumulator(along):fill({ 0 / 0 }, { weights = t }):nans(), bw.deserialize(a:serialize()):total(),
            p:means()[1], p:sums()[1], p:stds()[1], p:at(1, 0), s:sum(), s:count(), s:slots().sum, s:cdf(1),
            (a * 2):total(), bw.binned_statistic({ 0 }, t, { bins = 1 })[1],
          }) do
            assert(is_nan(value), dtype .. " " .. k)
            checked = checked + 1
          end
          assert(tostring(t):find("{nan}") and tostring(a):find("nan") and bw.plot.svg(a))
        end
      end
      print(checked)]]):format(h.path("nan.npy"))
    assert.equal("1980\n", h.output_of_lua(script))
    assert.equal("1980\n", h.output_of_lua("jit.off()\n" .. script))
  end)
end)
