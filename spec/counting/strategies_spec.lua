-- Every strategy of the CPU, forced on every workload that it says it serves.
local bw = require("binwise")
local h = require("spec.support.helpers")
local properties = require("spec.support.properties")
local reference = require("spec.support.reference")
local statistics = require("spec.support.statistics")
local strategies = require("spec.support.strategies")

local random = bw.random(31)
local workloads = {}

local function add_workload(name, expected, count)
  table.insert(
    workloads,
    { name = name, expected = bw.tensor(expected):reshape(-1), count = count }
  )
end

local function around(edges, length, dtype)
  return properties.values_around(random, edges, length, dtype, 0.05)
end

local function add_histogram(length, dtype, bins, weighted)
  local options = { bins = bins, range = { -3, 90 } }
  local edges = bw.histogram_bin_edges(bw.zeros(0, dtype), options)
  local x = around(edges, length, dtype)
  options.weights = weighted and properties.exact_weights(random, length) or nil
  add_workload(
    ("%d %s in %d bins"):format(length, dtype, bins),
    reference.histogram(x:totable(), edges:totable(), weighted and options.weights:totable()),
    function() return (bw.histogram(x, options)) end
  )
end

local function add_lines(shape, dim, dtype)
  local x, expected = around(bw.tensor({ 0, 20 }), shape[1] * shape[2], dtype):reshape(shape), {}
  for i, line in ipairs((dim == 1 and x:transpose() or x):totable()) do
    expected[i] = reference.int_bincount(line, 0, 20)
  end
  local name = ("%s %s along %d"):format(h.show(shape), dtype, dim)
  add_workload(name, expected, function() return bw.int_bincount(x, 0, 20, { dim = dim }) end)
end

