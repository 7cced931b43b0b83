-- What a first pass learns of a column of numbers, so that its bins can be chosen.
local bw = require("binwise.calls")

---Infinities, and on a log axis values up to 0, are left to fall outside.
---@class binwise.Survey
---@field floor number values up to this are left out
---@field range? number[] and so are those outside this
---@field lo number above hi if there are no values
---@field hi number
---@field is_detailed boolean whether it has the fields below
---@field count integer
---@field is_whole boolean whether all values are
---@field sample binwise.Tensor the value of every `stride`th row of each file, whichever rank reads it
---@field rows binwise.Tensor those rows
---@field stride integer
local Survey = {}
Survey.__index = Survey

local MOST_SAMPLED = 2 ^ 17

---@param is_log? boolean
---@param is_detailed boolean
---@param range? number[]
---@return binwise.Survey
function Survey.new(is_log, is_detailed, range)
  return setmetatable({
    floor = is_log and 0 or -math.huge,
    range = range,
    lo = math.huge,
    hi = -math.huge,
    is_detailed = is_detailed,
    count = 0,
    is_whole = true,
    sample = bw.zeros(0),
    rows = bw.zeros(0, "int64"),
    stride = 1,
  }, Survey)
end

-- The nearest float64 outside a value: `side` is 1 for below and 2 for above.
local function outwards(value, side)
  if type(value) == "number" then return value end
  return bw.histogram_bin_edges({}, { bins = 1, range = { value, value } })[side]
end

local function are_usable(survey, values)
  local range = survey.range
  if range then return values:ge(range[1]):logical_and(values:le(range[2])) end
  return values:gt(survey.floor):logical_and(values:lt(math.huge))
end

local function keep_every(survey, stride)
  local is_kept = (survey.rows % stride):eq(0)
  survey.sample, survey.rows =
    survey.sample:masked_select(is_kept), survey.rows:masked_select(is_kept)
  survey.stride = stride
end

local function thin_out(survey)
  while #survey.rows > MOST_SAMPLED and survey.rows:max() > 0 do
    keep_every(survey, 2 * survey.stride)
  end
end

local function add_to_sample(survey, values, first_row)
  local offsets = bw.arange(math.min(-first_row % survey.stride, #values), #values, survey.stride)
  offsets = offsets:masked_select(are_usable(survey, values:take(offsets)))
  survey.sample = bw.concat({ survey.sample, values:take(offsets):cast("float64") })
  survey.rows = bw.concat({ survey.rows, offsets + first_row })
  thin_out(survey)
end

---@param values binwise.Tensor
---@param first_row integer
function Survey:add(values, first_row)
  if values:dtype() == "bool" then values = values:cast("uint8") end
  if self.is_detailed then add_to_sample(self, values, first_row) end
  local lo, hi = values:min(), values:max()
  if self.range or not (tonumber(lo) > self.floor and tonumber(hi) < math.huge) then
    values = values:masked_select(are_usable(self, values))
    if #values == 0 then return end
    lo, hi = values:min(), values:max()
  end
  self.lo, self.hi = math.min(self.lo, outwards(lo, 1)), math.max(self.hi, outwards(hi, 2))
  self.count = self.count + #values
  self.is_whole = self.is_detailed and self.is_whole and values:floor():eq(values):all()
end

---Makes it the survey of all ranks' values.
---@param ranks binwise.Ranks
function Survey:combine(ranks)
  local most = ranks:max(bw.tensor({ -self.lo, self.hi, self.stride, self.is_whole and 0 or 1 }))
  self.lo, self.hi, self.is_whole = -most[1], most[2], most[4] == 0
  if not self.is_detailed then return end
  self.count = ranks:sum(bw.tensor({ self.count }))[1]
  keep_every(self, most[3])
  self.sample, self.rows = ranks:concat(self.sample), ranks:concat(self.rows)
  thin_out(self)
  self.sample = self.sample:sort()
end

return Survey
