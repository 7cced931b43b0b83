-- What a histogram is declared with: its names, its help and its buckets.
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
---@field buckets? binwise.TensorLike Prometheus's `le` bounds; without them it is exponential
---@field scale? integer there are 2^scale exponential buckets to an octave; 3 by default
---@field range? number[] which the exponential buckets cover; { 1e-6, 1e4 } by default

---@class binwise.Declaration
---@field name string
---@field help string
---@field labels string[]
---@field edges number[]
---@field scale? integer if it is exponential

local declaration = {}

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

local function check_labels(labels)
  if #check.array("labels", labels) > C.BW_MOST_LABELS then
    fail("labels must be at most %d, got %d", C.BW_MOST_LABELS, #labels)
  end
  local is_listed = {}
  for _, label in ipairs(labels) do
    check_name("a label", label, "^[A-Za-z_][A-Za-z0-9_]*$", "letters, digits and _")
    if label == "le" then fail('a label must not be "le", which the buckets use') end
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

---Checks that the lines of neither name could be taken for the other's.
---@param name string
---@param other string
function declaration.check_apart(name, other)
  for _, suffix in ipairs({ "_bucket", "_sum", "_count" }) do
    if name == other .. suffix or other == name .. suffix then
      fail("the name %s clashes with %s, as a histogram adds %s", show(name), show(other), suffix)
    end
  end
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

local known_options = check.options("help", "labels", "buckets", "scale", "range")

---@param name any
---@param options any
---@return binwise.Declaration
function declaration.check(name, options)
  check_metric_name(name)
  options = known_options(options)
  local help = check_help(check.default(options.help, ""))
  local labels = check_labels(check.default(options.labels, {}))
  local wanted = { name = name, help = help:find("%S") and help or name, labels = labels }
  if type(options.buckets) == "nil" then
    wanted.scale = check_scale(check.default(options.scale, 3))
    wanted.edges = exponential_edges(wanted.scale, check.default(options.range, { 1e-6, 1e4 }))
  elseif type(options.scale) ~= "nil" or type(options.range) ~= "nil" then
    fail("scale and range are for an exponential histogram, and do not go with buckets")
  else
    wanted.edges = edges_of_bounds(options.buckets)
  end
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
  local edges, name_bytes = bw.tensor(wanted.edges, "float64"), bw.from_bytes(names .. "\0", "int8")
  use(ffi.new("bw_declaration", {
    name = wanted.name,
    help = wanted.help,
    label_names = name_bytes:data(),
    edges = edges:data(),
    buckets = #edges - 1,
    is_exponential = wanted.scale ~= nil,
    scale = wanted.scale or 0,
  }))
  memory.keep_until_here(edges)
  memory.keep_until_here(name_bytes)
end

---@param declared any a bw_declaration
---@return binwise.Declaration
function declaration.from_c(declared)
  local edges = {}
  for i = 0, declared.buckets do
    edges[i + 1] = declared.edges[i]
  end
  return {
    name = ffi.string(declared.name),
    help = ffi.string(declared.help),
    labels = declaration.split_labels(ffi.string(declared.label_names)),
    edges = edges,
    scale = declared.is_exponential and declared.scale or nil,
  }
end

return declaration
