local ffi = require("ffi")
local lfs = require("lfs")
local assert = require("luassert")
local bw = require("binwise")

local helpers = { root = lfs.currentdir(), device = os.getenv("BINWISE_SPEC_DEVICE") or "cpu" }

helpers.INTEGERS = { "uint8", "int8", "uint16", "int16", "uint32", "int32", "int64" }
helpers.FLOATS = { "float16", "bfloat16", "float32", "float64" }
helpers.DTYPES = { "bool", "float16", "bfloat16", "float32", "float64", unpack(helpers.INTEGERS) }

local BEST = bw.info()

--- Each set of CPU kernels, and whether this process may run it.
helpers.KERNELS = {
  { name = "scalar", isa = "scalar", avx512 = false, can_run = true },
  { name = "avx2", isa = "avx2", avx512 = false, can_run = BEST.isa == "avx2" },
  { name = "avx512", isa = "avx2", avx512 = true, can_run = BEST.avx512 },
}

--- Whether a spec that is aimed at some kernels would reach them. If not, it should be pending.
function helpers.can_run(name)
  for _, kernels in ipairs(helpers.KERNELS) do
    if kernels.name == name then return kernels.can_run or helpers.device ~= "cpu" end
  end
  error("there are no kernels named " .. name)
end

--- bw.deserialize. A GPU's host or a cross build may lack simdjson, and there the caller's spec is pending.
function helpers.deserialize(text)
  if not pcall(require("binwise.optional").json) then getfenv(2).pending("it needs simdjson") end
  return bw.deserialize(text)
end

--- A tensor on the device under test.
function helpers.T(data, dtype) return bw.tensor(data, dtype):to(helpers.device) end

--- The boxed int64 `base + offset`.
function helpers.int64(base, offset) return ffi.new("int64_t", base) + (offset or 0) end

function helpers.show(value)
  if type(value) == "number" then return value ~= value and "nan" or ("%.17g"):format(value + 0) end
  if type(value) ~= "table" then return (tostring(value):gsub("LL$", "")) end
  local parts = {}
  for i = 1, #value do
    parts[i] = helpers.show(value[i])
  end
  return "{" .. table.concat(parts, ",") .. "}"
end

--- Asserts a tensor's elements exactly, with NaN equal to NaN, and its dtype if one is given.
function helpers.same(expected, t, dtype, context)
  assert.equal(helpers.show(expected), helpers.show(t:totable()), context)
  if dtype then assert.equal(dtype, t:dtype(), context) end
end

function helpers.close(expected, t, tolerance)
  local want, got = bw.tensor(expected, "float64"), bw.tensor(t, "float64"):to("cpu")
  assert.same(want:shape(), got:shape())
  assert.is_true((got - want):abs():le(want:abs() * (tolerance or 1e-12)):min(), tostring(got))
end

--- Asserts a binwise error that holds `words`.
function helpers.refuses(words, call, ...)
  local succeeded, message = pcall(call, ...)
  assert.is_false(succeeded, "no error; expected " .. words)
  assert.matches("binwise%.[%w_.]+: ", message)
  assert.matches(words, message, 1, true)
end

--- Whether a message is one that binwise wrote, and not a slip of its own that Lua caught.
function helpers.is_clear_error(message)
  local reason = message:match("binwise%.[%w_.]+: (.+)")
  return reason ~= nil and not reason:find("%.lua:%d+:") and not reason:find("bad argument")
end

--- Sets what `bw.info()` reports.
function helpers.apply(settings)
  bw.set_isa(settings.isa)
  bw.allow_avx512(settings.avx512)
  bw.set_threads(settings.threads)
end

--- Runs `body` with some kernels, on 1, 2 and 7 threads.
function helpers.with_kernels(kernels, body)
  for _, count in ipairs({ 1, 2, 7 }) do
    helpers.apply({ isa = kernels.isa, avx512 = kernels.avx512, threads = count })
    local succeeded, problem = pcall(body, kernels.name .. " on " .. count)
    helpers.apply(BEST)
    if not succeeded then error(problem, 0) end
  end
end

