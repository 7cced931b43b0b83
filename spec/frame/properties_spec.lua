-- Random questions to random frames, in memory and in files, get the answers of naive code.
local bw = require("binwise")
local frames = require("spec.support.frames")
local h = require("spec.support.helpers")
local naive = require("spec.support.naive_frame")
local queries = require("spec.support.random_queries")
local random_frames = require("spec.support.random_frames")

local ROUNDS = tonumber(os.getenv("BINWISE_FUZZ_ROUNDS")) or 100
local column = queries.column

-- Most are around one block. The long ones have several batches, and slices for the threads.
local LENGTHS, LONG = { 0, 1, 2, 5, 37, 300, 1024, 2051 }, 200003

local function on_threads(count, body)
  local before = bw.info().threads
  bw.set_threads(count)
  local succeeded, result = pcall(body)
  bw.set_threads(before)
  if not succeeded then error(result, 0) end
  return result
end

local function texts_of(terms)
  local texts = {}
  for k, term in ipairs(terms) do
    texts[k] = term.text
  end
  return texts
end

-- Comparing

-- With 0 and 1 for bools, and false where a value is missing.
local function plain_values(collected)
  local is_bool = bw.is_tensor(collected) and collected:dtype() == "bool"
  local values = frames.listed(is_bool and collected:cast("uint8") or collected)
  for i, value in ipairs(values) do
    if value ~= value then values[i] = false end
  end
  return values
end

local function agree(expected, found, is_rounded)
  if not (expected and found) then return not (expected or found) end
  -- Lua would round a boxed integer's neighbour to it, or cut a fraction off to compare with it.
  if type(expected) ~= type(found) then return h.show(expected) == h.show(found) end
  if expected == found then return true end
  if not is_rounded then return false end
  return math.abs(found - expected) <= 1e-12 * math.max(math.abs(found), 100)
end

