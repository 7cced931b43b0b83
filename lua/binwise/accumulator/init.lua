-- bw.accumulator, bw.profile and bw.sketch, with their methods made public.
local axis = require("binwise.accumulator.axis")
local categorical = require("binwise.categorical")
local check = require("binwise.check")
local constructors = require("binwise.accumulator.axis_constructors")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local state = require("binwise.accumulator.state")

local fail, show = errors.fail, errors.show

for _, methods in ipairs({ "fill", "read", "contents", "derive", "statistics", "uhi.write" }) do
  require("binwise.accumulator." .. methods)
end
errors.publish_methods(state.Accumulator, "an accumulator", state.is_accumulator)
require("binwise.accumulator.add") -- after the others: it is public without a wrapper

state.metatable.__tostring = errors.public("tostring", function(h)
  if #h._axes <= 2 then return require("binwise.plot").text(h) end
  local shape = table.concat(h:counts():shape(), " x ")
  return ("accumulator of %s bins, total %s"):format(shape, errors.show(h:total()))
end)

---@class binwise.accumulator
local bw = {}

local function listed(...)
  local axes = {}
  for k = 1, select("#", ...) do
    axes[k] = select(k, ...) or false
  end
  return axes
end

---An empty histogram for data that arrives in pieces.
---@param ... binwise.Axis
---@return binwise.Accumulator
function bw.accumulator(...) return state.new(listed(...), "histogram") end

---An accumulator whose cells also describe a sample: its sum, mean, spread and extremes.
---@param ... binwise.Axis
---@return binwise.Accumulator
function bw.profile(...) return state.new(listed(...), "profile") end

local sketch_options = check.options("relative_error", "name", "label")

---An accumulator for the quantiles of a stream whose range is not known.
---@param options? { relative_error?: number, name?: string, label?: string } 0.01 by default
---@return binwise.Accumulator
function bw.sketch(options)
  options = sketch_options(options)
  local bound = check.number("relative_error", check.default(options.relative_error, 0.01))
  return state.new({ axis.for_sketch(bound, options) }, "sketch")
end

local function of_codes(codes, values)
  local distinct = axis.categories_of(constructors.category(values))
  codes = from_lua.argument("codes", codes, nil, true)
  if codes:dtype():find("float") then fail("codes must be integers, got %s", codes:dtype()) end
  local whole = codes:cast("int64")
  if whole:numel() > 0 and (whole:min() < -1 or whole:max() >= #distinct) then
    local wrong = whole:min() < -1 and whole:min() or whole:max()
    fail("codes must be from -1 to %d, got %s", #distinct - 1, show(wrong))
  end
  return categorical.new(whole:cast("int32"), distinct)
end

---A column of categories: from an array of strings, or from codes and the values that they stand for.
---@param codes string[]|binwise.TensorLike offsets into `values`, or -1 where one is missing
---@param values? binwise.Category[]
---@return binwise.Categorical
function bw.categorical(codes, values)
  if type(values) == "nil" then return categorical.of_strings("strings", codes) end
  return of_codes(codes, values)
end

return bw
