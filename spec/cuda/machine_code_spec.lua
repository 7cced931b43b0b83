-- What nvcc has made of the kernels. It needs cuobjdump and nvdisasm, and no GPU.
local h = require("spec.support.helpers")

local CHIPS = { "sm_75", "sm_80", "sm_90" }
local LIBRARY = package.searchpath("binwise.libbinwise", package.cpath)
local OBJECTS = LIBRARY:gsub("lib/lua/.*", "core/CMakeFiles/binwise.dir/cuda/")

local function dump(what, path) return h.output_of(("cuobjdump %s %s | c++filt"):format(what, path)) end

--- Each kernel of an object file, as its name and a list of instructions.
local function kernels_in(object, chip)
  local kernels = {}
  for line in dump("-sass -arch " .. chip, OBJECTS .. object):gmatch("[^\n]+") do
    local address, text = line:match("^%s+/%*(%x+)%*/%s+([^;]+);")
    if line:find("Function : ") then table.insert(kernels, { name = line }) end
    if address then
      table.insert(kernels[#kernels], { address = tonumber(address, 16), text = text })
    end
  end
  return kernels
end

local function count(instructions, pattern)
  local found = 0
  for _, instruction in ipairs(instructions) do
    if instruction.text:find(pattern) then found = found + 1 end
  end
  return found
end

--- The shortest loop that has several 16-byte loads.
local function inner_loop(kernel)
  local shortest
  for last, instruction in ipairs(kernel) do
    local target = tonumber(instruction.text:match("BRA.* 0x(%x+)") or "", 16)
    if target and target < instruction.address then
      local loop = { unpack(kernel, last - (instruction.address - target) / 16, last) }
      if count(loop, "LDG.*%.128") >= 2 and (not shortest or #loop < #shortest) then
        shortest = loop
      end
    end
  end
  return assert(shortest, "there is no loop of 16-byte loads in " .. kernel.name)
end

local DTYPES = { [3] = "uint16", [4] = "int16", [6] = "int32", [7] = "int64" }
DTYPES[8], DTYPES[9], DTYPES[10], DTYPES[11] = "float16", "bfloat16", "float32", "float64"
local MOST_INSTRUCTIONS = { uint8 = 8, float32 = 24, int32 = 8, uint16 = 8, int16 = 8 }

describe("the machine code #sass", function()
  it("has an image of every file for each chip, and PTX", function()
    local files = select(2, h.output_of("find core/cuda -name '*.cu'"):gsub("\n", ""))
    for _, chip in ipairs(CHIPS) do
      local listing = dump("-res-usage -arch " .. chip, LIBRARY)
      assert.equal(files, select(2, listing:gsub("Common:", "")), chip)
    end
    assert.equal(files, select(2, dump("-lptx", LIBRARY):gsub("PTX file", "")))
  end)

  it("uses local memory only for the registers of programs", function()
    local kernels = 0
    for name, stack in dump("-res-usage", LIBRARY):gmatch("Function ([^\n]*)\n[^\n]*STACK:(%d+)") do
      -- Past 1 KiB, CUDA would set aside more memory for every thread that a GPU can hold.
      local runs_program = name:find("program_") or name:find("fills_reader")
      assert.is_true(tonumber(stack) <= (runs_program and 1024 or 0), name)
      kernels = kernels + 1
    end
    assert.is_true(kernels > 150)
  end)

  for _, chip in ipairs(CHIPS) do
    it("counts ids and equal bins in few instructions and no branch, on " .. chip, function()
      local figures = {}
      for _, kernel in ipairs(kernels_in("count/vectors.cu.o", chip)) do
        local code, way = kernel.name:match("value_reader<%(bw_dtype%)(%d+), binwise::([%w_]+)")
        local dtype, loop = DTYPES[tonumber(code)] or "uint8", inner_loop(kernel)
        if way ~= "lookup_slots" then
          local values = count(loop, "LDG.*%.128") * 128 / dtype:match("%d+")
          way = way or kernel.name:match("byte_reader<%d") .. ">"
          local most = not (way == "float64_slots") and MOST_INSTRUCTIONS[dtype] or 36
          assert.equal(values, count(loop, "ATOMS"), kernel.name)
          -- The loop itself has one or two.
          assert.is_true(count(loop, "BRA") + count(loop, "CALL") <= 2, kernel.name)
          assert.is_true(#loop / values <= most, #loop / values .. " in " .. kernel.name)
          table.insert(figures, ("%s %s %.1f"):format(dtype, way, #loop / values))
        end
      end
      table.sort(figures)
      assert.equal(18, #figures)
      print(("\n%s, instructions for each value: %s"):format(chip, table.concat(figures, ", ")))
    end)
  end

  it("loads weights and several axes 16 bytes at a time too", function()
    for file, least in pairs({ tiles = 6, weights = 2, profiles = 6, fills = 6, profile_fills = 6 }) do
      local counting = 0
      for _, kernel in ipairs(kernels_in("count/" .. file .. ".cu.o", "sm_90")) do
        if kernel.name:find("count_kernel") then
          assert.is_true(count(kernel, "LDG.*%.128") >= least, kernel.name)
          counting = counting + 1
        end
      end
      assert.is_true(counting >= 2, file)
    end
  end)

  it("sorts with the tuning that CUB has for each chip", function()
    local listing = dump("-res-usage -arch sm_90", OBJECTS .. "cub.cu.o")
    assert.is_true(tonumber(listing:match("OnesweepKernel[^\n]*\n%s*REG:(%d+)")) <= 80)
  end)

  it("rounds an edge after each operation", function()
    for _, object in ipairs({ "count/vectors.cu.o", "count/tiles.cu.o" }) do
      local ptx = dump("-ptx", OBJECTS .. object)
      assert.is_nil(ptx:find("mul.f64", 1, true), "without .rn, ptxas may fuse it")
      assert.is_truthy(ptx:find("mul.rn.f64", 1, true))
    end
  end)
end)
