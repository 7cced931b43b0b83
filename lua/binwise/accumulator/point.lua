-- One array of bw_value that serves all hot calls. Nothing may be allocated between writing it and C's
-- reading it, so that no finalizer can come in between.
local ffi = require("ffi")
local check = require("binwise.check")
local native = require("binwise.native")

local type, is_boxed = type, check.is_boxed
local point = ffi.new("bw_value[?]", native.MAX_DIMS + 1)

-- Indexing an array of structs would allocate.
---@type any[], any[]
local coordinates, numbers = {}, {}
for k = 1, native.MAX_DIMS + 1 do
  coordinates[k] = point[k - 1]
  numbers[k] = coordinates[k].number
end

-- Says whether the value was a number or a string.
local function set_coordinate(k, value)
  local coordinate, number = coordinates[k], numbers[k]
  if type(value) == "number" then
    coordinate.text, number.real, number.is_integer = nil, value, false
  elseif type(value) == "string" then
    coordinate.text, coordinate.length = value, #value
  elseif is_boxed(value) then
    coordinate.text, number.integer, number.is_integer = nil, value, true
  else
    return false
  end
  return true
end

-- The same for each of `count` values from number k. Then come the arguments after those.
local function set_point(count, k, value, ...)
  if not set_coordinate(k, value) then return false end
  if k < count then return set_point(count, k + 1, ...) end
  return true, ...
end

---@class binwise.point
---@field values any
---@field set_one fun(k: integer, value: any): boolean
---@field set fun(count: integer, k: integer, ...: any): boolean, any, any
return { values = point, set_one = set_coordinate, set = set_point }
