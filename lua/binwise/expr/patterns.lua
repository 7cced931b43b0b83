-- Regular expressions and Unicode's cases, through core/io/patterns/.
local ffi = require("ffi")
local handle = require("binwise.handle")
local memory = require("binwise.memory")
local optional = require("binwise.optional")
local valid_utf8 = require("binwise.text").valid_utf8

local patterns = {}

---Compiles a pattern. The result says whether some text matches, and gives the first group.
---@param pattern string
---@return fun(text: string): boolean, string?
function patterns.compile(pattern)
  local library = optional.patterns()
  local Result = ffi.typeof("bw_pattern *[1]")
  local compiled =
    handle.make(Result, library.bw_pattern_free, library.bw_pattern_new, pattern, #pattern)
  local matches, span = ffi.new("bool[1]"), ffi.new("int64_t[2]")
  return function(text)
    memory.call(library.bw_pattern_find, matches, span, compiled._pointer, text, #text)
    handle.keep(compiled)
    return matches[0], span[0] >= 0 and text:sub(tonumber(span[0]) + 1, tonumber(span[1])) or nil
  end
end

---@param text string
---@param to_upper boolean
---@return string
function patterns.change_case(text, to_upper)
  if not text:find("[\128-\255]") or valid_utf8(text) ~= text then
    return to_upper and text:upper() or text:lower()
  end
  local size = ffi.new("size_t[1]", 2 * #text + 1)
  local changed = ffi.new("char[?]", size[0])
  memory.call(optional.patterns().bw_change_case, changed, size, text, #text, to_upper)
  return ffi.string(changed, size[0])
end

return patterns
