-- A file in TMPDIR that has no name, and so goes when it is closed or the process ends.
-- `io.tmpfile` would not do, as it always uses /tmp.
local ffi = require("ffi")

-- Under names of their own, which cannot clash with another module's declarations.
ffi.cdef([[
int bw_libc_mkstemp(char *) __asm__("mkstemp");
int bw_libc_close(int) __asm__("close");
const char *bw_libc_strerror(int) __asm__("strerror");
]])
local libc = ffi.C --[[@as table<string, any>]]

---@return file*?
---@return string? problem
return function()
  local folder = (os.getenv("TMPDIR") or ""):match(".+") or "/tmp"
  local template = folder .. "/binwise-XXXXXX"
  local name = ffi.new("char[?]", #template + 1, template)
  local descriptor = libc.bw_libc_mkstemp(name)
  if descriptor < 0 then
    local error_number = ffi.errno()
    return nil, ("%s: %s"):format(folder, ffi.string(libc.bw_libc_strerror(error_number)))
  end
  local file, problem = io.open(ffi.string(name), "r+b")
  os.remove(ffi.string(name))
  libc.bw_libc_close(descriptor)
  return file, problem
end
