local bw = require("binwise")
local command = require("spec.support.command")
local frames = require("spec.support.frames")
local h = require("spec.support.helpers")

local shown = frames.shown

local TEXTS = "category{b,false,a string of over twelve bytes,b}"
local EXPECTED = {
  i8 = "number{-1,nan,3,4}",
  u32 = "number{4000000000,0,nan,1}",
  i64 = "int64{1,2,nan,4}",
  big = "int64{9007199254740993,false,5,5}",
  f32 = "number{0.5,nan,1.5,2.5}",
  flag = "bool{1,nan,0,1}",
  price = "number{0.25,nan,-1.5,0}",
  wide = "number" .. h.show({ -12345678901234567890.5, 0 / 0, 0, 1 }),
  date = "time{86400,nan,-86400,86400}",
  ms = "time{86400.5,nan,86400.5,86400.5}",
  us = "time{86400.5,nan,86400.5,86400.5}",
  ns = "time{86400.5,nan,86400.5,86400.5}",
  before = "time{-1.5,nan,0,0.001}",
  text = TEXTS,
  view = TEXTS,
  coded = "category{y,false,x,y}",
  digits = "category{007,NA,false,1.5}",
  ["req.ms"] = "number{1.5,nan,nan,2}",
  nothing = "number{nan,nan,nan,nan}",
}

describe("files that Arrow has written #arrow", function()
  local folder = h.path("")
  setup(function() h.output_of("LD_PRELOAD= python3 spec/support/write_tables.py " .. folder) end)

  for _, suffix in ipairs({ "parquet", "arrow", "arrows" }) do
    local types, long = folder .. "types." .. suffix, folder .. "long." .. suffix

    it("have every type and their nulls, as ." .. suffix, function()
      for name, expected in pairs(EXPECTED) do
        assert.equal(name .. ":" .. expected, shown(bw.scan(types):select(name)))
      end
      local f = bw.scan(frames.stream_of(h.read(types)))
      assert.equal("text:category{b}", shown(f:where("req.ms > 1.5 and flag"):select("text")))
      assert.same({ "y", "x" }, bw.scan(types):select("coded"):collect().coded.values)
    end)

    it("are refused only for a column that is used, as ." .. suffix, function()
      local f = bw.scan(types)
      assert.equal(4, f:count())
      h.refuses('column "req.ids" is a list', f.collect, f)
      h.refuses('column "huge": it has an integer that does not fit', f.collect, f:select("huge"))
    end)

    it("keep their order on any threads, as ." .. suffix, function()
      h.in_every_setting(function()
        local columns = bw.scan(long):collect()
        assert.is_true(columns.i:eq(bw.arange(0, 3e5)):all())
        assert.is_true(columns.k.codes:eq(columns.i % 5e4):all())
      end)
    end)

    it(
      "are refused if they are cut, and never crash if they are damaged, as ." .. suffix,
      function()
        local content, pick = h.read(types), h.picker(1)
        local function read(bytes)
          return shown(frames.scan(bytes):select("i64", "view", "coded", "req.ms"))
        end
        for _, lost in ipairs({ 1, 8, 100, math.floor(#content / 2) }) do
          h.refuses("truncated or damaged", read, content:sub(1, -lost - 1))
        end
        for _ = 1, tonumber(os.getenv("BINWISE_FUZZ_ROUNDS")) or 150 do
          local at = pick(10, #content)
          local succeeded, problem =
            pcall(read, content:sub(1, at - 1) .. string.char(pick(0, 255)) .. content:sub(at + 1))
          assert.is_true(succeeded or h.is_clear_error(problem), problem)
        end
      end
    )
  end

  it("are read as whatever type is wanted", function()
    local f = bw.scan(folder .. "types.parquet")
    assert.equal(1, f:where("digits > 5"):count())
    assert.equal(1, f:where("big == 9007199254740993"):count())
    assert.equal(2, f:where("date >= '1970-01-02'"):count())
    h.same({ 5, 5 }, f:where("big < 9"):select("big"):collect().big, "int64")
    local as_text = { types = { ms = "category", flag = "category", f32 = "category" } }
    assert.equal(
      "ms:category{1970-01-02T00:00:00.5Z} flag:category{true} f32:category{0.5}",
      shown(bw.scan(folder .. "types.parquet", as_text):where("i8 < 0"):select("ms", "flag", "f32"))
    )
    h.refuses('"b" cannot be read as the type number', f.count, f:where("text > 1"))
    local options = { na = { "b", "4" }, types = { huge = "category" } }
    assert.equal(
      "i8:number{-1,nan} text:category{false,false} huge:category{9223372036854775808,0}",
      shown(bw.scan(folder .. "types.parquet", options):where("flag"):select("i8", "text", "huge"))
    )
    assert.equal("text:" .. TEXTS, shown(bw.scan(folder .. "delta.parquet")))
  end)

  it("are read by the command #process", function()
    local path = folder .. "types.parquet"
    assert.equal(
      "group,lo,hi,count\nx,0.5,2.5,1\ny,0.5,2.5,2\n,0.5,2.5,0\n",
      h.output_of("binwise hist -c f32 --by coded -b 1 -f csv <" .. path)
    )
    assert.equal(
      "value,count\n5,2\n9007199254740993,1\n",
      h.output_of(("gzip <%s | binwise count -c big --values -f csv"):format(path))
    )
    local output, remarks =
      h.shell("binwise stats " .. folder .. "long.arrow " .. folder .. "long.parquet")
    assert.same({ "600000", "" }, { output:match("\nk +(%d+) +0 +50000 "), remarks })
    output, remarks = h.shell("binwise stats " .. path)
    assert.matches("\nhuge +4 +0 +2 ", output)
    assert.matches('"req.ids" is nested, and is left out', remarks)
    command.fails("is a list", "binwise count -c req.ids " .. path)
  end)
end)
