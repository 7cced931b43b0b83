-- Each way to install, used from elsewhere once the checkout is gone.
local h = require("spec.support.helpers")

local VERSION = h.read("CMakeLists.txt"):match("project%(binwise VERSION (%S+)")
local ROCKSPEC, RELEASE = "rocks/binwise-scm-1.rockspec", ("binwise-%s-1.rockspec"):format(VERSION)

local function copy_of_checkout()
  local copy = h.path("binwise")
  h.output_of(
    ("mkdir %s && cp -r CMakeLists.txt LICENSE cmake core lua rocks %s"):format(copy, copy)
  )
  return copy
end

-- Gives all that it printed.
local function luarocks(folder, tree, words)
  local line = "cd %s && MAKEFLAGS=-j$(nproc) luarocks --lua-version 5.1 --tree %s %s 2>&1"
  return h.output_of(line:format(folder, tree, words))
end

local function check_works(tree)
  local paths = ("LUA_PATH='%s/share/lua/5.1/?.lua;%s/share/lua/5.1/?/init.lua' LUA_CPATH='%s/lib/lua/5.1/?.so'"):format(
    tree,
    tree,
    tree
  )
  assert.equal(
    "int64[3] {1, 0, 2}\n",
    h.output_of_lua("print(bw.bincount({ 0, 2, 2 }))", "cd / && " .. paths)
  )
  assert.matches(
    "\nt_count 0\n",
    h.output_of_lua(
      'local m = require("binwise.metrics").open() m:histogram("t") print(m:expose())',
      "cd / && " .. paths
    )
  )
  local command = "cd / && printf 'k,x\\na,1\\nb,5\\na,2\\n' | env -u LUA_PATH -u LUA_CPATH "
    .. tree
    .. "/bin/binwise "
  assert.equal("lo,hi,count\n1,5,3\n", h.output_of(command .. "hist - -c x -b 1 -f csv"))
  assert.equal(
    "k,total\na,3\nb,5\n",
    h.output_of(command .. "agg - --by k --agg 'sum(x) as total' -f csv")
  )
end

describe("installing #process", function()
  it("works by luarocks make, and by pack and install", function()
    local checkout, made, packed, installed =
      copy_of_checkout(), h.path("made"), h.path(""), h.path("installed")
    luarocks(checkout, made, "make --deps-mode=none " .. ROCKSPEC .. " BINWISE_CUDA=OFF")
    h.output_of("rm -r " .. checkout)
    check_works(made)
    luarocks(packed, made, "pack binwise")
    h.output_of("rm -r " .. made)
    luarocks(packed, installed, "install --deps-mode=none binwise-*.rock")
    check_works(installed)

    h.output_of("rm " .. installed .. "/lib/lua/5.1/binwise/libbinwise_rows.so")
    assert.matches(
      "install libcsv%-dev",
      (select(2, h.shell("echo 1 | env -u LUA_CPATH " .. installed .. "/bin/binwise hist -")))
    )
    h.output_of("rm " .. installed .. "/lib/lua/5.1/binwise/libbinwise_zip.so")
    local only_these = ("LUA_CPATH='%s/lib/lua/5.1/?.so'"):format(installed)
    assert.matches(
      "install .*zlib1g%-dev",
      h.output_of_lua('print(pcall(bw.load_npz, "a"))', only_these)
    )
    h.output_of("rm " .. installed .. "/lib/lua/5.1/binwise/libbinwise_metrics.so")
    assert.matches(
      "install libprotobuf%-c%-dev",
      h.output_of_lua('print(pcall(require, "binwise.metrics"))', only_these)
    )
  end)

  it(
    "works for the numbered release from a git URL, and ends by saying what was left out",
    function()
      local checkout, tree = copy_of_checkout(), h.path("tree")
      local commit = "git -c user.name=test -c user.email=test@example.com commit -qm test"
      h.output_of(
        ("cd %s && git init -q && git add . && %s && git tag v%s"):format(checkout, commit, VERSION)
      )
      local rockspec =
        h.path(RELEASE, (h.read("rocks/" .. RELEASE):gsub("/path/to/binwise", checkout)))
      -- A folder that has no Arrow stands for a machine without it.
      local words = "install --deps-mode=none %s BINWISE_CUDA=OFF ARROW_DIR=%s"
      local output = luarocks("/", tree, words:format(rockspec, h.path("")))
      local ending = output:match(".*Installing: [^\n]*(.*)")
      assert.matches(
        "without these optional parts.*\n  Parquet and Arrow files: install g%+%+, and pyarrow",
        ending
      )
      assert.is_nil(ending:find("metrics: install"))
      h.output_of("rm -rf " .. checkout)
      check_works(tree)
    end
  )

  it("has rockspecs that differ only in what they fetch", function()
    local release = h.read("rocks/" .. RELEASE)
    assert.equal(
      h.read(ROCKSPEC),
      (release:gsub(VERSION .. "%-1", "scm-1"):gsub('  tag = "[^"]*",\n', ""))
    )
  end)

  it("works by CMake, for Lua and for the C example", function()
    local prefix, example = h.path("prefix"), h.path("example")
    h.output_of(("cmake --install ${BINWISE_BUILD:-build} --prefix %s"):format(prefix))
    check_works(prefix)
    h.output_of(
      ("cmake -S examples/c -B %s -DCMAKE_PREFIX_PATH=%s && cmake --build %s"):format(
        example,
        prefix,
        example
      )
    )
    assert.equal(
      "[0, 25): 2\n[25, 50): 3\n[50, 75): 0\n[75, 100]: 1\nrefused: bins must be at least 1, got 0\n",
      h.output_of(example .. "/latencies")
    )
    assert.equal("2 near, 1 far\n", h.output_of(example .. "/composed"))
    assert.equal("p99: 990 ms\n", h.output_of(example .. "/percentile"))
    assert.equal("GET 3 12\nPOST 1 80\nslowest 80 ms\n", h.output_of(example .. "/groups"))
  end)
end)
