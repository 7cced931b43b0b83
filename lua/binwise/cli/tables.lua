-- binwise agg and binwise rows.
local bw = require("binwise")
local console = require("binwise.cli.console")
local input = require("binwise.cli.input")
local output = require("binwise.cli.output")

local tables = {}

local ALL_ROWS = 2 ^ 53

local function note_on_top(given, key, out_of)
  local order = key and (", by %s, %s first"):format(key, given.ascending and "least" or "greatest")
  return ("the first %d%s%s"):format(given.top, out_of or "", order or "")
end

local function deliver(f, result, given, style, draw_svg)
  local function as_frame() return result end
  local function draw_table(svg)
    style.title, style.svg, style.write = given.title, svg, not svg and console.print or nil
    local drawn = bw.plot.table(result, style)
    return svg and drawn or nil
  end
  output.deliver({
    csv = as_frame,
    json = as_frame,
    jsonl = as_frame,
    parquet = as_frame,
    text = draw_table,
    svg = draw_svg or function() return draw_table(true) end,
  }, given, function() return input.remarks(f, given, {}) end)
end

function tables.agg(given)
  local f = input.frame(given)
  local result =
    f:agg(#given.agg > 0 and given.agg or "count()", { by = given.by, wide = given.wide })
  local count, keys = result:count(), #given.by - (given.wide and 1 or 0)
  local first_aggregate = not given.wide and result:names()[keys + 1] or nil
  local key, note = given.sort or (given.top or given.ascending) and first_aggregate or nil, nil
  if key then result = result:sort(key, { descending = not given.ascending }) end
  if given.top and given.top < count then
    result, note = result:head(given.top), note_on_top(given, key, (" of %d groups"):format(count))
  end

  local function draw_bars()
    local value = first_aggregate
    for k, name in ipairs(result:names()) do
      value = k > keys and name == key and name or value
    end
    return bw.plot.svg(result, { keys = keys, value = value, title = given.title, note = note })
  end
  deliver(f, result, given, { keys = keys, note = note }, not given.wide and keys > 0 and draw_bars)
end

function tables.rows(given)
  local f = input.frame(given)
  local result, note =
    given.sort and f:sort(given.sort, { descending = not given.ascending }) or f, nil
  if #given.column > 0 then result = result:select(unpack(given.column)) end
  -- A pipe can be read only once, and under MPI every rank must take part in the pass.
  if given.top or given.mpi or given.output and not given.quiet then
    result = result:head(given.top or ALL_ROWS)
    note = result:count() == given.top and note_on_top(given, given.sort) or nil
  end
  deliver(f, result, given, { digits = 17, note = note })
end

return tables
