local bw = require("binwise")
local frames = require("spec.support.frames")
local h = require("spec.support.helpers")

local scan, shown = frames.scan, frames.shown

local ROWS = {
  '{"req":{"ms":3,"to":{"host":"a\\u00e9\\"}"}},"ok":true,"t":"1970-01-02","tags":[1, {"a":2}]}',
  '{"ok":null,"req":{"ms":"5"},"id":9007199254740993,"t":null}',
  '{"req":{"ms":NaN,"to":null}, "o\\u006b" : false , "id": 1}',
}
local EXPECTED = 'req.ms:number{3,5,nan} req.to.host:category{aé"},false,false} ok:bool{1,nan,0}'
  .. ' t:time{86400,nan,nan} tags:category{[1, {"a":2}],false,false}'
  .. " id:int64{false,9007199254740993,1} req.to:number{nan,nan,nan}"

local function refuses(words, content)
  h.refuses(words, function() return scan(content):count() end)
end

describe("JSON rows", function()
  it("are the same on lines, in an array, or one after another", function()
    local spread = table.concat(ROWS, "\n"):gsub('{"req', '{\n  "req')
    for _, content in ipairs({
      table.concat(ROWS, "\n"),
      "\239\187\191" .. table.concat(ROWS, "\r\n\r\n") .. "\r\n",
      "[" .. table.concat(ROWS, ",") .. "]",
      "\n[\n  " .. table.concat(ROWS, "\n  ,") .. "\n]\n",
      spread,
    }) do
      assert.equal(EXPECTED, shown(scan(content)))
    end
    assert.equal(0, scan("[]\n"):count())
  end)

  it("count a missing bool as false in a filter, and as missing elsewhere", function()
    local f = scan(table.concat(ROWS, "\n"))
    local counts = {}
    for i, test in ipairs({
      "ok",
      "not ok",
      "ok == false",
      "missing(ok)",
      "ok or true",
      "ok + 1 > 0",
    }) do
      counts[i] = f:where(test):count()
    end
    assert.same({ 1, 2, 1, 1, 3, 2 }, counts)
    h.same({ true, false }, f:where("not missing(ok)"):collect().ok, "bool")
  end)

  it("are read in pieces on any threads", function()
    local rows = {}
    for i = 1, 120000 do
      rows[i] = ('{"pad":"a long string }{ to fill pieces","i":%d}'):format(i)
    end
    for _, joint in ipairs({ "\n", ",", ",\n" }) do
      local content = table.concat(rows, joint)
      if joint ~= "\n" then content = "[" .. content .. "]" end
      for _, file in ipairs({ h.path("a", content), frames.stream_of(content) }) do
        assert.is_true(bw.scan(file):collect().i:eq(bw.arange(1, 120001)):all())
      end
      refuses(joint == "," and "line 1 " or "line 120000 ", content:sub(1, -4))
    end
  end)

  it("may be asked for a key that the sample lacks", function()
    local f =
      scan(('{"pad":"a long string to fill the sample"}\n'):rep(6e4) .. '{"a":{"b":2},"k":"x"}\n')
    assert.same({ "pad" }, f:names())
    assert.equal(1, f:where("`a.b` * pi > 6 and k == 'x'"):count())
    assert.equal("k:category{x}", shown(f:where("a.b == 2"):select("k")))
    local misspelled = f:where("kk == 'x'")
    h.refuses('no row has a value for the key "kk"', misspelled.count, misspelled)
    h.refuses('unknown name "kk"', f.where, scan('{"k":1}'), "kk > 1")
    assert.equal(
      1,
      bw.scan({ h.path("a", '{"a":1}'), h.path("b", '{"b":1}') }):where("b > 0"):count()
    )
  end)

  it("are refused with their line if they are cut or damaged", function()
    local first = '{"a":1}\n'
    refuses("line 2 is not valid JSON: it does not end with its closing bracket", first .. '{"a":2')
    refuses("line 2 is not valid JSON: it ends inside a string", first .. '{"a":"x}')
    refuses("line 2 is not valid JSON: more text follows", first .. '{"a":1}{"a":2}')
    refuses("line 2 is not valid JSON: it is not UTF-8", first .. '{"a":"\255"}')
    refuses("line 2 is not a JSON object", first .. "[1]")
    refuses("line 1 is not a JSON object", "// one\n# two\n" .. first)
    for _, bad in ipairs({
      '{"a":1,}',
      '{"a" 1}',
      '{"a":1 "b":2}',
      '{"b":tru}',
      '{"b":[1 2]}',
      '{"b":}',
      '{"b":"\\x"}',
    }) do
      refuses("line 2 is not valid JSON", first .. bad)
    end
    refuses("past the limit of 64 levels", first .. ('{"a":'):rep(65) .. 1 .. ("}"):rep(65))
    for _, cut in ipairs({ '[{"a":1}', '[{"a":1},', '[{"a":1},{"a"', '[{"a":1},\n\n' }) do
      refuses("may be truncated", cut)
    end
    refuses("has no comma after it", '[{"a":1} {"a":2}]')
    refuses("more text follows the array", '[{"a":1}] 2')
    refuses("its elements are not objects", "[1,2.5,3]\n")
  end)
end)
