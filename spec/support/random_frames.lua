-- Random rows as naive_frame.lua takes them, and frames of those rows in memory and in a CSV file.
local bw = require("binwise")
local h = require("spec.support.helpers")

local random_frames = {}

local NAMES = { "row", "route", "user", "status", "n", "id", "ok", "x", "y", "t" }
local TYPES = {
  row = "int64",
  route = "category",
  user = "category",
  status = "int64",
  n = "int64",
  id = "int64",
  ok = "bool",
  x = "number",
  y = "number",
  t = "time",
}
random_frames.NAMES, random_frames.TYPES = NAMES, TYPES

-- The order of their bytes is neither that of a dictionary nor that of signed characters.
local ROUTES = { "/a", "/A", "/a/b", "/a/very/long/route", "é", "z", "a,b", 'say "hi"', "10", "9" }
local STATUSES = { 200, 200, 200, 304, 404, 500, 503 }
local LEAP_DAY = 1709164800

-- Each makes one value. A column has about `spread` distinct ones, unless it has few in any case.
local function makers(pick, spread)
  local negative_zero, has_infinities = -1 / math.huge, pick(1, 3) == 1
  local odd_floats = has_infinities and { 0, negative_zero, math.huge, -math.huge }
    or { 0, negative_zero }
  local stride = pick({ 1, 1, 1009 })
  return {
    route = function() return pick(ROUTES) end,
    user = function() return "u" .. pick(1, spread) end,
    status = function() return pick(STATUSES) end,
    n = function() return pick(-3, spread) * stride end,
    -- Neighbours round to one float64.
    id = function() return h.int64(2 ^ 53, pick(0, spread)) * pick({ 1, 1, -1 }) end,
    ok = function() return pick({ 0, 1, 1 }) end,
    -- Eighths add without rounding, so their sums cancel alike in any order.
    x = function() return pick(1, 20) == 1 and pick(odd_floats) or pick(-spread, spread) / 8 end,
    y = function() return math.exp(pick(0, 1e9) / 2e8) end,
    t = function() return LEAP_DAY + pick(-2, math.min(spread, 500)) * 20011.5 end,
  }
end

local function can_be_missing(name, is_file)
  return is_file or TYPES[name] ~= "int64" and TYPES[name] ~= "bool"
end

local function random_rows(pick, count, spread, is_file, percent_missing)
  local rows, make = {}, makers(pick, spread)
  for i = 1, count do
    rows[i] = { row = i }
  end
  for _, name in ipairs(NAMES) do
    local percent = percent_missing or pick({ 0, 0, 0, 5, 5, 5, 60, 100 })
    if not can_be_missing(name, is_file) then percent = 0 end
    for _, row in ipairs(make[name] and rows or {}) do
      if pick(1, 100) > percent then row[name] = make[name]() end
    end
  end
  return rows
end

local function time_text(time)
  return os.date("!%Y-%m-%dT%H:%M:%S", math.floor(time)) .. (time % 1 == 0 and "Z" or ".5Z")
end

-- In a file

local CELLS = {
  category = function(text) return text:find('[",]') and '"' .. text:gsub('"', '""') .. '"' or text end,
  int64 = h.show,
  bool = function(truth) return tostring(truth == 1) end,
  number = function(number) return ("%.17g"):format(number) end,
  time = time_text,
}

local function in_file(rows)
  local lines, cells = { table.concat(NAMES, ",") }, {}
  for i, row in ipairs(rows) do
    for k, name in ipairs(NAMES) do
      cells[k] = row[name] and CELLS[TYPES[name]](row[name]) or ""
    end
    lines[i + 1] = table.concat(cells, ",")
  end
  local path = h.path("rows.csv", table.concat(lines, "\n") .. "\n")
  return bw.scan(path, { header = true, types = TYPES })
end

-- In memory

local function tensor_of(rows, name, dtype)
  local values = {}
  for i, row in ipairs(rows) do
    values[i] = row[name] or 0 / 0
  end
  return bw.tensor(values, dtype)
end

-- It also has a value that no row has, which must make no group.
local function categorical_of(rows, name, as_text, unused)
  local codes, texts, code_of = {}, { unused }, {}
  for i, row in ipairs(rows) do
    local value = row[name]
    if value and not code_of[value] then
      code_of[value], texts[#texts + 1] = #texts, as_text(value)
    end
    codes[i] = value and code_of[value] or -1
  end
  return bw.categorical(bw.tensor(codes, "int32"), texts)
end

local function in_memory(pick, rows)
  return bw.frame({
    row = tensor_of(rows, "row", "int64"),
    route = categorical_of(rows, "route", tostring, "/unused"),
    user = categorical_of(rows, "user", tostring, "nobody"),
    status = tensor_of(rows, "status", pick({ "int16", "uint16", "int64" })),
    n = tensor_of(rows, "n", pick({ "int32", "int64" })),
    id = tensor_of(rows, "id", "int64"),
    ok = tensor_of(rows, "ok", "bool"),
    x = tensor_of(rows, "x", pick({ "float32", "float64" })),
    y = tensor_of(rows, "y", "float64"),
    t = categorical_of(rows, "t", time_text, "1999-01-01T00:00:00Z"),
  }):with("t", "time(t)")
end

--- A frame, and its rows. Integers and bools are missing only in a file, as no tensor can say so.
--- Without `percent_missing`, each column has a share of its own.
function random_frames.new(pick, count, spread, is_file, percent_missing)
  local rows = random_rows(pick, count, spread, is_file, percent_missing)
  return is_file and in_file(rows) or in_memory(pick, rows), rows
end

return random_frames
