-- The distinct values of a column, each with a code from 0 in order of first appearance.
local ffi = require("ffi")
local errors = require("binwise.errors")
local handle = require("binwise.handle")
local memory = require("binwise.memory")
local native = require("binwise.native")
local optional = require("binwise.optional")
local values = require("binwise.accumulator.values")

local C, Code = native.C, ffi.typeof("int64_t[1]")
local MOST_CODES = 2 ^ 31 - 1

---@class binwise.Dictionary: binwise.Handle
---@field _values binwise.Category[] those that Lua has asked for so far
local Dictionary = {}
Dictionary.__index = Dictionary

---@param most_values integer
---@param most_bytes number of all their text
---@return binwise.Dictionary
function Dictionary.new(most_values, most_bytes)
  local library = optional.rows()
  local pointer = library.bw_dictionary_new(most_values, most_bytes)
  if pointer == nil then errors.fail("out of memory") end
  local made = handle.own(pointer, library.bw_dictionary_free) --[[@as binwise.Dictionary]]
  made._values = {}
  return setmetatable(made, Dictionary)
end

---One that has only the limit of any axis.
---@return binwise.Dictionary
function Dictionary.unlimited()
  return Dictionary.new(math.min(tonumber(C.bw_max_bins()) or 0, MOST_CODES), 2 ^ 62)
end

---@return integer
function Dictionary:size()
  return handle.keep(self, tonumber(C.bw_axis_bins(self._pointer.axis))) --[[@as integer]]
end

---Whether a value has been turned away. All such get the code after the last.
---@return boolean
function Dictionary:is_full() return handle.keep(self, self._pointer.is_full) end

---@param name string of its column
function Dictionary:check_room(name)
  if not self:is_full() then return end
  local problem = "column %s has more than %d distinct values, which is the limit"
  errors.fail(problem, errors.show(name), self:size())
end

---@param value binwise.Category text, or an integer that fits int64
---@return integer code
function Dictionary:add(value)
  local code, listed = Code(), { type(value) == "string" and value or ffi.new("int64_t", value) }
  memory.call(
    optional.rows().bw_dictionary_add,
    code,
    self._pointer,
    values.to_c("a value", listed)
  )
  assert(listed[1] == value) -- C has been reading the string until here
  return handle.keep(self, tonumber(code[0])) --[[@as integer]]
end

local function value_of(self, code, found)
  memory.call(C.bw_axis_category, found, self._pointer.axis, code)
  return handle.keep(self, values.from_c(found[0]))
end

---@param code integer
---@return binwise.Category
function Dictionary:value(code) return value_of(self, code, values.to_c("", {})) end

---The same array each time, with any new values at its end.
---@return binwise.Category[]
function Dictionary:values()
  local found = values.to_c("", {})
  for code = #self._values, self:size() - 1 do
    self._values[code + 1] = value_of(self, code, found)
  end
  return self._values
end

return Dictionary
