-- Tensors from Lua numbers, booleans and nested arrays.
local ffi = require("ffi")
local check = require("binwise.check")
local core = require("binwise.tensor.core")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local keys = require("binwise.keys")
local native = require("binwise.native")
local node = require("binwise.expr.node")

local C, fail, show = native.C, errors.fail, errors.show
local Lengths = ffi.typeof("int64_t[16]")
local from_lua = {}

---A Lua array holds about this many entries at most.
from_lua.MOST_ENTRIES = 2 ^ 27

local function find_shape(name, data)
  local shape, entries = {}, 1
  while type(data) == "table" do
    if #shape == native.MAX_DIMS then
      fail("%s must have at most %d dimensions, got more", name, native.MAX_DIMS)
    end
    shape[#shape + 1], entries = #data, entries * #data
    if entries > from_lua.MOST_ENTRIES then fail("%s must have at most 2^27 entries", name) end
    data = data[1]
  end
  return shape
end

-- Lists the innermost arrays, in order. Their keys are left for `check_keys`.
local function gather_rows(name, data, shape, depth, rows)
  local is_table = type(data) == "table"
  if is_table and (depth < #shape or #data ~= shape[depth]) then check.array(name, data) end
  if not is_table or #data ~= shape[depth] then
    local found = is_table and "one of " .. #data or show(data)
    fail("%s is ragged: an array of %d was expected, got %s", name, shape[depth], found)
  end
  if depth == #shape then
    rows[#rows + 1] = data
  else
    for i = 1, #data do
      gather_rows(name, data[i], shape, depth + 1, rows)
    end
  end
  return rows
end

-- Counting keys has a high fixed cost, so it is done for all the rows at once.
local function check_keys(name, rows, length)
  if keys.count_in_all(rows) == #rows * length then return end
  for _, row in ipairs(rows) do
    check.array(name, row)
  end
end

local function refuse_entry(name, row, value)
  check.array(name, row)
  if type(value) == "table" then fail("%s is ragged: a number was expected, got an array", name) end
  local advice = (core.is_tensor(value) or node.is_expr(value)) and "; bw.stack joins tensors" or ""
  fail("%s must be a tensor or hold numbers or booleans, got %s%s", name, show(value), advice)
end

local function find_kinds(name, rows)
  local kinds = { number = false, boolean = false, cdata = false }
  for _, row in ipairs(rows) do
    for i = 1, #row do
      local kind = type(row[i])
      if kind ~= "number" and kind ~= "boolean" and not check.is_boxed(row[i]) then
        refuse_entry(name, row, row[i])
      end
      kinds[kind] = true
    end
  end
  return kinds
end

local function natural_dtype(name, kinds, for_indexes)
  if not kinds.boolean then
    return (kinds.cdata or for_indexes) and dtypes.int64 or dtypes.float64
  end
  if kinds.number or kinds.cdata then fail("%s mixes booleans and numbers", name) end
  return dtypes.bool
end

-- This has a loop of its own, since one that also writes the values runs out of registers on arm64.
-- Debian 12's LuaJIT can then miscompile it, and crash.
local function check_whole(name, rows, dtype)
  local is_whole = check.is_whole
  for _, row in ipairs(rows) do
    for i = 1, #row do
      local value = row[i]
      if type(value) ~= "boolean" and not is_whole(value) then
        fail("%s must hold whole numbers that fit %s, got %s", name, dtype.name, show(value))
      end
    end
  end
end

-- Writes the values as int64 or float64, from which C casts them.
local function write_rows(name, rows, shape, dtype)
  if dtype.least then check_whole(name, rows, dtype) end
  local wide = dtype.least and dtypes.int64 or dtypes.float64
  local lengths = Lengths()
  for d = 1, #shape do
    lengths[d - 1] = shape[d]
  end
  local t = core.make(C.bw_empty, #shape, lengths, wide.code, native.CPU)
  local elements, offset = ffi.cast(wide.pointer, t._data), -1
  for _, row in ipairs(rows) do
    for i = 1, #row do
      local value = row[i]
      if type(value) == "boolean" then value = value and 1 or 0 end
      elements[offset + i] = value
    end
    offset = offset + #row
  end
  if dtype == wide then return t end
  local narrow = core.make(C.bw_cast, t, dtype.code)
  t:release()
  return narrow
end

---@param name string
---@param data any
---@param dtype? binwise.Dtype
---@param for_indexes? boolean plain numbers become int64
---@return binwise.Tensor
function from_lua.convert(name, data, dtype, for_indexes)
  if type(data) == "nil" then fail("%s must be a tensor, an array or a number, got nil", name) end
  local shape = find_shape(name, data)
  local rows = #shape == 0 and { { data } } or gather_rows(name, data, shape, 1, {})
  if #shape > 0 then check_keys(name, rows, shape[#shape]) end
  local kinds = find_kinds(name, rows)
  return write_rows(name, rows, shape, dtype or natural_dtype(name, kinds, for_indexes))
end

---The dtype that one number or boolean gets.
---@param value any
---@param for_indexes? boolean
---@return binwise.Dtype
function from_lua.dtype_of_one(value, for_indexes)
  return natural_dtype("x", { [type(value)] = true }, for_indexes)
end

---The device of a tensor, or of an expression's tensors.
---@param value any
---@return integer?
function from_lua.device_of(value)
  if core.is_tensor(value) or node.is_expr(value) and value._has_device then
    return value._device
  end
  return nil
end

---The device of the first of the values that has one, or else the CPU.
---@param a any
---@param b? any
---@param c? any
---@return integer
function from_lua.device_among(a, b, c)
  return from_lua.device_of(a) or from_lua.device_of(b) or from_lua.device_of(c) or native.CPU
end

---The same for the entries of an array.
---@param values any[]
---@return integer
function from_lua.device_in(values)
  for _, value in ipairs(values) do
    if from_lua.device_of(value) then return value._device end
  end
  return native.CPU
end

---A tensor in the place of an expression, and any other value as it is.
---@param name string
---@param value any
---@return any
function from_lua.evaluated(name, value)
  return node.is_expr(value) and node.eval(node.numeric(name, value)) or value
end

---An argument as a tensor: itself if it is one, an expression's values, or else made on `device`.
---@param name string
---@param value any
---@param device? integer
---@param for_indexes? boolean
---@return binwise.Tensor
function from_lua.argument(name, value, device, for_indexes)
  if core.is_tensor(value) then return value end
  local made = node.is_expr(value) and from_lua.evaluated(name, value)
    or from_lua.convert(name, value, nil, for_indexes)
  return core.on_device(made, from_lua.device_of(value) or device or native.CPU)
end

---@param name string
---@param value any
---@param device integer
---@return binwise.Tensor?
function from_lua.optional(name, value, device)
  if type(value) == "nil" then return nil end
  return from_lua.argument(name, value, device)
end

return from_lua
