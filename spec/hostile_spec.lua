-- Every public call, with good arguments swapped for hostile ones. It must give a clear error and
-- change nothing, or else the result that it gives for plain, contiguous copies of its tensors.
local ffi = require("ffi")
local lfs = require("lfs")
local bw = require("binwise")
local h = require("spec.support.helpers")

local nan, inf = 0 / 0, math.huge
local ROUNDS = tonumber(os.getenv("BINWISE_FUZZ_ROUNDS")) or 250

local function matrix() return bw.arange(0, 6):reshape({ 2, 3 }) % 3 end
local function floats() return matrix() / 2 end
local function along() return bw.axis.regular(4, 0, 2) end
local function filled() return bw.accumulator(along()):fill(floats()) end

local function hostile_values(first)
  local cycle, deep = {}, bw.ones(16):totable()
  cycle[1], deep[3] = cycle, 2
  local overlapping = bw.is_tensor(first) and first:ndim() > 0 and first:flip(-1) or matrix()
  -- stylua: ignore
  return {
    0, 1, -1, 2, 3, 17, 0.5, -0.0, nan, inf, -inf, 1e308, 5e-324, 2 ^ 45, 2 ^ 53, 2 ^ 63, -2 ^ 63,
    h.int64(2), h.int64(-2 ^ 63), h.int64(-2 ^ 63, -1), ffi.new("uint64_t", 2 ^ 63),
    ffi.new("float", 1), ffi.new("void *"), true, false, "", "1", "a\0b", "%s%n", "float16", "bool",
    "fd", "cuda:99", print, {}, { {} }, { 0 }, { 1, 2 }, { 2, 1 }, { nan, inf }, { -1, -1 },
    { 2 ^ 45, 0 }, { 1, "x" }, { { 1 }, 2 }, { a = 1 }, { true }, cycle, deep, bw.zeros({}),
    bw.zeros(0), bw.zeros({ 2, 0, 3 }, "int32"), bw.ones(deep, "uint8"),
    bw.tensor({ nan, inf, -inf }), bw.tensor({ h.int64(-2 ^ 63), h.int64(-2 ^ 63, -1) }),
    bw.from_bytes("\0\2\255", "bool"), matrix():cast("bfloat16"), matrix():flip(1):flip(2),
    floats():transpose(), bw.tensor(1, "int8"):expand({ 2, 3 }), overlapping, overlapping, along(),
    filled(), bw.accumulator(along(), along()),
  }
end

