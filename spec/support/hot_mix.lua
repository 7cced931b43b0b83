-- luajit hot_mix.lua FOLDER SEED: makes a few public calls in turn until they are compiled, and prints
-- a checksum of what they gave. Seeds from 1 to the number of calls put each call first once.
local lfs = require("lfs")
local bw = require("binwise")
local keys = require("binwise.keys")

local ROUNDS, CHECKED_EVERY = 500, 13
local seed = tonumber(arg[2])

-- Compiled code is left, and entered again, wherever the collector has to finish a cycle.
if jit.status() then collectgarbage("setpause", 0) end

local function run_hot(functions)
  for i = 1, ROUNDS * #functions do
    assert(pcall(functions[(i + seed) % #functions + 1]))
  end
end

-- The compiler goes wrong where calls reach one loop by different ways, as these do with their shapes.
local t, shaped = bw.arange(0, 64), {}
run_hot({
  function() shaped[#shaped + 1] = t:reshape({ 8, 8 }) end,
  function() shaped[#shaped + 1] = t:reshape(-1) end,
  function() shaped[#shaped + 1] = t:unsqueeze(1) end,
  function() shaped[#shaped + 1] = bw.stack({ t, t }, 2) end,
})

local calls = require("spec.support.calls")
local all, pick = calls.all(), require("spec.support.helpers").picker(seed * 7919)
require("spec.support.watch_next") -- only now, since the test libraries use `pairs` as they load
assert(lfs.chdir(arg[1]))

-- The options that the call also accepts with each one left out, with each alone, and with none.
local function varied_options(public, arguments)
  local options = arguments[#arguments]
  local names = type(options) == "table" and not getmetatable(options) and keys.names(options) or {}
  if #names == 0 or arguments.always_fails then return { options } end
  local accepted = { options }
  local function try(is_kept)
    local trial = { unpack(arguments) }
    trial[#trial] = {}
    for _, name in ipairs(names) do
      if is_kept(name) then trial[#trial][name] = options[name] end
    end
    if pcall(public.call, unpack(trial)) then table.insert(accepted, trial[#trial]) end
  end
  try(function() return false end)
  for _, chosen in ipairs(names) do
    try(function(name) return name == chosen end)
    try(function(name) return name ~= chosen end)
  end
  return accepted
end

-- Each call gets a function of its own, as in a real program.
local function keeping_results(public, results)
  local arguments = public.arguments()
  for k, argument in ipairs(arguments) do -- a real file would be waited for
    if type(argument) == "string" and argument:find("^out%.") then arguments[k] = "/dev/null" end
  end
  local listed = ("a[1], a[2], a[3], a[4], a[5]"):sub(1, math.max(6 * #arguments - 2, 0))
  local call = (arguments.always_fails and "pcall(f, %s)" or "f(%s)"):format(listed)
  local code = [[
    local f, a, lasts, results = ...
    local turn = 0
    return function()
      turn = turn + 1
      a[#a] = lasts[turn %% #lasts + 1] or a[#a]
      results[#results + 1] = { %s }
    end]]
  return loadstring(code:format(call))(
    public.call,
    arguments,
    varied_options(public, arguments),
    public.name == "bytes_in_use" and {} or results
  )
end

local mixed, names, functions = {}, {}, {}
local own, opposite = (seed - 1) % #all + 1, (seed - 1 + math.ceil(#all / 2)) % #all + 1
for i, public in ipairs({ all[own], all[opposite], pick(all) }) do
  names[i], functions[i] = public.name, keeping_results(public, mixed)
end
jit.flush() -- what is compiled first decides much of the rest
run_hot(functions)
collectgarbage("setpause", 200)

local function checksum(results)
  local sum = 0
  for i = 1, #results, CHECKED_EVERY do
    local result = results[i]
    if type(result) == "table" and type(result[1]) == "function" then result = result[1]() end
    local text = calls.described(result)
    for k = 1, #text do
      sum = (sum * 257 + text:byte(k)) % 2147483647
    end
  end
  return sum
end

print(seed, table.concat(names, ", "), checksum(shaped), checksum(mixed))
