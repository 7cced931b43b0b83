-- Axes that grow a little at a time, into the room that their table keeps.
local bw = require("binwise")
local h = require("spec.support.helpers")

local axis = bw.axis

local function users() return axis.category({}, { grow = true }) end
local function hundred() return axis.regular(100, 0, 1) end

describe("growing by one bin at a time", function()
  -- A table that is copied for each bin would change the bytes in use each time.
  local function copies_in(count, change)
    local copies, bytes = 0, h.settled_bytes()
    for i = 1, count do
      change(i)
      if i % 20 == 0 then
        local now = h.settled_bytes()
        copies, bytes = copies + (now - bytes > 10000 and 1 or 0), now
      end
    end
    return copies
  end

  it("copies the table ever more rarely, however the points come", function()
    for _, case in ipairs({
      { users(), hundred(), function(a, i) a:add("u" .. i, 0.5) end },
      { hundred(), users(), function(a, i) a:add(0.5, "u" .. i) end },
      { hundred(), users(), function(a, i) a:fill({ 0.5 }, { "u" .. i }) end },
      { axis.step(1), hundred(), function(a, i) a:add(i % 2 == 0 and i or -i, 0.5) end },
      {
        users(),
        hundred(),
        function(a, i) a:merge(bw.accumulator(users(), hundred()):add(i, 0.5)) end,
      },
    }) do
      local a = bw.accumulator(case[1], case[2])
      assert.is_true(copies_in(800, function(i) case[3](a, i) end) < 20)
      assert.equal(800, a:total())
    end
  end)
end)

describe("any mix of small and large changes #device", function()
  local KINDS = {
    { users, function(pick, reach) return pick(0, reach) end },
    {
      function() return axis.step(0.5) end,
      function(pick, reach)
        return pick(1, 9) > 1 and pick(-reach, reach) / 4 or pick({ 0 / 0, math.huge, -math.huge })
      end,
    },
    {
      function() return axis.exponential({ scale = 2, max_bins = 20 }) end,
      function(pick, reach) return pick(-1, 3) * 1.1 ^ pick(-reach, reach) end,
    },
    { function() return axis.regular(30, 0, 30) end, function(pick) return pick(-1, 31) end },
  }

  it("gives what one fill gives, and leaves clones alone", function()
    local pick = h.picker(5)
    for case = 1, 40 do
      local kinds = { pick(KINDS), pick(KINDS), case % 3 == 0 and KINDS[1] or nil }
      local is_profile = case % 2 == 0
      local function new()
        local axes = {}
        for k, kind in ipairs(kinds) do
          axes[k] = kind[1]()
        end
        return (is_profile and bw.profile or bw.accumulator)(unpack(axes))
      end
      local function fill(a, columns, device)
        local given = {}
        for k, kind in ipairs(kinds) do
          given[k] = bw.tensor(columns[k], kind == KINDS[1] and "int64" or "float64"):to(device)
        end
        given[#given + 1] = is_profile and { sample = columns[#kinds + 1] } or nil
        return a:fill(unpack(given))
      end

      local a, all, clone, cloned = new(), { {}, {}, {}, {} }, nil, nil
      for reach = 1, 40 do
        local way, columns = pick({ "add", "add", "fill", "merge" }), { {}, {}, {}, {} }
        local point = {}
        for i = 1, way == "add" and 1 or pick({ 1, 2, 2, 300 }) do
          for k = 1, #kinds + (is_profile and 1 or 0) do
            point[k] = kinds[k] and kinds[k][2](pick, reach) or pick(0, 9)
            columns[k][i], all[k][#all[k] + 1] = point[k], point[k]
          end
        end
        local device = reach % 8 == 0 and h.device or "cpu"
        if way == "add" then a:add(unpack(point)) end
        if way == "fill" then fill(a, columns, device) end
        if way == "merge" then a:merge(fill(new(), columns, device)) end
        if reach == 20 then
          clone, cloned = a:clone(), a:slots().counts:bytes()
        end
      end
      local expected, found = fill(new(), all, "cpu"):slots(), a:slots()
      for _, field in ipairs(is_profile and { "counts", "sums", "maxs" } or { "counts" }) do
        assert.same(expected[field]:shape(), found[field]:shape())
        assert.is_true(expected[field]:eq(found[field]:to("cpu")):all(), case .. field)
      end
      assert.equal(cloned, clone:slots().counts:bytes())
    end
  end)

  it("changes nothing when one axis could grow in place and another cannot grow", function()
    local p = bw.profile(users(), axis.step(1))
    for i = 1, 50 do
      p:add("u" .. i, i % 7 == 0 and math.huge or i, 1)
    end
    local before = p:serialize()
    h.refuses("limit", p.add, p, "new", 1e12, 1)
    h.refuses("limit", p.fill, p, { "new" }, { 1e12 }, { sample = { 1 } })
    h.refuses("sample", p.add, p, "new", 51, "text")
    assert.equal(before, p:serialize())
  end)
end)
