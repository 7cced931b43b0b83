-- Reading UHI JSON, schema 1: binwise's own, and other libraries' where an accumulator can hold it.
local check = require("binwise.check")
local document = require("binwise.accumulator.uhi.document")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local json = require("binwise.io.json")
local keys = require("binwise.keys")
local make = require("binwise.tensor.make")
local means = require("binwise.accumulator.uhi.means")
local read_axis = require("binwise.accumulator.uhi.read_axis")
local state = require("binwise.accumulator.state")
local write = require("binwise.accumulator.uhi.write")

local fail, show, object, numbers = errors.fail, errors.show, document.object, document.numbers

---@class binwise.uhi
local bw = {}

-- The storage

local STORAGES = {
  int = { "values", dtype = "int64" },
  double = { "values" },
  weighted = { "values", "variances" },
  mean = { "counts", "values", "variances", is_profile = true },
  weighted_mean = {
    "sum_of_weights",
    "sum_of_weights_squared",
    "values",
    "variances",
    is_profile = true,
  },
}

local function from_sparse(index, values, shape)
  index = numbers("index", index, "int64")
  if index:ndim() ~= 2 or #index ~= #shape or values:ndim() ~= 1 or index:shape()[2] ~= #values then
    fail("a sparse index must have a row for each axis and a column for each value")
  end
  local offsets = make.zeros(#values, "int64")
  for k, length in ipairs(shape) do
    if #values > 0 and (index[k]:min() < 0 or index[k]:max() >= length) then
      fail("the sparse index reaches outside axis %d", k)
    end
    offsets = offsets * length + index[k]
  end
  local dense = make.zeros(shape, values:dtype())
  return dense:reshape(-1):scatter_add(offsets, values, 1):reshape(shape)
end

-- Nil where the storage has only its type, which is UHI's way to write an empty histogram.
local function read_stored(storage, field, dtype, shape)
  local parts = #keys.names(storage)
    - (storage.metadata and 1 or 0)
    - (storage.writer_info and 1 or 0)
  if parts == 1 then return nil end
  local values = numbers(field, storage[field], dtype)
  if math.min(unpack(shape)) == 0 and values:numel() == 0 then return nil end
  local found, wanted = table.concat(values:shape(), ","), table.concat(shape, ",")
  if not storage.index and found ~= wanted then
    fail("%s must have the axes' shape {%s}, got {%s}", field, wanted, found)
  end
  return values
end

-- An axis that has yet to grow is stored with one empty bin.
local function without_stand_in_bins(stored, axes, shape)
  for k, along in ipairs(axes) do
    if along.bins == 0 and along.kind ~= "category" then
      if shape[k] ~= 3 or stored:numel() > 0 and stored:select(k, 2):ne(0):max() then
        fail("axis %d is said to be empty, and must have one empty bin and both flow bins", k)
      end
      stored = stored:slice(k, 1, 3, 2)
    end
  end
  return stored
end

-- The axes, and the fields with all their slots. A dense table is checked before any axis is made.
local function read_table(described, storage, layout)
  local shape, stored, axes, dtype = {}, {}, {}, layout.dtype or "float64"
  for k = 1, #described do
    local bins, has_underflow, has_overflow = read_axis.layout(described[k])
    shape[k] = bins + (has_underflow and 1 or 0) + (has_overflow and 1 or 0)
  end
  for _, field in ipairs(layout) do
    stored[field] = read_stored(storage, field, dtype, shape)
  end
  for k = 1, #described do
    axes[k] = read_axis.read(described[k])
  end
  state.new(axes, "histogram") -- which refuses too many bins before any field is made

  local function flow_of(k) return select(2, read_axis.layout(described[k])) end
  local fields = {}
  for _, field in ipairs(layout) do
    fields[field] = make.zeros(state.slot_shape(axes), dtype)
    if stored[field] then
      local dense = storage.index and from_sparse(storage.index, stored[field], shape)
        or stored[field]
      state.window(fields[field], axes, flow_of):copy(without_stand_in_bins(dense, axes, shape))
    end
  end
  return axes, fields
end

-- What writer_info adds to it

local function listed_numbers(info, key, dtype)
  return numbers(key, json.decode(check.string(key, info[key])), dtype)
end

-- Nil if it has the wrong length.
local function unfold(slots, values)
  local mask = write.folded_cells(slots):reshape(-1)
  local cells = make.arange(0, #mask):masked_select(mask)
  if values:ndim() ~= 1 or #values ~= #cells then return nil end
  return slots:reshape(-1):put_along_axis(cells, values, 1):reshape(slots:shape())
end

-- UHI has no place for NaN, so writer_info says how much of each overflow bin that is.
local function restore_nans(h, slots, name, info, key)
  local function as_saved() return json.numbers(h[name](h, { flow = true }):totable()) end
  local saved = as_saved()
  slots[name] = unfold(slots[name], listed_numbers(info, key, slots[name]:dtype()))
  if not (slots[name] and h:set_slots(slots) and as_saved() == saved) then
    fail("%s in writer_info does not match the overflow bins", key)
  end
end

-- Only sums of weights can be negative in an accumulator, and those are float64.
local function as_weights(counts)
  if counts:min() < -2 ^ 53 or counts:max() > 2 ^ 53 then
    fail("values has a negative count, so all must be within 2^53 of 0 to be read as weights")
  end
  return counts:cast("float64")
end

local function read_counts(axes, fields, info)
  local is_negative = fields.values:dtype() == "int64" and fields.values:min() < 0
  if is_negative and info.version then
    fail("values has a negative count, which binwise never writes")
  end
  if is_negative then fields.values = as_weights(fields.values) end
  local is_sketch = type(info.sketch_sum or info.sketch_min or info.sketch_max) ~= "nil"
  if is_sketch and #axes > 1 then fail("a sketch must have one axis, got %d", #axes) end
  local h = state.new(axes, is_sketch and "sketch" or "histogram")
  -- Plain doubles come without variances, and are then taken for counts.
  h._lacks_variances = fields.values:dtype() == "float64" and not fields.variances
  local slots = {
    counts = fields.values,
    variances = h._lacks_variances and fields.values or fields.variances,
    sum = info.sketch_sum,
    min = info.sketch_min,
    max = info.sketch_max,
  }
  h:set_slots(slots)
  if info.unfolded_values then
    restore_nans(h, slots, "counts", info, "unfolded_values")
    if h._lacks_variances then slots.variances = slots.counts end
    h:set_slots(slots)
  end
  if info.unfolded_variances and slots.variances then
    restore_nans(h, slots, "variances", info, "unfolded_variances")
  end
  return h
end

-- UHI has no place for extremes or exact sums, so writer_info has the profile's own cells.
local function read_profile(axes, fields, info)
  local p = state.new(axes, "profile"):set_slots(means.to_slots(fields))
  p._lacks_variances = fields.counts ~= nil and state.is_weighted(p)
  if not info.profile_counts then return p end
  local FLOW, is_weighted, slots = { flow = true }, info.profile_variances ~= nil, {}
  local counts, centres = p:counts(FLOW), p:means(FLOW)
  for _, name in ipairs(state.fields_of(is_weighted and "weighted moments" or "moments")) do
    local dtype = name == "counts" and not is_weighted and "int64" or "float64"
    slots[name] = listed_numbers(info, "profile_" .. name, dtype)
    if slots[name]:numel() ~= fields.values:numel() then
      fail("profile_%s in writer_info must have a number for each cell", name)
    end
    slots[name] = slots[name]:reshape(fields.values:shape())
  end
  p:set_slots(slots)
  if not (document.agree(p:counts(FLOW), counts) and means.could_be_saved_as(p, centres)) then
    fail("the profile in writer_info does not match the storage")
  end
  p._lacks_variances = fields.counts ~= nil and is_weighted
  return p
end

local OWN_KEYS = "version nans unfolded_values unfolded_variances sketch_sum sketch_min sketch_max "
  .. "profile_"
  .. table.concat(state.fields_of("weighted moments"), " profile_")

local function read_histogram(whole)
  if whole.uhi_schema ~= 1 then fail("uhi_schema must be 1, got %s", show(whole.uhi_schema)) end
  document.check_keys("the histogram", whole, "uhi_schema axes storage")
  local info = document.own_info(whole, OWN_KEYS)
  check.number("nans", check.default(info.nans, 0))
  local described, storage = check.array("axes", whole.axes), object("storage", whole.storage)
  local layout = check.choice("the storage type", storage.type, STORAGES)
  document.check_keys("storage", storage, "type index " .. table.concat(layout, " "))
  if #described < 1 or #described > 16 then
    fail("a histogram must have 1 to 16 axes, got %d", #described)
  end
  local axes, fields = read_table(described, storage, layout)
  local h = (layout.is_profile and read_profile or read_counts)(axes, fields, info)
  h._foreign = document.foreign(whole)
  return h
end

-- A file holds one histogram, or several by name.
local function choose(decoded, name)
  if object("the file", decoded).uhi_schema ~= nil then
    if name then fail("there is one histogram with no name, and none named %s", show(name)) end
    return decoded
  end
  local names, only = {}, nil
  for _, key in ipairs(keys.names(decoded)) do
    local value = decoded[key]
    if type(value) == "table" and value.uhi_schema ~= nil then
      names[#names + 1], only = show(key), value
    end
  end
  if #names == 0 then fail("this is not a UHI histogram: it has no uhi_schema") end
  local chosen = name and decoded[name] or not name and #names == 1 and only
  if not chosen then
    fail("name must be one of %s, got %s", table.concat(names, ", "), show(name))
  end
  return object("the histogram", chosen)
end

---@param text string UHI JSON
---@param name? string which, if it holds several histograms
---@return binwise.Accumulator
function bw.deserialize(text, name)
  if type(name) ~= "nil" then check.string("name", name) end
  return read_histogram(choose(json.decode(check.string("string", text)), name))
end

---@param path string|binwise.Reader a file of UHI JSON
---@param name? string which, if it holds several histograms
---@return binwise.Accumulator
function bw.load_histogram(path, name)
  return files.reading(path, function(source)
    require("binwise.io.compressed").unpack(source)
    return bw.deserialize(source:read_rest(), name)
  end)
end

return bw
