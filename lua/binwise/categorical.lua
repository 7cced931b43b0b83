-- Categoricals: columns of categories, each kept as a code that says which of the values it is.
local check = require("binwise.check")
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

---@param value any
---@return boolean
function categorical.is_categorical(value) return getmetatable(value) == Categorical end

---Codes on the CPU follow other columns, as the strings that they stand for would.
---@param given binwise.Categorical
---@param device integer
---@return binwise.Tensor
function categorical.codes_on(given, device)
  local codes = from_lua.argument("codes", given.codes, device, true)
  return codes._device == native.CPU and core.on_device(codes, device) or codes
end

---The device of the first column that has one, or else of any codes that are on a GPU.
---@param columns any[]
---@return integer
function categorical.device_in(columns)
  local of_codes = native.CPU
  for _, column in ipairs(columns) do
    if from_lua.device_of(column) then return column._device end
    if categorical.is_categorical(column) and core.is_tensor(column.codes) then
      of_codes = math.max(of_codes, column.codes._device)
    end
  end
  return of_codes
end

return categorical
