-- When the system refuses memory or threads.
local h = require("spec.support.helpers")

describe("a shortage #process", function()
  it(
    "at each allocation and thread in turn gives the result, or an error that changes nothing",
    function()
      local failing = h.path("failing.so")
      h.output_of("cc -D_GNU_SOURCE -shared -fPIC spec/support/c/failing.c -o " .. failing)
      local output = h.output_of(
        ("LD_PRELOAD=%s luajit spec/support/fail_in_turn.lua %s"):format(failing, h.path(""))
      )
      for name in
        ("histogram,weights,many bins,rows,columns,bincount,bytes,histogramdd"):gmatch("[^,]+")
      do
        assert.matches("%f[%C]" .. name .. "\t[1-9]%d*\t[1-9]", output) -- it did without scratch
      end
      assert.matches("\nfill\t[1-9]%d*\t0\n.*\nmerge\t0\t0\nreset\t0\t0\n", output) -- they need no memory
      assert.matches("\nread_csv\t%d+\t[1-9]", output)
    end
  )

  it("is an ordinary error as a thread's first, and memory comes back afterwards", function()
    for _, length in ipairs({ 200, 4000 }) do
      local output = h.output_of_lua(
        ([[
        local kept = {}
        for i = 1, 3e6 do kept[i] = false end
        local succeeded, message = pcall(function() for i = 1, 3e6 do kept[i] = bw.zeros(%d) end end)
        kept = nil
        jit.flush() collectgarbage() collectgarbage()
        print(succeeded, message:match("memory"), bw.bytes_in_use() < 1e6, bw.ones(1e6):sum())]]):format(
          length
        ),
        "ulimit -v 300000;"
      )
      assert.equal("false\tmemory\ttrue\t1000000\n", output)
    end
  end)
end)
