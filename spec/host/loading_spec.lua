-- Loading binwise again, as a server does on a reload, and meeting another version's library.
local bw = require("binwise")
local h = require("spec.support.helpers")

describe("loading #process", function()
  it("works again, and what was made before is still understood", function()
    for _, cleared in ipairs({ "^binwise", "^binwise$" }) do
      local output = h.output_of_lua(
        ([[
        local t, along = bw.ones(2), bw.axis.integer(0, 2)
        local a, first = bw.accumulator(along):add(1), bw
        bw.read_csv(%q)
        for _ = 1, 3 do
          for name in pairs(package.loaded) do if name:find(%q) then package.loaded[name] = nil end end
          bw = require("binwise")
          collectgarbage()
          a = bw.accumulator(along):fill(t + first.zeros(2)):merge(a)
        end
        print(a:add(0):counts(), bw.read_csv(%q)[1], select(2, pcall(t.max, t, 1, true)):match("binwise.max: it"))
        t, along, a = nil, nil, nil
        jit.flush() collectgarbage()
        print(bw.bytes_in_use())]]):format(
          h.path("a.csv", "5\n"),
          cleared,
          h.path("b.csv", "6\n")
        )
      )
      assert.equal("int64[2] {1, 7}\tfloat64[1] {6}\tbinwise.max: it\n0\n", output)
    end
  end)

  it("names both versions when a library is another release's", function()
    for _, case in ipairs({
      { "binwise", 'const char *bw_version(void) { return "0.1.0"; }', "version 0.1.0" },
      { "binwise_rows", 'const char *bw_version(void) { return "0.4.0"; }', "version 0.4.0" },
    }) do
      local folder, source = h.path(""), h.path("old.c", case[2])
      h.output_of(
        ("mkdir %sbinwise && cc -shared -fPIC %s -o %sbinwise/lib%s.so"):format(
          folder,
          source,
          folder,
          case[1]
        )
      )
      local _, complaint, status = h.shell(
        ('echo 1 | LUA_CPATH="%s?.so;$LUA_CPATH" luajit -e \'require("binwise").read_csv(io.stdin)\''):format(
          folder
        )
      )
      assert.equal(1, status)
      assert.matches("the Lua modules are version " .. bw.version(), complaint, 1, true)
      assert.matches(("lib%s.so is %s"):format(case[1], case[3]), complaint, 1, true)
    end
  end)

  it("says so when the Lua state holds another version's types", function()
    local _, complaint = h.shell(
      [[luajit -e 'require("ffi").cdef("typedef struct bw_tensor { int a; } bw_tensor;") require("binwise")']]
    )
    assert.matches("already loaded another version", complaint)
  end)
end)