local function add_accumulator(length, dtype, axis, weighted)
  local edges = bw.accumulator(axis):edges()
  local x, list = around(edges, length, dtype), edges:totable()
  local weights = weighted and properties.exact_weights(random, length) or nil
  local sums, squares = reference.zeros(#list + 2), reference.zeros(#list + 2)
  local listed_weights = weights and weights:totable()
  for i, value in ipairs(x:totable()) do
    local slot = value ~= value and #sums
      or reference.slot(list, value, axis.closed, axis.include_end) + 1
    local weight = weights and listed_weights[i] or 1
    sums[slot], squares[slot] = sums[slot] + weight, squares[slot] + weight ^ 2
  end
  add_workload(
    ("%d %s on a %s axis"):format(length, dtype, axis.kind),
    { sums, squares },
    function()
      local slots = bw.accumulator(axis):fill(x, { weights = weights }):slots()
      return bw.concat({
        slots.counts:cast("float64"),
        slots.variances or slots.counts:cast("float64"),
      })
    end
  )
end

local function add_profile(length, dtype)
  local along = bw.axis.regular(48, -3.7, 4.1)
  local edges = bw.accumulator(along):edges()
  local x, list = around(edges, length, dtype), edges:totable()
  local y, cells = properties.exact_weights(random, length):cast(dtype):flip(1), x:totable()
  for i, value in ipairs(cells) do
    cells[i] = reference.slot(list, value)
  end
  local expected = statistics.profile(48, cells, y:totable())
  add_workload(
    ("%d %s in a profile"):format(length, dtype),
    { expected.counts, expected.sums },
    function()
      local p = bw.profile(along):fill(x, { sample = y })
      return bw.concat({ p:counts():cast("float64"), p:sums() })
    end
  )
end

-- The last length is enough for two threads.
for _, length in ipairs({ 5, 333, 2 ^ 18 + 77 }) do
  add_histogram(length, "float32", 40)
  add_histogram(length, "float64", 3000)
  add_histogram(length, "float64", 9, true)
  add_histogram(length, "int8", 30)
  add_accumulator(length, "float32", bw.axis.regular(48, -3.7, 4.1))
  add_accumulator(length, "float64", bw.axis.log(575, 1, 1e4, { closed = "right" }))
  add_accumulator(length, "int16", bw.axis.integer(-5, 570))
  add_accumulator(length, "int64", bw.axis.integer(-5, 7))
  add_accumulator(length, "float64", bw.axis.regular(1500, 0, 1), true)
  add_profile(length, "float32")
  add_profile(length, "float64")
end
for _, dtype in ipairs({ "float32", "float64" }) do
  local edges = bw.histogram_bin_edges(bw.zeros(0, dtype), { bins = 5, range = { -3, 90 } })
  local x, y = around(edges, 9001, dtype), around(edges, 9001, dtype)
  local points, list = bw.stack({ x, y }, 2), edges:totable()
  for _, weights in ipairs({ false, properties.exact_weights(random, #x):cast(dtype) }) do
    local options = { bins = 5, range = { { -3, 90 }, { -3, 90 } }, weights = weights or nil }
    add_workload(
      "points of two " .. dtype,
      reference.histogramdd(
        { x:totable(), y:totable() },
        { list, list },
        weights and weights:totable()
      ),
      function() return (bw.histogramdd(points, options)) end
    )
  end
end
add_lines({ 18, 100 }, 2, "int32")
add_lines({ 5, 300 }, 2, "int64")
add_lines({ 5000, 3 }, 1, "uint8")
add_lines({ 50, 1025 }, 1, "int8")
add_lines({ 300, 5 }, 1, "uint16")

local rare_id = random:integers(2 ^ 17, 0, 30, "int32"):set(7, 45):set(9, 45)
for _, ids in ipairs({ rare_id, rare_id:cast("uint16") }) do
  local expected = reference.int_bincount(ids:totable(), 0, 46)
  add_workload("a rare " .. ids:dtype(), expected, function() return bw.bincount(ids) end)
end

local LACKING = {
  scalar = {
    fused = true,
    pairs = true,
    popcount = true,
    ["fused lines"] = true,
    ["one stream"] = true,
  },
  avx2 = { popcount = true, ["one stream"] = true },
  avx512 = {},
}

local function check_strategy(name, setting)
  local served = 0
  for _, workload in ipairs(workloads) do
    local counts = strategies.forcing(name, workload.count):reshape(-1)
    assert.equal(#workload.expected, #counts, workload.name)
    assert.equal(0, counts:ne(workload.expected):sum(), workload.name .. ", " .. setting)
    served = served + (strategies.latest() == name and 1 or 0)
  end
  assert.is_true(served >= (name == "generic" and #workloads or 1), "it served " .. served)
end

for _, kernels in ipairs(h.KERNELS) do
  local it = kernels.can_run and it or pending

  describe(("with the %s kernels, the strategy"):format(kernels.name), function()
    for _, name in ipairs(strategies.names) do
      if not LACKING[kernels.name][name] then
        it(name .. " equals the reference", function()
          h.with_kernels(kernels, function(setting) check_strategy(name, setting) end)
        end)
      end
    end

    it("for a fill tells a lone NaN from underflow, wherever it lies", function()
      local length = 2 * 2048 + 101
      h.with_kernels(kernels, function(setting)
        for _, name in ipairs(strategies.names) do
          for _, dtype in ipairs({ "float32", "float64" }) do
            for _, position in ipairs({ 1, 1024, 1025, 2048, 2049, 4146, 4147, 4148, length }) do
              local x = bw.full(length, 0.5, dtype):set(7, -1):set(position, 0 / 0)
              local filled = bw.accumulator(bw.axis.regular(1, 0, 1))
              strategies.forcing(name, function() return filled:fill(x) end)
              local context = table.concat({ name, dtype, position, setting }, ", ")
              assert.same({ 1, length - 2, 0, 1 }, filled:slots().counts:totable(), context)
            end
          end
        end
      end)
    end)

    it("for a fill is that of the plain call", function()
      local x = random:uniform(1e6, 0, 200)
      h.with_kernels(kernels, function(setting)
        for _, dtype in ipairs({ "float32", "float64", "uint8", "int32", "int64" }) do
          local values, is_float = x:cast(dtype), dtype:find("float")
          bw.accumulator(is_float and bw.axis.regular(200, 0, 200) or bw.axis.integer(0, 200))
            :fill(values)
          local for_fill = strategies.latest()
          local _ = is_float and bw.histogram(values, { bins = 200 })
            or bw.int_bincount(values, 0, 200)
          assert.equal(strategies.latest(), for_fill, dtype .. ", " .. setting)
        end
      end)
    end)
  end)
end

local with_avx512 = h.can_run("avx512") and it or pending

with_avx512("weights give the same bits in one stream as otherwise", function()
  local x, weights = random:normal(2 ^ 19 + 5), random:normal(2 ^ 19 + 5)
  for _, bins in ipairs({ 9, 3000 }) do
    local function count() return bw.histogram(x, { bins = bins, weights = weights }):bytes() end
    assert.is_true(strategies.forcing("weighted", count) == strategies.forcing("one stream", count))
    assert.equal("one stream", strategies.latest())
  end
end)

-- Whether "one stream" is chosen depends on the CPU's model.
describe("a typical call gets the strategy", function()
  local x = random:uniform(2 ^ 20, 0, 1, "float32")
  local before = bw.info()
  after_each(function() h.apply(before) end)

  for _, case in ipairs({
    { "generic", "scalar", x:slice(1, 1, 100), {} },
    { "striped", "scalar", x, { bins = 2 ^ 20, weights = x } },
    { "weighted", "scalar", x, { weights = x } },
    { "increments", "scalar", x, {} },
    { "byte counters", "scalar", x, { bins = 2 ^ 19 } },
    { "patterns", "scalar", (x * 200):cast("uint8"), {} },
    { "fused", "avx2", x, { bins = 1000 } },
    { "pairs", "avx2", x, {} },
    { "fused lines", "avx2", x:reshape({ -1, 256 }), { dim = 2 } },
    { "popcount", "avx512", x, { bins = 256 } },
  }) do
    local name, kernels, values, options = unpack(case)
    local it = h.can_run(kernels) and it or pending
    it(name, function()
      h.apply({
        isa = kernels == "scalar" and "scalar" or "avx2",
        avx512 = kernels == "avx512",
        threads = 2,
      })
      bw.histogram(values, options)
      assert.equal(name, strategies.latest())
    end)
  end
end)
