-- Every public call, with arguments that it accepts.
local ffi = require("ffi")
local bw = require("binwise")
local h = require("spec.support.helpers")
local keys = require("binwise.keys")
local safetensors = require("spec.support.safetensors")

local function matrix() return bw.arange(0, 6):reshape({ 2, 3 }) % 3 end
local function floats() return matrix() / 2 end
local function along() return bw.axis.regular(4, 0, 2) end
local function filled() return bw.accumulator(along()):fill(floats()) end

local function kinds() return bw.axis.category({ "a" }, { grow = true, name = "kind" }) end
local function profile()
  return bw.profile(kinds(), bw.axis.step(1)):fill({ "b", "a" }, { 0, 2 }, { sample = { 1, 2 } })
end
local function sketch() return bw.sketch({ relative_error = 0.2 }):fill(floats()) end

local BINARY = "eq ne lt le gt ge logical_and logical_or minimum maximum floor_divide atan2 hypot"
local BITWISE = "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift"

local function with_elementwise_functions(calls)
  local operations = require("binwise.expr.operations")
  for _, name in ipairs(keys.names(operations.methods)) do
    calls[name] = { unpack({ matrix(), matrix(), 2 }, 1, operations.operand_counts[name]) }
  end
  return calls
end

-- Good arguments for each public function.
local function function_calls()
  local buffer, counted = ffi.new("double[4]"), { bins = 3, range = { 0, 2 }, decimal_edges = true }
  local plot_options = {
    width = 400,
    height = 300,
    title = "t",
    xlabel = "x",
    log = true,
    log_x = true,
    density = false,
    note = "n",
    top = 2,
  }
  local csv_options = {
    columns = { "a", 2 },
    delimiter = ",",
    decimal = ".",
    header = true,
    skip = 0,
    types = { a = "category", [2] = "int64" },
    na = { "?" },
    time_format = "%Y",
  }
  return with_elementwise_functions({
    tensor = { { 1, 2 }, "int8" },
    eye = { 2, 3, "int8" },
    meshgrid = { { 1, 2 }, floats(), { indexing = "ij" } },
    interp = { floats(), { 0, 1 }, { 2, 5 }, { left = 0, right = 9 } },
    segment_sum = { floats(), matrix(), 2, { rows = { 1, 0, 1 } } },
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
    lazy = { floats() },
    expr = { "sqrt(x) + n > 1", { x = floats(), n = 2 } },
    is_expr = { 1 },
    frame = { { x = { 1, 2 }, kind = { "a", "b" } } },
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
    searchsorted = { { 0, 1 }, floats(), { side = "right", dtype = "uint8" } },
    group = { matrix(), 2 },
    unique = { floats(), { inverse = true } },
    accumulator = { along(), along() },
    profile = { kinds(), along() },
    sketch = { { relative_error = 0.1, name = "a", label = "b" } },
    categorical = { matrix(), { "a", "b", "c" } },
    binned_statistic = { floats(), matrix(), { statistic = "median", bins = 3, range = { 0, 2 } } },
    deserialize = { filled():serialize() },
    load_histogram = { "good.json" },
    load_npy = { "good.npy", { mmap = true } },
    load_npz = { "good.npz", { names = { "arr_0" } } },
    load_safetensors = { "good.safetensors", { names = { "a" } } },
    npy_chunks = { "good.npy", { columns = { 1 } } },
    save_npy = { "out.npy", matrix() },
    read_csv = { "good.csv", csv_options },
    csv_chunks = { "good.csv", csv_options },
    scan = {
      { "good.csv", "good.csv" },
      {
        types = { a = "category" },
        thousands = ",",
        quote = true,
        skip_last = 0,
        encoding = "UTF-8",
      },
    },
    from_arrow = { ffi.new("void *"), always_fails = true },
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
    ["axis.regular"] = {
      3,
      0,
      1,
      { label = "a", closed = "right", include_end = false, decimal_edges = true },
    },
    ["axis.log"] = { 3, 1, 9 },
    ["axis.edges"] = { { 0, 1, 4 } },
    ["axis.integer"] = { -1, 3, { label = "a" } },
    ["axis.category"] = { { "a", "b" }, { grow = true, name = "a" } },
    ["axis.calendar"] = { "3 months", { name = "a" } },
    ["axis.step"] = { 0.5, { origin = 1, name = "a", time = true } },
    ["axis.exponential"] = { { scale = 2, max_bins = 9, zero = 0 } },
    ["plot.text"] = { filled(), plot_options },
    ["plot.svg"] = { matrix(), { { 0, 1, 2 }, { 0, 1, 2, 9 } }, plot_options },
    ["plot.table"] = {
      bw.frame({ a = { "x", "y" }, b = { 1, 2 } }),
      {
        digits = 3,
        longest = 9,
        width = 40,
        keys = 1,
        bins = 1,
        title = "t",
        note = "n",
        svg = false,
      },
    },
    ["plot.stack"] = { { bw.plot.svg({ 1 }), bw.plot.svg({ 2 }) } },
    ["plot.summary"] = { filled() },
    sort_categories = { filled() },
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
  })
