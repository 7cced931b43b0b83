-- binwise stats: what `describe` gives, as a table each of the numbers, the times and the text.
local bw = require("binwise")
local console = require("binwise.cli.console")
local input = require("binwise.cli.input")
local json = require("binwise.io.json")
local output = require("binwise.cli.output")
local text = require("binwise.text")

local stats = {}

local COMMONEST, BINS, LONGEST_NAME, LONGEST_VALUE = 3, 10, 28, 24

local function joined(...)
  local all = {}
  for _, names in ipairs({ ... }) do
    table.move(names, 1, #names, #all + 1, all)
  end
  return all
end

-- The columns of a description are its keys, "column", the statistics, "type" and the details.
local function parts_of(described, key_count)
  local names, parts = described:names(), { statistics = {}, bins = {} }
  parts.keys, parts.described = { unpack(names, 1, key_count) }, described
  for k = key_count + 2, #names do
    parts.has_ended = parts.has_ended or names[k] == "type"
    table.insert(
      not parts.has_ended and parts.statistics or names[k]:find("^bin") and parts.bins or {},
      names[k]
    )
  end
  return parts
end

-- Of a column of times, all statistics are times but the counts, and the spread, which is in seconds.
local function rows_of_type(parts, type)
  local is_mixed = #parts.described:select("type"):collect().type.values > 1
  local rows = parts.described:where(("type == '%s'"):format(type))
  if not is_mixed and rows:count() > 0 then rows = parts.described end -- which spares a copy
  for _, name in ipairs(type == "time" and parts.statistics or {}) do
    local is_time = name ~= "count" and name ~= "missing" and name ~= "std"
    rows = is_time and rows:with(name, ("time(`%s`)"):format(name)) or rows
  end
  return rows
end

local function entry_of(column, i)
  if not bw.is_tensor(column) then return column.values[column.codes[i] + 1] or json.NULL end
  return column[i] == column[i] and column[i] or json.NULL
end

local function commonest_in(columns, i)
  local found = {}
  for place = 1, COMMONEST do
    local value = entry_of(columns["value" .. place], i)
    found[place] = not json.is_null(value)
        and { value = value, count = columns["count" .. place][i] }
      or nil
  end
  return found
end

-- For programs

local function as_text(...)
  local file = assert(io.tmpfile())
  for k, f in ipairs({ ... }) do
    f:save(file, { format = "csv", header = k == 1, printable = true })
  end
  return file:seek("set") and file:read("*a")
end

local function csv(parts)
  local names = joined(parts.keys, { "column" }, parts.statistics)
  local numbers, times =
    rows_of_type(parts, "number"):select(unpack(names)), rows_of_type(parts, "time")
  return times:count() > 0 and as_text(numbers, times:select(unpack(names))) or numbers
end

local function objects_of(parts, type, names)
  local columns, objects = rows_of_type(parts, type):collect(), {}
  for i = 1, #columns.count do
    objects[i] = { commonest = type == "category" and commonest_in(columns, i) or nil }
    for _, name in ipairs(joined(parts.keys, { "column" }, names)) do
      local entry = columns[name] and entry_of(columns[name], i)
      if not (name:find("^distinct") and json.is_null(entry)) then objects[i][name] = entry end
    end
  end
  return objects
end

local function as_json(parts)
  return json.encode({
    numeric = objects_of(parts, "number", parts.statistics),
    times = objects_of(parts, "time", parts.statistics),
    text = objects_of(parts, "category", { "count", "missing", "distinct", "distinct_over" }),
  }, joined({ "numeric", "times", "text" }, parts.keys, { "column", "value" }, parts.statistics)) .. "\n"
end

-- For people

local function text_table(rows)
  local columns, distinct, commonest = rows:collect(), {}, {}
  for i = 1, #columns.count do
    local listed, over =
      commonest_in(columns, i), columns.distinct_over and columns.distinct_over[i]
    for place, found in ipairs(listed) do
      listed[place] = ("%s (%d)"):format(text.shortened(found.value, LONGEST_VALUE), found.count)
    end
    local count = columns.distinct[i]
    distinct[i] = count == count and ("%d"):format(count)
      or over == over and ("over %d"):format(over)
      or "too many"
    commonest[i] = table.concat(listed, ", ")
  end
  local shown = rows:head(#distinct):with("commonest", commonest)
  return columns.distinct_over and shown:with("distinct", distinct) or shown
end

-- The groups of one column stand together, to be compared.
local function draw_tables(parts, given, svg, visit)
  local title, is_empty = given.title, true
  for _, type in ipairs({ "number", "time", "category" }) do
    local rows, is_text = rows_of_type(parts, type), type == "category"
    if rows:count() > 0 then
      rows = rows:sort(parts.described:select("column"):collect().column.codes)
      local names = is_text and { "count", "missing", "distinct", "commonest" }
        or joined(parts.statistics, parts.bins)
      local shown = (is_text and text_table(rows) or rows):select(
        unpack(joined({ "column" }, parts.keys, names))
      )
      local style = {
        digits = 4,
        keys = 1 + #parts.keys,
        bins = not is_text and BINS or 0,
        title = title,
        svg = svg,
      }
      style.longest, style.width =
        not is_text and LONGEST_NAME or nil, math.max(console.width(), 80)
      visit(shown, style, is_empty)
      title, is_empty = nil, false
    end
  end
  return is_empty
end

local function print_text(parts, given)
  local is_empty = draw_tables(parts, given, false, function(rows, style, is_first)
    console.print(is_first and "" or "\n")
    style.write = console.print
    bw.plot.table(rows, style)
  end)
  return is_empty and "no rows\n" or nil
end

local function svg(parts, given)
  local pictures = {}
  draw_tables(
    parts,
    given,
    true,
    function(rows, style) pictures[#pictures + 1] = bw.plot.table(rows, style) end
  )
  return bw.plot.stack(pictures)
end

function stats.stats(given)
  local f, is_csv = input.frame(given), output.is_only(given, "csv")
  local columns = given.column[1] and given.column
  local described = f:describe({
    columns = columns,
    by = given.by,
    quantiles = given.quantiles,
    text = not is_csv,
    commonest = COMMONEST,
    bins = not output.is_only(given, "csv json") and BINS or nil,
  })
  local parts = parts_of(described, #given.by)
  output.deliver({
    csv = function() return csv(parts) end,
    json = function() return as_json(parts) end,
    text = function() return print_text(parts, given) end,
    svg = function() return svg(parts, given) end,
  }, given, function() return input.remarks(f, given, columns) end)
end

return stats
