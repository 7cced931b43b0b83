local lfs = require("lfs")
local exposition = require("spec.support.exposition")
local h = require("spec.support.helpers")
local open = require("binwise.metrics").open

local function one_of_each(metrics)
  local labels = { "id" }
  return {
    metrics:counter("c", { labels = labels }),
    metrics:gauge("g", { labels = labels }),
    metrics:histogram("h", { labels = labels, buckets = { 1, 2 } }),
  }
end

-- Adds to a counter or a gauge, or to the sum of a histogram.
local function add(target, ...) (target.inc or target.observe)(target, ...) end

local function sample_name(metric, id)
  return ('%s%s{id="%s"}'):format(metric.name, metric.kind == "histogram" and "_sum" or "", id)
end

local function exposed(metrics)
  local values = {}
  for sample, value in pairs(exposition.samples(metrics:expose())) do
    values[sample] = (sample:find("^[cg]{") or sample:find("^h_sum")) and value or nil
  end
  return values
end

describe("removing", function()
  it("takes a series out, frees its place, and lets it start again from zero", function()
    for kind = 1, 3 do
      local metrics = open(nil, { max_series = 2 })
      local metric = one_of_each(metrics)[kind]
      local handle = metric:series("a")
      add(handle, 5)
      add(metric, 6, "b")
      metric:remove("a")
      metric:remove("never there")
      add(metric, 7, "c")
      add(handle, 8) -- its room is c's now
      assert.same(
        { [sample_name(metric, "b")] = 6, [sample_name(metric, "c")] = 7 },
        exposed(metrics)
      )
      assert.equal(1, metric:dropped().series)
      metric:reset()
      assert.same({}, exposed(metrics))
      add(handle, 9)
      assert.same({ [sample_name(metric, "a")] = 9 }, exposed(metrics))
    end
  end)

  it("refuses labels that no series could have", function()
    local counter = one_of_each(open())[1]
    h.refuses("c takes 1 label(s)", counter.remove, counter, "a", "b")
    h.refuses("c takes 1 label(s)", counter.remove, counter, { "a" })
    h.refuses("call it with a colon", counter.remove, "a")
  end)

  it("agrees with a table of values, for readers that look often or seldom", function()
    local path, pick, expected, handles = h.path("metrics"), h.picker(1), {}, {}
    local metrics = open(path)
    local all, readers = one_of_each(metrics), {}
    for i = 1, 3 do
      readers[i] = open(path, { read_only = true })
    end
    for step = 1, 20000 do
      local metric, number, amount, choice = pick(all), pick(1, 60), pick(1, 9), pick(1, 300)
      local id = ("x"):rep(number % 4 * 50) .. number
      local name = sample_name(metric, id)
      if choice == 1 then
        metric:reset()
        for sample in pairs(expected) do
          expected[sample] = sample:sub(1, 1) ~= metric.name and expected[sample] or nil
        end
      elseif choice < 120 then
        metric:remove(id)
        expected[name] = nil
      else
        handles[name] = handles[name] or metric:series(id)
        add(choice % 2 == 0 and handles[name] or metric, amount, choice % 2 == 1 and id or nil)
        expected[name] = (expected[name] or 0) + amount
      end
      -- The last reader falls further behind than the file's journal reaches.
      for i, period in ipairs({ 97, 499, 3001 }) do
        if step % period == 0 then assert.same(expected, exposed(readers[i])) end
      end
    end
    assert.same(expected, exposed(metrics))
  end)

  it(
    "keeps the file under 10 MB through a million series, of which 1,000 are alive #slow",
    function()
      local path = h.path("metrics")
      local metrics = open(path, { max_series = 1000 })
      local all = one_of_each(metrics)
      all[4] = metrics:histogram("exponential", { labels = { "id" } })
      local function label(n) return ("x"):rep(n % 200) .. n end
      local early
      for n = 1, 1e6 do
        if n > 1000 then all[n % 4 + 1]:remove(label(n - 1000)) end
        add(all[n % 4 + 1], 1, label(n))
        if n == 2e5 then early = lfs.attributes(path, "size") end
      end
      assert.equal(250, all[4]:snapshot():total())
      assert.equal(0, exposition.total(metrics:expose(), "binwise_dropped_observations_total"))
      assert.equal(early, lfs.attributes(path, "size"))
      assert.is_true(early < 1e7)
    end
  )
end)
