-- JSON Lines, or one array of objects, as a source of rows.
local ffi = require("ffi")
local RowSource = require("binwise.sources.source")
local errors = require("binwise.errors")
local json = require("binwise.io.json")
local memory = require("binwise.memory")
local optional = require("binwise.optional")
local pieces = require("binwise.sources.text.pieces")
local sample = require("binwise.sources.text.sample")
local text_source = require("binwise.sources.text")
local values = require("binwise.accumulator.values")

local fail = errors.fail
local json_source = {}

local OTHER_ARRAYS = { "^%[%s*%[", '^%[%s*"[^"]*"%s*,', "^%[[%s%d.,eE+-]*,[%s%d.,eE+-]*%]?%s*$" }

local function starts_object(text, at) return text:find('^%s*{%s*["}]', at) ~= nil end

-- JSON has no comments, so these lines are errors. Read as CSV, the file would get one that misleads.
local function has_objects_below_comments(text)
  local at = 1
  while text:find("^[#/`][^\n]*\n", at) do
    at = text:find("\n", at, true) + 1
  end
  return at > 1 and text:find('^{%s*"[^\n\t]*}\r?\n', at) ~= nil
end

local function framing_of(start)
  local text = start.text
  local opening, empty_array =
    text:match("^%s*%["), start.is_whole and text:match("^%s*%[%s*%]%s*$")
  if empty_array then
    sample.advance(start, #empty_array, start.line)
    return "BW_JSON_LINES"
  end
  if opening and starts_object(text, #opening + 1) then
    sample.advance(start, #opening, start.line + select(2, opening:gsub("\n", "")))
    return "BW_JSON_ELEMENTS"
  end
  for _, pattern in ipairs(opening and OTHER_ARRAYS or {}) do
    if text:sub(#opening, #opening + 512):find(pattern) then
      fail("this is a JSON array, but its elements are not objects, as rows must be")
    end
  end
  if not starts_object(text, 1) then return has_objects_below_comments(text) and "BW_JSON_LINES" end
  local first_line = text:match("^%s*([^\n]*)")
  return first_line:find("[%[{,]%s*$") and "BW_JSON_OBJECTS" or "BW_JSON_LINES"
end

local function keys_in(start, framing)
  local library, text = optional.json(), pieces.padded(#start.text, start.text)
  local found =
    library.bw_json_keys(text:data(), #start.text, start.is_whole, framing, RowSource.MOST_COLUMNS)
  memory.keep_until_here(text)
  return json.take(found)
end

local function has_a_value(batch, i, column)
  if column.dictionary then return batch[i]:max() >= 0 end
  if column.type == "int64" then return not (batch.missing[i] and batch.missing[i]:all()) end
  return not batch[i]:isnan():all()
end

-- A key that no row turns out to have is likelier misspelled than always missing.
local function watching_added_keys(source, batches, wanted, known_width)
  local next_batch, is_seen = batches(wanted), {}
  return function()
    local batch = next_batch()
    for i, column in ipairs(wanted) do
      is_seen[i] = is_seen[i]
        or column.position <= known_width
        or batch and has_a_value(batch, i, column)
      if not (batch or is_seen[i]) then
        local problem = "no row has a value for the key "
          .. errors.show(source.headings[column.position])
        if not source.options.is_one_of_many then fail("%s", problem) end
        table.insert(source.notes, problem)
      end
    end
    return batch
  end
end

---@param start binwise.Sample
---@param options binwise.ReadingOptions
---@return binwise.RowSource? # nil if it is not JSON
function json_source.open(start, options)
  local framing_name = framing_of(start)
  if not framing_name then return nil end
  local library = optional.json()
  local framing = library[framing_name]
  local keys = keys_in(start, framing)
  if #keys == 0 then
    sample.lengthen(start)
    keys = keys_in(start, framing)
  end
  local source = text_source(start, options, {
    splitter = library.bw_json_splitter(),
    layout = function()
      local listed = values.to_c("a key", keys)
      return { ffi.new("bw_json_layout", { framing, listed, #keys }), listed }
    end,
    width = #keys,
    headings = keys,
    style = ".",
    has_bools = true,
  })
  local known_width, batches = #keys, source.batches
  function source.batches(wanted) return watching_added_keys(source, batches, wanted, known_width) end

  source.takes_any_name = not start.is_whole or options.is_one_of_many or #keys == 0
  function source.on_new_column(key, position)
    keys[position], source.is_mostly_numbers[position] = key, true
  end
  return source
end

return json_source
