-- One rule holds for every format: a file is whole streams, one after another, or it is refused.
local bw = require("binwise")
local compressed = require("binwise.io.compressed")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local h = require("spec.support.helpers")

local path = h.path("packed")

local unpacked = errors.public("unpacked", function(content)
  h.write(path, content)
  return files.reading(path, function(source)
    compressed.unpack(source)
    return source:read(2 ^ 16)
  end)
end)

local function packed_by(command, text) return h.output_of(command .. " <" .. h.path("a", text)) end

local FIRST, SECOND = "x\n1\n2\n", ("3\n"):rep(40)

-- A shorter start of a file than `telling` could be text.
for _, format in ipairs({
  { "gzip -n", telling = 1, is_padded = true },
  { "bzip2", telling = 3, is_padded = true },
  { "xz -0", telling = 1, is_padded = true },
  { "zstd", telling = 2 },
}) do
  describe("a file from " .. format[1], function()
    local function pack(text) return packed_by(format[1], text) end
    local empty, first, second = pack(""), pack(FIRST), pack(SECOND)

    it("is read through all its streams, of which any may be empty", function()
      assert.equal("", unpacked(empty))
      assert.equal(FIRST .. SECOND, unpacked(empty .. first .. empty .. second .. empty))
    end)

    it("is read when its streams are longer than any buffer", function()
      local numbers = bw.random(1):integers(6e4, 0, 1e9)
      local long = pack(table.concat(numbers:totable(), "\n") .. "\n")
      assert.equal(2 * numbers:sum(), bw.read_csv(h.path("a", long .. long))[1]:sum())
    end)

    it("is refused if it is cut at any byte but the end of a stream", function()
      for _, whole in ipairs({ first, empty }) do
        for length = format.telling, #whole - 1 do
          h.refuses("truncated or damaged", unpacked, whole:sub(1, length))
        end
      end
      for length = 1, #second - 1 do
        h.refuses("truncated or damaged", unpacked, first .. second:sub(1, length))
      end
    end)

    it("is refused, or gives the same text, if any bit of its second stream is wrong", function()
      local refused = 0
      for position = 1, #second do
        for place = 0, 7 do
          local wrong = string.char(bit.bxor(second:byte(position), 2 ^ place))
          local content = first .. second:sub(1, position - 1) .. wrong .. second:sub(position + 1)
          local succeeded, result = pcall(unpacked, content)
          assert.is_true(
            succeeded and result == FIRST .. SECOND or h.is_clear_error(result),
            result
          )
          refused = refused + (succeeded and 0 or 1)
        end
      end
      assert.is_true(refused > 4 * #second)
    end)

    it("may end in zeros if its format allows that, and in nothing else", function()
      local zeros = ("\0"):rep(2 ^ 17)
      if format.is_padded then
        assert.equal(FIRST, unpacked(first .. zeros))
      else
        h.refuses("truncated or damaged", unpacked, first .. zeros)
      end
      h.refuses("truncated or damaged", unpacked, first .. "some words that follow it")
      h.refuses("truncated or damaged", unpacked, first .. zeros .. "?")
      h.refuses("truncated or damaged", unpacked, first .. "\0" .. second)
    end)
  end)
end

describe("a compressed file", function()
  it("is told from text that starts as one does", function()
    for _, text in ipairs({ "", "B", "BZ", "BZh\n1\n", "BZh1,BZh2\n1,2\n", "(", "P*", "P*M\n1\n" }) do
      assert.equal(text, unpacked(text))
    end
  end)

  it("may have frames that zstd skips", function()
    local skipped, frame = "P*M\24\4\0\0\0four", packed_by("zstd", FIRST)
    assert.equal(FIRST, unpacked(skipped .. frame .. skipped))
    h.refuses("it ends too soon", unpacked, frame .. skipped:sub(1, -2))
  end)

  it("may have a window of up to 2 GiB", function()
    -- Through a pipe, zstd cannot see that a shorter window would do.
    local long = h.output_of(("cat %s | zstd --long=31"):format(h.path("a", FIRST)))
    local WINDOW_BYTE = 6 -- whose top five bits are the window's logarithm, less 10
    assert.equal(31, 10 + bit.rshift(long:byte(WINDOW_BYTE), 3))
    assert.equal(FIRST, unpacked(long))
    local longer = long:sub(1, WINDOW_BYTE - 1) .. string.char(22 * 8) .. long:sub(WINDOW_BYTE + 1)
    h.refuses("a window past the limit of 2 GiB", unpacked, longer)
  end)

  it("is refused if xz's dictionary is past the same limit", function()
    local function with_dictionary(code)
      local header = "\2\0\33\1" .. string.char(code) .. "\0\0\0"
      local checksum = packed_by("gzip", header):sub(-8, -5)
      local packed = packed_by("xz -0 -T1", FIRST)
      return packed:sub(1, 12) .. header .. checksum .. packed:sub(25)
    end
    assert.equal(FIRST, unpacked(with_dictionary(20))) -- 4 MiB
    h.refuses("a window past the limit of 2 GiB", unpacked, with_dictionary(39)) -- 3 GiB
  end)

  it("may be compressed again, up to a limit, and is tested in each layer", function()
    local inner = packed_by("bzip2", packed_by("xz -0", packed_by("zstd", FIRST)))
    local four_times = packed_by("gzip", inner)
    assert.equal(FIRST, unpacked(four_times))
    h.refuses("it ends too soon", unpacked, four_times:sub(1, -2))
    h.refuses("it ends too soon", unpacked, packed_by("gzip", inner:sub(1, -2)))
    h.refuses("past the limit of 4 times", unpacked, packed_by("gzip", four_times))
  end)
end)
