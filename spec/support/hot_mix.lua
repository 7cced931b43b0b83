-- luajit hot_mix.lua FOLDER SEED: makes a few public calls in turn until they are compiled, and
-- prints a checksum of what each gave. Seeds from 1 to the number of calls leave none out.
local lfs = require("lfs")
local calls = require("spec.support.calls")
local h = require("spec.support.helpers")

local MIXED, ROUNDS = 5, 160
local all, seed = calls.all(), tonumber(arg[2])
local pick = h.picker(seed * 7919)
lfs.chdir(arg[1])

local mix = {}
for i = 1, MIXED do
  local public = i == 1 and all[(seed - 1) % #all + 1] or pick(all)
  local arguments = public.arguments()
  for k, argument in ipairs(arguments) do -- a real file would be waited for
    if type(argument) == "string" and argument:find("^out%.") then arguments[k] = "/dev/null" end
  end
  mix[i] = { name = public.name, call = public.call, arguments = arguments, checksum = 0 }
end

local function add_to_checksum(entry, succeeded, first, second)
  assert(succeeded or entry.arguments.always_fails, first)
  if type(first) == "function" then first = first() end
  local text = entry.name == "bytes_in_use" and "" or calls.described({ first, second })
  for i = 1, #text do
    entry.checksum = (entry.checksum * 257 + text:byte(i)) % 2147483647
  end
end
jit.off(calls.described) -- so that what gets compiled is binwise

for _ = 1, MIXED * ROUNDS do
  local entry = pick(mix)
  add_to_checksum(entry, pcall(entry.call, unpack(entry.arguments)))
end
for _, entry in ipairs(mix) do
  print(entry.name, entry.checksum)
end
