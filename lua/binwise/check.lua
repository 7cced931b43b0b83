-- Checks of argument types. Each takes the argument's name, and returns the value ready for use.
local ffi = require("ffi")
local dtypes = require("binwise.dtypes")
local errors = require("binwise.errors")
local keys = require("binwise.keys")
local native = require("binwise.native")

local fail, show = errors.fail, errors.show
local int64, uint64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")
local Scalar, Lengths = ffi.typeof("bw_scalar"), ffi.typeof("int64_t[16]")

---A Lua number, or a boxed 64-bit integer such as `5LL`.
---@alias binwise.Number number|ffi.cdata*
---@alias binwise.Shape binwise.Number|binwise.Number[]

local check = {}

---Boxes a whole number, for arithmetic that does not round.
---@type fun(value: any): any
check.int64 = int64 --[[@as any]]

---@param value any
---@return boolean
function check.is_boxed(value)
  return type(value) == "cdata"
    and (ffi.istype(int64, value) or ffi.istype(uint64, value) and value < 2 ^ 63)
end

---@param value any
---@return boolean
function check.is_number(value) return type(value) == "number" or check.is_boxed(value) end

---Whether the value is a number that int64 holds.
---@param value any
---@return boolean
function check.is_whole(value)
  if type(value) ~= "number" then return check.is_boxed(value) end
  return math.floor(value) == value and value >= -2 ^ 63 and value < 2 ^ 63
end

---An int64 as a Lua number, unless that would round it.
---@param value any
---@return any
function check.unbox(value)
  if value >= -2 ^ 53 and value <= 2 ^ 53 then return tonumber(value) end
  return value
end

---@param name string
---@param value any
---@return number
function check.number(name, value)
  if not check.is_number(value) then fail("%s must be a number, got %s", name, show(value)) end
  return tonumber(value) --[[@as number]]
end

---@param name string
---@param value any
---@return integer # boxed beyond 2^53
function check.integer(name, value)
  if not check.is_whole(value) then
    fail("%s must be a whole number within int64, got %s", name, show(value))
  end
  if type(value) == "number" and math.abs(value) <= 2 ^ 53 then return value end
  return check.unbox(int64(value))
end

---A number or a boolean as a bw_scalar.
---@param name string
---@param value any
---@param into? any the bw_scalar to fill
---@return any
function check.scalar(name, value, into)
  into = into or Scalar()
  if type(value) == "boolean" then
    into.integer, into.is_integer = value and 1 or 0, true
  elseif check.is_boxed(value) then
    into.integer, into.is_integer = value, true
  else
    into.real = check.number(name, value)
  end
  return into
end

---@param name string
---@param value any
---@param default? boolean
---@return boolean
function check.boolean(name, value, default)
  if type(value) == "nil" then return default or false end
  if type(value) ~= "boolean" then fail("%s must be true or false, got %s", name, show(value)) end
  return value
end

---@param name string
---@param value any
---@return string
function check.string(name, value)
  if type(value) ~= "string" then fail("%s must be a string, got %s", name, show(value)) end
  return value
end

---A string that C will read, such as a path.
---@param name string
---@param value any
---@return string
function check.c_string(name, value)
  if check.string(name, value):find("%z") then
    fail("%s must not hold a NUL byte, got %s", name, show(value))
  end
  return value
end

local function listed(set) return table.concat(keys.names(set), ", ") end

---The entry of `choices` that the value names.
---@generic T
---@param name string
---@param value any
---@param choices table<string, T>
---@return T
function check.choice(name, value, choices)
  if type(value) ~= "string" or choices[value] == nil then
    fail("%s must be one of %s, got %s", name, listed(choices), show(value))
  end
  return choices[value]
end

---@param value any
---@param default? binwise.DtypeName
---@return binwise.Dtype
function check.dtype(value, default)
  return check.choice(
    "dtype",
    check.default(value, default),
    dtypes --[[@as table<string, binwise.Dtype>]]
  )
end

---Unlike `or`, this lets a mistaken `false` through to be refused.
---@param value any
---@param default any
---@return any
function check.default(value, default)
  if type(value) == "nil" then return default end
  return value
end

local NO_OPTIONS = {}

---Makes the check of an options table with these keys.
---@param ... string
---@return fun(options: any): table<string, any>
function check.options(...)
  local known = {}
  for _, key in ipairs({ ... }) do
    known[key] = true
  end
  return function(options)
    if type(options) == "nil" then return NO_OPTIONS end
    if type(options) ~= "table" then fail("options must be a table, got %s", show(options)) end
    local key = keys.unknown(options, known)
    if type(key) ~= "nil" then fail("unknown option %s; there are %s", show(key), listed(known)) end
    return options
  end
end

