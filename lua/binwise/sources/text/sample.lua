-- The start of a file of text, from which its format, its layout and its types are found.
local errors = require("binwise.errors")

local fail = errors.fail
local sample = {}

---@class binwise.Sample
---@field file binwise.Source as it was opened
---@field input binwise.Source which gives its text as UTF-8
---@field text string which is still to be read from the input
---@field line integer the number of its first line
---@field is_whole boolean whether the file ends with it

local SAMPLE_BYTES, LONGEST_ROW, LEAST_LINES = 2 ^ 21, 2 ^ 26, 2

local function refuse_binary(text, options)
  local is_marked = text:find("^\255\254") or text:find("^\254\255")
  local utf16 = is_marked and "UTF-16"
    or text:find("^%Z%z%Z%z") and "UTF-16LE"
    or text:find("^%z%Z%z%Z") and "UTF-16BE"
  if utf16 then fail("line 1 is UTF-16; give %s", options.spell("encoding", utf16)) end
  local nul = text:find("\0", 1, true)
  if nul then
    local line = select(2, text:sub(1, nul):gsub("\n", "")) + 1
    fail("this is not text: line %d has a NUL byte, which tr -d '\\0' would remove", line)
  end
end

-- The position after the line that starts there, and whether that line has an end.
local function next_line(text, start)
  local stop = text:find("[\r\n]", start)
  if not stop then return #text + 1, false end
  return stop + (text:sub(stop, stop + 1) == "\r\n" and 2 or 1), true
end

local function skip_lines(input, count)
  local skipped = 0
  while skipped < count do
    local text, start = input:peek(SAMPLE_BYTES), 1
    if text == "" then break end
    -- A last carriage return may have its line feed still to come.
    if #text == SAMPLE_BYTES and text:byte(-1) == 13 then text = text:sub(1, -2) end
    while skipped < count and start <= #text do
      local after, has_end = next_line(text, start)
      start, skipped = after, skipped + (has_end and 1 or 0)
    end
    input:read(start - 1)
  end
  return skipped
end

local function has_enough_lines(text)
  local start, has_end = 1, false
  for _ = 1, LEAST_LINES do
    start, has_end = next_line(text, start)
  end
  return has_end
end

---@param file binwise.Source
---@param options binwise.ReadingOptions
---@return binwise.Sample
function sample.take(file, options)
  local input = options.encoding and require("binwise.io.encoded")(file, options.encoding) or file
  local text, offset = input:peek(SAMPLE_BYTES), input.bytes_read
  refuse_binary(text, options)
  if input:peek(3) == "\239\187\191" then input:read(3) end
  local line = skip_lines(input, options.skip) + 1
  if input.bytes_read > offset then text = input:peek(SAMPLE_BYTES) end
  return { file = file, input = input, text = text, line = line, is_whole = #text < SAMPLE_BYTES }
end

---Makes it long enough to hold two lines, such as a header and a row.
---@param start binwise.Sample
function sample.lengthen(start)
  while not (start.is_whole or has_enough_lines(start.text) or #start.text > LONGEST_ROW) do
    local bytes = math.min(2 * #start.text, LONGEST_ROW + 2)
    start.text = start.input:peek(bytes)
    start.is_whole = #start.text < bytes
  end
end

---Passes over its first bytes.
---@param start binwise.Sample
---@param bytes integer
---@param line integer the number of the line that follows them
function sample.advance(start, bytes, line)
  start.input:read(bytes)
  start.text, start.line = start.text:sub(bytes + 1), line
end

return sample