end

-- The same for methods, less their first argument. Those not listed take none.
local function method_calls(kind)
  local calls = {
    get = { 1, 2 },
    squeeze = { 1, receiver = function() return matrix():slice(1, 1, 1) end },
    item = { receiver = function() return bw.ones(1) end },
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
    take = { matrix(), 2 },
    matmul = { floats():transpose() },
    dot = { { 1, 2, 3 }, receiver = function() return floats()[1] end },
    permute = { { 2, 1 } },
    diagonal = { 1, 2, 1 },
    roll = { 1, 2 },
    tile = { { 2, 1, 2 } },
    repeat_interleave = { { 1, 0, 2 }, 2 },
    allclose = { floats(), { rtol = 0.5, atol = 1, equal_nan = true } },
    sort = { 1, { descending = true } },
    argsort = { { descending = false } },
    topk = { 2, 2, { largest = false } },
    softmax = { 1, receiver = floats },
    median = { 2, { skip_nan = true, keepdim = false } },
    var = { 1, { ddof = 1, keepdim = true } },
    std = { { ddof = 0 } },
    argmin = { 2, { keepdim = true } },
    any = { { keepdim = true } },
    add = { 1, 2 },
    merge = { filled() },
    set_slots = { filled():slots() },
    quantile = { 0.5 },
    cdf = { { 0, 0.5 } },
    rebin = { 2, 1 },
    between = { 1, 0, 1 },
    set_counts = { { 1, 2, 3, 4 }, { variances = { 1, 1, 1, 1 }, flow = false } },
    at = { "kind", "b", receiver = profile },
    categories = { 1, receiver = profile },
    missing = { receiver = profile },
    stds = { { ddof = 0, flow = true }, receiver = profile },
    save = { "out.json" },
    uniform = { 3, 0, 1, "float32" },
    normal = { 3, 0, 1, "float16" },
    integers = { 3, 0, 9, "uint8" },
  }
  for _, group in ipairs({
    { BINARY .. " isin", floats() },
    { BITWISE, matrix() },
    { "prod cumprod diff logsumexp permutation", 2 },
    { "flip unsqueeze sum mean min max argmax all cumsum edges project centers widths", 1 },
    { "counts variances total", { flow = true } },
    { "sums means mins maxs", { flow = true }, receiver = profile },
    {
      "count relative_error" .. (kind == "accumulator" and " sum min max" or ""),
      receiver = sketch,
    },
  }) do
    for name in group[1]:gmatch("%S+") do
      calls[name] = { group[2], receiver = group.receiver }
    end
  end
  if kind == "accumulator" then calls.slice = { 1, 2, -1 } end
  if kind == "tensor" then
    calls.quantile = { { 0.1, 1 }, 2, { method = "nearest", skip_nan = true, keepdim = true } }
  end
  return calls
end

local function is_plain_table(value) return type(value) == "table" and not getmetatable(value) end

