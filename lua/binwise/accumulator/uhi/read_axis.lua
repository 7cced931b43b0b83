-- An axis from UHI's description.
local axis = require("binwise.accumulator.axis")
local check = require("binwise.check")
local document = require("binwise.accumulator.uhi.document")
local errors = require("binwise.errors")
local months = require("binwise.accumulator.months")
local new = require("binwise.accumulator.axis_constructors")
local state = require("binwise.accumulator.state")
local write_axis = require("binwise.accumulator.uhi.write_axis")

local fail, show = errors.fail, errors.show
local read_axis = {}

local KEYS = {
  regular = "type lower upper bins underflow overflow circular",
  variable = "type edges underflow overflow circular",
  category_str = "type categories flow",
  category_int = "type categories flow",
  boolean = "type",
}

local OWN_KEYS = "kind closed include_end decimal_edges grow percent_encoded empty width origin "
  .. "months first_scale scale max_bins zero has_middle first_negative negatives first_positive positives"

---What the file has along an axis. This is known before any axis is made from the file's word alone.
---@param described any
---@return number bins
---@return boolean has_underflow
---@return boolean has_overflow
function read_axis.layout(described)
  local known = check.choice("the axis type", document.object("an axis", described).type, KEYS)
  document.check_keys("an axis", described, known)
  if described.type == "boolean" then return 2, false, false end
  if described.type:find("^category") then
    return #check.array("categories", described.categories),
      false,
      check.boolean("flow", described.flow)
  end
  local bins = described.type == "regular" and check.integer("bins", described.bins)
    or #check.array("edges", described.edges) - 1
  local has_underflow = check.boolean("underflow", described.underflow)
  return check.number("bins", bins), has_underflow, check.boolean("overflow", described.overflow)
end

local function percent_decoded(bytes)
  return (bytes:gsub("%%(%x%x)", function(digits) return string.char(tonumber(digits, 16)) end))
end

local function read_categories(described, info, boost, names)
  local is_text, categories = described.type == "category_str", {}
  local is_encoded = check.boolean("percent_encoded", info.percent_encoded)
  for i, category in ipairs(described.categories) do
    categories[i] = (is_text and check.string or check.integer)("a category", category)
    if is_text and is_encoded then categories[i] = percent_decoded(category) end
  end
  names.grow = check.default(info.grow, boost.growth == true)
  return new.category(categories, names)
end

-- It grows to its first and last bins again.
local function read_steps(described, info, names)
  names.origin = info.origin
  local steps = new.step(info.width, names)
  if check.boolean("empty", info.empty) then return steps end
  local lo, hi = check.number("lower", described.lower), check.number("upper", described.upper)
  local grown = state.new({ steps }, "histogram"):fill({ lo, hi - info.width / 2 }):axes()[1]
  local edges = axis.edges_of(grown)
  if grown.bins ~= described.bins or edges[1] ~= lo or edges[-1] ~= hi then
    fail("width and origin in writer_info do not match the axis")
  end
  return grown
end

local function read_months(described, info, names)
  local per_bin = check.integer("months", info.months)
  if check.boolean("empty", info.empty) then return axis.of_months(per_bin, names) end
  local edges = axis.check_edges(document.numbers("edges", described.edges, "float64"))
  local grown = months.axis_on(edges, per_bin, names)
  if not grown then fail("the months in writer_info do not match the edges") end
  return grown --[[@as binwise.Axis]]
end

