-- Asking which strategy the CPU counted by, and forcing one. These C functions are not public.
local ffi = require("ffi")
local C = require("binwise.native").C

ffi.cdef(
  "const char *bw_strategy_name(int); void bw_force_strategy(int); int bw_latest_strategy(void);"
)

local strategies, numbers = { names = {} }, {}
while C.bw_strategy_name(#strategies.names) ~= nil do
  local name = ffi.string(C.bw_strategy_name(#strategies.names))
  numbers[name] = #strategies.names
  table.insert(strategies.names, name)
end

function strategies.latest() return strategies.names[C.bw_latest_strategy() + 1] end

--- Runs `body` with a strategy forced wherever it serves, and returns its result.
function strategies.forcing(name, body)
  C.bw_force_strategy((assert(numbers[name], name)))
  local succeeded, result = pcall(body)
  C.bw_force_strategy(-1)
  if not succeeded then error(result, 0) end
  return result
end

return strategies
