-- The levels of a column of categories: the distinct values that its codes stand for. They are an
-- array in Lua or an axis in C, and the other form is made when it is first needed. So grouping a
-- million texts makes no Lua strings.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local from_lua = require("binwise.tensor.from_lua")
local handle = require("binwise.handle")
local memory = require("binwise.memory")
local native = require("binwise.native")
local values = require("binwise.accumulator.values")

local C, AxisResult = native.C, ffi.typeof("const bw_axis *[1]")

---@class binwise.Levels
---@field _list binwise.Category[] the first of them, or all
---@field _axis? binwise.Handle
---@field _size? integer of that axis
local Levels = {}
Levels.__index = Levels

---@param list binwise.Category[] which may grow later
---@return binwise.Levels
function Levels.of_list(list) return setmetatable({ _list = list }, Levels) end

local function of_handle(axis, list)
  local size = handle.keep(axis, tonumber(C.bw_axis_bins(axis._pointer)))
  return setmetatable({ _list = list or {}, _axis = axis, _size = size }, Levels)
end

---@param pointer any a category axis, to which this takes a reference
---@param list? binwise.Category[] its first values, to which the others will be appended
---@return binwise.Levels
function Levels.of_axis(pointer, list)
  return of_handle(handle.own(C.bw_axis_share(pointer), C.bw_axis_release), list)
end

---@return integer
function Levels:size() return math.max(#self._list, self._size or 0) end

local function value_at(self, code, found)
  memory.call(C.bw_axis_category, found, self._axis._pointer, code)
  return handle.keep(self._axis, values.from_c(found[0]))
end

---@param code integer
---@return binwise.Category
function Levels:at(code) return self._list[code + 1] or value_at(self, code, values.to_c("", {})) end

---Whether they are text, as no values at all are too, and not integers.
---@return boolean
function Levels:is_text() return self:size() == 0 or not check.is_number(self:at(0)) end

---@return binwise.Category[]
function Levels:list()
  local found = values.to_c("", {})
  for code = #self._list, self:size() - 1 do
    self._list[code + 1] = value_at(self, code, found)
  end
  return self._list
end

---@return binwise.Handle # a category axis
function Levels:axis()
  local list = self._list
  if not self._axis or self._size < #list then
    local listed = values.to_c("a category", list)
    self._axis = handle.make(AxisResult, C.bw_axis_release, C.bw_category_axis, listed, #list, true)
    self._size = #list -- C has been reading its strings until here
  end
  return self._axis
end

---The codes in the order of their values. Text goes by its bytes.
---@return binwise.Tensor
function Levels:order()
  if not self:is_text() then
    return from_lua.argument("values", self:list(), nil, true):argsort()
  end
  local axis = self:axis()
  return handle.keep(axis, core.make(C.bw_text_order, axis._pointer))
end

---@return integer # of all their longer texts
function Levels:text_bytes()
  local axis = self:axis()
  return handle.keep(axis, tonumber(C.bw_text_bytes(axis._pointer))) --[[@as integer]]
end

---@param codes binwise.Tensor distinct
---@return binwise.Levels
function Levels:take(codes)
  local axis, bins = self:axis(), codes:to("cpu"):cast("int64")
  local taken =
    handle.make(AxisResult, C.bw_axis_release, C.bw_take_categories, axis._pointer, bins)
  return of_handle(handle.keep(axis, taken))
end

return Levels
