"""A LuaJIT state inside this process, so that binwise works on NumPy's own arrays."""

import ctypes

import numpy as np

PRELUDE = """
bw, ffi, loops = require("binwise"), require("ffi"), {}
ffi.cdef("int clock_gettime(int, int64_t *);")
local time = ffi.new("int64_t[2]")
function now()
  ffi.C.clock_gettime(1, time)
  return tonumber(time[0]) + tonumber(time[1]) / 1e9
end
"""


class LuaError(Exception):
    pass


class Lua:
    def __init__(self, build: str | None = None) -> None:
        """With the binwise of another `build` folder, if that is given."""
        self.library = ctypes.CDLL("libluajit-5.1.so.2", ctypes.RTLD_GLOBAL)
        self.library.luaL_newstate.restype = ctypes.c_void_p
        self.library.lua_tolstring.restype = ctypes.c_void_p
        self.state = ctypes.c_void_p(self.library.luaL_newstate())
        self.library.luaL_openlibs(self.state)
        self.lent: dict[str, np.ndarray] = {}
        if build:
            self.run(f"""
                package.path = "{build}/share/lua/5.1/?.lua;{build}/share/lua/5.1/?/init.lua;" .. package.path
                package.cpath = "{build}/lib/lua/5.1/?.so;" .. package.cpath""")
        self.run(PRELUDE)

    def run(self, code: str) -> bytes:
        """Runs a chunk, and returns the string or number that it returns."""
        library, size = self.library, ctypes.c_size_t()
        failed = library.luaL_loadstring(self.state, code.encode()) or library.lua_pcall(
            self.state, 0, 1, 0
        )
        address = library.lua_tolstring(self.state, -1, ctypes.byref(size))
        result = ctypes.string_at(address, size.value) if address else b""
        library.lua_settop(self.state, 0)
        if failed:
            raise LuaError(result.decode())
        return result

    def lend(self, name: str, array: np.ndarray) -> None:
        """Makes the global `name` a tensor over the array's memory."""
        self.lent[name] = array
        shape = ",".join(map(str, array.shape))
        strides = ",".join(str(stride // array.itemsize) for stride in array.strides)
        pointer = f'ffi.cast("void *", {array.ctypes.data}ULL)'
        self.run(
            f'{name} = bw.wrap({pointer}, {{{shape}}}, "{array.dtype}", {{strides = {{{strides}}}}})'
        )

    def array(self, expression: str) -> np.ndarray:
        """A copy of the tensor or number that a Lua expression gives."""
        self.run(f"result = ({expression}); result = bw.tensor(result)")
        dtype = self.run("return result:dtype()").decode()
        shape = self.run('return table.concat(result:shape(), " ")').split()
        values = np.frombuffer(self.run("return result:bytes()"), dtype)
        self.run("result = nil")
        return values.reshape([int(length) for length in shape])

    def seconds(self, expression: str, calls: int) -> float:
        """The time of one call, taken in Lua. Results are dropped at once, as the peers' are, and
        collecting them is part of it."""
        total = self.run(f"""
            local key = [==[{expression}]==] -- the loop is kept, and with it its compiled code
            loops[key] = loops[key] or function(n) for _ = 1, n do local _ = ({expression}) end end
            collectgarbage()
            local started = now()
            loops[key]({calls})
            collectgarbage()
            local taken, idle = now() - started, math.huge
            for _ = 1, 5 do -- what a collection takes with no results to collect
              started = now()
              collectgarbage()
              idle = math.min(idle, now() - started)
            end
            return taken - idle""")
        return float(total) / calls
