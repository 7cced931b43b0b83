-- Categoricals: columns of categories, each kept as a code that says which of the values it is.
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local constructors = require("binwise.accumulator.axis_constructors")
local core = require("binwise.tensor.core")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local make = require("binwise.tensor.make")
local memory = require("binwise.memory")
local native = require("binwise.native")

local fail, show = errors.fail, errors.show

---@class binwise.Categorical
---@field codes binwise.Tensor int32 offsets into `values`, or -1 where one is missing
---@field values binwise.Category[]
local Categorical = native.once("the metatable of categoricals", function() return {} end)

local categorical = {}

---@param codes binwise.Tensor int32, and taken on trust
---@param values binwise.Category[]
---@return binwise.Categorical
function categorical.new(codes, values)
  return setmetatable({ codes = codes, values = values }, Categorical)
end

---The values come in order of first appearance.
---@param name string
---@param strings any
---@return binwise.Categorical
function categorical.of_strings(name, strings)
  local codes = make.zeros(#check.array(name, strings), "int32")
  local data, code_of, distinct = codes:data(), {}, {}
  for i = 1, #strings do
    local text = strings[i]
    if type(text) ~= "string" then fail("%s must hold only strings, got %s", name, show(text)) end
    if not code_of[text] then
      code_of[text], distinct[#distinct + 1] = #distinct, text
    end
    data[i - 1] = code_of[text]
  end
  memory.keep_until_here(codes)
  return categorical.new(codes, distinct)
end

---@param codes any
---@param listed any
---@return binwise.Categorical
function categorical.of_codes(codes, listed)
  local distinct = axis.categories_of(constructors.category(listed))
  codes = from_lua.argument("codes", codes, nil, true)
  if codes:dtype():find("float") then fail("codes must be integers, got %s", codes:dtype()) end
  local whole = codes:cast("int64")
  if whole:numel() > 0 and (whole:min() < -1 or whole:max() >= #distinct) then
    local wrong = whole:min() < -1 and whole:min() or whole:max()
    fail("codes must be from -1 to %d, got %s", #distinct - 1, show(wrong))
  end
  return categorical.new(whole:cast("int32"), distinct)
end

---What an axis is filled with, as a tensor and any dictionary that says what its codes mean.
---@param given any
---@param along binwise.Axis
---@param device integer
---@return binwise.Tensor
---@return binwise.Axis? dictionary
function categorical.column(given, along, device)
  local is_category = along.kind == "category"
  if is_category and type(given) == "string" then
    fail("x must be an array of strings, got one; use add")
  end
  if is_category and type(given) == "table" and type(given[1]) == "string" then
    given = categorical.of_strings("x", given)
  end
  if getmetatable(given) ~= Categorical then
    return from_lua.argument("x", given, device, is_category)
  end
  local codes = from_lua.argument("codes", given.codes, device, true)
  if codes._device == native.CPU then codes = core.on_device(codes, device) end
  return codes, constructors.category(given.values)
end

---The device of the first tensor, or else of any codes that are on a GPU. Codes on the CPU follow the
---other columns, as the strings that they stand for would.
---@param columns any[]
---@return integer
function categorical.device_in(columns)
  local of_codes = native.CPU
  for _, column in ipairs(columns) do
    if core.is_tensor(column) then return column._device end
    if getmetatable(column) == Categorical and core.is_tensor(column.codes) then
      of_codes = math.max(of_codes, column.codes._device)
    end
  end
  return of_codes
end

return categorical
