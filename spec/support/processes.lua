-- Forking, for the scripts that the specs of metrics run.
local ffi = require("ffi")

ffi.cdef([[
int fork(void);
int waitpid(int, int *, int);
int kill(int, int);
int usleep(unsigned);
unsigned alarm(unsigned);
void _exit(int);
int open(const char *, int, ...);
int fcntl(int, int, ...);
int prctl(int, ...);
void *mmap(void *, size_t, int, int, int, long);
struct flock { short type, whence; int64_t start, length; int pid; };
]])
local C = ffi.C
local SIGKILL, SIGCONT, SIGSTOP, WUNTRACED, F_GETLK, F_WRLCK, PR_SET_PDEATHSIG =
  9, 18, 19, 2, 5, 1, 1
local processes = { sleep = function(microseconds) C.usleep(microseconds) end }

C.alarm(100) -- so that a process which waits for ever fails its spec

--- Runs `body` in a child, which dies with its parent.
function processes.start(body)
  local child = C.fork()
  assert(child >= 0)
  if child > 0 then return child end
  C.prctl(PR_SET_PDEATHSIG, ffi.new("long", SIGKILL))
  local succeeded, problem = xpcall(body, debug.traceback)
  if not succeeded then io.stderr:write(problem, "\n") end
  C._exit(succeeded and 0 or 1)
end

local function status_of(child, options)
  local status = ffi.new("int[1]")
  assert(C.waitpid(child, status, options) == child)
  return status[0]
end

function processes.finish(child) assert(status_of(child, 0) == 0, "a child has failed") end

function processes.run(body) processes.finish(processes.start(body)) end

function processes.kill(child)
  C.kill(child, SIGKILL)
  assert(status_of(child, 0) == SIGKILL, "a child had already ended")
end

function processes.stop(child)
  C.kill(child, SIGSTOP)
  assert(status_of(child, WUNTRACED) % 256 == 127, "a child had already ended")
end

function processes.resume(child) C.kill(child, SIGCONT) end

--- Zeros that children share with their parent.
function processes.shared_numbers(count)
  local READ_WRITE, SHARED_ANONYMOUS = 3, 0x21
  return ffi.cast("volatile int64_t *", C.mmap(nil, 8 * count, READ_WRITE, SHARED_ANONYMOUS, -1, 0))
end

--- A function that gives the process which is adding to the file's directory, if one is.
function processes.watch_lock(path)
  local descriptor, DIRECTORY_BYTE = C.open(path, 0), 256 -- never closed, which would drop locks
  return function()
    local lock = ffi.new("struct flock", F_WRLCK, 0, DIRECTORY_BYTE, 1)
    assert(C.fcntl(descriptor, F_GETLK, lock) == 0)
    return lock.type == F_WRLCK and lock.pid or nil
  end
end

function processes.size_of(path) return require("lfs").attributes(path, "size") end

return processes
