-- What the command needs of the operating system, beyond what Lua offers.
local ffi = require("ffi")

-- Under names of their own, which cannot clash with another module's declarations.
ffi.cdef([[
int bw_libc_isatty(int) __asm__("isatty");
int bw_libc_ioctl(int, unsigned long, ...) __asm__("ioctl");
int bw_libc_fcntl(int, int, ...) __asm__("fcntl");
int bw_libc_open(const char *, int, ...) __asm__("open");
void *bw_libc_signal(int, void *) __asm__("signal");
char *bw_libc_realpath(const char *, char *) __asm__("realpath");
]])
local libc = ffi.C --[[@as table<string, any>]]

local process = { STDIN = 0, STDOUT = 1, STDERR = 2 }

local F_GETFD, O_RDONLY, O_WRONLY, PATH_MAX, SIGINT, TIOCGWINSZ = 1, 0, 1, 4096, 2, 0x5413

---Makes the process behave as other commands do.
function process.prepare()
  libc.bw_libc_signal(SIGINT, nil) -- luajit's handler would make Ctrl-C an error of Lua's

  -- The next file to be opened would take a closed descriptor's place. This one fails on use.
  for descriptor = process.STDIN, process.STDERR do
    if libc.bw_libc_fcntl(descriptor, F_GETFD) < 0 then
      libc.bw_libc_open("/dev/null", descriptor == process.STDIN and O_WRONLY or O_RDONLY)
    end
  end
end

---@param descriptor integer
---@return boolean
function process.is_terminal(descriptor) return libc.bw_libc_isatty(descriptor) ~= 0 end

---@return integer?
function process.terminal_width()
  local size = ffi.new("unsigned short[4]")
  return libc.bw_libc_ioctl(process.STDOUT, TIOCGWINSZ, size) == 0 and size[1] > 0 and size[1]
    or nil
end

---The absolute path of a file, with every link in it followed.
---@param path string
---@return string? # nil if there is no such file
function process.real_path(path)
  local real = ffi.new("char[?]", PATH_MAX)
  return libc.bw_libc_realpath(path, real) ~= nil and ffi.string(real) or nil
end

return process
