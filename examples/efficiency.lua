-- An efficiency curve: the share of events that pass a trigger, against their energy. It is the mean
-- of a flag, so a profile gives it with binomial errors. Give a path to get it as SVG too.
local bw = require("binwise")

local random, events = bw.random(1), 2e4
local energy = random:uniform(events, 0, 80)
local measured = energy + random:normal(events, 0, 6)
local passed = measured:gt(30):logical_and(random:uniform(events):lt(0.95))

local curve = bw.profile(bw.axis.step(5, { label = "energy, GeV" }))
  :fill(energy, { sample = passed })
print(curve)

local turn_on = curve:edges()[curve:means():ge(0.5):argmax() + 1]
local plateau = curve:rebin({ 50, 80 }):means():item()
print(("half efficient from %g GeV, and on the plateau %.2f"):format(turn_on, plateau))

if arg[1] then
  local file = assert(io.open(arg[1], "w"))
  file:write(bw.plot.svg(curve, { title = "Trigger efficiency", ylabel = "efficiency" }))
  file:close()
end
