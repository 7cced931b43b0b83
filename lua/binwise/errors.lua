-- How errors read: "script.lua:7: binwise.histogram: bins must be at least 1, got 0".
local ffi = require("ffi")

local errors = {}

local Failure = {
  __tostring = function(failure) return failure.reason end,
}

---Ends the public call in progress, which adds its own name and its caller's line.
---@param format string
---@param ... any
function errors.fail(format, ...) error(setmetatable({ reason = format:format(...) }, Failure)) end

---The shortest text that reads back as exactly this number.
---@param number number
---@return string
function errors.exact(number)
  for digits = 15, 16 do
    local text = ("%." .. digits .. "g"):format(number)
    if tonumber(text) == number then return text end
  end
  return ("%.17g"):format(number)
end

---The same for files: a whole number, boxed or not, is written out in plain digits.
---@param value binwise.Number
---@return string
function errors.plain(value)
  if type(value) ~= "number" then return (tostring(value):gsub("LL$", "")) end
  if value % 1 == 0 and math.abs(value) <= 2 ^ 53 then return ("%.0f"):format(value) end
  return errors.exact(value)
end

---A value as a message quotes it.
---@param value any
---@return string
function errors.show(value)
  local kind = type(value)
  if kind == "number" then return errors.exact(value) end
  if kind == "string" then
    local short = #value > 60 and value:sub(1, 57) .. "..." or value
    return '"' .. short:gsub("%c", function(c) return ("\\x%02x"):format(c:byte()) end) .. '"'
  end
  if kind == "nil" or kind == "boolean" then return tostring(value) end
  if kind ~= "cdata" then return "a " .. kind end
  if ffi.istype("bw_tensor", value) then return "a tensor" end
  return tostring(value)
end

---An error's text, less the name and line that a public call gave it.
---@param problem any
---@return string
function errors.reason(problem)
  if problem == "not enough memory" then return "out of memory" end
  return type(problem) == "string" and problem:match("binwise%.[%w_.]+: (.*)") or tostring(problem)
end

local function finish(name, succeeded, ...)
  if succeeded then return ... end
  error(("binwise.%s: %s"):format(name, errors.reason((...))), 2)
end

---Makes a function public. When public calls nest, the outermost one's name stands.
---@generic F: function
---@param name string
---@param body F
---@return F
function errors.public(name, body)
  return function(...) return finish(name, pcall(body, ...)) end
end

---Copies a module's functions into `into`, made public.
---@generic T: table
---@param into T
---@param prefix string
---@param module table<string, function>
---@return T
function errors.publish(into, prefix, module)
  for name, body in pairs(module) do
    into[name] = errors.public(prefix .. name, body)
  end
  return into
end

---Makes a class's methods public in place. Each first checks that it was called on an instance.
---@param class table<string, function>
---@param what string
---@param is_instance fun(value: any): boolean
function errors.publish_methods(class, what, is_instance)
  for name, body in pairs(class) do
    class[name] = errors.public(name, function(self, ...)
      if not is_instance(self) then
        errors.fail("self must be %s, got %s; call it with a colon", what, errors.show(self))
      end
      return body(self, ...)
    end)
  end
end

return errors
