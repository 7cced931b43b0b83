-- binwise hist, count, merge and show.
local bw = require("binwise")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local input = require("binwise.cli.input")
local output = require("binwise.cli.output")

local counts = {}

-- Printing

local function picture_options(given, note)
  local notes = { given.mean and "means of " .. given.mean:gsub("^#", "") }
  notes[#notes + 1] = note
  local options = { title = given.title, log = given.log_counts }
  options.note = notes[1] and table.concat(notes, "; ")
  return options
end

-- With --top, a picture has a bar for each row that CSV would have.
local function bars_of(rows, totals, given)
  local options, names, labels = picture_options(given, rows:notes()[1]), rows:names(), {}
  for _, axis in ipairs(totals:axes()) do
    labels[#labels + 1] = axis.label or axis.name
  end
  options.xlabel, options.totals = labels[1] and table.concat(labels, ", "), totals
  if names[#names] ~= "std" then return rows, options end
  options.keys, options.value, options.spread = #names - 3, "mean", "error"
  return rows:with("error", given.weights and "0 / 0" or "std / sqrt(count)"), options
end

local function deliver(given, h, rows, remarks)
  local function as_rows()
    rows = rows or bw.frame(h, { top = given.top, density = given.density })
    return rows
  end
  local function draw(plot, width)
    local drawn, options = h, picture_options(given)
    if given.top and not table.concat(as_rows():names(), " "):find("lo%d? hi") then
      drawn, options = bars_of(rows, h, given)
    else
      options.density, options.outside, options.top =
        given.density, true, given.top and math.min(given.top, 10000)
    end
    options.width = width
    return plot(drawn, options)
  end
  local axes = h:axes()
  if given.top and not rows and axes[#axes].kind ~= "category" then
    errors.fail("--top needs counts of values, not bins")
  end
  local can_draw = #axes <= 2 or (axes[#axes - 2].name or ""):find("^group")
  output.deliver(
    {
      csv = as_rows,
      json = function() return h:serialize() .. "\n" end,
      svg = function() return draw(bw.plot.svg) end,
      text = function()
        return (can_draw and draw(bw.plot.text, console.width()) or tostring(h)) .. "\n"
      end,
    },
    given,
    function()
      if given.format ~= "csv" or given.quiet then return remarks end
      local summary, has_left_out = bw.plot.summary(h) -- the table has no row for those
      return has_left_out and { summary, unpack(remarks) } or remarks
    end
  )
end

-- Counting

-- An option is given once, or once for each axis.
local function for_axes(listed, axes)
  if #listed == 1 and (axes == 1 or type(listed[1]) ~= "table") then return listed[1] end
  return listed[1] and { listed[1], listed[2] or listed[1] }
end

---The options that say what the bins are.
---@param given table the command's arguments
---@return table
function counts.bin_options(given)
  local axes = math.max(#given.column, 1)
  local options =
    { range = #given.range > 1 and given.range or given.range[1], every = given.every }
  if given.command == "count" then
    options.bins = (given.values or given.top) and "values" or "ids"
    return options
  end
  options.bins, options.width = for_axes(given.bins, axes), for_axes(given.width, axes)
  options.log = given.log
    or axes == 1 and given.log_x
    or axes == 2 and { given.log_x or false, given.log_y or false }
  return options
end

function counts.hist(given)
  local f, options = input.frame(given, #given.column == 0), counts.bin_options(given)
  local x = #given.column > 0 and given.column or { "#1" }
  options.by, options.mean, options.weights, options.device =
    given.by, given.mean, given.weights, given.device
  -- Rows take room only for the combinations that occur, where an accumulator has a bin for each.
  local rows, h
  if
    given.command == "count"
    and not given.density
    and output.is_only(given, given.top and "csv text svg" or "csv")
  then
    options.top = given.top
    rows, h = f:value_counts(x, options)
  else
    h = f:histogram(x, options)
  end
  deliver(given, h, rows, input.remarks(f, given, given.command == "count" and x or {}))
end

counts.count = counts.hist

-- Saved histograms

local function load(path, given) return bw.load_histogram(input.path_or_stdin(path), given.name) end

function counts.show(given) deliver(given, load(given.files[1], given), nil, {}) end

function counts.merge(given)
  local total = load(given.files[1], given)
  for i = 2, #given.files do
    local succeeded, problem = pcall(total.merge, total, load(given.files[i], given))
    if not succeeded then
      local reason = errors.reason(problem):gsub("^other", "they")
      errors.fail("%s does not merge with %s: %s", given.files[i], given.files[1], reason)
    end
  end
  deliver(given, bw.sort_categories(total), nil, {})
end

return counts
