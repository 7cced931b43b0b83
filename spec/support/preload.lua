-- Loaded before busted insulates each file, so that all the specs share one copy.
require("binwise")
require("spec.support.helpers")

-- Debian 12's LuaJIT can miscompile `next` (see keys.lua), and busted has many loops over `pairs`.
local builtin_next, builtin_pairs = next, pairs
local function interpreted_next(set, key) return builtin_next(set, key) end
jit.off(interpreted_next)
rawset(_G, "next", interpreted_next)
rawset(_G, "pairs", function(set) return interpreted_next, select(2, builtin_pairs(set)) end)
