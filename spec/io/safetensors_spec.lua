local bw = require("binwise")
local h = require("spec.support.helpers")
local keys = require("binwise.keys")
local safetensors = require("spec.support.safetensors")

local same, refuses, raw = h.same, h.refuses, safetensors.raw

local function load(content, options)
  return bw.load_safetensors(h.path("a.safetensors", content), options)
end

local function entry(dtype, shape, offsets)
  return ('{"dtype":"%s","shape":%s,"data_offsets":%s}'):format(dtype, shape, offsets)
end

describe(".safetensors files", function()
  it("give every dtype and shape, however they are aligned, from a path or a pipe", function()
    local tensors = { ["é.0"] = bw.tensor(7), ["1"] = bw.zeros({ 2, 0 }) }
    for _, dtype in ipairs(h.DTYPES) do
      tensors[dtype] = bw.random(1):integers({ 3, 5 }, 0, 100):cast(dtype)
    end
    for misalignment = 0, 7 do
      local path = h.path("a.safetensors", safetensors.of(tensors, misalignment))
      local pipe = misalignment % 2 == 1 and io.popen("cat " .. path)
      local loaded, metadata = bw.load_safetensors(pipe or path, { mmap = misalignment % 4 == 2 })
      if pipe then pipe:close() end
      assert.same({ keys.names(tensors), { format = "pt" } }, { keys.names(loaded), metadata })
      for _, name in ipairs(keys.names(tensors)) do
        assert.same(tensors[name]:shape(), loaded[name]:shape())
        same(tensors[name]:totable(), loaded[name]:clone(), tensors[name]:dtype())
      end
    end
    assert.same({ {}, {} }, { load(raw("{}")) })
    assert.same({ {}, {} }, { load(raw('{"__metadata__":null}')) })
  end)

  it("are read from the index of a sharded model", function()
    local path = h.path("model.safetensors.index.json")
    local folder = path:match("^.*/")
    local function index(map)
      h.write(path, '{"metadata":{"total_size":24},"weight_map":' .. map .. "}")
    end
    h.write(folder .. "1.safetensors", safetensors.of({ a = bw.ones(1), unlisted = bw.ones(1) }))
    h.write(folder .. "2.safetensors", safetensors.of({ b = bw.full(2, 7) }))
    index('{"a":"1.safetensors","b":"2.safetensors"}')
    for _, mmap in ipairs({ false, true }) do
      local tensors, metadata = bw.load_safetensors(path, { mmap = mmap })
      assert.same({ { "a", "b" }, { format = "pt" } }, { keys.names(tensors), metadata })
      same({ 7, 7 }, tensors.b)
    end
    refuses('"c"', bw.load_safetensors, path, { names = { "c" } })

    index('{"a":"1.safetensors","b":"absent.safetensors"}')
    assert.same({ "a" }, keys.names((bw.load_safetensors(path, { names = { "a" } }))))
    refuses("absent.safetensors", bw.load_safetensors, path)
    index('{"b":"1.safetensors"}')
    refuses("1.safetensors: ", bw.load_safetensors, path)
    for _, file in ipairs({ '"../1.safetensors"', '"/etc/passwd"', '".."', '""', "7" }) do
      index('{"a":' .. file .. "}")
      refuses("must be a name in the index's folder", bw.load_safetensors, path)
    end
    index("[]")
    refuses("no object weight_map", bw.load_safetensors, path)
    refuses("which must end in .json", load, h.read(path))
  end)

  it("are read, so that a later change to the file changes nothing", function()
    local path = h.path("a.safetensors", safetensors.of({ a = bw.ones(2 ^ 17), b = bw.ones(1) }))
    local before = h.settled_bytes()
    local tensors = bw.load_safetensors(path)
    assert.is_true(bw.bytes_in_use() - before < 2 ^ 20 + 2 ^ 12) -- so there was no second copy
    h.write(path, "")
    assert.same({ 2 ^ 17, 1 }, { tensors.a:sum(), tensors.b[1] })
  end)

  it("give only the tensors that are named, from a path or a pipe", function()
    local content =
      safetensors.of({ a = bw.ones(2 ^ 17), b = bw.tensor({ 5 }), c = bw.ones(2 ^ 17) })
    local function from_pipe(bytes)
      local pipe = io.popen("cat " .. h.path("a", bytes))
      local loaded, result = pcall(bw.load_safetensors, pipe, { names = { "b" } })
      pipe:close()
      return loaded and result or error(result, 0)
    end
    for _, tensors in ipairs({ load(content, { names = { "b" } }), (from_pipe(content)) }) do
      assert.same({ "b" }, keys.names(tensors))
      same({ 5 }, tensors.b)
    end
    refuses("truncated: its header calls for", from_pipe, content:sub(1, 20))
    refuses('truncated: the tensor "b" ends', from_pipe, content:sub(1, -2 - 2 ^ 20))
    refuses('truncated: the tensor "c" ends', from_pipe, content:sub(1, -2))
    refuses("byte 2097160 of the data belongs to no tensor", from_pipe, content .. "?")
  end)

  it(
    "are mapped on request, left as they are by a write, and let go with their last tensor",
    function()
      local content = safetensors.of({ a = bw.ones(2 ^ 17), b = bw.ones(1) })
      local path, before = h.path("a.safetensors", content), h.settled_bytes()
      local function is_mapped() return h.read("/proc/self/maps"):find(path, 1, true) ~= nil end
      local b = bw.load_safetensors(path, { mmap = true }).b:fill(5)
      h.settled_bytes()
      assert.is_true(is_mapped() and b[1] == 5 and h.read(path) == content)
      b:release()
      assert.same({ before, false }, { h.settled_bytes(), is_mapped() })
    end
  )

  it("name a dtype that binwise lacks, and can leave it out", function()
    local header = ('{"a":%s,"b":%s}'):format(
      entry("F8_E4M3", "[1]", "[0,1]"),
      entry("U8", "[]", "[1,2]")
    )
    refuses('the tensor "a" has the dtype "F8_E4M3"', load, raw(header, "\1\2"))
    assert.same({ "b" }, keys.names((load(raw(header, "\1\2"), { names = { "b" } }))))
    refuses('no tensor named "c"', load, raw(header, "\1\2"), { names = { "b", "c" } })
  end)

  it("are refused if they lie, or are something else", function()
    local function one(...) return raw('{"a":' .. entry(...) .. "}", "12345678") end
    local overlapping = ('{"a":%s,"e":%s,"b":%s}'):format(
      entry("U8", "[4]", "[0,4]"),
      entry("U8", "[0]", "[2,2]"),
      entry("U8", "[2]", "[3,5]")
    )
    for _, case in ipairs({
      { "truncated: it has only 0 bytes", "" },
      { "truncated: its header calls for 1008 bytes, got 10", raw("{}", "", 1000) },
      { "past the limit of 100 MB", raw("{}", "", 1e8 + 1) },
      { "past the limit of 100 MB", raw("{}", "", -1) },
      { "a Git LFS pointer", "version https://git-lfs.github.com/spec/v1\n" },
      { "a zip archive", h.read("spec/fixtures/stored.npz") },
      { "it has no header", raw("") },
      { "not valid JSON", raw("{a}") },
      { "byte 0 of the data belongs to no tensor", one("F32", "[1]", "[4,8]") },
      { "byte 4 of the data belongs to no tensor", one("F32", "[1]", "[0,4]") },
      { "nested past the limit", raw(("["):rep(1e5) .. ("]"):rep(1e5)) },
      { "must be a JSON object", raw("[]") },
      { 'the metadata "n" must be a string', raw('{"__metadata__":{"n":1}}') },
      { "must be described by a JSON object", raw('{"a":null}') },
      { 'the tensor "a" ends at byte 12 of 8', one("F32", "[3]", "[0,12]") },
      { "a start and an end, in order", one("F32", "[1]", "[4,0]") },
      { "from 0 to 2^48, got -4", one("F32", "[1]", "[-4,0]") },
      { "from 0 to 2^48", one("F32", "[1]", "[18446744073709551612,0]") },
      { "from 0 to 2^48, got 0.5", one("F64", "[0.5,2]", "[0,8]") },
      { "calls for 12 bytes, but it has 8", one("F32", "[3]", "[0,8]") },
      { "calls for", one("U8", "[4294967296,4294967296]", "[0,8]") },
      {
        "past the limit of 2^48",
        raw('{"a":' .. entry("U8", "[4294967296,4294967296,0]", "[0,0]") .. "}"),
      },
      { "at most 16 dimensions", one("F64", "[" .. ("1,"):rep(16) .. "1]", "[0,8]") },
      { 'the tensor "b" overlaps the tensor "a"', raw(overlapping, "12345") },
    }) do
      refuses(case[1], load, case[2])
      refuses(case[1], load, case[2], { mmap = true })
    end
    refuses("it has no header", bw.load_safetensors, "/dev/zero")
    refuses("path must be a string", bw.load_safetensors, io.stdin, { mmap = true })
    refuses("Is a directory", bw.load_safetensors, "spec")
  end)
end)
