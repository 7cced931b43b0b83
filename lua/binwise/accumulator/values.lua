-- Numbers and strings as C's bw_value. C borrows a string, so its holder must outlive the call.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")

local Values = ffi.typeof("bw_value[?]")
local values = {}

---@param name string what one of them is called
---@param list any[]
---@param count? integer its length by default
---@return any # an array of bw_value
function values.to_c(name, list, count)
  count = count or #list
  local array = Values(math.max(count, 1)) --[[@as any]]
  for i = 1, count do
    local value, into = list[i], array[i - 1]
    if type(value) == "string" then
      into.text, into.length = value, #value
    elseif check.is_number(value) then
      check.scalar(name, value, into.number)
    else
      errors.fail("%s must be a number or a string, got %s", name, errors.show(value))
    end
  end
  return array
end

---@param scalar any a bw_scalar
---@return number
function values.number(scalar)
  return scalar.is_integer and check.unbox(scalar.integer) or scalar.real
end

---@param value any a bw_value
---@return string|binwise.Number
function values.from_c(value)
  return value.text ~= nil and ffi.string(value.text, value.length) or values.number(value.number)
end

return values
