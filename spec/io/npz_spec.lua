local bw = require("binwise")
local h = require("spec.support.helpers")
local keys = require("binwise.keys")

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
    local flipped = stored:gsub("%z\240", "\1\240", 1)
    for _, case in ipairs({
      { "this is no .npz file", "" },
      { "this is no .npz file", good },
      { "truncated", stored:sub(1, -30) },
      { "CRC", flipped },
      { "Passphrase required", zipped("-P secret", { ["a.npy"] = good }) },
      { '"data.pkl": this is not a .npy file', zipped("", { ["data.pkl"] = "\128\2" }) },
      {
        "its header calls for",
        zipped("", { ["a.npy"] = good:gsub("%(2,%), }     ", "(999999,), }") }),
      },
      { "longer than its header says", zipped("", { ["a.npy"] = good .. "more" }) },
      { 'two arrays named "a"', zipped("", { ["a.npy"] = good, a = good }) },
    }) do
      refuses(case[1], load, case[2])
    end
  end)
end)
