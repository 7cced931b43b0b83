-- The terminal: its width, results, complaints and progress.
local errors = require("binwise.errors")
local process = require("binwise.cli.process")
local text = require("binwise.text")

local console = {}

---@return integer
function console.width()
  local width = tonumber((os.getenv("COLUMNS") or ""):match("^%d+$"))
    or process.terminal_width()
    or 80
  return math.max(20, math.min(width, 10000)) --[[@as integer]]
end

local progress_is_shown, next_progress = false, os.time() + 1

---Rewrites one line on a terminal, about once a second.
---@param place string
function console.progress(place)
  if os.time() <= next_progress or not process.is_terminal(process.STDERR) then return end
  io.stderr:write("\r", text.shortened(place, console.width() - 1), "\27[K")
  progress_is_shown, next_progress = true, os.time()
end

function console.end_progress()
  if progress_is_shown then io.stderr:write("\r\27[K") end
  progress_is_shown = false
end

---@param result string
function console.print(result)
  console.end_progress()
  local written, problem = io.stdout:write(result)
  if written then
    written, problem = io.stdout:flush()
  end
  if not written then errors.fail("cannot write to standard output: %s", problem) end
end

---@param message string
function console.complain(message)
  console.end_progress()
  -- Only the two lines that point at a mistake in an expression may follow the first.
  local lines = { message:match("^(.*)\n(  [^\n]*)\n( +%^)$") }
  for k, line in ipairs(lines[1] and lines or { message }) do
    io.stderr:write((k == 1 and "binwise: " or "") .. text.printable(line) .. "\n")
  end
end

return console
