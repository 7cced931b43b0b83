rockspec_format = "3.0"
package = "binwise"
version = "scm-1"

source = {
  -- `luarocks make` builds the checkout it is run in. For `luarocks install`, put a clone's URL here.
  url = "git+file:///path/to/binwise",
}

description = {
  summary = "Exact, fast histograms for LuaJIT",
  detailed = [[
    Histograms and group statistics on the CPU and CUDA, a small tensor to compose them with, metrics for
    Prometheus, and a command that summarises CSV, log, JSON Lines, Parquet and .npy files. Needs LuaJIT.
  ]],
  license = "MIT",
}

supported_platforms = { "linux" }

dependencies = { "lua == 5.1", "argparse >= 0.7" }

external_dependencies = { SLEEF = { library = "sleef" } }

build = {
  type = "cmake",
  variables = {
    CMAKE_BUILD_TYPE = "Release",
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
    CMAKE_PREFIX_PATH = "$(SLEEF_DIR)",
    BINWISE_LUA_DIR = "$(LUADIR)",
    BINWISE_LUA_LIB_DIR = "$(LIBDIR)",
    BINWISE_INSTALL_C = "OFF",
    BINWISE_CUDA = "$(BINWISE_CUDA)",
    BINWISE_ARROW_DIR = "$(ARROW_DIR)",
  },
}

-- LuaRocks' wrapper would start whichever Lua 5.1 it was set up with, and the command needs LuaJIT.
deploy = { wrap_bin_scripts = false }

test = { type = "command", command = "scripts/test" }
