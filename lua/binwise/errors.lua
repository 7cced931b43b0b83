-- How errors read: "script.lua:7: binwise.histogram: bins must be at least 1, got 0".
local ffi = require("ffi")
local keys = require("binwise.keys")
local native = require("binwise.native")

local C = native.C
local NumberText = ffi.typeof("char[$]", C.BW_REAL_TEXT_BYTES)
local errors = {}

local Failure = {
  __tostring = function(failure) return failure.reason end,
}

---Ends the public call in progress, which adds its own name and its caller's line.
---@param format string
---@param ... any
function errors.fail(format, ...) error(setmetatable({ reason = format:format(...) }, Failure)) end

-- Carries an error that the user's own code raised, out through binwise's.
local UsersError = {}

local function finish_users_call(succeeded, ...)
  if succeeded then return ... end
  error(setmetatable({ raised = (...) }, UsersError))
end

---Calls a function of the user's. What that raises, the public call raises as it is.
---@param body function
---@param ... any
---@return any ...
function errors.call_users(body, ...) return finish_users_call(pcall(body, ...)) end

---Whether a caught error is binwise's to word.
---@param problem any
---@return boolean
function errors.is_own(problem) return type(problem) == "string" or getmetatable(problem) == Failure end

---The shortest text that reads back as exactly this number.
---@param number number
---@return string
function errors.exact(number)
  local text = NumberText()
  C.bw_format_real(text, number)
  return ffi.string(text)
end

---The same for files: a whole number, boxed or not, is written out in plain digits.
---@param value binwise.Number
---@return string
function errors.plain(value)
  if type(value) ~= "number" then return (tostring(value):gsub("U?LL$", "")) end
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
  if kind == "userdata" then return (debug.getmetatable(value) or {}).__name or "a userdata" end
  if kind ~= "cdata" then return "a " .. kind end
  if ffi.istype("bw_tensor", value) then return "a tensor" end
  return tostring(value)
end

---An error's text, less the name and line that a public call gave it.
---@param problem any
---@return string
function errors.reason(problem)
  if getmetatable(problem) == UsersError then problem = problem.raised end
  if problem == "not enough memory" then return "out of memory" end
  return type(problem) == "string" and problem:match("binwise%.[%w_.]+: (.*)") or tostring(problem)
end

local function finish(name, succeeded, ...)
  if succeeded then return ... end
  local problem = ...
  if getmetatable(problem) == UsersError then error(problem.raised, 0) end
  if not errors.is_own(problem) then error(problem, 0) end
  error(("binwise.%s: %s"):format(name, errors.reason(problem)), 2)
end

-- LuaJIT compiles a public call only if these two stand between pcall and the body. It cannot compile
-- a function with `...` that returns straight to pcall, so `run` ends in a tail call. And code that
-- is compiled from the middle of the body, as it is after a check of keys, can end only where such a
-- function returns. The nil prevents a tail call there.
local function call(body, ...) return nil, body(...) end
local function run(body, ...) return select(2, call(body, ...)) end

---Makes a function public. When public calls nest, the outermost one's name stands.
---@generic F: function
---@param name string
---@param body F
---@return F
function errors.public(name, body)
  return function(...) return finish(name, pcall(run, body, ...)) end
end

---Copies a module's functions into `into`, made public.
---@generic T: table
---@param into T
---@param prefix string
---@param module table<string, function>
---@return T
function errors.publish(into, prefix, module)
  for _, name in ipairs(keys.names(module)) do
    into[name] = errors.public(prefix .. name, module[name])
  end
  return into
end

---Makes a method public. It first checks that it was called on an instance.
---@param name string
---@param what string
---@param is_instance fun(value: any): boolean
---@param body function
---@return function
function errors.method(name, what, is_instance, body)
  return errors.public(name, function(self, ...)
    if not is_instance(self) then
      errors.fail("self must be %s, got %s; call it with a colon", what, errors.show(self))
    end
    return body(self, ...)
  end)
end

---Does that to all the methods of a class, in place.
---@param class table<string, function>
---@param what string
---@param is_instance fun(value: any): boolean
function errors.publish_methods(class, what, is_instance)
  for _, name in ipairs(keys.names(class)) do
    class[name] = errors.method(name, what, is_instance, class[name])
  end
end

---Makes the named functions refuse arguments that Lua would drop. It is for calls where another
---library gives those a meaning. Elsewhere they are harmless, as in `t:eq(bw.histogram(x))`.
---@param module table
---@param names string separated by spaces, of functions with one to five parameters
function errors.refuse_extra_arguments(module, names)
  for name in names:gmatch("%S+") do
    local body, listed = module[name], {}
    local count = debug.getinfo(body, "u").nparams
    for i = debug.getlocal(body, 1) == "self" and 2 or 1, count do
      listed[#listed + 1] = debug.getlocal(body, i)
    end
    local parameters = #listed > 0 and "only (" .. table.concat(listed, ", ") .. ")"
      or "no arguments"
    local function refuse(position, value)
      if position <= count or type(value) == "nil" then return end
      errors.fail("it takes %s, got %s as an extra argument", parameters, errors.show(value))
    end
    module[name] = function(a, b, c, d, e, f) -- LuaJIT would not compile `select(count + 1, ...)`
      refuse(2, b)
      refuse(3, c)
      refuse(4, d)
      refuse(5, e)
      refuse(6, f)
      return body(a, b, c, d, e)
    end
  end
end

return errors
