-- Dependencies run one way. docs/architecture.md describes the layers.
local h = require("spec.support.helpers")

local function lines_of(command) return h.output_of(command):gmatch("[^\n]+") end

describe("the core #process", function()
  it("includes only from the same folder or a lower one", function()
    local levels, includes = {}, 0
    for level, folders in ipairs({
      "os",
      "base",
      "device",
      "tensor",
      "axis cell",
      "backend",
      "cpu cuda ops",
      "expr",
      "hist groups io mpi",
      "counting metrics",
    }) do
      for folder in folders:gmatch("%a+") do
        levels[folder] = level
      end
    end
    for line in lines_of([[grep -r '#include "[a-z]*/' core]]) do
      local folder, included = line:match('^core/(%a+)/.*"(%a+)/')
      assert.is_true(folder == included or levels[included] < levels[folder], line)
      includes = includes + 1
    end
    assert.is_true(includes > 100)
  end)

  it("has no files that call one another in a circle", function()
    local objects, definers, uses = table.concat(h.core_objects(), " "), {}, {}
    for line in lines_of("nm -A -g --defined-only " .. objects) do
      definers[line:match("%S+$")] = line:match("^[^:]+")
    end
    for line in lines_of("nm -A -u " .. objects) do
      local definer = definers[line:match("%S+$")]
      if definer then table.insert(uses, line:match("^[^:]+") .. " " .. definer) end
    end
    assert.is_true(#uses > 100)
    h.output_of("tsort " .. h.path("uses", table.concat(uses, "\n")))
  end)
end)

describe("the command, pictures, ports and MPI", function()
  it("reach tensors and accumulators only through the public calls", function()
    local count = 0
    for path in lines_of("ls lua/binwise/{cli,plot,compat}/*.lua lua/binwise/mpi.lua") do
      local source = h.read(path)
      for _, inner in ipairs({ "tensor", "accumulator", "counting", "memory" }) do
        assert.is_nil(source:find('require("binwise.' .. inner, 1, true), path)
      end
      assert.is_nil(source:match("[%w%])]%._%l+") or source:match("native%.C"), path)
      count = count + 1
    end
    assert.is_true(count > 20)
  end)

  it("leave all work on rows to the library", function()
    local is_allowed, count = { binwise = true }, 0
    for module in ("mpi metrics errors keys text io.files io.json"):gmatch("%S+") do
      is_allowed["binwise." .. module] = true
    end
    for module in h.output_of("cat lua/binwise/cli/*.lua"):gmatch('require%("(binwise[^"]*)') do
      assert.is_true(is_allowed[module] or module:find("^binwise%.cli%.") ~= nil, module)
      count = count + 1
    end
    assert.is_true(count > 20)
  end)
end)
