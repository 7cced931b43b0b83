-- What a metric is declared with: its names, its help and a histogram's buckets.
local ffi = require("ffi")
local bw = require("binwise")
local check = require("binwise.check")
local errors = require("binwise.errors")
local from_lua = require("binwise.tensor.from_lua")
local memory = require("binwise.memory")
local text = require("binwise.text")

local C, fail, show = require("binwise.metrics.library"), errors.fail, errors.show
local LABEL_END, LEAST_FLOAT = string.char(C.BW_LABEL_END), 2 ^ -1074

---@class binwise.MetricOptions
---@field help? string the name by default
---@field labels? string[] their names

---@class binwise.HistogramMetricOptions: binwise.MetricOptions
---@field buckets? binwise.TensorLike Prometheus's `le` bounds; without them it is exponential
---@field native? boolean whether native buckets go with those too
---@field scale? integer there are 2^scale exponential buckets to an octave; 3 by default
---@field range? number[] which the exponential buckets cover; { 1e-6, 1e4 } by default

---@class binwise.Declaration
---@field kind "counter"|"gauge"|"histogram"
---@field name string
---@field help string
---@field labels string[]
---@field edges? number[] a histogram's
---@field scale? integer if it is exponential
---@field adds_native? boolean if it has native buckets beside its classic ones

local declaration = {}

-- Kinds

local function kind_from_c(declared)
  return declared.kind == C.BW_COUNTER and "counter"
    or declared.kind == C.BW_GAUGE and "gauge"
    or "histogram"
end

local function kind_to_c(wanted)
  if wanted.kind ~= "histogram" then
    return wanted.kind == "counter" and C.BW_COUNTER or C.BW_GAUGE
  end
  if wanted.scale then return C.BW_EXPONENTIAL_HISTOGRAM end
  return wanted.adds_native and C.BW_CLASSIC_AND_NATIVE_HISTOGRAM or C.BW_CLASSIC_HISTOGRAM
end

-- Names and help

local function check_name(what, name, pattern, characters)
  if not check.string(what, name):find(pattern) or #name > C.BW_MOST_LABEL_BYTES then
    fail(
      "%s must be up to %d %s, and not start with a digit, got %s",
      what,
      C.BW_MOST_LABEL_BYTES,
      characters,
      show(name)
    )
  end
  if name:find("^__") then fail("%s must not start with __, got %s", what, show(name)) end
  return name
end

local function check_metric_name(name)
  check_name("the name", name, "^[A-Za-z_:][A-Za-z0-9_:]*$", "letters, digits, _ and :")
  if name:find("^binwise_dropped_observations") then
    fail("the name %s is taken by the count of what is dropped", show(name))
  end
  return name
end

