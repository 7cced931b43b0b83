-- How a file is replaced. Every writer shares this.
local bw = require("binwise")
local h = require("spec.support.helpers")

local function folder_of(path) return path:match("^.*/") end

describe("saving", function()
  it("leaves the old file whole when the disk is full #process", function()
    local path = h.path("kept.json", "old")
    local output = h.output_of_lua(
      ("local a = bw.accumulator(bw.axis.regular(9000, 0, 1)) print(pcall(a.save, a, %q))"):format(
        path
      ),
      "trap '' XFSZ; ulimit -f 4;"
    )
    assert.matches("binwise.save: cannot write .*: File too large", output)
    assert.equal("old", h.read(path))
    assert.equal("kept.json\n", h.output_of("ls -A " .. folder_of(path)))
  end)

  local has_unnamed_files = h.output_of("stat -f -c %T " .. h.path("")):find("^[etxbo]") -- ext, tmpfs, xfs, btrfs, overlayfs
  it("leaves nothing behind when it is killed #process", function()
    if not has_unnamed_files then return pending("this file system may lack O_TMPFILE") end
    local path = h.path("kept.npy", "old")
    local _, _, status = h.shell(
      ('ulimit -c 0 -f 4; luajit -e \'require("binwise").save_npy(%q, require("binwise").ones(1e5))\'; exit $?'):format(
        path
      )
    )
    assert.same({ 128 + 25, "old" }, { status, h.read(path) }) -- SIGXFSZ, in the middle of writing
    assert.equal("kept.npy\n", h.output_of("ls -A " .. folder_of(path)))
  end)

  it("keeps the owner and mode, and gives a new file the usual ones", function()
    local path, new = h.path("a.npy", "old"), h.path("b.npy")
    local facts = "stat -c '%a %u:%g' "
    h.output_of(("chown 12:34 %s; chmod 2750 %s; touch %s.plain"):format(path, path, new)) -- only root's chown works
    local before = h.output_of(facts .. path)
    bw.save_npy(path, { 1 })
    bw.save_npy(new, { 1 })
    assert.same({ before, 1 }, { h.output_of(facts .. path), bw.load_npy(path)[1] })
    assert.equal(h.output_of(facts .. new .. ".plain"), h.output_of(facts .. new))
  end)

  local has_acls = select(3, h.shell("setfacl -m u:$(id -u):r " .. h.path("probe", ""))) == 0
  local function acl_of(path) return h.output_of("getfacl -cnp " .. path) end

  it("keeps an ACL, which gives the group less than the mode shows", function()
    if not has_acls then return pending("this file system lacks ACLs") end
    local path = h.path("a.npy", "old")
    h.output_of(("chmod 600 %s; setfacl -m u:$(id -u):rw %s"):format(path, path))
    local before = acl_of(path)
    bw.save_npy(path, { 1 })
    assert.matches("group::%-%-%-\nmask::rw%-", before)
    assert.equal(before, acl_of(path))
  end)

  it("gives the folder's default ACL only to a new file", function()
    if not has_acls then return pending("this file system lacks ACLs") end
    local old = h.path("old.npy", "old")
    local new, before = folder_of(old) .. "new.npy", acl_of(old)
    h.output_of(("setfacl -d -m u:$(id -u):rw %s; touch %s.plain"):format(folder_of(old), new))
    bw.save_npy(old, { 1 })
    bw.save_npy(new, { 1 })
    assert.same({ before, acl_of(new .. ".plain") }, { acl_of(old), acl_of(new) })
    assert.matches("mask::", acl_of(new))
  end)

  it("syncs the file, renames it, and then syncs its folder #process", function()
    if select(3, h.shell("strace true")) ~= 0 then
      return pending("processes cannot be traced here")
    end
    local path, log = h.path("a.npy", "old"), h.path("log")
    local traced = ("strace -y -e trace=fsync,/rename -o %s"):format(log)
    h.output_of_lua(("bw.save_npy(%q, { 1 })"):format(path), traced)
    local synced = h.read(log):match("^fsync%C*\nrename%C*\nfsync%(%d+<(.-)>%) += 0")
    assert.equal(h.output_of("realpath " .. folder_of(path)), tostring(synced) .. "\n")
  end)

  it("follows links, whether or not they have a target yet", function()
    local folder = h.path("")
    h.output_of(
      ("cd %s && mkdir runs && ln -s today.npy runs/last && ln -s runs/last a && ln -s $PWD/a b && ln -s loop loop && ln -s no/where lost"):format(
        folder
      )
    )
    for value = 1, 2 do
      bw.save_npy(folder .. "b", { value })
      assert.equal(value, bw.load_npy(folder .. "runs/today.npy")[1])
    end
    h.refuses("ymbolic link", bw.save_npy, folder .. "loop", { 1 })
    h.refuses("No such file", bw.save_npy, folder .. "lost", { 1 })
    assert.equal("./runs/today.npy\n", h.output_of("cd " .. folder .. " && find . -type f"))
  end)

  it("writes to a descriptor in order, and leaves its file in place #process", function()
    local link = h.path("link")
    h.output_of("ln -s /dev/stdout " .. link)
    local saved = bw.accumulator(bw.axis.integer(0, 1)):serialize() .. "\n"
    for _, path in ipairs({ "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "/dev/stderr", link }) do
      local script = h.path(
        "save.lua",
        ('local bw = require("binwise") io.write("a\\n") bw.accumulator(bw.axis.integer(0, 1)):save(%q) print("z")'):format(
          path
        )
      )
      local log = h.path("log")
      h.output_of(("{ echo first; luajit %s; echo last; } >%s 2>&1"):format(script, log))
      assert.equal("first\na\n" .. saved .. "z\nlast\n", h.read(log))
      assert.equal("a\n" .. saved .. "z\n", h.output_of(("luajit %s 2>&1 | cat"):format(script)))
    end
  end)
end)
