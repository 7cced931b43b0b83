-- Prints a line if LuaJIT ever sets about compiling `next` or a loop over `pairs`. A crash needs bad
-- luck with registers too, so this shows the fault far more surely than a crash would.
local util, bytecodes = require("jit.util"), require("jit.vmdef").bcnames

local function is_loop_over_keys(func, position)
  if position < 0 then return false end
  local opcode = util.funcbc(func, position) % 256
  return bytecodes:sub(6 * opcode + 1, 6 * opcode + 6) == "ITERN "
end

local caller
jit.attach(function(_, func, position)
  if position >= 0 then caller = util.funcinfo(func, position).loc end
  if func == next or is_loop_over_keys(func, position) then print("compiled next at " .. caller) end
end, "record")