-- Good arguments for each public function.
local function function_calls()
  local buffer, counted = ffi.new("double[4]"), { bins = 3, range = { 0, 2 } }
  local plot_options =
    { width = 400, height = 300, title = "t", xlabel = "x", log = true, density = false }
  local csv_options =
    { columns = { "a", 2 }, delimiter = ",", decimal = ".", header = true, skip = 0 }
  return {
    tensor = { { 1, 2 }, "int8" },
    is_tensor = { 1 },
    zeros = { { 2, 3 }, "int8" },
    ones = { 3, "bool" },
    full = { 2, 7, "uint8" },
    arange = { 0, 9, 2, "float32" },
    linspace = { 0, 1, 3 },
    random = { 1 },
    concat = { { matrix(), floats() }, 1 },
    stack = { { matrix(), floats() }, 3 },
    where = { matrix():gt(0), matrix(), 0.5 },
    from_bytes = { "abcd", "int16", { 2 } },
    wrap = {
      buffer,
      { 0, 2 },
      "float64",
      { strides = { 2, 1 }, owner = buffer, device = "cpu" },
      trusts_pointer = true,
    },
    from_dlpack = { ffi.new("void *"), always_fails = true },
    histogram = {
      floats(),
      { bins = 3, range = { 0, 2 }, weights = matrix(), density = true, dim = 1 },
    },
    histogram_bin_edges = { floats(), counted },
    histogramdd = {
      floats(),
      {
        bins = { 2, { 0, 1 }, 1 },
        range = { { 0, 1 }, false, false },
        weights = { 1, 2 },
        density = false,
      },
    },
    bincount = { matrix(), { weights = floats(), minlength = 2, dim = 2 } },
    int_bincount = { matrix(), -1, 2, { dtype = "int32", dim = 1 } },
    math_int_bincount = { matrix(), -1, 2, "int32" },
    searchsorted = { { 0, 1 }, floats(), { side = "right" } },
    accumulator = { along(), along() },
    deserialize = { filled():serialize() },
    load_histogram = { "good.json" },
    load_npy = { "good.npy", { mmap = true } },
    npy_chunks = { "good.npy", { columns = { 1 } } },
    save_npy = { "out.npy", matrix() },
    read_csv = { "good.csv", csv_options },
    csv_chunks = { "good.csv", csv_options },
    threads = {},
    set_threads = { 2 },
    set_isa = { "scalar" },
    allow_avx512 = { false },
    max_bins = {},
    set_max_bins = { 2 ^ 28 },
    info = {},
    version = {},
    bytes_in_use = { varies = true },
    ["cuda.available"] = {},
    ["cuda.set_stream"] = { ffi.new("void *"), "cuda:99", always_fails = true },
    ["cuda.synchronize"] = { "cuda:99", always_fails = true },
    ["axis.regular"] = { 3, 0, 1, { label = "a", closed = "right", include_end = false } },
    ["axis.log"] = { 3, 1, 9 },
    ["axis.edges"] = { { 0, 1, 4 } },
    ["axis.integer"] = { -1, 3, { label = "a" } },
    ["plot.text"] = { filled(), plot_options },
    ["plot.svg"] = { matrix(), { { 0, 1, 2 }, { 0, 1, 2, 9 } }, plot_options },
    ["paddle.histogram"] = {
      floats(),
      { bins = 3, min = 0, max = 0, weight = floats(), density = true },
    },
    ["paddle.histogram_bin_edges"] = { floats(), { bins = 3, min = 0, max = 0 } },
    ["torch.histc"] = { floats(), { bins = 3, min = 0, max = 0 } },
    ["torch.histogram"] = {
      floats(),
      { bins = 3, range = { 0, 1 }, weight = floats(), density = true },
    },
    ["torch.histogramdd"] = {
      floats(),
      { bins = { 1, 2, 3 }, range = { 0, 1, 0, 1, 0, 1 }, weight = { 1, 2 } },
    },
    ["caffe2.histogram"] = { { floats(), floats() }, { 0, 1 } },
  }
end

-- The same for methods, less their first argument. Those not listed take none.
local function method_calls()
  local calls = {
    get = { 1, 2 },
    set = { 1, 2, 3 },
    fill = { 1 },
    copy = { floats() },
    reshape = { { 3, -1 } },
    slice = { 2, 1, -1, 2 },
    select = { 1, 2 },
    transpose = { 1, 2 },
    expand = { { 2, 2, 3 } },
    cast = { "uint8" },
    to = { "cpu" },
    new_zeros = { 2, "int8" },
    clamp = { 0, 1 },
    masked_select = { matrix():gt(0) },
    put_along_axis = { matrix(), floats(), 2, "max" },
    scatter_add = { matrix(), matrix(), 2 },
    take_along_axis = { matrix(), 2 },
    add = { 1, 2 },
    merge = { filled() },
    quantile = { 0.5 },
    rebin = { 2, 1 },
    save = { "out.json" },
    uniform = { 3, 0, 1, "float32" },
    normal = { 3, 0, 1, "float16" },
    integers = { 3, 0, 9, "uint8" },
  }
  for names, arguments in pairs({
    ["eq ne lt le gt ge logical_and logical_or"] = { floats() },
    ["flip unsqueeze squeeze sum mean min max argmax cumsum edges project"] = { 1 },
    ["counts variances total"] = { { flow = true } },
  }) do
    for name in names:gmatch("%S+") do
      calls[name] = arguments
    end
  end
  return calls
end

local function is_plain_table(value) return type(value) == "table" and not getmetatable(value) end

