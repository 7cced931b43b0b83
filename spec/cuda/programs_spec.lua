-- Expressions and the fills of frames give on a GPU what they give on the CPU, fused or not.
local bw = require("binwise")
local h = require("spec.support.helpers")
local on_both = require("spec.support.on_both")

local axis, T, FLOW = bw.axis, h.T, { flow = true }

local function requests(random, n, put)
  return bw.frame({
    route = bw.categorical(put(random:integers(n, -1, 3, "int32")), { "/a", "/b", "/c" }),
    ms = put((random:integers(n, -8, 900) / 8):cast("float32")),
    status = put(random:integers(n, 2, 6, "int16")),
  })
end

describe("a program #cuda", function()
  it("casts between every pair of dtypes, from and to any layout", function()
    local random, pick = bw.random(1), h.picker(1)
    for _, from in ipairs(h.DTYPES) do
      for _, to in ipairs(h.DTYPES) do
        local x = (random:integers(pick({ 27, { 3, 16 }, { 5, 7 } }), 0, 1000) / 9):cast(from)
        local source, destination = pick(1, 5), pick(1, 5)
        on_both(from .. " to " .. to, function(put)
          local t = h.in_layout(put(x), source)
          return h.in_layout(put(bw.zeros(x:shape(), to)), destination):copy(t),
            bw.lazy(t):cast(to):eval(),
            bw.where(t:gt(50), t, t:select(-1, 1):unsqueeze(-1))
        end)
      end
    end
  end)

  it("gives the CPU's result or error for each operation on each pair of dtypes", function()
    local random = bw.random(4)
    local function values(dtype)
      if not dtype:find("float") then
        local bytes = random:integers(
          19 * #bw.zeros(1, dtype):bytes(),
          0,
          dtype == "bool" and 2 or 256,
          "uint8"
        )
        return bw.from_bytes(bytes:bytes(), dtype)
      end
      local odd = bw.tensor({ 0 / 0, 1 / 0, -1 / 0, 0, -1, 0.5 }):take(random:integers(19, 0, 6))
      return bw.where(random:uniform(19):lt(0.3), odd, random:normal(19, 0, 30)):cast(dtype)
    end
    local formulas = "a+b a-b a*b a/b a%b -a floor_divide(a,b) minimum(a,b) maximum(a,b) a==b a~=b a<b a<=b "
      .. "abs(a) sign(a) floor(a) round(a) sqrt(a) isnan(a) isfinite(a) where(b>3,a,b)"
    for _, first in ipairs(h.DTYPES) do
      for _, second in ipairs(h.DTYPES) do
        local a, b = values(first), values(second)
        for formula in formulas:gmatch("%S+") do
          on_both(("%s of %s and %s"):format(formula, first, second), function(put)
            local e = bw.expr(formula, { a = put(a), b = put(b) })
            return select(2, pcall(e.eval, e))
          end)
        end
      end
    end
  end)

  it("makes a frame's fills of every kind together #races", function()
    on_both("fills", function(put)
      local f, routes = requests(bw.random(2), 70001, put), axis.category({ "/c", "/a" })
      local all = {
        bw.accumulator(axis.regular(50, 0, 100)),
        bw.accumulator(routes, axis.edges({ 0, 1, 10, 99 })),
        bw.accumulator(axis.integer(0, 9)):add(3, 0.5),
        bw.accumulator(axis.regular(9e4, 0, 100)),
        bw.accumulator(axis.category({}, { grow = true })),
        bw.profile(routes),
      }
      local fills = {
        { all[1], "ms", where = "ms > 3" },
        { all[2], "route", "ms * 2", weights = "status" },
        { all[3], "status" },
        { all[1], "ms - 1", weights = "ms" },
        { all[4], "ms" },
        { all[5], "route" },
        { all[6], "route", sample = "ms / status", where = "ms > 0" },
        { all[6], "route", sample = "status", weights = "ms + 1" },
      }
      for _, chosen in ipairs({
        { 7 },
        { 1, 5 },
        { 1, 2, 7, 3, 4 },
        { 8, 2, 5 },
        { 6, 7 },
        { 6, 1 },
      }) do
        for k, number in ipairs(chosen) do
          chosen[k] = fills[number]
        end
        f:where("status < 5"):fill(chosen)
      end
      local found = { all[6]:counts(FLOW), all[6]:means(FLOW), all[6]:stds(FLOW), all[6]:mins() }
      for k = 1, 5 do
        table.insert(found, all[k]:counts(FLOW))
        table.insert(found, all[k]:variances(FLOW))
      end
      return unpack(found)
    end, 1e-12)
  end)

  it("is run one operation at a time if it is past a kernel's limits", function()
    local x = bw.random(3):integers({ 5, 6, 7 }, 0, 9, "int8")
    for name, grow in pairs({
      instructions = function(e, t, k) return e + bw.lazy(t):maximum(k) end,
      views = function(e, t, k) return e + t:flip(k % 3 + 1):slice(1, k % 5 + 1, k % 5 + 1) end,
    }) do
      for _, steps in ipairs({ 2, 3, 4, 11, 12, 13, 14, 15, 16, 30 }) do
        on_both(steps .. " " .. name, function(put)
          local t = put(x)
          local e = bw.lazy(t):cast("float64")
          for k = 1, steps do
            e = grow(e, t, k)
          end
          return e:eval(), e:sum({ where = e:gt(40) }), (bw.histogram(e, { range = { 0, 500 } }))
        end)
      end
    end
    for shared = 10, 15 do
      on_both(shared .. " registers", function(put)
        local t, terms = bw.lazy(put(x)):cast("float32"), {}
        local sum, greatest = t, t
        for k = 1, shared do
          terms[k] = t * k
          sum = sum + terms[k]
        end
        for k = shared, 1, -1 do
          greatest = greatest:maximum(terms[k] - sum)
        end
        return greatest:eval()
      end)
    end
  end)

  it("fails only for a row that its filter has chosen, and then changes nothing", function()
    local k = bw.categorical(T({ 0, 0, 0 }, "int8"), { "a" })
    local f = bw.frame({ x = T({ 1, 2, 300 }), k = k })
    k.codes:set(3, 5)
    local bytes, letters =
      bw.accumulator(axis.integer(0, 3)), bw.accumulator(axis.category({ "a" }))
    local fills = { { bytes, "cast(x, 'uint8')" }, { letters, "k" } }
    f:where("x < 9"):fill(fills)
    h.refuses("300", f.fill, f, fills)
    h.refuses("codes must be from -1 to 0, got 5", f.fill, f, { fills[2] })
    h.same({ 0, 1, 1 }, bytes:counts())
    h.same({ 2 }, letters:counts())
  end)
end)
