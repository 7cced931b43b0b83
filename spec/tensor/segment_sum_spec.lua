local bw = require("binwise")
local h = require("spec.support.helpers")

local T, same, refuses = h.T, h.same, h.refuses

-- For values [n, k] and ids [n, f] on the CPU.
local function naive(values, ids, groups, rows)
  local sums, listed, named =
    bw.zeros({ ids:shape()[2], groups, values:shape()[2] }):totable(),
    values:cast("float64"):totable(),
    ids:cast("int64"):totable()
  for _, row in ipairs((rows or bw.arange(#ids)):totable()) do
    for column, id in ipairs(named[row + 1]) do
      for j, value in ipairs(sums[column][id + 1] and listed[row + 1] or {}) do
        sums[column][id + 1][j] = sums[column][id + 1][j] + value
      end
    end
  end
  return sums
end

describe("segment_sum #device", function()
  it("leaves out the dimensions that its arguments lack", function()
    local values, ids =
      T({ { 1, 10 }, { 2, 20 }, { 4, 40 } }), T({ { 0, 1 }, { 1, 1 }, { 0, 2 } }, "int8")
    same({ { { 5, 50 }, { 2, 20 } }, { { 0, 0 }, { 3, 30 } } }, bw.segment_sum(values, ids, 2))
    same({ { 5, 50 }, { 2, 20 } }, bw.segment_sum(values, ids:select(2, 1), 2))
    same({ { 5, 2 }, { 0, 3 } }, bw.segment_sum(values:select(2, 1), ids, 2))
    same({ 5, 2, 0 }, bw.segment_sum(values:select(2, 1), { 0, 1, 0 }, 3))
    same({ 8, 2 }, bw.segment_sum(values:select(2, 1), { 0, 1, 0 }, 2, { rows = { 2, 1, 2 } }))
    same({ { 0, 0 } }, bw.segment_sum(values, { 0, 0, 0 }, 1, { rows = {} }))
    assert.same({ 2, 0, 2 }, bw.segment_sum(values, ids, 0):shape())
  end)

  it("equals a plain loop, in each dtype, width and layout", function()
    local random, pick = bw.random(1), h.picker(1)
    for round = 1, 60 do
      local n, groups, dtype = pick({ 1, 17, 300, 1100 }), pick({ 1, 5, 100 }), pick(h.DTYPES)
      local values = random:integers({ n, pick({ 1, 2, 3, 4, 5, 19 }) }, 0, 100):cast(dtype)
      local id_dtype = pick(h.INTEGERS)
      local ids = random:integers(
        { n, pick({ 1, 2, 5 }) },
        id_dtype:find("^u") and 0 or -2,
        groups + 2,
        id_dtype
      )
      local rows = round % 2 == 0 and random:integers(pick(1, 2 * n), 0, n, "int32") or nil
      local found = bw.segment_sum(
        h.laid_out(values, pick(1, 5)),
        h.laid_out(ids, pick(1, 5)),
        groups,
        { rows = rows and h.laid_out(rows, pick(1, 4)) }
      )
      same(
        naive(values, ids, groups, rows),
        found,
        dtype == "float32" and dtype or "float64",
        round
      )
    end
  end)

  it("adds float32 in float64, and keeps NaN to its own group", function()
    local values =
      T({ { 2 ^ 24, 0 / 0 }, { 1, 0 }, { 1, 0 }, { 3, 4 }, { 0 / 0, 0 / 0 } }, "float32")
    same(
      { { 2 ^ 24 + 2, 0 / 0 }, { 3, 4 } },
      bw.segment_sum(values, { 0, 0, 0, 1, -1 }, 2),
      "float32"
    )
  end)

  it("refuses what it cannot add", function()
    local values = T({ 1, 2 })
    refuses("a row for each row of values", bw.segment_sum, values, { 0 }, 1)
    refuses("ids must have an integer", bw.segment_sum, values, values, 1)
    refuses("values must have one or two dimensions", bw.segment_sum, T(1), { 0 }, 1)
    refuses("groups must not be negative", bw.segment_sum, values, { 0, 0 }, -1)
    refuses("past the limit", bw.segment_sum, values:expand({ 2, 2 }), { 0, 0 }, 2 ^ 28)
    refuses(
      "rows must be at least 0 and below the length 2, got 2",
      bw.segment_sum,
      values,
      { 0, 0 },
      1,
      { rows = { 2 } }
    )
    refuses(
      "nonzero gives the offsets",
      bw.segment_sum,
      values,
      { 0, 0 },
      1,
      { rows = values:gt(1) }
    )
  end)
end)

describe("segment_sum of many rows", function()
  -- Between them they have many slices, stripes of columns, and stripes of groups.
  for _, case in ipairs({
    { 2, 9, 256 },
    { 3, 8, 20000 },
    { 2, 3, 20000 },
    { 21, 1, 50 },
    { 21, 1, 20000 },
    { 4, 1, 20000 },
  }) do
    local width, columns, groups = unpack(case)
    it(("has the same bits in every setting: %s"):format(h.show(case)), function()
      local random, n = bw.random(2), 250000
      local values = random:normal({ n, width })
      local ids = random:integers({ n, columns }, 0, groups, groups == 256 and "uint8" or "int32")
      for _, rows in ipairs({ bw.arange(n), random:permutation(n) }) do
        local options = { rows = rows[1] > 0 and rows or nil }
        local sums = bw.segment_sum(values, ids, groups, options)
        for column = 1, columns do
          local index = ids:slice(2, column, column)
          assert.is_true(
            sums[column]:allclose(
              bw.zeros({ groups, width }):scatter_add(index, values, 1),
              { rtol = 0, atol = 1e-10 }
            )
          )
        end
        h.in_every_setting(
          function(setting)
            assert.is_true(sums:eq(bw.segment_sum(values, ids, groups, options)):all(), setting)
          end
        )
      end
    end)
  end
end)
