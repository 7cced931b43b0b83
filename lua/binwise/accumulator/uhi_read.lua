-- Reading UHI JSON, schema 1: binwise's own, and other libraries' where an accumulator can hold it.
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local from_lua = require("binwise.tensor.from_lua")
local json = require("binwise.io.json")
local keys = require("binwise.keys")
local make = require("binwise.tensor.make")
local overflow = require("binwise.overflow")
local state = require("binwise.accumulator.state")
local uhi_write = require("binwise.accumulator.uhi_write")

local fail, show = errors.fail, errors.show

---@class binwise.uhi_read
local bw = {}

local function object(name, value)
  if type(value) ~= "table" or #value > 0 then
    fail(
      "%s must be a JSON object, got %s",
      name,
      type(value) == "table" and "an array" or show(value)
    )
  end
  return value
end

-- A key that nobody reads is most likely a misspelt one, whose loss would change the histogram.
local function check_keys(name, described, known)
  for _, key in ipairs(keys(object(name, described))) do
    if
      key:find(" ")
      or not (" " .. known .. " metadata writer_info "):find(" " .. key .. " ", 1, true)
    then
      fail("%s has the unknown key %s; there are %s", name, show(key), (known:gsub(" ", ", ")))
    end
  end
  return described
end

local AXIS_KEYS = {
  regular = "type lower upper bins underflow overflow circular",
  variable = "type edges underflow overflow circular",
}
local STORAGES = {
  int = { dtype = "int64", keys = "type index values" },
  double = { dtype = "float64", keys = "type index values" },
  weighted = { dtype = "float64", keys = "type index values variances" },
}

local function own_info(described, known)
  local info = object("writer_info", check.default(described.writer_info, {})).binwise
  return check_keys("writer_info.binwise", check.default(info, {}), known)
end

local function check_numbers(name, array)
  for _, value in ipairs(array) do
    if type(value) == "table" then
      check_numbers(name, value)
    elseif not check.is_number(value) then
      fail("%s must hold only numbers, got %s", name, show(value))
    end
  end
  return array
end

local function numbers(name, value, dtype)
  if type(value) ~= "table" then
    fail("%s must be an array of numbers, got %s", name, show(value))
  end
  return from_lua.convert(name, check_numbers(name, value), check.dtype(dtype))
end

-- How many bins the file has along an axis, flow included.
local function stored_length(described)
  local known = check.choice("the axis type", object("an axis", described).type, AXIS_KEYS)
  check_keys("an axis", described, known)
  if described.circular then fail("a circular axis is not supported") end
  local bins = described.type == "regular" and check.integer("bins", described.bins)
    or #check.array("edges", described.edges) - 1
  local below, above =
    check.boolean("underflow", described.underflow), check.boolean("overflow", described.overflow)
  return tonumber(bins) + (below and 1 or 0) + (above and 1 or 0)
end

local function read_axis(described)
  local info = own_info(described, "kind closed include_end decimal_edges")
  check.choice(
    "kind",
    check.default(info.kind, "edges"),
    { regular = true, integer = true, log = true, edges = true }
  )
  local metadata = object("metadata", described.metadata or {})
  local label = metadata.label or metadata.name or metadata.metadata
  local options = {
    label = type(label) == "string" and label or nil,
    closed = info.closed,
    include_end = check.default(info.include_end, false), -- UHI's own bins are all half open
  }
  local boost = (described.writer_info or {})["boost-histogram"]
  if described.type == "variable" then
    local is_log = info.kind == "log" or type(boost) == "table" and boost.transform == "log"
    return axis.on_edges(
      is_log and "log" or "edges",
      numbers("edges", described.edges, "float64"),
      options
    )
  end
  options.decimal_edges = info.decimal_edges
  local regular =
    axis.constructors.regular(described.bins, described.lower, described.upper, options)
  return info.kind == "integer" and axis.on_edges("integer", axis.edges_of(regular), options)
    or regular
end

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
  local function add_up(listed)
    return make
      .zeros(shape, listed:dtype())
      :reshape(-1)
      :scatter_add(offsets, listed, 1)
      :reshape(shape)
  end
  return values:dtype() == "int64" and overflow.checked(add_up, values) or add_up(values)
end

local function check_counts(field, values)
  if values:dtype() == "int64" and values:numel() > 0 and values:min() < 0 then
    fail("%s must not hold a negative count, got %s", field, show(values:min()))
  end
  return values
