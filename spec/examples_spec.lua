local bw = require("binwise")
local h = require("spec.support.helpers")
local safetensors = require("spec.support.safetensors")

local EXPECTED = {
  tour = "1000000 counted, 0 outside, 0 missing",
  expert_load = "The kernel and the composed fallback agree on 32768 routings",
  route_tokens = "chosen 1456 times\n2060 of 131072 choices are dropped\nthe balance loss is 1.0255",
  boosted_trees = "accuracy on new rows: 0.9[78]",
  k_means = "these sizes:%s+int64%[5%] {4000, 4000, 4000, 4000, 4000}",
  mean_per_bin = "%[0.75, +1%] +0.77%d+ ± 0.000%d+ .*median in the last bin: 0.76",
  efficiency = "half efficient from 30 GeV, and on the plateau 0.95",
  confusion_matrix = "accuracy 0.8%d",
  dimuon = "%d+ of 2000000 events pass the cuts.*near the peak is 91.2 GeV",
  equalise = "before: 100 to 139\nafter:  0 to 255",
  calibrate_int8 = "largest 60.0, threshold [3-5]%.%d",
}

describe("the example", function()
  for name, pattern in pairs(EXPECTED) do
    it(
      name,
      function() assert.matches(pattern, h.output_of("luajit examples/" .. name .. ".lua")) end
    )
  end

  it("slow_requests", function()
    local line = ("luajit examples/make_requests.lua LOG && luajit examples/slow_requests.lua LOG"):gsub(
      "LOG",
      h.path("log.csv")
    )
    assert.matches(
      "route +hour +n +p99\n/search +1%d +%d+ +%d+.*the slowest requests\n\n +time +method",
      h.output_of(line)
    )
  end)

  it("calibrate_channels", function()
    -- The 99.9th percentile of a row is its second largest size, so its outlier is clipped.
    local row = bw.concat({ bw.full(1000, 127), { -1e4 } })
    local tensors = { bias = row, ["layer.weight"] = bw.stack({ row, row / 4 }):cast("bfloat16") }
    local path = h.path("model.safetensors", safetensors.of(tensors))
    assert.matches(
      "^layer.weight: 2 scales from 0.25 to 1, error 9%d.%d%d%%\n$",
      h.output_of("luajit examples/calibrate_channels.lua " .. path)
    )
  end)

  it("boosted_trees predicts the scores that it has trained", function()
    local boosting, x = require("examples.boosted_trees"), bw.random(1):normal({ 3000, 3 })
    local trees, scores = boosting.train(x, x:sum(2):gt(0), 3, 4, 0.5)
    assert.is_true(boosting.predict(trees, x):allclose(scores, { rtol = 1e-12 }))
  end)

  it("byte_entropy", function()
    local output = h.output_of("luajit examples/byte_entropy.lua " .. h.path("bytes", "aabc"))
    assert.matches("4 bytes, 1.500000 bits of entropy a byte.*0x61 +2\n", output)
  end)
end)