-- Swaps one argument, or one entry inside an argument, for a hostile value or nil.
local function spoil(pick, holder, values, depth)
  local keys = {}
  for key in pairs(holder) do
    if depth > 1 or type(key) == "number" then keys[#keys + 1] = key end
  end
  table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
  local key = #keys > 0 and pick(keys) or 1
  if is_plain_table(holder[key]) and depth < 3 and pick(1, 4) > 1 then
    return spoil(pick, holder[key], values, depth + 1)
  end
  holder[key] = values[pick(1, #values + 2)]
end

local function copied(value, depth)
  if bw.is_tensor(value) or type(value) == "table" and value.clone then return value:clone() end
  if not is_plain_table(value) or depth > 3 then return value end
  local copy = {}
  for key, entry in pairs(value) do
    copy[key] = copied(entry, depth + 1)
  end
  return copy
end

local function described(value)
  if bw.is_tensor(value) then
    local elements = value:numel() < 1e4 and h.show(value:reshape({ value:numel() }):totable())
      or ""
    return value:dtype() .. h.show(value:shape()) .. elements
  end
  if type(value) == "table" and value.serialize then return value:serialize() end
  if not is_plain_table(value) then
    return (type(value) == "number" or type(value) == "string") and h.show(value) or type(value)
  end
  local parts = {}
  for i = 1, 4 do
    parts[i] = value[i] ~= value and described(value[i]) or ""
  end
  return table.concat(parts, ";")
end

local function attack(name, call, good_arguments)
  local pick, successes = h.picker(#name * 7 + name:byte(-1)), 0
  local settings, limit = bw.info(), bw.max_bins()
  for round = 1, ROUNDS do
    local arguments = good_arguments()
    for _ = 1, arguments.trusts_pointer and 1 or pick(0, 5) % 3 do
      spoil(pick, arguments, hostile_values(arguments[1]), 1)
    end
    local plain, before = copied(arguments, 0), described(arguments[1])
    local result = { pcall(call, unpack(arguments, 1, math.max(table.maxn(arguments), 1))) }
    local context = ("%s, round %d: %s"):format(name, round, not result[1] and result[2] or "")
    if not result[1] then
      assert.is_true(h.is_clear_error(result[2]), context)
      assert.equal(before, described(arguments[1]), context)
    elseif not (arguments.varies or arguments.trusts_pointer) then
      assert.equal(
        described({ true, call(unpack(plain, 1, math.max(table.maxn(plain), 1))) }),
        described(result),
        context
      )
    end
    successes = successes + ((result[1] or arguments.always_fails) and 1 or 0)
    h.apply(settings)
    bw.set_max_bins(limit)
  end
  assert.is_true(successes > 0, name .. " never succeeded")
end

describe("hostile arguments", function()
  local before
  setup(function()
    lfs.chdir(h.path("good.csv", "a,b\n1,2\n"):match("^.*/"))
    bw.save_npy("good.npy", matrix())
    filled():save("good.json")
    before = h.settled_bytes()
  end)
  teardown(function() lfs.chdir(h.root) end)

  local modules = { [""] = bw, ["cuda."] = bw.cuda, ["axis."] = bw.axis, ["plot."] = bw.plot }
  for _, port in ipairs({ "paddle", "torch", "caffe2" }) do
    modules[port .. "."] = require("binwise.compat." .. port)
  end
  for prefix, module in pairs(modules) do
    for name, call in pairs(module) do
      if type(call) == "function" then
        it("to " .. prefix .. name, function()
          attack(
            prefix .. name,
            call,
            function() return assert(function_calls()[prefix .. name], "no arguments are listed") end
          )
        end)
      end
    end
  end

  for kind, class in pairs({
    tensor = { require("binwise.tensor.core").Tensor, matrix },
    accumulator = { getmetatable(filled()).__index, filled },
    generator = { getmetatable(bw.random(1)).__index, function() return bw.random(1) end },
  }) do
    for name, method in pairs(class[1]) do
      local function call(...) -- an export has to be taken back, or it would leak
        if name == "to_dlpack" then return bw.from_dlpack(method(...)) end
        return method(...)
      end
      it(("to the %s's %s"):format(kind, name), function()
        attack(
          name,
          call,
          function()
            return {
              varies = kind == "generator" or name == "strides",
              class[2](),
              unpack(method_calls()[name] or {}),
            }
          end
        )
      end)
    end
  end

  for _, code in ipairs({
    "return a + b",
    "return b - a",
    "return a * b",
    "return b / a",
    "return a % b",
    "return a ^ b",
    "return -a",
    "return #a",
    "return a[b]",
    "a[b] = c return a",
    "return tostring(a)",
  }) do
    it("to " .. code, function()
      local operate = loadstring("local a, b, c = ... " .. code)
      attack(
        code,
        function(a, ...) return operate(bw.is_tensor(a) and a or floats(), ...) end,
        function() return { matrix(), 1, 2 } end
      )
    end)
  end

  it("leak nothing", function() assert.equal(before, h.settled_bytes()) end)
end)
