local bw = require("binwise")
local command = require("spec.support.command")
local h = require("spec.support.helpers")
local manual = require("spec.support.manual")

-- These pages build binwise or need a server. "A newcomer" below runs the first two, and the specs
-- of nginx run the third.
local RUN_ELSEWHERE =
  { ["README.md"] = true, ["docs/install.md"] = true, ["docs/guides/server.md"] = true }

local function is_guide(path) return path == "README.md" or path:find("^docs/guides/") ~= nil end

describe("the examples in #process", function()
  for _, path in ipairs(manual.pages()) do
    local folder
    for number, block in ipairs(RUN_ELSEWHERE[path] and {} or manual.blocks(path)) do
      if manual.is_runnable(block) then
        it(("%s, block %d"):format(path, number), function()
          folder = folder or h.path("")
          local mpirun = command.MPIRUN:gsub("%-n 4 $", '"$@"')
          local set_up = "cd %s; ln -sfn %s/examples .; mpirun() { %s; }"
          manual.run(block, set_up:format(folder, h.quote(h.root), mpirun), is_guide(path))
        end)
      end
    end
  end
end)

describe("a newcomer #manual", function()
  local clone, prefix

  setup(function()
    clone, prefix = h.path(""), h.path("local")
    h.output_of("cp -r CMakeLists.txt LICENSE cmake core examples lua rocks scripts " .. clone)
  end)

  -- Nothing of the build that the specs run on is within reach.
  local function follow(path, set_up)
    local apart =
      "cd %s; unset BINWISE_BUILD LUA_PATH LUA_CPATH PYTHONPATH; export MAKEFLAGS=-j$(nproc); PATH=%s\n"
    local others = os.getenv("PATH"):gsub("[^:]*/build/bin:", "")
    for _, block in ipairs(manual.blocks(path)) do
      block.code = block.code:gsub("/usr/local", prefix)
      manual.run(block, apart:format(clone, h.quote(others)) .. set_up, true)
    end
  end

  it(
    "gets the README's answers",
    function() follow("README.md", 'luajit() { scripts/run "$@"; }') end
  )

  it("installs binwise, and follows the guides to a file and to a script", function()
    -- A folder stands for /usr/local, and apt only checks that it could install the packages.
    local as_installed = ([=[
      sudo() { if [[ $1 == apt ]]; then apt-get --simulate "${@:2}"; else "$@"; fi; }
      luarocks() { command luarocks --tree PREFIX "$@"; }
      export PATH=PREFIX/bin:$PATH LUA_CPATH='PREFIX/lib/lua/5.1/?.so;;'
      export LUA_PATH='PREFIX/share/lua/5.1/?.lua;PREFIX/share/lua/5.1/?/init.lua;;']=]):gsub(
      "PREFIX",
      prefix
    )
    for _, path in ipairs({ "docs/install.md", "docs/guides/file.md", "docs/guides/script.md" }) do
      follow(path, as_installed)
    end
  end)
end)

describe("the manual", function()
  it("has blocks only of languages that are run, or that are configuration", function()
    local is_known =
      { lua = true, sh = true, nginx = true, promql = true, cmake = true, mermaid = true }
    for _, path in ipairs(manual.pages()) do
      for _, block in ipairs(manual.blocks(path)) do
        assert.is_true(is_known[block.language], path)
      end
    end
  end)

  it("has links that all lead somewhere", function()
    local function has_heading(path, anchor)
      for heading in ("\n" .. h.read(path)):gmatch("\n#+ ([^\n]*)") do
        if heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor then return true end
      end
      return false
    end
    local count = 0
    for _, path in ipairs(manual.pages()) do
      for file, anchor in h.read(path):gsub("\n```.-\n```", ""):gmatch("%]%(([^:#)]*)#?([^:)]*)%)") do
        local target = file == "" and path or (path:match("^.*/") or "") .. file
        assert.is_truthy(require("lfs").attributes(target), path .. " links to " .. target)
        assert.is_true(
          anchor == "" or has_heading(target, anchor),
          path .. " links to " .. target .. "#" .. anchor
        )
        count = count + 1
      end
    end
    assert.is_true(count > 100)
  end)

  it("gives every public call a signature, a sentence and an example", function()
    local is_described = {}
    for _, path in ipairs(manual.pages()) do
      for section in h.read(path):gsub("\n##", "\0"):gmatch("%z# (%Z*)") do
        local heading, sentence, code = section:match("^([^\n]*)\n\n(.-)\n```lua\n(.*)")
        for owner, name in (heading or ""):gmatch("([%w)]+)[.:]([%w_]+)%(") do
          if sentence:find("%.") and code:find("[.:]" .. name .. "%(") then
            is_described[owner .. " " .. name] = true
          end
        end
      end
    end

    local function methods_of(value) return getmetatable(value).__index end
    local metrics = require("binwise.metrics").open()
    local prometheus = require("binwise.compat.prometheus").init(h.path("metrics"))
    local A_METRIC = "metric counter gauge histogram"
    for _, case in ipairs({
      { "bw t", bw }, -- the elementwise methods are functions too
      { "axis", bw.axis },
      { "plot", bw.plot },
      { "cuda", bw.cuda },
      { "t", require("binwise.tensor.core").Tensor },
      { "e t", require("binwise.expr.node").Expr },
      { "h p s", methods_of(bw.sketch()) },
      { "r", methods_of(bw.random(1)) },
      { "f", methods_of(bw.frame({})) },
      { "mpi", require("binwise.mpi") },
      { ")", require("binwise.metrics") },
      { "metrics", methods_of(metrics) },
      { A_METRIC, methods_of(metrics:counter("c")) },
      { A_METRIC, methods_of(metrics:gauge("g")) },
      { A_METRIC, methods_of(metrics:histogram("h")) },
      { "prometheus", require("binwise.compat.prometheus") },
      { "prometheus", methods_of(prometheus) },
      { "m", methods_of(prometheus:counter("c")) },
      { "torch", require("binwise.compat.torch") },
      { "paddle", require("binwise.compat.paddle") },
      { "caffe2", require("binwise.compat.caffe2") },
    }) do
      for name, value in pairs(case[2]) do
        local is_found = type(value) ~= "function"
        for owner in case[1]:gmatch("%S+") do
          is_found = is_found or is_described[owner .. " " .. name] or false
        end
        assert.is_true(is_found, case[1] .. " " .. name)
      end
    end
  end)

  it("has a working spelling for each function of the array API standard that it counts", function()
    local page = h.read("docs/porting.md")
    local methods, table_rows =
      page:match("### Methods of the same names(.-)### Other spellings(.-)###")
    local x, count = bw.arange(9):reshape({ 3, 3 }) / 2, 0
    local variables = {
      bw = bw,
      select = select,
      x = x,
      y = x + 1,
      i = x:cast("int64") % 3,
      mask = x:gt(1),
      v = x[1],
    }
    for name in methods:gmatch("`(.-)`") do
      assert.is_function(x[name], name)
      count = count + 1
    end
    for spelling in table_rows:gmatch("| `[^\n]-` | `([^\n]-)` |") do
      assert.is_not_nil(setfenv(assert(loadstring("return " .. spelling)), variables)(), spelling)
      count = count + 1
    end
    assert.equal(tonumber(page:match("a spelling for (%d+) of the 133")), count)
  end)
end)