--- The same with all the kernels that can run; on a GPU, once.
function helpers.in_every_setting(body)
  if helpers.device ~= "cpu" then return body(helpers.device) end
  for _, kernels in ipairs(helpers.KERNELS) do
    if kernels.can_run then helpers.with_kernels(kernels, body) end
  end
end

--- Seeded choices: `pick(list)`, or `pick(low, high)` for a whole number.
function helpers.picker(seed)
  local state = seed
  return function(low, high)
    state = (state * 48271 + 11) % 2147483647
    if type(low) == "table" then return low[1 + state % #low] end
    return low + state % (high - low + 1)
  end
end

--- The same elements in another layout: 1 contiguous, 2 strided, 3 reversed, 4 unaligned, 5 transposed.
function helpers.in_layout(t, layout)
  if t:ndim() == 0 or layout == 1 then return t end
  if layout == 2 then return bw.stack({ t, t }, -1):select(-1, 2) end
  if layout == 3 then return t:flip(1):clone():flip(1) end
  if layout == 5 then return t:transpose():clone():transpose() end
  local padded = t:new_zeros(t:numel() + 1, t:dtype()):slice(1, 2, -1)
  return padded:copy(t:reshape(-1)):reshape(t:shape())
end

--- The same on the device under test.
function helpers.laid_out(t, layout) return helpers.in_layout(t:to(helpers.device), layout) end

function helpers.quote(word) return "'" .. word:gsub("'", "'\\''") .. "'" end

function helpers.read(path)
  local file = _G.assert(io.open(path, "rb"))
  local content = file:read("*a")
  file:close()
  return content
end

function helpers.write(path, content)
  local file = _G.assert(io.open(path, "wb"))
  file:write(content)
  file:close()
end

local scratch, made = nil, 0

--- A path in a folder that goes when the tests end, holding `content` if that is given.
function helpers.path(name, content)
  if not scratch then
    scratch = io.popen("mktemp -d"):read("*l")
    helpers.cleaner = newproxy(true)
    getmetatable(helpers.cleaner).__gc = function() os.execute("rm -rf " .. helpers.quote(scratch)) end
  end
  made = made + 1
  lfs.mkdir(scratch .. "/" .. made)
  local path = scratch .. "/" .. made .. "/" .. name
  if content then helpers.write(path, content) end
  return path
end

--- Runs a bash command. Returns its output, its errors and its status.
function helpers.shell(command)
  local out = helpers.path("out")
  local status =
    os.execute(("bash -c %s >%s 2>%s.errors </dev/null"):format(helpers.quote(command), out, out))
  return helpers.read(out), helpers.read(out .. ".errors"), status / 256
end

--- The output of a command that must succeed.
function helpers.output_of(command)
  local output, complaints, status = helpers.shell(command)
  assert.equal(0, status, command .. "\n" .. output .. complaints)
  return output
end

--- The object files that the build has made of the core's C sources, less those of CUDA and modules.
function helpers.core_objects()
  local folder, objects =
    (os.getenv("BINWISE_BUILD") or "build") .. "/core/CMakeFiles/binwise.dir/", {}
  for source in helpers.output_of("cd core && find * -name '*.c' -not -path 'cuda/*'"):gmatch("%S+") do
    if lfs.attributes(folder .. source .. ".o") then
      table.insert(objects, folder .. source .. ".o")
    end
  end
  return objects
end

--- The output of Lua code in a process of its own, after the shell words in `prefix`.
function helpers.output_of_lua(code, prefix)
  return helpers.output_of(
    (prefix or "")
      .. " luajit "
      .. helpers.path("script.lua", 'local bw = require("binwise")\n' .. code)
  )
end

--- The bytes that stay in use once all garbage is gone.
function helpers.settled_bytes()
  jit.flush() -- compiled code keeps the closures that it was made for, and so their tensors
  for _ = 1, 4 do
    collectgarbage()
  end
  return bw.bytes_in_use()
end

--- The CUDA stand-in's library, if the build has that.
if helpers.device ~= "cpu" then
  local library = ffi.load(package.searchpath("binwise.libbinwise", package.cpath))
  ffi.cdef(helpers.read(helpers.root .. "/spec/support/cuda/watch.h"))
  helpers.stand_in = pcall(function() return library.stand_in_watch end) and library or nil
end

return helpers
