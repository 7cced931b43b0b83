-- The C side: loading each library, and declaring what its own header says.
local ffi = require("ffi")
local declarations = require("binwise.declarations")

local VERSION = "0.5.0"

local native = {}

---What `make` returned the first time that this Lua state asked for `name`. C types cannot be made
---twice, and what was made before binwise is loaded again must still be recognised after.
---@generic T
---@param name string
---@param make fun(): T
---@return T
function native.once(name, make)
  local registry, key = debug.getregistry(), ("binwise %s: %s"):format(VERSION, name)
  registry[key] = registry[key] or make()
  return registry[key]
end

local function declare(name, library)
  return native.once("the declarations of " .. name, function()
    if name == "binwise" and pcall(ffi.typeof, "bw_tensor") then
      error("binwise.require: this Lua state has already loaded another version of binwise", 0)
    end
    local declared = declarations(ffi.string(library.bw_header()))
    ffi.cdef(declared)
    return declared
  end)
end

ffi.cdef("const char *bw_version(void); const char *bw_header(void);")

---Loads a library that is installed beside the module.
---@param name string
---@param remedy string what to do if it is missing
---@param global? boolean
---@return any? library
---@return string? problem
function native.load(name, remedy, global)
  local path = package.searchpath("binwise.lib" .. name, package.cpath)
  if not path then
    return nil, ("%s (binwise/lib%s.so is not on package.cpath)"):format(remedy, name)
  end
  local loaded, library = pcall(ffi.load, path, global)
  if not loaded then return nil, ("%s (%s)"):format(remedy, library) end
  local version = ffi.string(library.bw_version())
  if version ~= VERSION then
    return nil,
      ("the Lua modules are version %s, but the library loaded from %s is version %s; install them together, and restart the process, which keeps a library once it has loaded it"):format(
        VERSION,
        path,
        version
      )
  end
  -- Once the Lua state has begun to close, only functions that were looked up before can be called.
  for function_name in declare(name, library):gmatch("(bw_[%w_]+)%(") do
    assert(library[function_name])
  end
  return library
end

local library, problem =
  native.load("binwise", "the C library is missing: build and install binwise")
if not library then error("binwise.require: " .. problem, 0) end

---@type table<string, any>
native.C = library
native.CPU, native.ALL, native.MAX_DIMS = library.BW_CPU, library.BW_ALL, library.BW_MAX_DIMS

return native
