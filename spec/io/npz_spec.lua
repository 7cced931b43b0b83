local bw = require("binwise")
local h = require("spec.support.helpers")
local keys = require("binwise.keys")
local zip = require("spec.support.zip")

local same, refuses = h.same, h.refuses

local function load(content, options) return bw.load_npz(h.path("a.npz", content), options) end

-- The bytes that the zip command makes of some names and contents.
local function zipped(flags, files)
  local folder = h.path("")
  for name, content in pairs(files) do
    h.output_of(("install -D %s %s"):format(h.path("file", content), folder .. name))
  end
  return h.output_of(
    ("cd %s && zip -q -r %s ../a.zip . && cat ../a.zip && rm ../a.zip"):format(folder, flags)
  )
end

local function npy(t)
  local path = h.path("t.npy")
  bw.save_npy(path, t)
  return h.read(path)
end

describe(".npz files", function()
  it("from NumPy load, stored or compressed, from a path or a pipe", function()
    for _, path in ipairs({ "spec/fixtures/stored.npz", "spec/fixtures/compressed.npz" }) do
      local pipe = io.popen("cat " .. path)
      for _, tensors in ipairs({ bw.load_npz(path), bw.load_npz(pipe) }) do
        assert.same({ "arr_0", "größe", "layer/0" }, keys.names(tensors))
        same({ { 0, 1, 2 }, { 3, 4, 5 } }, tensors.arr_0, "int16")
        same(2.5, tensors["größe"], "float64")
        same({}, tensors["layer/0"], "bool")
      end
      pipe:close()
    end
    assert.same({}, load("PK\5\6" .. ("\0"):rep(18)))
  end)

  it("from other zip programs load too, past one piece", function()
    local long = bw.arange(0, 6e5)
    local tensors = load(zipped("-1", { ["a/b.npy"] = npy(long), ["__MACOSX/._b.npy"] = "?" }))
    assert.same({ "a/b" }, keys.names(tensors))
    assert.is_true(tensors["a/b"]:eq(long):all())
  end)

  it("keep each name byte for byte", function()
    local names, members = { "a/b", "a\\b", "c\\", "e\204\129", "tab\t\1", "\195\169" }, {}
    for i, name in ipairs(names) do
      members[i] = { name .. ".npy", npy({ i }) }
    end
    local tensors = load(zip.of(members))
    assert.same(names, keys.names(tensors))
    for i, name in ipairs(names) do
      same({ i }, tensors[name])
    end
  end)

  it("load with a comment of any length, from a path or an open file", function()
    for _, length in ipairs({ 1, 20000, 65535 }) do
      local path = h.path("a.npz", zip.of({ { "a.npy", npy({ 7 }) } }, ("c"):rep(length)))
      local file = assert(io.open(path, "rb"))
      same({ 7 }, bw.load_npz(path).a)
      same({ 7 }, bw.load_npz(file).a)
      file:close()
    end
  end)

  for _, method in ipairs(zip.METHODS) do
    it("load by the method " .. method.name .. ", unless they are cut or damaged", function()
      local long = bw.arange(0, 5e4)
      assert.is_true(load(zip.of({ { "a.npy", npy(long), method = method } })).a:eq(long):all())
      local content = npy({ 1, 2 })
      refuses("CRC", load, zip.of({ { "a.npy", content, method = method, checksum = "four" } }))
      local whole = zip.of({ { "a.npy", content, method = method } })
      for length = 2, #whole - 1 do
        refuses("truncated or damaged", load, whole:sub(1, length))
      end
      local packed_start, packed_end = select(2, whole:find("a.npy")) + 1, whole:find("PK\1\2") - 1
      for position = packed_start, packed_end do
        local wrong = string.char(255 - whole:byte(position))
        local loaded, result =
          pcall(load, whole:sub(1, position - 1) .. wrong .. whole:sub(position + 1))
        assert.is_true(loaded and h.show(result.a:totable()) == "{1,2}" or h.is_clear_error(result))
      end
    end)
  end

  it("are refused unread if they would unpack past the limit", function()
    local function claiming(name)
      return { name, npy({ 1 }), method = zip.METHODS[2], size = 2 ^ 29 + 1 }
    end
    local content = zip.of({ claiming("a.npy"), claiming("b.npy"), { "c.npy", npy({ 3 }) } })
    refuses("past the limit of 1 GiB or 1032 times the archive's size", load, content)
    same({ 3 }, load(content, { names = { "c" } }).c)
  end)

  it("are refused once 4 GiB have come with no end #slow", function()
    local pipe = io.popen("printf PK; exec cat /dev/zero")
    refuses("past the limit of 4 GiB", bw.load_npz, pipe)
    pipe:close()
  end)

  it("name an array that binwise cannot hold, and can leave it out", function()
    local content =
      zipped("", { ["a.npy"] = npy({ 1 }), ["b.npy"] = npy({ 1 }):gsub("<f8", "<U2") })
    refuses('"b.npy": the dtype "<U2" is not supported', load, content)
    assert.same({ "a" }, keys.names(load(content, { names = { "a" } })))
    refuses('no tensor named "c"', load, content, { names = { "c" } })
  end)

  it("are refused if they are damaged, lie, or are something else", function()
    local good = npy({ 1, 2 })
    local stored = zipped("-0", { ["a.npy"] = good })
    local flipped = stored:gsub("(\n%z%z%z%z%z)%z\240", "%1\1\240", 1)
    for _, case in ipairs({
      { "this is no .npz file", "" },
      { "this is no .npz file", good },
      { "truncated", stored:sub(1, -30) },
      { "CRC", flipped },
      { '"a.npy": it is encrypted', zipped("-P secret", { ["a.npy"] = good }) },
      { '"data.pkl": this is not a .npy file', zipped("", { ["data.pkl"] = "\128\2" }) },
      {
        "its header calls for",
        zipped("", { ["a.npy"] = good:gsub("%(2,%), }     ", "(999999,), }") }),
      },
      { "not supported", zip.of({ { "a.npy", good, method = { code = 98, pack = tostring } } }) },
      { "longer than its header says", zipped("", { ["a.npy"] = good .. "more" }) },
      { 'two arrays named "a"', zipped("", { ["a.npy"] = good, a = good }) },
    }) do
      refuses(case[1], load, case[2])
    end
  end)
end)
