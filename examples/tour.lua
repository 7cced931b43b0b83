-- A first look: a histogram in one call, and an accumulator.
local bw = require("binwise")

local info = bw.info()
print(("binwise %s: %s kernels on %d threads\n"):format(info.version, info.isa, info.threads))

local random = bw.random(1)
local counts, edges =
  bw.histogram(random:normal(1e7, 0, 1, "float32"), { bins = 12, range = { -3, 3 } })
print(bw.plot.text(counts, edges, { title = "ten million normal values" }) .. "\n")

local latency = bw.accumulator(bw.axis.log(10, 0.01, 1000, { label = "latency in ms" }))
latency:fill(random:normal(1e6, 1, 0.9):exp())
print(latency)
print(("median %.1f ms"):format(latency:quantile(0.5)))
