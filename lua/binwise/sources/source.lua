-- What every format gives: named, typed columns, and their values in batches.
local compressed = require("binwise.io.compressed")
local errors = require("binwise.errors")
local make = require("binwise.tensor.make")

local fail, show = errors.fail, errors.show

---@class binwise.WantedColumn
---@field position integer
---@field type binwise.ColumnType any type can be asked for, whatever the column's own is
---@field dictionary? binwise.Dictionary a category has one, and an int64 may
---@field is_float? boolean a number must be float64, and may otherwise have the file's dtype
---@field may_round? boolean an integer that float64 cannot hold gets a note, and is no error
---@field is_unasked? boolean it is read only as one of all, by a call that gives no notes

---A tensor for each wanted column. One with a dictionary is int32 codes, with -1 for a missing value.
---An int64 column that lacks values has a bool tensor in `missing`. In the others NaN is missing, so a
---bool is float64.
---@class binwise.Batch
---@field [integer] binwise.Tensor
---@field rows integer
---@field missing table<integer, binwise.Tensor>

---@class binwise.RowSource
---@field file binwise.Source
---@field options binwise.ReadingOptions
---@field width integer
---@field last_position? integer past the width, where a file ends in empty columns with no name
---@field headings table<integer, string> by position, as the file has them
---@field types table<integer, binwise.ColumnType>
---@field notes string[] about how the file is read; reading it may add more
---@field header_note? string if its header is only a guess
---@field column_notes table<integer, string> about why a column has its type
---@field has_dates table<integer, boolean> the columns that are text only as their dates are ambiguous
---@field last_added? integer
---@field has_no_rows? boolean
---@field unreadable table<integer, boolean> the columns of lists and maps
---@field is_array? boolean reading it again costs no more than reading a copy of its values
---@field has_rounded? boolean
---@field skipped_rows integer
---@field first_skipped? string what was wrong with that row
---@field mistyped? integer the position of a column whose reading has failed for a word among numbers or times
---@field batches fun(wanted: binwise.WantedColumn[]): fun(): binwise.Batch? this may be called once
---@field takes_any_name? boolean its sample need not show every column
---@field on_new_column? fun(name: string, position: integer)
---@field advice? fun(key: string|integer): string? about a column that is not there
---@field flatten? fun() makes all its values one column
---@field positions? table<string, integer> by heading
local RowSource = { MOST_COLUMNS = 2 ^ 20 }
RowSource.__index = RowSource

---@param file binwise.Source
---@param options binwise.ReadingOptions
---@param width integer
---@param headings? table<integer, string>
---@return binwise.RowSource
function RowSource.new(file, options, width, headings)
  local source = { file = file, options = options, width = width, headings = {}, positions = {} }
  source.types, source.notes, source.column_notes, source.skipped_rows = {}, {}, {}, 0
  source.has_dates, source.unreadable = {}, {}
  for position, heading in ipairs(headings or {}) do
    if heading ~= "" and not source.positions[heading] and position <= width then
      source.headings[position], source.positions[heading] = heading, position
    end
  end
  return setmetatable(source, RowSource)
end

---A column with no heading, or with that of an earlier one, is called by its position.
---@param position integer
---@return string
function RowSource:name_at(position)
  local name = self.headings[position] or tostring(position)
  while not self.headings[position] and self.positions[name] do
    name = name .. "_"
  end
  return name
end

---@param width integer
function RowSource.check_width(width)
  if width <= RowSource.MOST_COLUMNS then return end
  fail("it has %d columns, past the limit of %d", width, RowSource.MOST_COLUMNS)
end

---@return string[]
function RowSource:names()
  RowSource.check_width(self.width)
  local names = {}
  for position = 1, self.width do
    names[position] = self:name_at(position)
  end
  return names
end

