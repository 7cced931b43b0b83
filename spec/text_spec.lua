local bw = require("binwise")
local h = require("spec.support.helpers")
local text = require("binwise.text")

local ACUTE = "\u{301}"

-- The text with a question mark for each U+FFFD.
local function marked(mended) return (mended:gsub("\u{fffd}", "?")) end

describe("text.valid_utf8", function()
  it("keeps the first and last character of each length", function()
    local valid = "\0\127\u{80}\u{7ff}\u{800}\u{d7ff}\u{e000}\u{ffff}\u{10000}\u{10ffff}"
    assert.same({ valid, "" }, { text.valid_utf8(valid), text.valid_utf8("") })
  end)

  it("replaces each ill-formed sequence, and each byte that a character leaves over", function()
    for bytes, expected in pairs({
      ["caf\233 \255\254"] = "caf? ??",
      ["\128\128a\128\128"] = "?a?",
      ["é\128\128"] = "é??",
      ["\226\130a\226\130"] = "?a?", -- cut short
      ["\192\128 \224\159\191 \240\143\191\191"] = "? ? ?", -- overlong
      ["\237\160\128\128 \237\191\191"] = "? ?", -- surrogates
      ["\244\144\128\128 \248\144\128\128"] = "? ?", -- past U+10FFFF
    }) do
      assert.equal(expected, marked(text.valid_utf8(bytes)))
    end
  end)
end)

describe("text.printable", function()
  it("also replaces what could end a line or steer a terminal", function()
    local unprintable =
      "\0\n\31\127\u{80}\u{9f}\u{2028}\u{202e}\u{2066}\u{2069}\u{fffe}\u{ffff}\255"
    local neighbours = " ~\u{a0}\u{2027}\u{202f}\u{2065}\u{206a}\u{10000}"
    assert.equal(("?"):rep(13) .. neighbours, marked(text.printable(unprintable .. neighbours)))
  end)
end)

describe("text.width", function()
  it("counts the columns of a terminal", function()
    for bytes, columns in pairs({
      [""] = 0,
      ["Zürich"] = 6,
      ["東京 서울"] = 9,
      ["🎉!"] = 3,
      ["e" .. ACUTE] = 1,
      ["█▏…"] = 3,
      ["\0\u{85}\255"] = 3,
    }) do
      assert.equal(columns, text.width(bytes), bytes)
    end
  end)

  it("needs no locale, and leaves the host's alone #process", function()
    local code = 'print(require("binwise.text").width("東京"), os.setlocale(""))'
    assert.equal("4\tC\n", h.output_of_lua(code, "LC_ALL=C"))
  end)

  it("is not what the function length counts", function()
    local cities = bw.frame({ city = { "東京", "e" .. ACUTE, "🎉" } })
    h.same({ 2, 2, 1 }, cities:with("n", "length(city)"):collect().n)
  end)
end)

describe("text.shortened", function()
  it("cuts between characters, to at most so many columns", function()
    for most, expected in ipairs({ "…", "…", "東…", "東…", "東京…", "東京都" }) do
      assert.equal(expected, text.shortened("東京都", most))
    end
    assert.same({ "", "ab…" }, { text.shortened("a", 0), text.shortened("abcd", 3) })
  end)

  it("keeps a mark with its letter, and gives printable text", function()
    local letter = "e" .. ACUTE
    assert.equal(letter:rep(2), text.shortened(letter:rep(2), 2))
    assert.equal(letter .. "…", text.shortened(letter:rep(3), 2))
    assert.equal("a?…", marked(text.shortened("a\27[2J", 3)))
  end)
end)
