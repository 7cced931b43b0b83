-- Checking the parts of a decoded UHI document.
local check = require("binwise.check")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local keys = require("binwise.keys")

local fail, show = errors.fail, errors.show
local document = {}

---@param name string
---@param value any
---@return table
function document.object(name, value)
  if type(value) ~= "table" or #value > 0 then
    fail(
      "%s must be a JSON object, got %s",
      name,
      type(value) == "table" and "an array" or show(value)
    )
  end
  return value
end

---A key that nobody reads is most likely a misspelt one, whose loss would change the histogram.
---@param name string
---@param described any
---@param known string keys, separated by spaces
---@return table
function document.check_keys(name, described, known)
  for _, key in ipairs(keys.names(document.object(name, described))) do
    if
      key:find(" ")
      or not (" " .. known .. " metadata writer_info "):find(" " .. key .. " ", 1, true)
    then
      fail("%s has the unknown key %s; there are %s", name, show(key), (known:gsub(" ", ", ")))
    end
  end
  return described
end

local function writer_info(described)
  return document.object("writer_info", check.default(described.writer_info, {}))
end

---@param described table the histogram or an axis
---@param known string
---@return table
function document.own_info(described, known)
  local info = check.default(writer_info(described).binwise, {})
  return document.check_keys("writer_info.binwise", info, known)
end

---What a file says that binwise has no use for, but writes back so that its writer knows it again.
---@class binwise.Foreign
---@field metadata? table
---@field writer_info table<string, table> by library
---@field type? string of an axis, as are the next two
---@field underflow? boolean
---@field overflow? boolean

---Versions are left out, as those libraries will not have written the new file.
---@param described table the histogram or an axis
---@return binwise.Foreign
function document.foreign(described)
  local given, kept = writer_info(described), {}
  for _, library in ipairs(keys.names(given)) do
    local info = given[library]
    if library ~= "binwise" and type(info) == "table" then
      info.version = nil
      kept[library] = keys.count(info) > 0 and info or nil
    end
  end
  return { metadata = described.metadata, writer_info = kept }
end

local function check_numbers(name, array)
  for _, value in ipairs(array) do
    if type(value) == "table" then
      check_numbers(name, value)
    elseif not check.is_number(value) then
      fail("%s must hold only numbers, got %s", name, show(value))
    end
  end
  return array
end

---@param name string
---@param value any
---@param dtype binwise.DtypeName
---@return binwise.Tensor
function document.numbers(name, value, dtype)
  if type(value) ~= "table" then
    fail("%s must be an array of numbers, got %s", name, show(value))
  end
  return from_lua.convert(name, check_numbers(name, value), check.dtype(dtype))
end

---Where two tensors of one shape differ at most by what another machine's rounding could do.
---@param a binwise.Tensor
---@param b binwise.Tensor
---@return binwise.Tensor
function document.are_close(a, b)
  a, b = a:cast("float64"), b:cast("float64")
  local is_close = (a - b):abs():lt(b:abs() * 1e-9)
  return is_close:logical_or(a:eq(b)):logical_or(a:isnan():logical_and(b:isnan()))
end

---Whether two tensors have one shape, and are close everywhere.
---@param a binwise.Tensor
---@param b binwise.Tensor
---@return boolean
function document.agree(a, b)
  local is_one_shape = table.concat(a:shape(), ",") == table.concat(b:shape(), ",")
  return is_one_shape and document.are_close(a, b):all()
end

return document