-- The frame has a row for each of `sources`, and a column of each term's values for them.
local function check(f, sources, terms, context)
  local names, types, collected = f:names(), f:types(), f:collect()
  assert.same(texts_of(terms), names, context)
  for k, term in ipairs(terms) do
    local values, place = plain_values(collected[names[k]]), context .. ": " .. names[k]
    assert.equal(#sources, #values, place)
    assert.equal(term.type or types[k], types[k], place)
    for i, source in ipairs(sources) do
      local expected = term.of(source)
      if not agree(expected, values[i], term.is_rounded) then
        error(("%s is %s in row %d, not %s"):format(place, h.show(values[i]), i, h.show(expected)))
      end
    end
  end
end

-- A key's value for a group. In memory an integer has the type "number" unless it is int64.
local function of_group(key)
  local type = (key.type ~= "int64" or key == column.id) and key.type or nil
  return { text = key.text, type = type, of = function(rows) return key.of(rows[1]) end }
end

local function check_agg(f, rows, keys, aggregates, context)
  local terms, by = {}, texts_of(keys)
  for k, key in ipairs(keys) do
    terms[k] = of_group(key)
  end
  table.move(aggregates, 1, #aggregates, #terms + 1, terms)
  context = ("%s, by %s"):format(context, table.concat(by, "; "))
  local answer = f:agg(texts_of(aggregates), { by = #by > 0 and by or nil })
  check(answer, naive.groups(rows, keys), terms, context)
end

-- Rounds

local function filtered(pick, f, rows, context)
  for _ = 1, pick({ 0, 0, 1, 1, 2 }) do
    local filter = queries.filter(pick)
    f, rows = f:where(filter.text), naive.where(rows, filter)
    context = context .. ", where " .. filter.text
  end
  return f, rows, context
end

local function each_round(seed, rounds, body)
  local pick = h.picker(seed)
  for round = 1, rounds do
    local length, is_file = pick(LENGTHS), round % 2 == 0
    local f, rows = random_frames.new(pick, length, pick({ 2, 30, 5000 }), is_file)
    local context = ("round %d, %d rows in %s"):format(round, length, is_file and "CSV" or "memory")
    on_threads(pick({ 1, 2, 7 }), function() body(pick, filtered(pick, f, rows, context)) end)
  end
end

local function first(count, rows) return table.move(rows, 1, math.min(count, #rows), 1, {}) end

describe("agg", function()
  it("gives what naive code does, for any filters, keys and aggregates", function()
    each_round(1, ROUNDS, function(pick, f, rows, context)
      for _ = 1, 2 do
        local keys = queries.keys(pick, pick({ 0, 1, 1, 2, 3, 4 }))
        check_agg(f, rows, keys, queries.aggregates(pick, pick(1, 6)), context)
      end
    end)
  end)

  it("sums integers past 2^53 exactly", function()
    local pick, sum = h.picker(2), queries.aggregate("sum", column.id)
    for round = 1, 12 do
      local f, rows = random_frames.new(pick, 300, 30, round % 2 == 0)
      check_agg(f, rows, queries.keys(pick, round % 3), { sum }, "round " .. round)
    end
  end)
end)

describe("sort and head", function()
  local function all_columns()
    local terms = {}
    for k, name in ipairs(random_frames.NAMES) do
      terms[k] = { text = name, of = column[name].of }
    end
    return terms
  end

  it("keep rows whole, ties in order and missing values last", function()
    each_round(3, ROUNDS / 2, function(pick, f, rows, context)
      local key, descending = queries.keys(pick, 1)[1], pick(0, 1) == 1
      local count = pick({ 0, 1, 10, 1000 })
      f = f:select(unpack(random_frames.NAMES))
      check(f:head(count), first(count, rows), all_columns(), context .. ", head " .. count)

      context = ("%s, sorted by %s%s"):format(context, key.text, descending and " downwards" or "")
      f, rows =
        f:sort(key.text, { descending = descending }), naive.sorted(rows, { key }, descending)
      check(f, rows, all_columns(), context)
      check(f:head(count), first(count, rows), all_columns(), context .. ", head " .. count)
    end)
  end)

  it("find the largest groups", function()
    each_round(4, ROUNDS / 5, function(pick, f, rows, context)
      local key = queries.keys(pick, 1)[1]
      local top = f:agg({ "count()" }, { by = { key.text } }):sort("count()", { descending = true })
      local groups = naive.sorted(naive.groups(rows, { key }), { queries.COUNT }, true)
      check(top:head(3), first(3, groups), { of_group(key), queries.COUNT }, context)
    end)
  end)
end)

for _, place in ipairs({ "memory", "CSV" }) do
  describe("a long frame in " .. place, function()
    local f, rows
    lazy_setup(function()
      f, rows = random_frames.new(h.picker(5), LONG, 40000, place == "CSV", 5)
    end)
    -- busted keeps every spec's variables, and these rows would slow each later collection.
    lazy_teardown(function()
      f, rows = nil, nil
    end)

    it("is aggregated in few groups and in many", function()
      local aggregate = queries.aggregate
      local aggregates = {
        queries.COUNT,
        aggregate("sum", column.n),
        aggregate("std", column.y),
        aggregate("max", column.id),
        aggregate("median", column.x),
        aggregate("distinct", column.route),
      }
      check_agg(f, rows, { column.status }, aggregates, place)
      check_agg(f, rows, { column.ok, column.user }, aggregates, place)
    end)

    it("gives its first rows in order", function()
      local top = f:sort("x", { descending = true }):head(50):select("row", "user")
      local high = naive.where(rows, { of = function(row) return (row.x or 0) > 4900 and 1 end })
      local expected = first(50, naive.sorted(high, { column.x }, true))
      check(top, expected, { column.row, column.user }, place)
    end)

    it("has sums with the same bits on any number of threads", function()
      local sums = { "sum(y)", "mean(y)", "var(y)", "corr(y, n)" }
      local function bits(by)
        local answer, parts = f:where("row % 7 ~= 0"):agg(sums, { by = by }):collect(), {}
        for k, name in ipairs(sums) do
          parts[k] = answer[name]:bytes()
        end
        return table.concat(parts)
      end
      for _, by in ipairs({ {}, { "route" }, { "status", "user" } }) do
        local on_one = on_threads(1, function() return bits(by) end)
        for _, threads in ipairs({ 2, 3, 7 }) do
          local is_same = on_one == on_threads(threads, function() return bits(by) end)
          assert.is_true(is_same, ("by %s on %d threads"):format(h.show(by), threads))
        end
      end
    end)
  end)
end
