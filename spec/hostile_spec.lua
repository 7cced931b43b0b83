-- Every public call, with good arguments swapped for hostile ones. It must give a clear error and
-- change nothing, or else the result that it gives for plain, contiguous copies of its tensors.
local ffi = require("ffi")
local lfs = require("lfs")
local bw = require("binwise")
local calls = require("spec.support.calls")
local h = require("spec.support.helpers")

local matrix, floats, along, filled = calls.matrix, calls.floats, calls.along, calls.filled
local described, is_plain_table = calls.described, calls.is_plain_table
local nan, inf = 0 / 0, math.huge
local ROUNDS = tonumber(os.getenv("BINWISE_FUZZ_ROUNDS")) or 250

-- Copying accumulators is much faster than making them.
local function hostile_accumulators()
  return { filled(), bw.accumulator(along(), along()), calls.profile(), calls.sketch(), bw.sketch() }
end

local function deep_shape() return { 1, 1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 } end

local function plain_values()
  local cycle = {}
  cycle[1] = cycle
  -- stylua: ignore
  return {
    0, 1, -1, 2, 3, 17, 0.5, -0.0, nan, inf, -inf, 1e308, 5e-324, 2 ^ 45, 2 ^ 53, 2 ^ 63, -2 ^ 63,
    h.int64(2), h.int64(-2 ^ 63), h.int64(-2 ^ 63, -1), ffi.new("uint64_t", 2 ^ 63),
    ffi.new("float", 1), ffi.new("void *"), true, false, "", "1", "a\0b", "%s%n", "float16", "bool",
    "fd", "cuda:99", print, {}, { {} }, { 0 }, { 1, 2 }, { 2, 1 }, { nan, inf }, { -1, -1 },
    { 2 ^ 45, 0 }, { 1, "x" }, { { 1 }, 2 }, { a = 1 }, { true }, cycle, deep_shape(),
  }
end

local function overlapping(first)
  return bw.is_tensor(first) and first:ndim() > 0 and first:flip(-1) or matrix()
end

-- These take longer to make, so only the one that is picked is. Each gets the call's first argument.
local MAKERS = {
  function() return bw.zeros({}) end,
  function() return bw.zeros(0) end,
  function() return bw.zeros({ 2, 0, 3 }, "int32") end,
  function() return bw.ones(deep_shape(), "uint8") end,
  function() return bw.tensor({ nan, inf, -inf }) end,
  function() return bw.tensor({ h.int64(-2 ^ 63), h.int64(-2 ^ 63, -1) }) end,
  function() return bw.from_bytes("\0\2\255", "bool") end,
  function() return matrix():cast("bfloat16") end,
  function() return matrix():flip(1):flip(2) end,
  function() return floats():transpose() end,
  function() return bw.tensor(1, "int8"):expand({ 2, 3 }) end,
  overlapping,
  overlapping,
  function() return along() end,
  function() return bw.categorical({ "a", "z" }) end,
  function() return { "a", "b" } end,
  function() return bw.lazy(matrix()) - 1 end,
  function() return bw.lazy(floats() / 0):cast("int8") end,
  function() return bw.lazy(bw.categorical({ "a", "z" })) end,
}

local function hostile_value(pick, first, accumulators)
  local plain = plain_values()
  local number = pick(1, #plain + #MAKERS + #accumulators + 2)
  if number <= #plain then return plain[number] end
  number = number - #plain
  if number <= #MAKERS then return MAKERS[number](first) end
  return calls.copied({ accumulators[number - #MAKERS] }, 1)[1]
end

-- Swaps one argument, or one entry inside an argument, for a hostile value or nil.
local function spoil(pick, holder, next_value, depth)
  local keys = {}
  for key in pairs(holder) do
    if depth > 1 or type(key) == "number" then keys[#keys + 1] = key end
  end
  table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
  local key = #keys > 0 and pick(keys) or 1
  if is_plain_table(holder[key]) and depth < 3 and pick(1, 4) > 1 then
    return spoil(pick, holder[key], next_value, depth + 1)
  end
  holder[key] = next_value()
end

local function attack(name, call, good_arguments)
  local pick, successes = h.picker(#name * 7 + name:byte(-1)), 0
  local settings, limit, accumulators = bw.info(), bw.max_bins(), hostile_accumulators()
  for round = 1, ROUNDS do
    local arguments = good_arguments()
    for _ = 1, arguments.trusts_pointer and 1 or pick(0, 5) % 3 do
      spoil(
        pick,
        arguments,
        function() return hostile_value(pick, arguments[1], accumulators) end,
        1
      )
    end
    local plain, before = calls.copied(arguments, 4), described(arguments[1])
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
    lfs.chdir(calls.make_folder())
    calls.forget()
    before = h.settled_bytes()
  end)
  teardown(function() lfs.chdir(h.root) end)

  for _, public in ipairs(calls.all()) do
    it("to " .. public.name, function() attack(public.name, public.call, public.arguments) end)
  end

  it("leak nothing", function()
    calls.forget()
    assert.equal(before, h.settled_bytes())
  end)
end)
