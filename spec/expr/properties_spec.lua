-- Random expressions give what the same calls give on tensors, and `where` what a selected copy does.
local bw = require("binwise")
local h = require("spec.support.helpers")
local expressions = require("spec.support.random_expressions")

local NAMES, bits = { "a", "b", "c", "d" }, expressions.bits
local ON_CPU = h.device == "cpu"
local ROUNDS = tonumber(os.getenv("BINWISE_FUZZ_ROUNDS")) or ON_CPU and 150 or 40

-- Most are around one block. A few have several batches, and slices for the threads.
local SHAPES =
  { {}, { 0 }, { 1 }, { 37 }, { 1024 }, { 2051 }, { 3, 700 }, { 41, 1, 9 }, { 2, 0, 3 } }
local LONG = ON_CPU and { { 140001 }, { 7, 20011 } } or { { 9001 } }

local function variables_for(pick, random, shape, broadcasts)
  local tensors, lazies = {}, {}
  for k, name in ipairs(NAMES) do
    local own = broadcasts and k > 1 and pick({ shape, shape, { shape[#shape] }, {} }) or shape
    tensors[name] = expressions.tensor(pick, random, own)
    lazies[name] = bw.lazy(tensors[name])
  end
  return tensors, lazies
end

local function in_some_setting(pick, body)
  local kernels, best = pick(h.KERNELS), bw.info()
  if ON_CPU and kernels.can_run then
    h.apply({ isa = kernels.isa, avx512 = kernels.avx512, threads = pick({ 1, 2, 7 }) })
  end
  local succeeded, problem = pcall(body)
  h.apply(best)
  if not succeeded then error(problem, 0) end
end

local function each_round(seed, broadcasts, body)
  local pick, random = h.picker(seed), bw.random(seed)
  for round = 1, ROUNDS do
    local shape = pick(round % 25 == 0 and LONG or SHAPES)
    local tensors, lazies = variables_for(pick, random, shape, broadcasts)
    in_some_setting(pick, function() body(pick, tensors, lazies, round) end)
  end
end

-- A formula that has a value, and that value.
local function working_formula(pick, tensors)
  local formulas = expressions.formulas(pick, NAMES, 6)
  for k = #formulas, 1, -1 do
    local succeeded, value = pcall(formulas[k].apply, tensors)
    if succeeded then return formulas[k], value end
  end
end

local function outcome(call, ...)
  local succeeded, result = pcall(call, ...)
  if not succeeded then assert.is_true(h.is_clear_error(result), result) end
  if not succeeded then return "an error" end
  return result
end

local function assert_near(want, got, scale, context)
  if h.show(want) == h.show(got) then return end
  assert.is_true(
    type(want) == "number" and math.abs(got - want) <= 1e-12 * scale,
    ("%s: %s, not %s"):format(context, h.show(got), h.show(want))
  )
end

describe("a random expression #device", function()
  it("has the dtype, shape, bits and errors of the same calls on tensors", function()
    local compared, refused = 0, 0
    each_round(1, true, function(pick, tensors, lazies)
      local formulas = expressions.formulas(pick, NAMES, 10)
      for k = #formulas - 3, #formulas do
        local formula = formulas[k]
        local want = outcome(function() return bits(formula.apply(tensors)) end)
        local by_calls = outcome(function() return bits(formula.apply(lazies):eval()) end)
        local by_text = outcome(function() return bits(bw.expr(formula.text, tensors):eval()) end)
        -- An expression with no elements computes nothing, not even an operand that has some.
        local is_vacuous = want == "an error" and by_calls:find("[{,]0[,}]")
        assert.is_true(
          by_calls == by_text and (want == by_calls or is_vacuous ~= nil and is_vacuous ~= false),
          formula.text
        )
        compared, refused = compared + 1, refused + (want == "an error" and 1 or 0)
      end
    end)
    assert.is_true(refused > compared / 50 and refused < compared / 2)
  end)

  it("reduces as the chosen values do", function()
    each_round(2, false, function(pick, tensors, lazies, round)
      local formula, value = working_formula(pick, tensors)
      local mask = round % 3 > 0 and lazies.b:gt(pick({ -9, 0, 3, 99 })) or nil
      local chosen = mask and value:masked_select(mask) or value:reshape(value:numel())
      local e, options = formula.apply(lazies), { where = mask }
      local sizes = bw.where(chosen:isfinite(), chosen:cast("float64"):abs(), 0)
      local size = #sizes > 0 and sizes:max() or 0
      for name in ("sum mean min max any all std median"):gmatch("%S+") do
        local want, got = outcome(chosen[name], chosen), outcome(e[name], e, options)
        assert_near(
          want,
          got,
          size * (name == "sum" and #chosen or 1),
          name .. " of " .. formula.text
        )
      end
      for _, name in ipairs({ "argmin", "argmax" }) do
        local want = outcome(chosen[name], chosen)
        if mask and want ~= "an error" then want = mask:nonzero()[want + 1] end
        assert.equal(want, outcome(e[name], e, options), name .. " of " .. formula.text)
      end
    end)
  end)

  it("is counted as the chosen points are", function()
    each_round(3, false, function(pick, tensors, lazies, round)
      local formula, value = working_formula(pick, tensors)
      local mask = lazies.b:gt(pick({ -9, 0, 3, 99 }))
      -- Whole weights add up exactly, in any order.
      local weights = round % 2 == 0 and lazies.c:gt(1) * 2 + lazies.d:lt(0) or nil
      local other = lazies.d:isnan():cast("uint8") + lazies.c:gt(2)
      local function compare(name, count)
        local function all_of(first, second) return bits(first) .. bits(second or first) end
        local want = outcome(function()
          local chosen = weights and weights:masked_select(mask)
          return all_of(
            count(value:masked_select(mask), other:masked_select(mask), { weights = chosen })
          )
        end)
        local got = outcome(
          function()
            return all_of(count(formula.apply(lazies), other, { weights = weights, where = mask }))
          end
        )
        assert.is_true(want == got, name .. " of " .. formula.text)
      end

      compare("histogram", function(x, _, options) return bw.histogram(x, options) end)
      compare("histogram with edges", function(x, _, options)
        options.bins = { -5, 0, 0.5, 1, 7 }
        return bw.histogram(x, options)
      end)
      compare("int_bincount", function(x, _, options) return bw.int_bincount(x, -3, 9, options) end)
      compare("histogramdd", function(x, y, options)
        options.bins, options.range = { 7, 3 }, { { -4, 9 }, false }
        return (bw.histogramdd({ x, y }, options))
      end)
      compare("binned_statistic", function(x, y, options)
        local statistic = ({ "count", "sum", "max", "median" })[round % 4 + 1]
        return bw.binned_statistic(
          x,
          y,
          { statistic = statistic, range = { -4, 9 }, where = options.where }
        )
      end)
      compare("fill", function(x, y, options)
        local a = bw.accumulator(bw.axis.regular(9, -3, 6), bw.axis.category({}, { grow = true }))
        return a:fill(x, y, options):counts({ flow = true }), bw.tensor(a:categories(2))
      end)
      compare("a sketch", function(x, _, options)
        local sketch = bw.sketch({ relative_error = 0.1 }):fill(x, options)
        return sketch:counts(), bw.tensor({ sketch:max(), sketch:nans() })
      end)
    end)
  end)
end)