local function check_labels(labels, kind)
  if #check.array("labels", labels) > C.BW_MOST_LABELS then
    fail("labels must be at most %d, got %d", C.BW_MOST_LABELS, #labels)
  end
  local is_listed = {}
  for _, label in ipairs(labels) do
    check_name("a label", label, "^[A-Za-z_][A-Za-z0-9_]*$", "letters, digits and _")
    if label == "le" and kind == "histogram" then
      fail('a label must not be "le", which the buckets use')
    end
    if is_listed[label] then fail("labels must differ, got %s twice", show(label)) end
    is_listed[label] = true
  end
  return { unpack(labels) }
end

local function check_help(help)
  if #check.c_string("help", help) > C.BW_MOST_HELP_BYTES or text.valid_utf8(help) ~= help then
    fail("help must be up to %d bytes of UTF-8, got %s", C.BW_MOST_HELP_BYTES, show(help))
  end
  return help
end

local function check_not_a_line_of(histogram, other, wanted)
  if histogram.kind ~= "histogram" then return end
  for _, suffix in ipairs({ "_bucket", "_sum", "_count" }) do
    if other.name == histogram.name .. suffix then
      local taken = wanted == other and histogram or other
      fail(
        "the name %s clashes with %s, as a histogram adds %s",
        show(wanted.name),
        show(taken.name),
        suffix
      )
    end
  end
end

---Checks that the lines of neither metric could be taken for the other's.
---@param wanted binwise.Declaration
---@param declared any a bw_declaration
function declaration.check_apart(wanted, declared)
  local other = { name = ffi.string(declared.name), kind = kind_from_c(declared) }
  check_not_a_line_of(wanted, other, wanted)
  check_not_a_line_of(other, wanted, wanted)
end

-- Buckets

local function check_bucket_count(count, remedy)
  if count > C.BW_MOST_BUCKETS then
    fail("that makes more than %d buckets, which is the limit%s", C.BW_MOST_BUCKETS, remedy)
  end
end

local function edges_of_bounds(buckets)
  local given = from_lua.argument("buckets", buckets):to("cpu"):cast("float64")
  if given:ndim() ~= 1 then fail("buckets must be a flat array of numbers") end
  local edges = given:totable()
  if edges[#edges] == math.huge then edges[#edges] = nil end -- which every histogram has anyway
  check_bucket_count(#edges, "")
  if #edges == 0 then fail("buckets must have a finite bound") end
  for i, bound in ipairs(edges) do
    if not (bound >= 0 and bound < math.huge) then
      fail("buckets must be finite and not negative, got %s", show(bound))
    elseif i > 1 and bound <= edges[i - 1] then
      fail("buckets must increase strictly, got %s and then %s", show(edges[i - 1]), show(bound))
    end
  end
  -- A bucket for zeros alone still needs a width. Negative values never reach it.
  edges[1] = math.abs(edges[1])
  table.insert(edges, 1, edges[1] == 0 and -LEAST_FLOAT or 0)
  return edges
end

local function check_scale(scale)
  local least, greatest = C.BW_LEAST_NATIVE_SCALE, C.BW_GREATEST_NATIVE_SCALE
  local checked = check.integer("scale", scale)
  if checked < least or checked > greatest then
    fail("scale must be from %d to %d, as in Prometheus, got %s", least, greatest, show(scale))
  end
  return checked
end

local function exponential_edges(scale, range)
  if #check.array("range", range) ~= 2 then fail("range must be { lo, hi }") end
  local lo, hi = check.number("lo", range[1]), check.number("hi", range[2])
  if not (lo >= 1e-300 and lo < hi and hi <= 1e300) then
    fail("range must increase, between 1e-300 and 1e300, got %s and %s", show(lo), show(hi))
  end
  local axis = bw.axis.exponential({ scale = scale, max_bins = 2 ^ 20 })
  local edges = bw.accumulator(axis):fill({ lo, hi }):edges()
  edges = bw.concat({ bw.tensor({ 0, lo }), edges:masked_select(edges:gt(lo)) })
  check_bucket_count(#edges - 1, "; lower the scale, or narrow the range")
  return edges:totable()
end

local function add_buckets(wanted, options)
  local is_native = check.boolean("native", options.native, type(options.buckets) == "nil")
  if type(options.buckets) == "nil" then
    if not is_native then fail("native = false needs buckets") end
    wanted.scale = check_scale(check.default(options.scale, 3))
    wanted.edges = exponential_edges(wanted.scale, check.default(options.range, { 1e-6, 1e4 }))
  elseif type(options.scale) ~= "nil" or type(options.range) ~= "nil" then
    fail("scale and range are for an exponential histogram, and do not go with buckets")
  else
    wanted.edges, wanted.adds_native = edges_of_bounds(options.buckets), is_native
  end
end

-- The whole

local histogram_options = check.options("help", "labels", "buckets", "native", "scale", "range")
local other_options = check.options("help", "labels")

---@param kind "counter"|"gauge"|"histogram"
---@param name any
---@param options any
---@return binwise.Declaration
function declaration.check(kind, name, options)
  check_metric_name(name)
  options = (kind == "histogram" and histogram_options or other_options)(options)
  local help = check_help(check.default(options.help, ""))
  local labels = check_labels(check.default(options.labels, {}), kind)
  local wanted =
    { kind = kind, name = name, help = help:find("%S") and help or name, labels = labels }
  if kind == "histogram" then add_buckets(wanted, options) end
  return wanted
end

-- To C and back

---@param list string a list of labels, as C keeps it
---@return string[]
function declaration.split_labels(list)
  local labels = {}
  for label in list:gmatch("([^" .. LABEL_END .. "]*)" .. LABEL_END) do
    labels[#labels + 1] = label
  end
  return labels
end

---@param wanted binwise.Declaration
---@param use fun(declared: any) gets a bw_declaration, which is valid only during the call
function declaration.with_c_struct(wanted, use)
  local names = table.concat(wanted.labels, LABEL_END) .. (#wanted.labels > 0 and LABEL_END or "")
  local edges, name_bytes =
    bw.tensor(wanted.edges or {}, "float64"), bw.from_bytes(names .. "\0", "int8")
  use(ffi.new("bw_declaration", {
    name = wanted.name,
    help = wanted.help,
    label_names = name_bytes:data(),
    edges = edges:data(),
    buckets = #edges - 1,
    kind = kind_to_c(wanted),
    scale = wanted.scale or 0,
  }))
  memory.keep_until_here(edges)
  memory.keep_until_here(name_bytes)
end

---@param edges any a pointer to buckets + 1 of them
---@param buckets integer
---@return number[]
function declaration.edges_from_c(edges, buckets)
  local listed = {}
  for i = 0, buckets do
    listed[i + 1] = edges[i]
  end
  return listed
end

---@param declared any a bw_declaration
---@return binwise.Declaration
function declaration.from_c(declared)
  return {
    kind = kind_from_c(declared),
    name = ffi.string(declared.name),
    help = ffi.string(declared.help),
    labels = declaration.split_labels(ffi.string(declared.label_names)),
    edges = declaration.edges_from_c(declared.edges, declared.buckets),
    scale = declared.kind == C.BW_EXPONENTIAL_HISTOGRAM and declared.scale or nil,
  }
end

return declaration
