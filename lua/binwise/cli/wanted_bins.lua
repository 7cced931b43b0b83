-- What the command line says of each axis. An option that is given once holds for both.
local cells = require("binwise.sources.cells")
local errors = require("binwise.errors")

local fail, show = errors.fail, errors.show

local function read_number(word)
  local number = tonumber(word)
  if number and math.abs(number) < math.huge then return number end
  return fail("--range: %s is not a finite number", show(word))
end

local function read_time(word, given)
  return cells.time(word)
    or given.time_format and cells.time(word, given.reading.time_format)
    or fail("--range: %s is not a time such as 2015-01-31", show(word))
end

local function range_from(words, wanted, given)
  local read = wanted.every and read_time or read_number
  local lo, hi = words[1]:match("%S.*") or "", words[2]:match("%S.*") or ""
  local range = { read(lo, given), read(hi, given) }
  if not (range[1] < range[2] and (range[1] > 0 or not wanted.is_log)) then
    fail(
      "--range needs LO below HI%s, got %s and %s",
      wanted.is_log and " and above 0" or "",
      lo,
      hi
    )
  end
  return range
end

local function manner_of(given, k)
  if given.command == "count" then return { is_ids = true } end
  if given.every and k == 1 then return { every = given.every } end
  local bins, width = given.bins[k] or given.bins[1] or 10, given.width[k] or given.width[1]
  if width then return { width = width } end
  local field = ({ number = "count", table = "edges", string = "rule" })[type(bins)]
  return { [field] = bins }
end

local function check_counts(given, axes)
  if axes > 2 then fail("--column can be given at most twice, got %d", axes) end
  for _, option in ipairs({ "bins", "width", "range" }) do
    local count = #(given[option] or {})
    if option ~= "range" and given.every and count >= axes then
      fail("--every leaves nothing for --%s to decide", option)
    elseif count > axes then
      fail("--%s was given %d times for %d column(s)", option, count, axes)
    end
  end
end

---@param given table the command's arguments
---@return binwise.WantedBins[]
return function(given)
  local all, axes = {}, math.max(#given.column, 1)
  check_counts(given, axes)
  if given.log_y and axes == 1 then given.log_counts = true end -- which is what its y axis shows
  for k = 1, axes do
    local wanted = manner_of(given, k)
    local asks_for_log = k == 1 and given.log_x or k == 2 and given.log_y
    wanted.is_log = asks_for_log or given.log and not (wanted.every and axes == 2)
    local words = given.range[k] or not given.every and given.range[1]
    if wanted.edges and #given.bins == 1 and (wanted.is_log or #given.range == axes) then
      fail("--bins as edges leaves nothing for --range or --log to decide")
    end
    if wanted.is_log and not (wanted.count or wanted.edges) then
      fail("a log axis needs a count of --bins")
    end
    wanted.range = words and range_from(words, wanted, given) or nil
    all[k] = wanted
  end
  return all
end
