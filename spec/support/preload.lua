-- Loaded before busted insulates each file, so that all the specs share one copy.
require("binwise")
require("spec.support.helpers")

-- Debian 12's LuaJIT can miscompile a loop over `pairs` (see keys.lua), and busted has many. It
-- compiles that way only loops whose iterator is `next` itself.
local builtin_pairs = pairs
rawset(_G, "pairs", function(set)
  local step, state, first = builtin_pairs(set)
  return function(_, key) return step(state, key) end, state, first
end)
