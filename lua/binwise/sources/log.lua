-- A web server's log as a source of rows.
local ffi = require("ffi")
local check = require("binwise.check")
local errors = require("binwise.errors")
local optional = require("binwise.optional")
local text_source = require("binwise.sources.text")
local values = require("binwise.accumulator.values")

local fail = errors.fail
local log = {}

-- nginx writes "-" where Apache writes the client's identity, which is nearly always "-" too.
local COMMON = '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent'
local COMBINED = COMMON .. ' "$http_referer" "$http_user_agent"'
local USUAL_START = '^%S+ %- [^[\n]+ %[%d+/%a+/%d+:[^]\n]+%] "'
local NAMES = {
  remote_addr = "ip",
  remote_user = "user",
  time_local = "time",
  time_iso8601 = "time",
  request_method = "method",
  request_uri = "path",
  server_protocol = "protocol",
  body_bytes_sent = "bytes",
  http_referer = "referrer",
  http_user_agent = "agent",
}
local IS_TEXT = { ip = 1, user = 1, method = 1, path = 1, protocol = 1, referrer = 1, agent = 1 }
local LINES_JUDGED, MOST_EXTRAS = 1000, 1000

-- The text before the first variable, and then each variable's name and the text after it.
local function parse_format(format)
  local variables = {}
  for name, after in format:gmatch("%${?([%w_]+)}?([^$]*)") do
    if variables[1] and variables[#variables].after == "" then
      fail("in the log's format, nothing parts $%s from the variable before it", name)
    end
    variables[#variables + 1] = { name = name, after = after }
  end
  if #variables == 0 then fail("the log's format must have a variable, such as $status") end
  return format:match("^[^$]*"), variables
end

-- The layout, and then what it points to.
local function layout_for_c(format, extras)
  local start, variables = parse_format(format)
  local listed, c_extras = ffi.new("bw_log_variable[?]", #variables), values.to_c("a key", extras)
  for i, variable in ipairs(variables) do
    local into = listed[i - 1] --[[@as any]]
    into.after.text, into.after.length = variable.after, #variable.after
    into.is_request = variable.name == "request"
  end
  local start_value = { text = start, length = #start }
  local layout = ffi.new(
    "bw_log_layout",
    { start_value, listed, #variables, c_extras, #extras, format == COMMON }
  )
  return { layout, listed, c_extras, start, variables, extras }
end

-- How many of the first lines fit the format, and the keys or numbers of the words after it.
local function try_format(format, text)
  local library, layout = optional.rows(), layout_for_c(format, {})
  local size, fitting, lines, extras, is_known = ffi.new("int64_t[1]"), 0, 0, {}, {}
  for line in text:gmatch("[^\r\n]+") do
    local keys, bare_words = ffi.new("char[?]", #line + 1), 0
    local fits = library.bw_log_extras(keys, size, line, #line, layout[1])
    for key in ffi.string(keys, fits and size[0] or 0):gmatch("(.-)\n") do
      bare_words = bare_words + (key == "" and 1 or 0)
      local id = key == "" and bare_words or key
      if not is_known[id] then
        extras[#extras + 1], is_known[id] = key == "" and check.int64(id) or id, true
      end
    end
    if #extras > MOST_EXTRAS then
      fail("its lines have more than %d keys, which is the limit", MOST_EXTRAS)
    end
    fitting, lines = fitting + (fits and 1 or 0), lines + 1
    if lines >= LINES_JUDGED and #extras == 0 then break end
  end
  return fitting, extras, layout
end

local function headings_of(format, extras)
  local headings = {}
  for _, variable in ipairs((select(2, parse_format(format)))) do
    local names = variable.name == "request" and { "method", "path", "protocol" }
    for _, name in ipairs(names or { NAMES[variable.name] or variable.name }) do
      headings[#headings + 1] = name
    end
  end
  for _, key in ipairs(extras) do
    headings[#headings + 1] = type(key) == "string" and key or ""
  end
  return headings
end

-- The first line may have been cut, as by `tail -c`, so the second is looked at too.
local function usual_format(text)
  local second = (text:find("\n", 1, true) or 0) + 1
  if not (text:find(USUAL_START) or text:find(USUAL_START, second)) then return nil end
  local head = text:sub(1, 2 ^ 14)
  return 2 * try_format(COMBINED, head) > try_format(COMMON, head) and COMBINED or COMMON
end

---@param start binwise.Sample
---@param options binwise.ReadingOptions
---@return binwise.RowSource? # nil if it is no log
function log.open(start, options)
  local given = options.log_format and (options.log_format:match("%S.*%S") or options.log_format)
  local format = given == "combined" and COMBINED or given or usual_format(start.text)
  if not format then return nil end
  local _, extras =
    try_format(format, start.is_whole and start.text or start.text:match("^.*\n") or "")
  local headings = headings_of(format, extras)
  local source = text_source(start, options, {
    splitter = optional.rows().bw_log_splitter(),
    layout = function() return layout_for_c(format, extras) end,
    width = #headings,
    headings = headings,
    style = ".",
  })
  -- A sample in which nobody has logged in does not make the user a number.
  for position, heading in ipairs(headings) do
    if IS_TEXT[heading] then
      source.types[position], source.column_notes[position] = "category", nil
    end
  end
  return source
end

return log
