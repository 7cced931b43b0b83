-- An analysis of pairs of muons: cuts, derived columns, and 37 histograms that one pass fills.
local bw = require("binwise")

local EVENTS, Z_MASS, Z_WIDTH = 2e6, 91.19, 2.5
local random = bw.random(1)

-- Simulated events, in GeV. In a third of them the muons come from a Z boson, and so leave back to
-- back, with the momenta that its mass allows.
local simulated = bw.frame({
  is_z = random:uniform(EVENTS):lt(1 / 3),
  quantile = random:uniform(EVENTS, -0.499, 0.499),
  eta1 = random:normal(EVENTS, 0, 1.4),
  eta2 = random:normal(EVENTS, 0, 1.4),
  phi1 = random:uniform(EVENTS, -math.pi, math.pi),
  any_phi = random:uniform(EVENTS, -math.pi, math.pi),
  soft1 = random:uniform(EVENTS),
  soft2 = random:uniform(EVENTS),
})
  :with("z_mass", "peak + width / 2 * tan(pi * quantile)", { peak = Z_MASS, width = Z_WIDTH })
  :with("z_pt", "z_mass / sqrt(2 * (cosh(eta1 - eta2) + 1))")
  :with("pt1", "where(is_z, z_pt, 3 - 18 * log(soft1))")
  :with("pt2", "where(is_z, z_pt, 3 - 12 * log(soft2))")
  :with("phi2", "where(is_z, phi1 - sign(phi1) * pi, any_phi)")
local events = bw.frame(simulated:select("pt1", "pt2", "eta1", "eta2", "phi1", "phi2"):collect())

-- Nothing is computed here. The mass will be found only for the events that pass the cuts.
local pairs_of_muons = events
  :where("pt1 > 20 and pt2 > 15 and abs(eta1) < 2.4 and abs(eta2) < 2.4")
  :with("mass", "sqrt(2 * pt1 * pt2 * (cosh(eta1 - eta2) - cos(phi1 - phi2)))")
  :with("region", "where(maximum(abs(eta1), abs(eta2)) < 1.2, 'barrel', 'endcap')")

-- Each quantity is filled with a weight for the detector's efficiency, and with its variations.
local AXES = {
  { "mass", bw.axis.regular(30, 60, 120) },
  { "pt1", bw.axis.regular(50, 0, 100) },
  { "pt2", bw.axis.regular(50, 0, 100) },
  { "eta1", bw.axis.regular(48, -2.4, 2.4) },
  { "eta2", bw.axis.regular(48, -2.4, 2.4) },
  { "abs(eta1 - eta2)", bw.axis.regular(48, 0, 4.8) },
  { "pt1 * cos(phi1) + pt2 * cos(phi2)", bw.axis.regular(50, -100, 100) },
}
local WEIGHTS = { "0.97", "0.95", "0.99", "0.97 - 0.01 * abs(eta1)", "0.97 + 0.01 * abs(eta1)" }

local fills = {}
for _, quantity in ipairs(AXES) do
  for _, weights in ipairs(WEIGHTS) do
    table.insert(fills, { bw.accumulator(quantity[2]), quantity[1], weights = weights })
  end
end
local by_region = bw.accumulator(bw.axis.category({ "barrel", "endcap" }), AXES[1][2])
local near_peak = bw.profile(bw.axis.regular(1, -2.4, 2.4))
table.insert(fills, { by_region, "region", "mass" })
table.insert(fills, { near_peak, "eta1", sample = "mass", where = "abs(mass - 91) < 5" })
pairs_of_muons:fill(fills)

print(fills[1][1])
print(("%d of %d events pass the cuts"):format(pairs_of_muons:count(), events:count()))
print(
  ("%.0f%% of those drawn are in the barrel"):format(
    100 * by_region:at(1, "barrel"):total() / by_region:total()
  )
)
print(("the mean mass near the peak is %.1f GeV"):format(near_peak:means()[1]))
