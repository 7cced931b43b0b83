-- Seeded comparisons with the reference, for the axes whose bins are found by arithmetic: float32
-- values on float64 edges, edges that are quotients, and integers with flow.
local bw = require("binwise")
local h = require("spec.support.helpers")
local properties = require("spec.support.properties")
local reference = require("spec.support.reference")

local function check_fill(axis, x, context)
  local edges = bw.accumulator(axis):edges():totable()
  local expected, on_device = reference.zeros(#edges + 2), x:to(h.device)
  for _, value in ipairs(x:totable()) do
    local slot = value ~= value and #expected
      or reference.slot(edges, value, axis.closed, axis.include_end) + 1
    expected[slot] = expected[slot] + 1
  end
  properties.check_everywhere(
    expected,
    context,
    function() return bw.accumulator(axis):fill(on_device):slots().counts end
  )
end

describe("equal bins hold what the reference says #device", function()
  it(
    "next to every edge, NumPy's or decimal, from wide bins to those below a float32's gap",
    function()
      local pick, random = h.picker(41), bw.random(41)
      for case = 1, 150 do
        local unit, bins = 10 ^ pick(0, 7), pick({ 1, 3, 10, 77, 500, 3000 })
        local first = pick({ 0, -1, 7, -370, 12345, -9999999 })
        local lo, hi = first / unit, (first + pick({ 1, 9, bins, 7 * bins, 1e5 })) / unit
        local options = { decimal_edges = case % 3 > 0, include_end = pick({ true, false }) }
        local axis, dtype =
          bw.axis.regular(bins, lo, hi, options),
          pick({ "float32", "float32", "float64", "float16", "int32" })
        local x = properties.values_around(
          random,
          bw.accumulator(axis):edges(),
          pick({ 70, 2500 }),
          dtype,
          pick({ 0.01, 0.9 })
        )
        check_fill(axis, x, "case " .. case)
      end
    end
  )

  it("where such edges are given to a histogram, in either precision", function()
    local pick, random = h.picker(42), bw.random(42)
    for case = 1, 100 do
      local first, bins = pick({ 0, -37, 999, -123456 }), pick({ 1, 2, 10, 41, 256 })
      local edges = (bw.arange(0, bins + 1) * pick({ 1, 3, 25 }) + first) / 10 ^ pick(0, 4)
      if case % 5 == 0 then edges = bw.linspace(edges[1], edges[-1], bins + 1) end
      if case % 7 == 0 then edges:set(-2, (edges[-2] + edges[-1]) / 2) end -- all but one are equal
      edges = edges:cast(pick({ "float32", "float64" }))
      local length, dtype =
        pick({ 100, 256 * math.min(bins, 41) + 9 }), pick({ "float32", "float64", "int64" })
      local x = properties.values_around(random, edges, length, dtype, 0.9)
      properties.check_histogram(x, { bins = edges }, 1, "case " .. case)
    end
  end)

  it("for integers on either side of the axis, out to the ends of their dtype", function()
    local least, greatest = h.int64(-2 ^ 63), -(h.int64(-2 ^ 63) + 1)
    for _, low in ipairs({ 0, 5, -2 ^ 31, 1 - 2 ^ 31, 2 ^ 31 - 9, 2 ^ 31 - 8, 2 ^ 32, -2 ^ 53 }) do
      local near = bw.arange(h.int64(low, -3), h.int64(low, 12))
      local far = bw.tensor({
        least,
        greatest,
        -2 ^ 31,
        2 ^ 31 - 1,
        h.int64(low, 2 ^ 32),
        h.int64(low, 1 - 2 ^ 32),
      })
      local wide = bw.concat({ near, far }):expand({ 40, #near + #far }):reshape(-1)
      for _, x in ipairs({
        wide,
        wide:clamp(-2 ^ 31, 2 ^ 31 - 1):cast("int32"),
        wide:cast("float64"),
      }) do
        check_fill(bw.axis.integer(low, low + 8), x, low .. " in " .. x:dtype())
        if low > -2 ^ 53 then
          check_fill(
            bw.axis.regular(8, low, low + 8, { include_end = false }),
            x,
            low .. ", regular"
          )
        end
      end
    end
  end)
end)
