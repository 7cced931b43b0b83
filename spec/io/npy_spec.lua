local bw = require("binwise")
local h = require("spec.support.helpers")

local same, refuses = h.same, h.refuses

local function npy(descr, fortran, shape, body, version)
  local dictionary = ("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n"):format(
    descr,
    fortran,
    shape
  )
  local length = string.char(#dictionary, 0) .. (version and "\0\0" or "")
  return h.path(
    "a.npy",
    "\147NUMPY" .. string.char(version or 1, 0) .. length .. dictionary .. body
  )
end

describe(".npy files", function()
  it("come back for every dtype and shape, read or mapped", function()
    for _, dtype in ipairs(h.DTYPES) do
      for _, shape in
        ipairs(dtype ~= "bfloat16" and { {}, { 0 }, { 5 }, { 2, 0, 3 }, { 2, 3, 4 } } or {})
      do
        local t, path = h.laid_out(bw.random(1):integers(shape, 0, 2, dtype), 5), h.path("t.npy")
        bw.save_npy(path, t)
        for _, mmap in ipairs({ false, true }) do
          local back = bw.load_npy(path, { mmap = mmap })
          assert.same({ dtype, shape, t:bytes() }, { back:dtype(), back:shape(), back:bytes() })
        end
      end
    end
    refuses("bfloat16", bw.save_npy, h.path("t.npy"), bw.zeros(1, "bfloat16"))
  end)

  it("are read in any version, byte order and layout", function()
    for _, mmap in ipairs({ false, true }) do
      same(
        { { 1, 3, 5 }, { 2, 4, 256 } },
        bw.load_npy(npy("'>i2'", "True", "(2, 3)", "\0\1\0\2\0\3\0\4\0\5\1\0", 2), { mmap = mmap }),
        "int16"
      )
      same(
        { 7 },
        bw.load_npy(npy("'<u8'", "False", "(1L,)", "\7\0\0\0\0\0\0\0", 3), { mmap = mmap }),
        "int64"
      )
    end
  end)

  it("stay mapped when written to or saved over", function()
    local path = h.path("t.npy")
    bw.save_npy(path, bw.ones(5000))
    local mapped = bw.load_npy(path, { mmap = true }):set(1, 9)
    assert.equal(5000, bw.load_npy(path):sum())
    bw.save_npy(path, { 0 })
    assert.equal(5008, mapped:sum())
  end)

  it("stream in pieces", function()
    local x, path, pieces = bw.arange(0, 1.2e6):reshape({ -1, 3 }), h.path("t.npy"), {}
    bw.save_npy(path, x)
    for chunk in bw.npy_chunks(path, { columns = { 3, 1 } }) do
      pieces[#pieces + 1] = bw.stack(chunk, 2)
    end
    assert.is_true(#pieces > 1 and bw.concat(pieces):eq(x:flip(2):slice(2, 1, 3, 2)):min())
    same(
      { 3, 4 },
      bw.npy_chunks(npy("'|u1'", "True", "(2, 2)", "\1\2\3\4"), { columns = { 2 } })()[1]
    )
  end)

  it("are refused with the cause", function()
    refuses("18446744073709551615", bw.load_npy, npy("'<u8'", "False", "(1,)", ("\255"):rep(8)))
    refuses("truncated", bw.load_npy, npy("'<f8'", "False", "(1000000000000,)", "abc"))
    refuses('"<c16"', bw.load_npy, npy("'<c16'", "False", "()", ""))
    refuses("structured", bw.load_npy, npy("[('a', '<f8')]", "False", "()", ""))
    refuses("shape", bw.load_npy, npy("'<f8'", "False", "(-1,)", ""))
    refuses("not a .npy", bw.load_npy, h.path("a.npy", "1,2"))
    refuses("No such file", bw.load_npy, h.path("none.npy"))
  end)

  it("give columns of very long rows without holding a row", function()
    local path, width = h.path("wide.npy"), 2 ^ 20 + 1
    bw.save_npy(path, bw.arange(0, 2 * width):reshape({ 2, width }))
    local rows, before = {}, h.settled_bytes()
    for chunk in bw.npy_chunks(path, { columns = { width, 1, 2 ^ 19, 2 ^ 19 + 1 } }) do
      assert.is_true(h.settled_bytes() - before < 2 ^ 16)
      rows[#rows + 1] = (bw.concat(chunk) - #rows * width):totable()
    end
    local offsets = { width - 1, 0, 2 ^ 19 - 1, 2 ^ 19 }
    assert.same({ offsets, offsets }, rows)
  end)
end)