---The table of variables that goes with the text of an expression.
---@param value any
---@return table<string, any>
function check.variables(value)
  if type(value) == "nil" then return NO_OPTIONS end
  if type(value) ~= "table" then fail("variables must be a table, got %s", show(value)) end
  return value
end

local function has_holes(array)
  for i = 1, #array do
    if type(array[i]) == "nil" then return true end
  end
  return false
end

local function refuse_array(name, value)
  for _, key in ipairs(keys.of(value)) do
    if type(key) ~= "number" or key < 1 or key > #value or key % 1 ~= 0 then
      fail("%s must be a plain array with no holes, but has the key %s", name, show(key))
    end
  end
  fail("%s must be an array with no holes, but holds a nil", name)
end

---A table with the keys 1 to n and no others.
---@param name string
---@param value any
---@return any[]
function check.array(name, value)
  if type(value) ~= "table" then fail("%s must be an array, got %s", name, show(value)) end
  if keys.count(value) ~= #value or has_holes(value) then refuse_array(name, value) end
  return value
end

---@param name string
---@param value any
---@return integer ndim
---@return any lengths an int64_t[16]
function check.shape(name, value)
  local shape = check.is_number(value) and { value } or check.array(name, value)
  if #shape > native.MAX_DIMS then
    fail("%s must have at most %d dimensions, got %d", name, native.MAX_DIMS, #shape)
  end
  local lengths = Lengths()
  for d = 1, #shape do
    lengths[d - 1] = check.integer(name, shape[d])
  end
  return #shape, lengths
end

---A position that counts from 1, or from -1 at the end, as an offset from 0.
---@param name string
---@param value any
---@param count integer
---@return integer
function check.position(name, value, count)
  local position = check.integer(name, value)
  if position == 0 or position > count or position < -count then
    if count == 0 then fail("%s is %s, but there are none to choose from", name, show(value)) end
    fail("%s must be from 1 to %d, or from -%d to -1, got %s", name, count, count, show(value))
  end
  return position < 0 and count + position or position - 1
end

---A dimension of t as C counts them; without one, all of t.
---@param t binwise.Tensor
---@param dim any
---@return integer
function check.optional_dim(t, dim)
  return type(dim) == "nil" and native.ALL or check.position("dim", dim, t._ndim)
end

---Sorts out `([dim [, options]])`, where dim may be left out before the options, or be one of them.
---A table with a first entry is an array of dimensions.
---@param dim any
---@param options any
---@param check_options fun(options: any): table<string, any>
---@return any dim
---@return table<string, any> options
function check.dim_and_options(dim, options, check_options)
  if type(dim) == "table" and type(options) == "nil" and type(dim[1]) == "nil" then
    dim, options = nil, dim
  elseif type(options) ~= "table" and type(options) ~= "nil" then
    fail("it takes only a table of options after dim, got %s as an extra argument", show(options))
  end
  options = check_options(options)
  if type(options.dim) == "nil" then return dim, options end
  if type(dim) ~= "nil" then fail("dim is given twice, as an argument and as an option") end
  return options.dim, options
end

local dim_option = check.options("dim")

---The dimension of a call that takes `dim` or `{ dim = dim }`, and no other option.
---@param value any
---@return any
function check.lone_dim(value) return (check.dim_and_options(value, nil, dim_option)) end

---An array of distinct dimensions of t, as C counts them.
---@param name string
---@param t binwise.Tensor
---@param value any
---@return integer[]
function check.dims(name, t, value)
  local dims, is_named = {}, {}
  for k, dim in ipairs(check.array(name, value)) do
    dims[k] = check.position(name, dim, t._ndim)
    if is_named[dims[k]] then fail("%s names the dimension %d twice", name, dims[k] + 1) end
    is_named[dims[k]] = true
  end
  return dims
end

---The bw_edge_rule that the option `decimal_edges` asks for.
---@param value any
---@return integer
function check.edge_rule(value)
  local C = native.C
  if type(value) == "nil" then return C.BW_DEFAULT_EDGES end
  return check.boolean("decimal_edges", value) and C.BW_DECIMAL_EDGES or C.BW_NUMPY_EDGES
end

---@param cause string
---@param bins number
function check.bin_limit(cause, bins)
  local limit = check.unbox(native.C.bw_max_bins())
  if bins <= tonumber(limit) then return end
  fail(
    "%s would need %s bins, past the limit of %s; raise it with bw.set_max_bins",
    cause,
    show(bins),
    show(limit)
  )
end

---@param value any
---@return integer
function check.device(value)
  if value == "cpu" then return native.CPU end
  local number = value == "cuda" and "0"
    or type(value) == "string" and value:match("^cuda:(%d%d?%d?%d?)$")
  if not number then fail('device must be "cpu", "cuda" or "cuda:N", got %s', show(value)) end
  return tonumber(number) --[[@as integer]]
end

return check