end

-- The values of a dense table are checked before any axis is made from the file's word alone.
local function read_stored(storage, field, dtype, shape)
  if storage.values == nil and storage.variances == nil and storage.index == nil then
    return nil -- UHI's way to write an empty histogram
  end
  local values = numbers(field, storage[field], dtype)
  local found, wanted = table.concat(values:shape(), ","), table.concat(shape, ",")
  if not storage.index and found ~= wanted then
    fail("%s must have the axes' shape {%s}, got {%s}", field, wanted, found)
  end
  return check_counts(field, values)
end

-- Nil if it has the wrong length.
local function unfold(slots, field, unfolded)
  local mask = uhi_write.folded_cells(slots):reshape(-1)
  local cells = make.arange(0, #mask):masked_select(mask)
  local values = numbers(field, json.decode(check.string(field, unfolded)), slots:dtype())
  check_counts(field, values)
  if values:ndim() ~= 1 or #values ~= #cells then return nil end
  return slots:reshape(-1):put_along_axis(cells, values, 1):reshape(slots:shape())
end

-- UHI has no place for NaN, so writer_info says how much of each overflow bin that is.
local function restore_nans(h, slots, name, field, unfolded)
  local function as_saved() return json.numbers(h[name](h, { flow = true }):totable()) end
  local saved = as_saved()
  slots[name] = unfold(slots[name], field, unfolded)
  if not (slots[name] and h:set_slots(slots) and as_saved() == saved) then
    fail("%s in writer_info does not match the overflow bins", field)
  end
end

local function read_histogram(document)
  if document.uhi_schema ~= 1 then
    fail("uhi_schema must be 1, got %s", show(document.uhi_schema))
  end
  check_keys("the histogram", document, "uhi_schema axes storage")
  local info = own_info(document, "version nans unfolded_values unfolded_variances")
  local described, storage = check.array("axes", document.axes), object("storage", document.storage)
  local kind = check.choice("the storage type", storage.type, STORAGES)
  local dtype = kind.dtype
  check_keys("storage", storage, kind.keys)
  if #described < 1 or #described > 16 then
    fail("there must be 1 to 16 axes, got %d", #described)
  end
  local shape, axes = {}, {}
  for k = 1, #described do
    shape[k] = stored_length(described[k])
  end
  local values = read_stored(storage, "values", dtype, shape)
  -- Plain doubles come without variances, and are then taken for counts.
  local variances = storage.type == "weighted" and read_stored(storage, "variances", dtype, shape)
    or values
  for k = 1, #described do
    axes[k] = read_axis(described[k])
  end

  local h, slot_shape = state.new(axes, "count"), {}
  for k = 1, #axes do
    slot_shape[k] = axes[k].bins + 3
  end
  local function to_slots(stored)
    local slots = make.zeros(slot_shape, dtype)
    local window = slots
    for k = 1, #axes do
      window =
        window:slice(k, described[k].underflow and 1 or 2, described[k].overflow and -2 or -3)
    end
    if stored then
      window:copy(storage.index and from_sparse(storage.index, stored, shape) or stored)
    end
    return slots
  end
  local slots =
    { counts = to_slots(values), variances = dtype == "float64" and to_slots(variances) or nil }
  h:set_slots(slots)
  if info.unfolded_values then
    restore_nans(h, slots, "counts", "unfolded_values", info.unfolded_values)
  end
  if info.unfolded_variances and slots.variances then
    restore_nans(h, slots, "variances", "unfolded_variances", info.unfolded_variances)
  end
  check.number("nans", check.default(info.nans, 0))
  return h
end

-- A file holds one histogram, or several by name.
local function choose(document, name)
  if object("the file", document).uhi_schema ~= nil then
    if name then fail("there is one histogram with no name, and none named %s", show(name)) end
    return document
  end
  local names, only = {}, nil
  for _, key in ipairs(keys(document)) do
    local value = document[key]
    if type(value) == "table" and value.uhi_schema ~= nil then
      names[#names + 1], only = show(key), value
    end
  end
  if #names == 0 then fail("this is not a UHI histogram: it has no uhi_schema") end
  local chosen = name and document[name] or not name and #names == 1 and only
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
  return files.reading(path, function(source) return bw.deserialize(source:read_rest(), name) end)
end

return bw
