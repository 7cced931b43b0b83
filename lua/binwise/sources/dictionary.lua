-- The distinct values of a column, each with a code from 0 in order of first appearance.
local ffi = require("ffi")
local Levels = require("binwise.expr.levels")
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

---It has the limit of any axis.
---@return binwise.Dictionary
function Dictionary.new()
  local library = optional.rows()
  local pointer = library.bw_dictionary_new(math.min(tonumber(C.bw_max_bins()) or 0, MOST_CODES))
  if pointer == nil then errors.fail("out of memory") end
  local made = handle.own(pointer, library.bw_dictionary_free) --[[@as binwise.Dictionary]]
  made._values = {}
  return setmetatable(made, Dictionary)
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

---What its codes stand for by now. Their list is the same array each time, which grows at its end.
---@return binwise.Levels
function Dictionary:levels()
  return handle.keep(self, Levels.of_axis(self._pointer.axis, self._values))
end

---@return binwise.Category[]
function Dictionary:values() return self:levels():list() end

---Whether Lua has been given its values, and so works on each of them for every batch.
---@return boolean
function Dictionary:is_listed() return #self._values > 0 end

return Dictionary
