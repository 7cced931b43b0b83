-- f:fill: many accumulators from one pass over a frame.
local categories = require("binwise.expr.categories")
local check = require("binwise.check")
local errors = require("binwise.errors")
local filling = require("binwise.accumulator.filling")
local keys = require("binwise.keys")
local pass = require("binwise.frame.pass")
local state = require("binwise.accumulator.state")

local fail = errors.fail

local FILL_KEYS = { weights = true, sample = true, where = true }

local function check_keys(given)
  if type(given) ~= "table" or not state.is_accumulator(given[1]) then
    fail("it must be {accumulator, x, ...}, with the accumulator first")
  end
  local axes = #given[1]._axes
  for _, key in ipairs(keys.of(given)) do
    local is_position = check.is_whole(key) and key >= 1 and key <= axes + 1
    if not (is_position or FILL_KEYS[key]) then
      fail(
        "it takes a column for each of %d axes, weights, sample and where; got the key %s",
        axes,
        errors.show(key)
      )
    end
  end
end

-- A file's column is read as whatever it is used for.
local function as_numbers(view, name, given, is_time)
  local e = view:bare_column(given) and view:numbers(name, given, is_time and "time" or "number")
    or view:over_rows(name, given)
  if e._read_as and is_time then return e._read_as("time") end
  return (e._read_as or e._with_missing) and categories.as_numbers(name, e) or e
end

local function points_of(view, given)
  check_keys(given)
  local h, columns, options = given[1], {}, {}
  for k, along in ipairs(h._axes) do
    local e = along.kind == "category" and view:over_rows("x", given[k + 1], nil, true)
    columns[k] = e and (e._with_missing or e) or as_numbers(view, "x", given[k + 1], along.time)
  end
  for _, key in ipairs({ "weights", "sample" }) do
    options[key] = type(given[key]) ~= "nil" and as_numbers(view, key, given[key]) or nil
  end
  options.where = type(given.where) ~= "nil" and view:narrowed(given.where) or view.where()
  return filling.points(h, columns, options)
end

local function points_of_all(view, fills)
  local list = {}
  for k, given in ipairs(fills) do
    local succeeded, points = pcall(points_of, view, given)
    if not succeeded then fail("fill %d: %s", k, errors.reason(points)) end
    list[k] = points
  end
  return list
end

---From files it fills copies, which then replace the originals, so that an error in any batch
---changes nothing. Under MPI those start empty, so that what the originals hold counts once.
---@param f binwise.Frame
---@param fills table[]
local function fill(f, fills)
  local _, next_points = pass.start(f, function(view) return points_of_all(view, fills) end)
  local ranks, filled, originals, copy_of = pass.ranks_of(f), {}, {}, {}
  for k, given in ipairs(fills) do
    local h = given[1]
    originals[#originals + 1] = not copy_of[h] and h or nil
    copy_of[h] = copy_of[h] or not f._files and h or ranks.mpi and h:clone():reset() or h:clone()
    filled[k] = copy_of[h]
  end
  for list in next_points do
    filling.fill_all(filled, list)
  end
  pass.finish(f)
  for _, h in ipairs(ranks.mpi and originals or {}) do
    copy_of[h] = h:clone():merge(ranks:sum(copy_of[h]))
  end
  for _, h in ipairs(originals) do
    state.replace(h, copy_of[h])
  end
end

return fill
