-- An axis as UHI describes it.
local axis = require("binwise.accumulator.axis")
local keys = require("binwise.keys")
local make = require("binwise.tensor.make")
local text = require("binwise.text")

local write_axis = {}

---`writer_info`, with binwise's own part beside any that was loaded.
---@param own table
---@param foreign? binwise.Foreign
---@return table
function write_axis.writer_info(own, foreign)
  local all, others = { binwise = own }, foreign and foreign.writer_info or {}
  for _, library in ipairs(keys.names(others)) do
    all[library] = others[library]
  end
  return all
end

---UHI's numeric axes have a bin at least, and edges that differ. So an axis that has yet to grow
---gets an empty bin, and one for zeros alone reaches to the next float.
---@param along binwise.Axis
---@return binwise.Tensor
function write_axis.edges(along)
  if along.bins == 0 then return make.tensor({ 0, 1 }) end
  local edges = axis.edges_of(along)
  for i = 2, along.kind == "exponential" and #edges or 0 do
    if edges[i] <= edges[i - 1] then edges[i] = edges[i - 1] + 2 ^ -1074 end
  end
  return edges
end

local function percent_encoded(bytes)
  return (bytes:gsub("[%%\128-\255]", function(byte) return ("%%%02X"):format(byte:byte()) end))
end

-- JSON holds only Unicode, and categories that differ must not become the same.
local function describe_categories(described, info, along)
  local categories, first = axis.categories_of(along), along._foreign and along._foreign.type
  for _, category in ipairs(categories) do
    if type(category) == "string" and text.valid_utf8(category) ~= category then
      info.percent_encoded = true
    end
  end
  for i = 1, info.percent_encoded and #categories or 0 do
    categories[i] = percent_encoded(categories[i])
  end
  described.type = #categories == 0 and (first or "category_str")
    or type(categories[1]) == "string" and "category_str"
    or "category_int"
  described.categories, info.grow = categories, along.grow or nil
end

local function describe_buckets(info, along)
  local buckets = axis.buckets_of(along)
  info.first_scale, info.scale = buckets.first_scale, along.scale
  info.max_bins, info.zero, info.has_middle = along.max_bins, along.zero, buckets.has_middle
  info.first_negative, info.negatives = buckets.negative.first, buckets.negative.count
  info.first_positive, info.positives = buckets.positive.first, buckets.positive.count
end

local EQUAL_BINS = { regular = true, integer = true, step = true }

local function describe_edges(described, info, along)
  local edges = write_axis.edges(along)
  if EQUAL_BINS[along.kind] then
    described.type, described.bins = "regular", #edges - 1
    described.lower, described.upper = edges[1], edges[-1]
  else
    described.type, described.edges = "variable", edges:totable()
  end
  described.circular = along.circular
  info.closed, info.include_end = along.closed, along.include_end
  info.decimal_edges, info.empty = along.decimal_edges or nil, along.bins == 0 or nil
  info.width, info.origin, info.months = along.width, along.origin, along.months
  if along.kind == "exponential" then describe_buckets(info, along) end
end

---@param along binwise.Axis
---@param has_underflow boolean
---@param has_overflow boolean
---@return table
function write_axis.describe(along, has_underflow, has_overflow)
  local foreign, info = along._foreign, { kind = along.kind }
  local described = { writer_info = write_axis.writer_info(info, foreign) }
  if foreign then
    described.metadata = foreign.metadata
  elseif along.name or along.label or along.time then
    described.metadata = { name = along.name, label = along.label, time = along.time or nil }
  end
  if foreign and foreign.type == "boolean" and not (has_underflow or has_overflow) then
    described.type = "boolean"
  elseif along.kind == "category" then
    described.flow = has_overflow
    describe_categories(described, info, along)
  else
    described.underflow, described.overflow = has_underflow, has_overflow
    describe_edges(described, info, along)
  end
  return described
end

return write_axis
