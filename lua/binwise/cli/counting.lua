-- binwise hist and binwise count: find the range if it is not given, then fill an accumulator.
local bw = require("binwise")
local errors = require("binwise.errors")
local input = require("binwise.cli.input")
local mpi = require("binwise.mpi")

local fail, show = errors.fail, errors.show
local counting = {}

local function own_files(given)
  if not given.mpi then return given.files end
  local files = {}
  for i = mpi.rank() + 1, #given.files, mpi.size() do
    files[#files + 1] = given.files[i]
  end
  return files
end

-- What the command line says of each axis. An option given once holds for both.
local function wanted_axes(given)
  local wanted, all_bins = {}, given.bins or {}
  for k = 1, math.max(#given.column, 1) do
    local bins, column = all_bins[k] or all_bins[1] or 10, given.column[k]
    local range, has_edges = given.range[k] or given.range[1], type(bins) == "table"
    if
      has_edges
      and (given.log or #given.range == math.max(#given.column, 1))
      and #all_bins == 1
    then
      fail("--bins as edges leaves nothing for --range or --log to decide")
    end
    if range and not (range[1] < range[2] and (range[1] > 0 or not given.log)) then
      fail(
        "--range needs LO below HI%s, got %s and %s",
        given.log and " and above 0" or "",
        show(range[1]),
        show(range[2])
      )
    end
    wanted[k] = {
      bins = bins,
      range = range,
      is_known = range or has_edges,
      label = type(column) == "string" and column or nil,
    }
  end
  return wanted
end

-- The nearest float64 outside a value: `side` is 1 for below and 2 for above.
local function outwards(value, side)
  if type(value) == "number" then return value end
  return bw.histogram_bin_edges({}, { bins = 1, range = { value, value } })[side]
end

-- Infinities, and on a log axis values up to 0, are left to fall outside.
local function extend(found, values, is_log)
  if values:dtype() == "bool" then values = values:cast("uint8") end
  local floor, lo, hi = is_log and 0 or -math.huge, values:min(), values:max()
  if not (tonumber(lo) > floor and tonumber(hi) < math.huge) then
    values = values:masked_select(values:gt(floor):logical_and(values:lt(math.huge)))
    if #values == 0 then return end
    lo, hi = values:min(), values:max()
  end
  found[1], found[2] = math.min(found[1], outwards(lo, 1)), math.max(found[2], outwards(hi, 2))
end

local function equal_bins(bins, lo, hi, given, label)
  if given.log then return bw.axis.log(bins, lo, hi, { label = label }) end
  return bw.axis.regular(bins, lo, hi, { label = label, decimal_edges = true })
end

local LEAST_POSITIVE, GREATEST = 2 ^ -1022 * 2 ^ -52, 1.7976931348623157e308

-- Each end is widened as a range of one point is.
local function widened(lo, hi, bins, given)
  if given.log then return { math.max(lo / 2, LEAST_POSITIVE), math.min(hi * 2, GREATEST) } end
  local options = { bins = bins, decimal_edges = true }
  return { bw.histogram_bin_edges({ lo }, options)[1], bw.histogram_bin_edges({ hi }, options)[-1] }
end

local function usable_range(lo, hi, axis, given)
  if given.command == "count" then
    return lo > hi and { 0, 1 } or { math.floor(lo), math.floor(hi) + 1 }
  end
  if lo > hi then return given.log and { 1, 10 } or { 0, 1 } end
  local has_room = pcall(equal_bins, axis.bins, lo, hi, given)
  return has_room and { lo, hi } or widened(lo, hi, axis.bins, given)
end

-- Reads the files once for the ranges, and returns a way to read each again.
local function find_ranges(wanted, files, given)
  local found, passes = {}, {}
  for k = 1, #wanted do
    found[k] = { math.huge, -math.huge }
  end
  for i, path in ipairs(files) do
    passes[i] = input.read_first_time(path, given, function(chunk)
      for k = 1, #wanted do
        extend(found[k], chunk[k], given.log)
      end
    end)
  end
  for k, axis in ipairs(wanted) do
    local lo, hi = found[k][1], found[k][2]
    if given.mpi then
      local agreed = mpi.max({ -lo, hi })
      lo, hi = -agreed[1], agreed[2]
    end
    if not axis.is_known then axis.range = usable_range(lo, hi, axis, given) end
  end
  return passes
end

local function empty_accumulator(wanted, given)
  local axes = {}
  for k, axis in ipairs(wanted) do
    local options, range = { label = axis.label }, axis.range or { 1, 2 }
    if given.command == "count" then
      axes[k] = bw.axis.integer(range[1], range[2], options)
    elseif type(axis.bins) == "table" then
      axes[k] = bw.axis.edges(axis.bins, options)
    else
      axes[k] = equal_bins(axis.bins, range[1], range[2], given, axis.label)
    end
  end
  return bw.accumulator(unpack(axes))
end

local function check_ids(ids, name)
  local fractions = ids:masked_select(ids:floor():lt(ids))
  if #fractions > 0 then
    fail("%s: ids must be whole numbers, got %s; use binwise hist", name, show(fractions[1]))
  end
end

---@param given table the command's arguments
---@return binwise.Accumulator
---@return string? remark about rows that were left out
function counting.run(given)
  local files, wanted = own_files(given), wanted_axes(given)
  -- Mistakes in the options and the device show before any long read.
  local h = empty_accumulator(wanted, given)
  bw.zeros(0):to(given.device)

  local weightless = 0
  local function fill(chunk, name)
    local values, weights = {}, given.weights and chunk[#wanted + 1]
    for k = 1, #wanted do
      if given.command == "count" then check_ids(chunk[k], name) end
      values[k] = chunk[k]:to(given.device)
    end
    if weights then
      weightless = weightless + weights:isnan():sum()
      values[#wanted + 1] = { weights = bw.where(weights:isnan(), 0, weights):to(given.device) }
    end
    h:fill(unpack(values))
  end

  if wanted[1].is_known and wanted[#wanted].is_known then
    for _, path in ipairs(files) do
      input.read(input.open(path), given, fill)
    end
  else
    local passes = find_ranges(wanted, files, given)
    h = empty_accumulator(wanted, given)
    for _, pass in ipairs(passes) do
      pass(fill)
    end
  end
  if given.mpi then
    h, weightless = mpi.sum(h), mpi.sum(bw.tensor(weightless)):item()
  end
  return h,
    weightless > 0 and ("%d row(s) with a missing weight left out"):format(weightless) or nil
end

return counting
