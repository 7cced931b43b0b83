-- What the options of `histogram` say of each axis. An option that is given once holds for both.
local bin_widths = require("binwise.bin_widths")
local bw = require("binwise.calls")
local check = require("binwise.check")
local errors = require("binwise.errors")

local fail, show = errors.fail, errors.show

---Of `count`, `edges`, `width`, `rule`, `every` and `is_ids`, it has one.
---@class binwise.WantedBins
---@field count? integer
---@field edges? number[]
---@field width? number
---@field rule? string "nice", or an estimator
---@field every? string a period of time
---@field is_ids? boolean
---@field wants_values? boolean of ids, only those that occur
---@field range? number[]
---@field is_log? boolean
---@field spell binwise.Spell

-- As in NumPy, an array of two is one entry for each of two axes.
local function entry_for(value, k, axes)
  local is_pair = axes == 2 and type(value) == "table" and #value == 2
  if is_pair then return value[k] or nil end
  return value
end

local function manner_of(options, k, axes, spell)
  if options.every and k == 1 then return { every = options.every } end
  local bins, width = entry_for(options.bins, k, axes), entry_for(options.width, k, axes)
  if width and bins then fail("%s and %s exclude each other", spell("bins"), spell("width")) end
  if width then return { width = check.number("width", width) } end
  bins = check.default(bins, 10)
  if bins == "ids" or bins == "values" then
    return { is_ids = true, wants_values = bins == "values" }
  end
  if type(bins) == "table" or bw.is_tensor(bins) then return { edges = bins } end
  if type(bins) ~= "string" then return { count = check.integer("bins", bins) } end
  if bins ~= "nice" and not bin_widths[bins] then
    fail('bins must be a count, edges, "nice", "ids", "values" or an estimator, got %s', show(bins))
  end
  return { rule = bins }
end

local function end_of_range(given, wanted, time_format)
  if type(given) == "string" and wanted.every then
    local fields = require("binwise.sources.fields")
    return fields.time(given)
      or time_format and fields.time(given, time_format)
      or fail("%s: %s is not a time such as 2015-01-31", wanted.spell("range"), show(given))
  end
  local number = (type(given) == "string" or check.is_number(given)) and tonumber(given)
  if number and math.abs(number) < math.huge then return number end
  return fail("%s: %s is not a finite number", wanted.spell("range"), show(given))
end

local function range_for(options, k, wanted, time_format)
  local given = check.array("range", options.range)
  if type(given[1]) == "table" or given[1] == false then
    given = given[k]
  elseif options.every and k == 2 then
    return nil
  end
  if not given then return nil end
  if #check.array("range", given) ~= 2 then
    fail("range must be {lo, hi}, got %d values", #given)
  end
  local lo, hi =
    end_of_range(given[1], wanted, time_format), end_of_range(given[2], wanted, time_format)
  if not (lo < hi and (lo > 0 or not wanted.is_log)) then
    local more = wanted.is_log and " and above 0" or ""
    fail("%s needs LO below HI%s, got %s and %s", wanted.spell("range"), more, given[1], given[2])
  end
  return { lo, hi }
end

local function check_none_is_idle(options, all, spell)
  for _, option in ipairs(options.every and #all == 1 and { "bins", "width" } or {}) do
    if options[option] then
      fail("%s leaves nothing for %s to decide", spell("every"), spell(option))
    end
  end
  local are_edges, is_log = all[1].edges and all[#all].edges, all[1].is_log or all[#all].is_log
  if are_edges and (options.range or is_log) then
    fail(
      "%s as edges leaves nothing for %s or %s to decide",
      spell("bins"),
      spell("range"),
      spell("log")
    )
  end
end

---@param options table<string, any>
---@param axes integer
---@param reading { spell: binwise.Spell, time_format?: string }
---@return binwise.WantedBins[]
return function(options, axes, reading)
  local all, spell = {}, reading.spell
  for k = 1, axes do
    local wanted = manner_of(options, k, axes, spell)
    local is_for_the_other = options.log == true and wanted.every and axes == 2
    wanted.spell, wanted.is_log =
      spell, not is_for_the_other and check.boolean("log", entry_for(options.log, k, axes))
    if wanted.is_log and not (wanted.count or wanted.edges) then
      fail("a log axis needs a count of %s", spell("bins"))
    end
    wanted.range = type(options.range) ~= "nil"
        and range_for(options, k, wanted, reading.time_format)
      or nil
    all[k] = wanted
  end
  check_none_is_idle(options, all, spell)
  return all
end
