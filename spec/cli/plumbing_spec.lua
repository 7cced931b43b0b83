-- How the command meets the system: links, a full disk, and the temporary folder.
local bw = require("binwise")
local command = require("spec.support.command")
local h = require("spec.support.helpers")

local fails, run = command.fails, h.output_of

describe("the command #process", function()
  it("finds its modules when it is started through links", function()
    local folder = h.path("")
    run(("cd %s && mkdir bin && ln -s $(command -v binwise) a && ln -s ../a bin/b"):format(folder))
    for _, line in ipairs({ "./a", "bin/b", "PATH=$PWD/bin:$PATH b", "luajit a" }) do
      assert.equal(
        ("binwise %s\n"):format(bw.version()),
        run(("cd %s && unset LUA_PATH LUA_CPATH && %s --version"):format(folder, line))
      )
    end
  end)

  it("fails if its help or anything else cannot be written", function()
    for _, words in ipairs({ "--help", "-h", "hist --help", "merge -h", "--version", "info" }) do
      fails("cannot write to standard output: No space left", "binwise " .. words .. " >/dev/full")
    end
    assert.matches("^Usage: binwise merge .*week%.json\n$", run("binwise merge -h"))
  end)

  it("keeps values between passes in TMPDIR, under no name", function()
    local folder, file = h.path(""), h.path("a.csv", ("1\n3\n"):rep(12e5))
    local line, expected =
      "TMPDIR=%s binwise hist -b 1 -f csv %s " .. file, "lo,hi,count\n1,3,2400000\n"
    assert.equal(expected, run(line:format(folder, "<")))
    assert.equal(expected, run(line:format("", "<")))
    assert.equal("", run("ls -A " .. folder))
    fails(folder .. "absent: No such file", line:format(folder .. "absent", "<"))
    assert.equal(expected, run(line:format(folder .. "absent", ""))) -- a file can be read again instead
  end)
end)
