-- Sorting, selecting and reducing give on a GPU what they give on the CPU.
local bw = require("binwise")
local h = require("spec.support.helpers")
local naive = require("spec.support.naive_sort")
local on_both = require("spec.support.on_both")
local route = require("examples.route_tokens")

local nan, inf = 0 / 0, math.huge
local LEAST, GREATEST = h.int64(-2 ^ 63), h.int64(-2 ^ 63, -1)

-- Random bits reach every key of a dtype. The rest are ties and corners.
local function values(random, shape, dtype)
  local count = bw.zeros(shape):numel()
  local bits = random:integers(count * #bw.zeros(1, dtype):bytes(), 0, 256, "uint8")
  local any = bw.from_bytes(bits:bytes(), dtype, shape)
  local odd = dtype:find("float") and { nan, -nan, inf, -inf, 0, -1 / inf, 1 }
    or dtype == "int64" and { LEAST, GREATEST, -1, 0 }
    or { 0, 1 }
  odd = bw.tensor(odd, dtype):take(random:integers(shape, 0, #odd))
  return bw.where(random:uniform(shape):lt(0.3), odd, any)
end

describe("sorting #cuda", function()
  for number, dtype in ipairs(h.DTYPES) do
    it(
      "orders short and long lines of " .. dtype .. (dtype == "float32" and " #races" or ""),
      function()
        local random, pick = bw.random(number), h.picker(number)
        for _, shape in ipairs({
          { 1 },
          { 90, 7 },
          { 17, 256 },
          { 257, 3 },
          { 2, 300, 2 },
          { 3000 },
        }) do
          local x = values(random, shape, dtype)
          for dim = 1, #shape do
            local descending, k = pick({ false, true }), pick(0, shape[dim])
            local options = { method = pick(naive.METHODS), skip_nan = pick(1, 3) > 1 }
            on_both(h.show(shape) .. " along " .. dim, function(put)
              local t = put(x)
              local sorted = t:sort(dim, { descending = descending })
              return sorted,
                1 / sorted, -- which tells the zeros apart
                t:argsort(dim, { descending = descending }),
                t:quantile({ 0, 0.3, 0.5, 1 }, dim, options),
                t:topk(k, dim, { largest = descending })
            end)
          end
          on_both("unique " .. h.show(shape), function(put) return bw.unique(put(x)) end)
        end
      end
    )
  end

  for number, dtype in ipairs(h.DTYPES) do
    it(
      "selects a few ranks of very long lines of " .. dtype .. (dtype == "int8" and " #races" or ""),
      function()
        local random, pick = bw.random(number), h.picker(number)
        for _, shape in ipairs({ { 70001 }, { 3, 16400 } }) do
          local any, few = values(random, shape, dtype), random:integers(shape, 0, 3):cast(dtype)
          for _, x in ipairs({ any, few, bw.where(any:isnan(), few, any) }) do
            local k, largest = pick({ 1, 2, 255, 500 }), pick({ false, true })
            local options = { method = pick(naive.METHODS), skip_nan = pick(1, 3) > 1 }
            on_both(
              h.show(shape),
              function(put)
                return put(x):quantile({ 0, 0.3, 0.5, 1 }, -1, options),
                  put(x):topk(k, -1, { largest = largest })
              end
            )
          end
        end
      end
    )
  end

  it("takes more lines than the chip has room for blocks", function()
    local random = bw.random(19)
    local long, short = random:normal({ 1100, 130 }), random:normal({ 9000, 3 })
    on_both("many lines", function(put) return put(short):softmax(), put(long):topk(3) end, 1e-14)
  end)

  it("groups ids, with those outside last", function()
    local random, pick = bw.random(20), h.picker(20)
    for _, dtype in ipairs({ "bool", unpack(h.INTEGERS) }) do
      for _, groups in ipairs({ 0, 1, 128, 256, 7e4 }) do
        local ids =
          bw.concat({ values(random, pick(1, 900), dtype), random:integers(9, 0, 2):cast(dtype) })
        on_both(dtype .. " in " .. groups, function(put) return bw.group(put(ids), groups) end)
      end
    end
  end)

  it("takes a softmax of lines of any length #races", function()
    local random = bw.random(21)
    for _, case in ipairs({ { "float16", 1e-3 }, { "float32", 1e-6 }, { "float64", 1e-14 } }) do
      for _, shape in ipairs({ { 9, 1 }, { 40, 128 }, { 5, 129 }, { 5, 4500 } }) do
        local x = (random:integers(shape, 0, 256) / 64 + 20):cast(case[1])
        x:set(1, 1, nan):set(2, -1, inf):set(3, 1, -inf)[4]:fill(-inf)
        on_both(h.show(shape), function(put) return put(x):softmax() end, case[2])
      end
    end
  end)

  it("runs the routing example", function()
    local logits = bw.random(22):integers({ 700, 16 }, -64, 64):cast("float32") / 16
    on_both("routing", function(put)
      local routed = route(put(logits), 2, 80)
      return routed.tokens, routed.gates, routed.load, routed.loss
    end, 1e-6)
  end)
end)

describe("reducing and selecting a whole tensor #cuda", function()
  it("finds an extreme wherever it lies among the vectors", function()
    for _, dtype in ipairs(h.DTYPES) do
      for _, at in ipairs({ 1, 2, 16, 17, 40000, 69999, 70000 }) do
        local high, low =
          bw.zeros(70001, dtype):set(at + 1, 1), bw.ones(70001, dtype):set(at + 1, 0)
        on_both(
          dtype .. " at " .. at,
          function(put) return put(high):slice(1, 2, -1):max(), put(low):slice(1, 2, -1):min() end
        )
      end
    end
  end)

  it("takes each dtype and layout", function()
    local random, pick = bw.random(23), h.picker(23)
    for _, dtype in ipairs(h.DTYPES) do
      for layout = 1, 5 do
        local shape = pick({ { 1 }, { 33 }, { 31, 9 }, { 1000 } })
        local any, small = values(random, shape, dtype), random:integers(shape, 0, 2):cast(dtype)
        local numbers = bw.where(any:isnan(), small, any)
        on_both(dtype .. " in layout " .. layout, function(put)
          local x, y, z =
            h.in_layout(put(any), layout),
            h.in_layout(put(numbers), layout),
            h.in_layout(put(small), layout)
          return x:min(),
            x:max(),
            y:min(),
            y:max(),
            y:argmax(),
            z:sum(),
            z:mean(),
            x:nonzero(),
            y:masked_select(z:gt(0))
        end)
      end
    end
  end)
end)
