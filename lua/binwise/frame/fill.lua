-- f:fill: many accumulators from one pass over a frame.
local categories = require("binwise.expr.categories")
local check = require("binwise.check")
local errors = require("binwise.errors")
local filling = require("binwise.accumulator.filling")
local keys = require("binwise.keys")
local state = require("binwise.accumulator.state")

local fail = errors.fail
local fill = {}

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
local function as_numbers(name, e, is_time)
  if e._read_as and is_time then return e._read_as("time") end
  return (e._read_as or e._with_missing) and categories.as_numbers(name, e) or e
end

local function points_of(view, given)
  check_keys(given)
  local h, columns, options = given[1], {}, {}
  for k, along in ipairs(h._axes) do
    local is_category = along.kind == "category"
    local e = view:over_rows("x", given[k + 1], nil, is_category)
    columns[k] = is_category and (e._with_missing or e) or as_numbers("x", e, along.time)
  end
  for _, key in ipairs({ "weights", "sample" }) do
    options[key] = type(given[key]) ~= "nil" and as_numbers(key, view:over_rows(key, given[key]))
      or nil
  end
  options.where = type(given.where) ~= "nil" and view:narrowed(given.where) or view.where()
  return filling.points(h, columns, options)
end

---@param view binwise.View
---@param fills table[]
---@return binwise.Points[]
function fill.points(view, fills)
  local list = {}
  for k, given in ipairs(fills) do
    local succeeded, points = pcall(points_of, view, given)
    if not succeeded then fail("fill %d: %s", k, errors.reason(points)) end
    list[k] = points
  end
  return list
end

---Fills from batch after batch. If there may be several, it fills copies, which then replace the
---originals, so that an error in any batch changes nothing.
---@param fills table[]
---@param next_points fun(): binwise.Points[]?
---@param is_one_batch boolean
function fill.run(fills, next_points, is_one_batch)
  local filled, copy_of = {}, {}
  for k, given in ipairs(fills) do
    local h = given[1]
    copy_of[h] = copy_of[h] or is_one_batch and h or h:clone()
    filled[k] = copy_of[h]
  end
  for list in next_points do
    filling.fill_all(filled, list)
  end
  for k, given in ipairs(fills) do
    state.replace(given[1], filled[k])
  end
end

return fill
