-- The pass over JSON text that comes before dkjson's. It holds the text to its limits, so that nothing
-- is built for one that is past them, and disguises as strings the numbers that dkjson cannot read.
local buffer = require("string.buffer")
local errors = require("binwise.errors")

local byte_at, fail = string.byte, errors.fail
local json_scan = {}

-- No escape decodes to this byte and no UTF-8 holds it, so no string in a file can pass for a number.
json_scan.NUMBER_MARK = "\255"

---@class binwise.JsonLimits
---@field depth integer
---@field array_length integer
---@field containers integer arrays, objects and strings, each of which takes far more memory than text

---LuaJIT's arrays can be no longer than this.
---@type binwise.JsonLimits
json_scan.LIMITS = { depth = 64, array_length = 2 ^ 27, containers = 2 ^ 26 }

local QUOTE, COMMA, POINT, SLASH, BACKSLASH, CAPITAL_I, CAPITAL_N = ('",./\\IN'):byte(1, -1)
local DIGITS_OF_2_TO_53 = 16

local function bytes_matching(pattern)
  local set = {}
  for byte = 0, 255 do
    set[byte] = byte < 128 and string.char(byte):find(pattern) ~= nil
  end
  return set
end

local OPENS, CLOSES = bytes_matching("[%[{]"), bytes_matching("[%]}]")
local IS_IN_WORD = bytes_matching("[%w.+-]")

local function end_of_string(text, position)
  repeat
    position = text:find('["\\]', position + 1)
    if not position then fail("the JSON ends inside a string; the file may be truncated") end
    local is_escape = byte_at(text, position) == BACKSLASH
    if is_escape then position = position + 1 end
  until not is_escape
  return position
end

local function disguise(word)
  if word == "Infinity" then return "1e999" end
  if word == "-Infinity" then return "-1e999" end
  local would_round = word:find("^%-?%d+$") and math.abs(tonumber(word) --[[@as number]]) >= 2 ^ 53
  if word == "NaN" or would_round then return '"' .. json_scan.NUMBER_MARK .. word .. '"' end
end

-- Returns where the word ends, and any text that must take its place.
local function scan_word(text, first)
  local last, is_fraction = first, false
  while last < #text and IS_IN_WORD[byte_at(text, last + 1)] do
    last = last + 1
    if byte_at(text, last) == POINT then is_fraction = true end
  end
  if is_fraction then return last, nil end
  local may_be_special = last - first + 1 >= DIGITS_OF_2_TO_53
    or byte_at(text, first) == CAPITAL_N
    or byte_at(text, first) == CAPITAL_I
    or byte_at(text, first + 1) == CAPITAL_I
  return last, may_be_special and disguise(text:sub(first, last))
end

---@param text string
---@param limits binwise.JsonLimits
---@return string # for dkjson
function json_scan.prepare(text, limits)
  local rewritten, copied = buffer.new(), 0
  local position, depth, containers, lengths = 1, 0, 0, { [0] = 1 }
  while position <= #text do
    local byte = byte_at(text, position)
    if IS_IN_WORD[byte] then
      local last, replacement = scan_word(text, position)
      if replacement then
        rewritten:put(text:sub(copied + 1, position - 1), replacement)
        copied = last
      end
      position = last
    elseif byte == COMMA then
      lengths[depth] = lengths[depth] + 1
      if lengths[depth] > limits.array_length then
        fail("the JSON has an array past the limit of %d values", limits.array_length)
      end
    elseif byte == QUOTE then
      position, containers = end_of_string(text, position), containers + 1
    elseif OPENS[byte] then
      depth, containers = depth + 1, containers + 1
      lengths[depth] = 1
      if depth > limits.depth then
        fail("the JSON is nested past the limit of %d levels", limits.depth)
      end
    elseif CLOSES[byte] then
      depth = math.max(depth - 1, 0)
    elseif byte == SLASH then -- dkjson would take it for a comment, in which a quote starts no string
      fail("this is not valid JSON: it has a / outside a string")
    end
    if containers > limits.containers then
      fail("the JSON is past the limit of %d arrays, objects and strings", limits.containers)
    end
    position = position + 1
  end
  if depth > 0 then fail("the JSON ends before its brackets close; the file may be truncated") end
  return copied > 0 and rewritten:put(text:sub(copied + 1)):tostring() or text
end

return json_scan