local function described(value)
  if bw.is_expr(value) then return described(select(2, pcall(value.eval, value))) end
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
  for _, key in ipairs(keys.names(value)) do
    if bw.is_tensor(value[key]) then parts[#parts + 1] = key .. described(value[key]) end
  end
  return table.concat(parts, ";")
end

-- Copies plain tables, tensors and accumulators, down to a depth.
local function copied(value, depth)
  if bw.is_tensor(value) or type(value) == "table" and value.clone then return value:clone() end
  if not is_plain_table(value) or depth == 0 then return value end
  local copy = {}
  for _, key in ipairs(keys.of(value)) do
    copy[key] = copied(value[key], depth - 1)
  end
  return copy
end

-- Making all arguments for each call would be most of a test's time, so they are kept and copied.
local kept = {}

local function arguments_for(kind, name)
  kept[kind] = kept[kind] or (kind == "function" and function_calls or method_calls)(kind)
  return copied(kept[kind][name], 4)
end

local function add_functions(list)
  local modules = { [""] = bw, ["cuda."] = bw.cuda, ["axis."] = bw.axis, ["plot."] = bw.plot }
  for _, port in ipairs({ "paddle", "torch", "caffe2" }) do
    modules[port .. "."] = require("binwise.compat." .. port)
  end
  for _, prefix in ipairs(keys.names(modules)) do
    for _, name in ipairs(keys.names(modules[prefix])) do
      local call = modules[prefix][name]
      local function arguments()
        return assert(arguments_for("function", prefix .. name), "no arguments are listed")
      end
      if type(call) == "function" then
        table.insert(list, { name = prefix .. name, call = call, arguments = arguments })
      end
    end
  end
end

local function add_methods(list, kind, class, make)
  for _, name in ipairs(keys.names(class)) do
    local method = class[name]
    local function call(...)
      -- An export has to be taken back, or it would leak. A released tensor cannot be compared.
      if name == "to_dlpack" then return bw.from_dlpack(method(...)) end
      if name == "release" and bw.is_tensor((...)) then return method((...):clone()) end
      return method(...)
    end
    local function arguments()
      local listed = arguments_for(kind, name) or {}
      return {
        varies = kind == "generator" or name == "strides",
        (listed.receiver or make)(),
        unpack(listed),
      }
    end
    table.insert(
      list,
      { name = ("the %s's %s"):format(kind, name), call = call, arguments = arguments }
    )
  end
end

-- stylua: ignore
local OPERATIONS = {
  "return a + b", "return b - a", "return a * b", "return b / a", "return a % b", "return a ^ b",
  "return -a", "return #a", "return a[b]", "a[b] = c return a", "return tostring(a)",
}

local function add_operators(list)
  for _, code in ipairs(OPERATIONS) do
    local operate = loadstring("local a, b, c = ... " .. code, "=operation")
    table.insert(list, {
      name = code,
      call = function(a, ...) return operate(bw.is_tensor(a) and a or floats(), ...) end,
      arguments = function() return { matrix(), 1, 2 } end,
    })
  end
end

-- The calls that take another way for these receivers or options.
local function add_other_receivers(list)
  local methods = getmetatable(filled()).__index
  local function add(name, call, arguments)
    table.insert(list, { name = name, call = call, arguments = arguments })
  end
  add(
    "a profile's fill",
    methods.fill,
    function()
      return { profile(), { "c", "a" }, { 1, 3 }, { sample = { 1, 2 }, weights = { 1, 2 } } }
    end
  )
  local function lazily() return bw.lazy(floats()) * 2 end
  local function chosen() return matrix():gt(0) end
  local function frame() return bw.frame({ x = { 1, 2 }, kind = { "a", "b" } }):where("x > 1") end
  local frames = getmetatable(frame()).__index
  -- stylua: ignore
  for _, case in ipairs({
    { "histogram", bw.histogram, function() return { lazily(), { weights = 2, where = chosen(), dim = 1 } } end },
    { "each range", bw.histogram, function() return { lazily(), { range = "each", where = chosen(), dim = 2 } } end },
    { "histogramdd", bw.histogramdd, function() return { { lazily(), matrix() }, { bins = 2, where = chosen() } } end },
    { "bincount", bw.bincount, function() return { bw.lazy(matrix()), { where = chosen(), dim = 2 } } end },
    { "binned_statistic", bw.binned_statistic, function() return { floats(), lazily(), { where = chosen() } } end },
    { "fill", methods.fill, function() return { profile(), "c", lazily(), { sample = 1, where = chosen() } } end },
    { "std", lazily().std, function() return { lazily(), { where = chosen(), keepdim = true } } end },
    { "a weighted std", floats().std, function() return { floats(), { 1, 2 }, { weights = matrix(), skip_nan = true, ddof = 1 } } end },
    { "a weighted mean", floats().mean, function() return { floats(), { weights = lazily(), where = chosen(), keepdim = true } } end },
    { "a weighted quantile", floats().quantile, function() return { floats(), { 0, 0.5 }, { dim = 2, weights = { 1, 0, 2 }, method = "inverted_cdf" } } end },
    { "argmax without NaN", floats().argmax, function() return { floats(), { dim = 1, skip_nan = true } } end },
    { "a stack by bw.tensor", bw.tensor, function() return { { floats(), lazily() }, "float32" } end },
    { "t[mask]", function(t, mask) return (bw.is_tensor(t) and t or floats())[mask] end, function() return { floats(), chosen() } end },
    { "t[mask] = v", function(t, mask, v) (bw.is_tensor(t) and t or floats())[mask] = v end, function() return { floats(), { true, false }, { 1, 2, 3 } } end },
    { "clamp", lazily().clamp, function() return { lazily(), 0, floats() } end },
    { "a frame's where", frames.where, function() return { frame(), "x > n", { n = 1 } } end },
    { "a frame's with", frames.with, function() return { frame(), "y", "x + n", { n = 1 } } end },
    { "a frame's select", frames.select, function() return { frame(), "x", "kind" } end },
    { "a scan's where", frames.where, function() return { bw.scan("good.csv"), "a > n", { n = 1 } } end },
    { "a scan's select", frames.select, function() return { bw.scan("good.csv"), "a", "b" } end },
    { "a scan's fill", frames.fill, function() return { bw.scan("good.csv"), { { filled(), "a", weights = "b" } } } end },
    { "a frame's agg", frames.agg, function() return { frame(), { "count()", "median(x)" }, { by = { "kind", "x" }, wide = true } } end },
    { "a frame's describe", frames.describe, function() return { frame(), { by = "x", columns = { "x", "kind" }, quantiles = { 0.5 }, commonest = 1, bins = 2 } } end },
    { "a frame's histogram", frames.histogram, function() return { frame(), { "x", "x" }, { bins = { 2, "nice" }, range = { 0, 3 }, by = "kind", mean = "x" } } end },
    { "a scan's histogram", frames.histogram, function() return { bw.scan("good.csv"), "a", { width = 1, weights = "b", log = false } } end },
    { "a frame's value_counts", frames.value_counts, function() return { frame(), "kind", { top = 1, by = { "x" } } } end },
    { "a frame's sort", frames.sort, function() return { frame(), "x", { descending = true } } end },
    { "a frame's head", frames.head, function() return { frame():sort("kind"), 1 } end },
    { "a frame's notes", frames.notes, function() return { bw.scan("good.csv"), { columns = { "a" }, header = false } } end },
    { "a frame's picture", bw.plot.svg, function() return { frame():select("kind", "x"), { keys = 1, value = "x", spread = "x", totals = filled() } } end },
    { "a frame's collect", frames.collect, function() return { frame() } end },
    { "a frame's fill", frames.fill, function() return { frame(), { { profile(), "kind", "x", sample = "x", where = "x < 9" } } } end },
  }) do
    add(case[1] .. ", with expressions", case[2], case[3])
  end
  add("a profile's add", methods.add, function() return { profile(), "c", 1, 2, 3 } end)
  add(
    "a profile's set_slots",
    methods.set_slots,
    function() return { profile(), profile():slots() } end
  )
  add(
    "a sketch's fill",
    methods.fill,
    function() return { sketch(), floats() - 1, { weights = matrix() } } end
  )
  add(
    "histogram over each range",
    bw.histogram,
    function()
      return {
        floats(),
        { range = "each", dim = 2, bins = 2, weights = { 1, 2, 3 }, decimal_edges = true },
      }
    end
  )
  add("a sketch's rebin", methods.rebin, function() return { sketch(), { 0, 0.5, 1 } } end)
  for _, name in ipairs({ "text", "svg" }) do
    add(
      "plot." .. name .. " of several",
      bw.plot[name],
      function()
        return { { filled(), sketch() }, { labels = { "a", "b" }, errors = true, log = false } }
      end
    )
    add(
      "plot." .. name .. " of means",
      bw.plot[name],
      function() return { profile(), { log = true } } end
    )
  end
  for _, operator in ipairs({ "+", "-", "*", "/" }) do
    local operate = loadstring("local a, b = ... return a " .. operator .. " b", "=operation")
    add(
      "accumulator " .. operator,
      function(a, b) return operate(getmetatable(a) == getmetatable(filled()) and a or filled(), b) end,
      function() return { filled(), operator == "*" and 2 or filled() } end
    )
  end
end

local calls = {
  profile = profile,
  sketch = sketch,
  matrix = matrix,
  floats = floats,
  along = along,
  filled = filled,
  copied = copied,
  described = described,
  is_plain_table = is_plain_table,
}

--- An array of `{ name, call, arguments }`, in a fixed order. `arguments` makes fresh ones.
function calls.all()
  local list = {}
  add_functions(list)
  add_methods(list, "tensor", require("binwise.tensor.core").Tensor, matrix)
  add_methods(list, "accumulator", getmetatable(filled()).__index, filled)
  add_methods(
    list,
    "generator",
    getmetatable(bw.random(1)).__index,
    function() return bw.random(1) end
  )
  add_operators(list)
  add_other_receivers(list)
  return list
end

--- Lets go of the arguments that are kept, before memory is counted.
function calls.forget() kept = {} end

--- A folder with the files that the calls read, for them to run in.
function calls.make_folder()
  local folder = h.path("good.csv", "a,b\n1,2\n"):match("^.*/")
  bw.save_npy(folder .. "good.npy", matrix())
  h.write(folder .. "good.npz", h.read(h.root .. "/spec/fixtures/compressed.npz"))
  h.write(folder .. "good.safetensors", safetensors.of({ a = matrix(), b = floats() }))
  filled():save(folder .. "good.json")
  return folder
end

return calls
