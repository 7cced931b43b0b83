-- The terminal: its width, results, complaints and progress.
local ffi = require("ffi")
local errors = require("binwise.errors")
local text = require("binwise.text")

-- Under names of their own, which cannot clash with another module's declarations.
ffi.cdef([[
int bw_libc_isatty(int) __asm__("isatty");
int bw_libc_ioctl(int, unsigned long, ...) __asm__("ioctl");
]])
local libc = ffi.C --[[@as table<string, any>]]
local console = {}

local STDOUT, STDERR, TIOCGWINSZ = 1, 2, 0x5413

---@return integer
function console.width()
  local size = ffi.new("unsigned short[4]")
  local width = tonumber((os.getenv("COLUMNS") or ""):match("^%d+$"))
    or libc.bw_libc_ioctl(STDOUT, TIOCGWINSZ, size) == 0 and size[1] > 0 and size[1]
    or 80
  return math.max(20, math.min(width, 10000)) --[[@as integer]]
end

local progress_is_shown, next_progress = false, os.time() + 1

---Rewrites one line on a terminal, about once a second.
---@param describe fun(): string
function console.progress(describe)
  if os.time() <= next_progress or libc.bw_libc_isatty(STDERR) == 0 then return end
  io.stderr:write("\r", text.shortened(describe(), console.width() - 1), "\27[K")
  progress_is_shown, next_progress = true, os.time()
end

local function end_progress()
  if progress_is_shown then io.stderr:write("\r\27[K") end
  progress_is_shown = false
end

---@param result string
function console.print(result)
  end_progress()
  local written, problem = io.stdout:write(result)
  if written then
    written, problem = io.stdout:flush()
  end
  if not written then errors.fail("cannot write to standard output: %s", problem) end
end

---@param message string
function console.complain(message)
  end_progress()
  io.stderr:write("binwise: " .. text.printable(message) .. "\n")
end

return console
