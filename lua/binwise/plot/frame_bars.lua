-- A figure with a bar for each row of a frame.
local buffer = require("string.buffer")
local bw = require("binwise.calls")
local entries = require("binwise.plot.entries")
local check = require("binwise.check")
local errors = require("binwise.errors")
local figure = require("binwise.plot.figure")
local series = require("binwise.plot.series")

local function numbers_in(columns, name)
  local column = check.choice("a column", name, columns)
  if not bw.is_tensor(column) then errors.fail("column %s must be numbers", errors.show(name)) end
  return column:to("cpu"):cast("float64")
end

local function count_keys(names, options)
  if type(options.keys) ~= "nil" then
    local keys = check.integer("keys", options.keys)
    return keys < 0 and 0 or keys >= #names and #names - 1 or keys
  end
  for k, name in ipairs(names) do
    if name == options.value then return k - 1 end
  end
  return #names - 1
end

-- Bars are told apart by their names, so one that reads like an earlier one gets its row's number.
local function names_of_bars(f, columns, key_count, rows)
  local names, types, bars, is_used = f:names(), f:types(), {}, {}
  for k = 1, key_count do
    local writer, entry =
      entries.writer(columns[names[k]], types[k], { missing = "(missing)" }), buffer.new()
    for i, value in ipairs(writer.values(1, rows)) do
      writer.put(entry, value)
      bars[i] = (k > 1 and bars[i] .. ", " or "") .. entry:get()
    end
  end
  for i = 1, rows do
    bars[i] = not bars[i] and tostring(i)
      or is_used[bars[i]] and ("%s (%d)"):format(bars[i], i)
      or bars[i]
    is_used[bars[i]] = true
  end
  return bars
end

---@param f binwise.Frame
---@param options binwise.PlotOptions
---@return binwise.Figure
return function(f, options)
  local names, columns = f:names(), f:collect()
  if #names == 0 then errors.fail("the frame must have a column") end
  local key_count = count_keys(names, options)
  local value = check.default(options.value, names[key_count + 1])
  local values = numbers_in(columns, value)
  local one = {
    values = values,
    counts = values,
    errors = options.spread and numbers_in(columns, options.spread),
    axes = { series.category_axis(names_of_bars(f, columns, key_count, #values)) },
    options = {},
  }
  return {
    series = { one },
    quantity = value,
    has_means = options.spread ~= nil,
    notes = {},
    summary = options.totals and figure.summary({ options.totals }),
    xlabel = key_count > 0 and table.concat(names, ", ", 1, key_count) or nil,
  }
end
