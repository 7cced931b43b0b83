-- Handing a file's text to the C reader, piece by piece, up to where its rows end.
local ffi = require("ffi")
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")
local memory = require("binwise.memory")
local optional = require("binwise.optional")

local pieces = {}

local TAIL_BYTES, LINE_FEED, CARRIAGE_RETURN = 2 ^ 16, 10, 13

---Room for some text, and for the padding that C needs after it.
---@param bytes integer
---@param text? string|ffi.cdata* its first bytes
---@param length? integer of those
---@return binwise.Tensor
function pieces.padded(bytes, text, length)
  local room = make.zeros(bytes + optional.rows().BW_TEXT_PADDING, "uint8")
  if text then ffi.copy(room:data(), text, length or bytes) end
  return room
end

-- The end of the rows

local IS_FILLER = {}
for _, byte in ipairs({ (' \t\r\n,;"'):byte(1, -1) }) do
  IS_FILLER[byte] = true
end

-- The offset of the last so many lines that are not blank. It is 0 if there are no more than that.
local function start_of_last_lines(text, size, count)
  for _ = 1, count do
    while size > 0 and IS_FILLER[text[size - 1]] do
      size = size - 1
    end
    while size > 0 and text[size - 1] ~= LINE_FEED and text[size - 1] ~= CARRIAGE_RETURN do
      size = size - 1
    end
    if size == 0 then break end
  end
  return size
end

local function lines_to_hold(source)
  return source.options.skip_last or source.format.leaves_out_last and 1 or 0
end

-- `text` ends the file, and starts before its last lines do.
local function end_of_rows(source, text, size)
  local stop = start_of_last_lines(text, size, lines_to_hold(source))
  if stop == size or source.options.skip_last then return stop end
  return source.format.leaves_out_last(ffi.string(text + stop, size - stop)) and stop or size
end

local function end_of_rows_in_file(source, first, size)
  local input, bytes = source.start.input, TAIL_BYTES
  while true do
    local offset = math.max(size - bytes, first)
    input:seek(offset)
    local tail = input:read(size - offset)
    local text = ffi.cast("const uint8_t *", tail)
    if offset == first or start_of_last_lines(text, #tail, lines_to_hold(source)) > 0 then
      return offset + math.min(end_of_rows(source, text, #tail), #tail)
    end
    bytes = 8 * bytes
  end
end

---Finds where the rows end, if that can be known before they are read. They can then be read again.
---@param source binwise.TextSource
function pieces.find_end(source)
  local start = source.start
  local first, size = start.input.bytes_read, start.input:descriptor() and start.input:size()
  if start.is_whole then
    source.length = end_of_rows(source, ffi.cast("const uint8_t *", start.text), #start.text)
  elseif size and size >= first + #start.text then -- a file under /proc has no true size
    source.offset, source.length = first, end_of_rows_in_file(source, first, size) - first
  end
end

-- Reading. Each of these makes a function that reads one piece, or returns false at the end.

local function from_known_length(source)
  local library, done, input = optional.rows(), 0, source.start.input
  local text = not source.offset and pieces.padded(source.length, source.start.text)
  return function(result, c_reader)
    if done == source.length then return false end
    if text then
      library.bw_read_text(result, c_reader, text:data() + done, source.length - done, true)
      memory.keep_until_here(text)
    else
      local offset = source.offset + done
      library.bw_read_file(
        result,
        c_reader,
        input:descriptor(),
        offset,
        source.offset + source.length
      )
      input.bytes_read = offset
    end
    done = done + tonumber(result.bytes)
    return true
  end
end

local function from_stream(source)
  local library, input = optional.rows(), source.start.input
  local room, size, has_ended, is_stuck = library.BW_PIECE_BYTES, 0, false, false
  local text = pieces.padded(room)

  local function fill()
    if is_stuck then
      room = 2 * room
      text = pieces.padded(room, text:data(), size)
    end
    size = size + input:read_into(text:data() + size, room - size)
    has_ended = size < room
    if has_ended then size = end_of_rows(source, text:data(), size) end
  end

  return function(result, c_reader)
    if not has_ended then fill() end
    if has_ended and size == 0 then return false end
    -- The line that the text ends in may turn out to be blank, so one more is held back.
    local held = (has_ended or lines_to_hold(source) == 0) and 0 or lines_to_hold(source) + 1
    local usable = start_of_last_lines(text:data(), size, held)
    if size - usable > 2 * library.BW_LONGEST_ROW then
      if source.options.skip_last then
        errors.fail("the lines to leave out at the end of a pipe are past the limit of 128 MiB")
      end
      usable = size -- so that the reader names the line that is too long
    end
    library.bw_read_text(result, c_reader, text:data(), usable, has_ended)
    local bytes = tonumber(result.bytes)
    size, is_stuck = size - bytes, bytes == 0
    ffi.copy(text:data(), ffi.string(text:data() + bytes, size), size) -- the two may overlap
    memory.keep_until_here(text)
    return true
  end
end

---@param source binwise.TextSource
---@return fun(result: any, c_reader: any): boolean
function pieces.reader(source) return (source.length and from_known_length or from_stream)(source) end

return pieces