local function read_buckets(described, info, names)
  local function whole(key) return check.integer(key, info[key]) end
  local has_middle = check.boolean("has_middle", info.has_middle)
  local edges = document.numbers("edges", described.edges, "float64")
  local bins = whole("negatives") + whole("positives") + (has_middle and 1 or 0)
  local mismatch = "the buckets in writer_info do not match the edges"
  if bins ~= (check.boolean("empty", info.empty) and 0 or #edges - 1) then fail(mismatch) end
  local made = axis.on_buckets({
    first_scale = axis.check_scale(info.first_scale),
    scale = axis.check_scale(info.scale),
    max_bins = whole("max_bins"),
    zero = check.number("zero", info.zero),
    negative = { whole("first_negative"), whole("negatives") },
    positive = { whole("first_positive"), whole("positives") },
    has_middle = has_middle,
  }, names)
  if not document.agree(write_axis.edges(made), edges) then fail(mismatch) end
  return made
end

local function read_fixed_edges(described, info, boost, names)
  local options = {
    name = names.name,
    label = names.label,
    closed = info.closed,
    include_end = check.default(info.include_end, false), -- UHI's own bins are all half open
  }
  if described.type == "variable" then
    local is_log = info.kind == "log" or boost.transform == "log"
    local edges = document.numbers("edges", described.edges, "float64")
    return axis.on_edges(is_log and "log" or "edges", edges, options)
  end
  options.decimal_edges = check.default(info.decimal_edges, false) -- other libraries have NumPy's
  local lo, hi = described.lower, described.upper
  if check.number("lower", lo) > check.number("upper", hi) then
    fail("a reversed axis is not supported, got one from %s down to %s", show(lo), show(hi))
  end
  if described.bins == 0 then fail("an axis with no bins is not supported unless it grows") end
  local is_outward = options.closed == "outward" -- which bw.axis does not offer
  if is_outward then options.closed = nil end
  local regular = new.regular(described.bins, lo, hi, options)
  if is_outward then
    options.closed = "outward"
    return axis.on_edges("regular", axis.edges_of(regular), options)
  end
  local is_integer = (info.kind == "integer" or boost.orig_type == "Integer")
    and check.is_whole(lo)
    and hi - lo == regular.bins
    and regular.closed == "left"
    and not regular.include_end
  return is_integer and new.integer(lo, hi, names) or regular
end

local FIXED_EDGES = { regular = true, integer = true, log = true, edges = true }

local function read_bins(described, info, boost, names)
  local kind = info.kind
  if described.type == "boolean" then return new.integer(0, 2, names) end
  if described.type:find("^category") then return read_categories(described, info, boost, names) end
  if kind == "step" and described.type == "regular" then
    return read_steps(described, info, names)
  end
  if kind == "calendar" and described.type == "variable" then
    return read_months(described, info, names)
  end
  if kind == "exponential" and described.type == "variable" then
    return read_buckets(described, info, names)
  end
  if described.bins == 0 and boost.growth == true then return new.step(1, names) end
  if type(kind) ~= "nil" and not FIXED_EDGES[kind] then
    fail("kind cannot be %s for a %s axis", show(kind), described.type)
  end
  local period = read_fixed_edges(described, info, boost, names)
  return check.boolean("circular", described.circular) and axis.circular(period) or period
end

local function nonempty_string(value)
  return type(value) == "string" and value ~= "" and value or nil
end

---@param described table which `layout` has checked
---@return binwise.Axis
function read_axis.read(described)
  local info, foreign = document.own_info(described, OWN_KEYS), document.foreign(described)
  local metadata = document.object("metadata", described.metadata or {})
  local name = nonempty_string(metadata.name)
  local label = nonempty_string(metadata.label) or name or nonempty_string(metadata.metadata)
  if metadata.label == "" then label = label or "" end
  local boost = foreign.writer_info["boost-histogram"] or {}
  local made = read_bins(described, info, boost, { name = name, label = label })
  foreign.type, foreign.underflow, foreign.overflow =
    described.type, select(2, read_axis.layout(described))
  if made.kind == "step" then -- which is saved with both flow bins, and is no longer boost's own kind
    foreign.underflow, foreign.overflow, foreign.writer_info["boost-histogram"] = true, true, nil
  end
  made._foreign, made.time = foreign, metadata.time == true and made.kind ~= "category"
  return made
end

return read_axis