---The names of columns that have these headings.
---@param headings string[]
---@return string[]
function RowSource.unique_names(headings)
  local unused = {} ---@type any
  return RowSource.new(unused, unused, #headings, headings):names()
end

---@param names (string|integer)[]
---@return string
function RowSource.list(names)
  local shown = {}
  for i = 1, math.min(#names, 20) do
    shown[i] = show(names[i])
  end
  return table.concat(shown, ", ") .. (#names > 20 and ", ..." or "")
end

-- Finding columns

local LOOSER_SPELLINGS = {
  function(name) return name:lower():match("^%s*(.*%S)") end,
  function(name) return (name:lower():gsub("^#", ""):gsub("[%s_]", "")) end,
}

local function loosely_named(source, name)
  for _, spelled in ipairs(LOOSER_SPELLINGS) do
    local wanted, found = spelled(name), nil
    for position = 1, math.min(source.width, RowSource.MOST_COLUMNS) do
      local heading = source.headings[position]
      if heading and spelled(heading) == wanted then
        if found then
          fail("%s may be column %d or %d; choose by position", show(name), found, position)
        end
        found = position
      end
    end
    if found then return found end
  end
end

---@param name string
---@return integer?
function RowSource:exactly_named(name)
  if self.positions[name] then return self.positions[name] end
  local position = tonumber(name:match("^(%d+)_*$"))
  local is_it = position
    and position >= 1
    and position <= self.width
    and self:name_at(position) == name
  return is_it and position or nil
end

-- Nothing is known of such a column, and text can be read as any type.
local function add_column(source, name)
  local position = (source.last_added or source.width) + 1
  source.headings[position], source.positions[name], source.last_added = name, position, position
  source.types[position] = "category"
  if source.on_new_column then source.on_new_column(name, position) end
  return position
end

---The position of a column. A name may differ in case, and then in spaces and underscores.
---@param key string|integer
---@param must_be_known? boolean
---@return integer?
function RowSource:look_up(key, must_be_known)
  if type(key) == "string" then
    return self:exactly_named(key)
      or loosely_named(self, key)
      or self.takes_any_name and not must_be_known and add_column(self, key)
      or nil
  end
  return key >= 1 and key <= (self.last_position or self.width) and key or nil
end

local function what_it_has(self, key)
  local known = {}
  for k = 1, math.min(self.width, 21) do
    known[k] = self:name_at(k)
  end
  local listed = self.width == 0 and "it has none" or "it has " .. RowSource.list(known)
  local advice = self.advice and self.advice(key)
  return advice and listed .. "; " .. advice or listed
end

---As look_up, but a column that is not there is an error.
---@param key string|integer
---@return integer
function RowSource:find(key)
  local position = self:look_up(key)
  if not position then fail("there is no column %s; %s", show(key), what_it_has(self, key)) end
  return position --[[@as integer]]
end

-- Reading

local DTYPES = { category = "int32", int64 = "int64" }

---A column of no rows, with the dtype that a batch gives for the type.
---@param type binwise.ColumnType
---@return binwise.Tensor
function RowSource.empty_column(type) return make.zeros(0, DTYPES[type] or "float64") end

---Deals with an integer that float64 cannot hold.
---@param wanted binwise.WantedColumn
---@param place string what a message says of it
function RowSource:meet_rounding(wanted, place)
  local advice = self.options.spell("types", "int64", self:name_at(wanted.position))
  local problem = ("%s an integer that float64 cannot hold"):format(place)
  if not wanted.may_round then fail("%s; %s keeps such values apart", problem, advice) end
  if self.has_rounded then return end
  self.has_rounded = true
  table.insert(
    self.notes,
    ("%s, so it is rounded; %s keeps such values apart"):format(problem, advice)
  )
end

---Errors name the file, which is closed after one and at the end.
---@param wanted binwise.WantedColumn[]
---@return fun(): binwise.Batch?
function RowSource:read(wanted)
  local next_batch, has_ended = nil, false
  local function read_one()
    next_batch = next_batch or self.batches(wanted)
    return next_batch() or compressed.test_checksum(self.file)
  end
  return function()
    if has_ended then return nil end
    has_ended = true -- and stays so after a failure
    local batch = self.file:guarded(read_one)
    has_ended = not batch
    if has_ended then self.file:close() end
    return batch
  end
end

return RowSource
