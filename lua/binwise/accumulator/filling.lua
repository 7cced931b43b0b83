-- From the arguments of a fill to its points, and filling accumulators with those.
local ffi = require("ffi")
local Levels = require("binwise.expr.levels")
local categorical = require("binwise.categorical")
local check = require("binwise.check")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local handle = require("binwise.handle")
local lazy = require("binwise.expr.lazy")
local memory = require("binwise.memory")
local native = require("binwise.native")
local node = require("binwise.expr.node")
local state = require("binwise.accumulator.state")

local C, fail = native.C, errors.fail
local Axes, Histograms = ffi.typeof("const bw_axis *[?]"), ffi.typeof("bw_hist *[?]")
local filling = {}

-- What an axis is filled with, and any levels that its codes stand for.
local function column(given, along, device)
  local is_category = along.kind == "category"
  if is_category and type(given) == "table" and type(given[1]) == "string" then
    given = categorical.of_strings("x", given)
  end
  if categorical.is_categorical(given) then
    return categorical.codes_on(given, device), Levels.of_list(given.values)
  end
  local is_one_value = check.is_number(given) or type(given) == "boolean"
  if is_one_value or node.is_expr(given) or is_category and type(given) == "string" then
    local e = lazy.expression("x", given, device, is_category)
    return e, e._levels
  end
  return from_lua.argument("x", given, device, is_category)
end

local function check_sample(sample, x)
  if sample._ndim == 0 and node.is_expr(sample) or x._ndim == 0 and node.is_expr(x) then return end
  local wanted, given = table.concat(x:shape(), ","), table.concat(sample:shape(), ",")
  if wanted ~= given then fail("sample must have the shape {%s}, got {%s}", wanted, given) end
end

---@param h binwise.Accumulator
---@param columns any[] one for each axis; this may add to it
---@param options { weights?: any, sample?: any, where?: any }
---@return binwise.Points
function filling.points(h, columns, options)
  local count, is_profile = #h._axes, h._kind == "profile"
  if is_profile == (type(options.sample) == "nil") then
    fail(
      is_profile and "a profile needs a sample, as in p:fill(x, { sample = y })"
        or "only a profile takes a sample"
    )
  end
  columns[count + 1], columns[count + 2] = options.sample or false, options.weights or false
  columns[count + 3] = options.where
  local device, points = categorical.device_in(columns), { dictionaries = {} }
  for k = 1, count do
    local x, levels = column(columns[k], h._axes[k], device)
    points[k], points.dictionaries[k] = x, levels and levels:axis()
  end
  if is_profile then
    points[count + 1] = lazy.optional("sample", options.sample, device)
    check_sample(points[count + 1], points[1])
  end
  points.weights = lazy.optional("weights", options.weights, device)
  points.where = lazy.where(options.where, device)
  return points
end

---Fills each with its own points, in one pass.
---@param accumulators binwise.Accumulator[]
---@param list binwise.Points[]
function filling.fill_all(accumulators, list)
  local pointers = Histograms(#accumulators)
  for k, h in ipairs(accumulators) do
    pointers[k - 1] = h._pointer
  end
  lazy.call(list, function(points) memory.call(C.bw_hist_fill_all, pointers, points, #list) end)
  for _, h in ipairs(accumulators) do
    handle.keep(h)
  end
end

---@param h binwise.Accumulator
---@param points binwise.Points
function filling.fill(h, points)
  for k = 1, #points do
    if lazy.is_needed(points[k], points.weights, points.where) then
      return filling.fill_all({ h }, { points })
    end
  end
  local dictionaries, pointers = points.dictionaries or {}, Axes(#points) --[[@as any]]
  for k = 1, #points do
    if dictionaries[k] then pointers[k - 1] = dictionaries[k]._pointer end
  end
  state.change_by_tensors(h, C.bw_hist_fill_codes, points, pointers, points.weights)
  for k = 1, #points do
    if dictionaries[k] then handle.keep(dictionaries[k]) end
  end
end

return filling
