-- Random filters, keys and aggregates for the columns of random_frames.lua. Each has its `text`, the
-- naive code `of` for its value, and the `type` of its result where that is promised.
local naive = require("spec.support.naive_frame")
local random_frames = require("spec.support.random_frames")

local queries = {}

-- Terms

local column = {}
for _, name in ipairs(random_frames.NAMES) do
  local type = random_frames.TYPES[name]
  column[name] = { text = name, type = type, of = function(row) return row[name] end }
end
queries.column = column

-- It is missing where the column is.
local function derived(text, name, compute, type)
  return { text = text, type = type, of = function(row) return row[name] and compute(row[name]) end }
end

local function test(text, holds)
  return { text = text, type = "bool", of = function(row) return holds(row) and 1 or 0 end }
end

local FAILED = test("status >= 500", function(row) return row.status and row.status >= 500 end)

local TESTS = {
  FAILED,
  test("x > 0", function(row) return row.x and row.x > 0 end),
  test("route == '/a'", function(row) return row.route == "/a" end),
  test("route ~= 'z'", function(row) return row.route ~= "z" end),
  test("user < 'u3'", function(row) return row.user and row.user < "u3" end),
  test("ok", function(row) return row.ok == 1 end),
  test("not missing(y)", function(row) return row.y end),
  test("t < '2024-03-01'", function(row) return row.t and row.t < 1709251200 end),
  test("n in (0, 1, 2)", function(row) return row.n == 0 or row.n == 1 or row.n == 2 end),
  test("row % 3 ~= 0", function(row) return row.row % 3 ~= 0 end),
  test("row < 0", function() return false end),
}

function queries.filter(pick)
  local a, b, word = pick(TESTS), pick(TESTS), pick({ "and", "or", "or", "alone" })
  if word == "alone" then return a end
  return test(
    ("(%s) %s (%s)"):format(a.text, word, b.text),
    function(row) return a.of(row) + b.of(row) >= (word == "and" and 2 or 1) end
  )
end

local KEYS = {
  column.route,
  column.user,
  column.status,
  column.n,
  column.id,
  column.ok,
  column.x,
  column.t,
  FAILED,
  derived("n % 7", "n", function(n) return n % 7 end),
  derived("hour(t)", "t", function(t) return math.floor(t / 3600) % 24 end),
  derived("every(t, 'day')", "t", function(t) return t - t % 86400 end, "time"),
  derived("lower(route)", "route", string.lower, "category"),
}

local function some_of(pick, list, count)
  local left, chosen = { unpack(list) }, {}
  for i = 1, count do
    chosen[i] = table.remove(left, pick(1, #left))
  end
  return chosen
end

function queries.keys(pick, count) return some_of(pick, KEYS, count) end

-- Aggregates, whose `of` takes the rows of a group

local function type_of(name, term)
  if name == "count" or name == "distinct" then return "int64" end
  if term.type == "time" then return "time" end
  if name == "sum" and (term.type == "int64" or term.type == "bool") then return "int64" end
  if name ~= "sum" and name ~= "min" and name ~= "max" then return "number" end
  return term == column.id and "int64" or nil
end

local IS_EXACT = { count = true, distinct = true, min = true, max = true }

function queries.aggregate(name, term, q)
  local type = type_of(name, term)
  return {
    text = ("%s(%s%s)"):format(name, term.text, q and ", " .. q or ""),
    type = type,
    is_rounded = not IS_EXACT[name] and type ~= "int64",
    of = function(rows) return naive.aggregate(name, rows, term, q) end,
  }
end

queries.COUNT = { text = "count()", type = "int64", of = function(rows) return #rows end }

local function correlation(x, y)
  return {
    text = ("corr(%s, %s)"):format(x.text, y.text),
    type = "number",
    is_rounded = true,
    of = function(rows) return naive.correlation(rows, x, y) end,
  }
end

local OPERATORS = {
  ["+"] = function(a, b) return a + b end,
  ["-"] = function(a, b) return a - b end,
  ["/"] = function(a, b) return a / b end,
}

local function arithmetic(left, operator, right)
  local function of(rows)
    local a, b = left.of(rows), right.of(rows)
    local value = a and b and OPERATORS[operator](a, b)
    return value == value and value or nil
  end
  return { text = ("%s %s %s"):format(left.text, operator, right.text), is_rounded = true, of = of }
end

local AGGREGATES, aggregate = {}, queries.aggregate

local function offer(names, terms)
  for name in names:gmatch("%a+") do
    for _, term in ipairs(terms) do
      table.insert(AGGREGATES, aggregate(name, term))
    end
  end
end

local SCALED = derived("y * 2 + 1", "y", function(y) return y * 2 + 1 end)
offer("count sum mean std var min max median distinct", { column.x, column.y, column.n })
offer("sum mean max", { column.status, SCALED })
offer("count sum mean distinct", { column.ok, FAILED })
offer("count min max distinct", { column.id, column.t })
offer("mean median", { column.t })
offer("count distinct", { column.route, column.user })
for _, more in ipairs({
  aggregate("quantile", column.x, 0.25),
  aggregate("quantile", column.x, 1),
  aggregate("quantile", column.y, 0.99),
  aggregate("quantile", column.n, 0),
  aggregate("quantile", column.t, 0.9),
  correlation(column.x, column.y),
  correlation(column.n, column.status),
  arithmetic(aggregate("sum", column.n), "/", queries.COUNT),
  arithmetic(aggregate("sum", column.y), "/", aggregate("count", column.x)),
  arithmetic(aggregate("max", column.x), "-", aggregate("min", column.x)),
  arithmetic(aggregate("median", column.y), "+", aggregate("distinct", column.route)),
}) do
  table.insert(AGGREGATES, more)
end

function queries.aggregates(pick, count) return some_of(pick, AGGREGATES, count) end

return queries
