-- Parquet and Arrow IPC files as sources of rows, through Apache Arrow.
local ffi = require("ffi")
local ArrowStream = require("binwise.sources.arrow_stream")
local Dictionary = require("binwise.sources.dictionary")
local RowSource = require("binwise.sources.source")
local convert = require("binwise.sources.convert")
local errors = require("binwise.errors")
local native = require("binwise.native")
local optional = require("binwise.optional")

local fail = errors.fail
local parquet = {}

local MOST_HELD_BYTES, PIECE_BYTES = 2 ^ 30, 2 ^ 20

-- Both formats keep their index at the end, so input that cannot be read in any order is held.
local function read_all(file)
  local parts, size = {}, 0
  repeat
    parts[#parts + 1] = file:read(PIECE_BYTES)
    size = size + #parts[#parts]
    if size > MOST_HELD_BYTES then
      fail(
        "it is past the limit of 1 GiB for a pipe or a compressed file; give the path of a plain one"
      )
    end
  until parts[#parts] == ""
  return table.concat(parts)
end

-- Arrow's own words can be long, and can hold bytes of the file.
local function damaged(problem)
  local reason = errors.reason(problem):match("[^\n]*"):sub(1, 200)
  if reason:find("out of memory") then fail("out of memory") end
  fail("it is truncated or damaged: %s", reason)
end

local function open_stream(c_file, top_levels)
  local library = optional.rows()
  local stream = ffi.gc(library.bw_new_arrow_stream(), library.bw_free_arrow_stream)
  if stream == nil then fail("out of memory") end
  local chosen = top_levels and ffi.new("int32_t[?]", #top_levels + 1, top_levels)
  if optional.parquet().bw_open_arrow_file(stream, c_file, chosen, #(top_levels or {})) ~= 0 then
    damaged(ffi.string(native.C.bw_error_message()))
  end
  return ArrowStream.new(stream)
end

-- The top-level columns to decode, and the position that each wanted column then has.
local function choose(columns, wanted)
  local is_chosen, top_levels, positions, count = {}, {}, {}, 0
  for _, column in ipairs(wanted) do
    ArrowStream.check_readable(columns[column.position])
    is_chosen[columns[column.position].top_level] = true
  end
  for position, column in ipairs(columns) do
    if is_chosen[column.top_level] then
      if top_levels[#top_levels] ~= column.top_level then
        table.insert(top_levels, column.top_level)
      end
      count = count + 1
      positions[position] = count
    end
  end
  return top_levels, positions
end

local function take(source, stream, position, wanted)
  local column = stream.columns[position]
  -- Arrow's own digits are all that can hold an unsigned integer past int64.
  local is_text = column.type == "category" or column.format == "L" and wanted.type == "category"
  local is_direct = wanted.type == "category" and #source.options.na == 0
  local dictionary = is_text and (is_direct and wanted.dictionary or Dictionary.new()) or nil
  local succeeded, stored = pcall(stream.take, stream, position, dictionary)
  if not succeeded then
    source.mistyped = column.format == "L" and not is_text and wanted.position or nil
    error(stored, 0)
  end
  stored.texts = dictionary and not is_direct and dictionary:values() or nil
  return convert.column(source, wanted, stored)
end

---@param file binwise.Source
---@param options binwise.ReadingOptions
---@param format string the name of a bw_arrow_format
---@return binwise.RowSource
function parquet.open(file, options, format)
  local library = optional.parquet()
  local bytes = not file:descriptor() and read_all(file) or nil
  local c_file =
    ffi.new("bw_arrow_file", { library[format], file:descriptor() or -1, bytes, #(bytes or "") })
  local whole, headings = open_stream(c_file), {}
  whole:close()
  for position, column in ipairs(whole.columns) do
    headings[position] = column.name
  end
  local source = RowSource.new(file, options, #headings, headings)
  for position, column in ipairs(whole.columns) do
    source.types[position], source.unreadable[position] = column.type, not column.is_readable
  end

  function source.batches(wanted)
    local top_levels, positions = choose(whole.columns, wanted)
    local stream = open_stream(c_file, top_levels) --[[@as table]]
    stream.bytes = bytes -- which Arrow reads for as long as the stream lasts
    return function()
      local succeeded, rows = pcall(stream.advance, stream)
      if not succeeded then damaged(rows) end
      if not rows then return stream:close() end
      local batch = { rows = rows, missing = {} }
      for i, column in ipairs(wanted) do
        batch[i], batch.missing[i] = take(source, stream, positions[column.position], column)
      end
      return batch
    end
  end
  return source
end

return parquet
