-- Users' text, made safe for where it is going.
local ffi = require("ffi")
local native = require("binwise.native")

local C, Bytes, Count = native.C, ffi.typeof("char[?]"), ffi.typeof("int64_t[1]")
local text = {}

local function mended(mend, bytes)
  local copy = Bytes(3 * #bytes)
  return ffi.string(copy, mend(copy, bytes, #bytes))
end

---The text with U+FFFD in place of whatever is not UTF-8.
---@param bytes string
---@return string
function text.valid_utf8(bytes) return mended(C.bw_valid_utf8, bytes) end

---One line that cannot steer a terminal.
---@param bytes string
---@return string
function text.printable(bytes) return mended(C.bw_printable, bytes) end

local ENTITIES =
  { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&apos;" }

---@param bytes string
---@return string
function text.xml(bytes) return (text.printable(bytes):gsub("[&<>\"']", ENTITIES)) end

-- How many bytes fit in `most` columns, and how many columns those take.
local function fit(bytes, most)
  local columns = Count()
  local length = C.bw_fit_text(columns, bytes, #bytes, math.min(most, 2 ^ 53))
  return tonumber(length), tonumber(columns[0])
end

---How many columns of a terminal some UTF-8 takes.
---@param bytes string
---@return integer
function text.width(bytes) return (select(2, fit(bytes, math.huge))) end

---Printable text that takes at most `most` columns. An ellipsis shows that it was cut.
---@param bytes string
---@param most integer
---@return string
function text.shortened(bytes, most)
  local safe = text.printable(bytes)
  if fit(safe, most) == #safe then return safe end
  return most < 1 and "" or safe:sub(1, (fit(safe, most - 1))) .. "…"
end

return text
