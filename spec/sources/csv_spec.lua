local bw = require("binwise")
local h = require("spec.support.helpers")

local nan = 0 / 0

local function read(content, options)
  options = options or {}
  options.columns = options.columns or { "mass" }
  return bw.read_csv(h.path("a.csv", content), options)
end

local function refuses(words, content, options) h.refuses(words, read, content, options) end

describe("CSV files", function()
  for name, case in pairs({
    plain = { "name,mass\na,1.5\nb,NA\nc,-2e3\n" },
    ["CRLF and a BOM"] = { "\239\187\191mass,name\r\n1.5,a\r\nnull,b\r\n-2e3,c" },
    ["old Mac line ends"] = { "name,mass\ra,1.5\rb,N/A\rc,-2e3\r" },
    quotes = { '"name","mass"\n"a,\n""b""","1.5"\n"b",""\nc," -2000 "\n' },
    semicolons = { "name;mass\na,b;1.5\nb;nan\nc;-2000\n" },
    ["tabs and an empty first field"] = { "name\tmass\n\t1.5\nb\t\nc\t-2000\n" },
    ["spaces and another case"] = { " Name , MASS \n a , 1.5 \n b ,  \n c , -2000 \n" },
    ["blank rows and trailing delimiters"] = {
      "\nname,mass,,\n\na,1.5,,\n,,,\nb,\n  \nc,-2000,,,\n\n",
    },
    ["no header"] = { "a,1.5\nb,NA\nc,-2000\n", { columns = { 2 } } },
    ["a header that is a year"] = {
      "name,2024,size\na,1.5,1\nb,,2\nc,-2000,3\n",
      { columns = { 2 } },
    },
    ["one number a line"] = { '1.5\n""\n\n-2000\n', { columns = { 1 } } },
    ["a decimal comma"] = { "name;mass\na;1,5\nb;\nc;-2.000,0\n" },
    ["a decimal comma in one column"] = { "1,5\nNA\n-2000,0\n", { decimal = ",", columns = { 1 } } },
    ["a title and details above"] = {
      '"Big" survey,\nYear,2024\n\nname,mass\na,1.5\nb,\nc,-2000\n',
    },
    ["a title that is the name"] = { "mass\nname;mass\na;1.5\nb;\nc;-2000\n" },
    ["a title and no name"] = { "Survey,\nname,mass\na,1.5\nb,\nc,-2000\n", { columns = { 2 } } },
    ["many comments"] = { ("# a; b; c\n"):rep(99) .. "1.5\nNA\n-2000\n", { columns = { 1 } } },
    ["a header in a comment"] = { "# by NumPy\n# mass n\n1.5 1\nnan 2\n-2e3 3\n" },
    ["a first row that starts with #"] = { "# of a,1.5\nb,\nc,-2000\n", { columns = { 2 } } },
    ["a word above dates"] = {
      "none,1.5\n2015-01-01,\n2015-01-02,-2000\n",
      { columns = { 2 }, header = false },
    },
    ["quoted names and spaces"] = {
      '"mass" "n"\n1.5 "a"\nNA "b"\n-2000 "c"\n',
      { columns = { 1 } },
    },
    ["blanks, and the name in a title"] = { "mass\nname mass\na 1.5\nb NA\nc -2000\n" },
    ["a sep= line"] = { "sep=:\r\nname:mass\r\na,b:1.5\r\nb:\r\nc:-2000\r\n" },
    ["inch marks"] = { 'name,mass\n27" tv,1.5\n"b",\n3" x 4",-2000\n' },
    ["delimiters only inside quotes"] = { '"a;b",1.5\n"c;d",\n"e;f",-2000\n', { columns = { 2 } } },
    ["aligned columns"] = { 'name    mass  note\na \t 1.5  x y\n"b c"  NA  z\n  c -2000  z  \n' },
    ["aligned columns and a space"] = {
      "  1   1.5\n 10    NA\n100 -2000\n",
      { columns = { 2 }, delimiter = " " },
    },
    ["single spaces and empty fields"] = {
      "a 1.5 x\n  y\nc -2000 z\n",
      { columns = { 2 }, delimiter = " " },
    },
    ["a typographic minus"] = { "mass\n+1.5\nNA\n−2000\n" },
    ["a name in words"] = { "Body Mass\n1.5\nNA\n-2000\n", { columns = { "body_mass" } } },
    ["words for missing"] = { "mass\n1.5\n-99.0\n-2000\n", { na = { "-99" } } },
    ["a long run of spaces"] = { 'mass,a\n1.5,"' .. (" "):rep(500000) .. '"\n,x\n-2000,x\n' },
    ["a skipped title"] = {
      'The "big" survey\r\n\r\nname,mass\na,1.5\nb,\nc,-2000\n',
      { skip = 2 },
    },
  }) do
    it(
      "read the same with " .. name,
      function() h.same({ 1.5, nan, -2000 }, read(case[1], case[2])[1], "float64") end
    )
  end

  it("are keyed by position and by name", function()
    local columns = read("a,Mass\n1,2\n", { columns = { "mass", 1, 2 } })
    assert.same(
      { 2, 1, 2, 2, 1 },
      { columns[1][1], columns[2][1], columns[3][1], columns.mass[1], columns.a[1] }
    )
    assert.equal(0, #read("mass\n").mass)
    assert.equal(2, #bw.read_csv(h.path("a.csv", "a,b\n1,2\n")))
  end)

  it("say which line, field and option when they cannot be read safely", function()
    refuses(
      'line 3, column "mass": "1,5" is not a number; if all numbers are written so, give decimal = ","',
      "name;mass\na;2.5\nb;1,5\n"
    )
    refuses('give decimal = "," and thousands = " "', 'name,mass\na,"1 234,5"\n')
    refuses("line 3 has 3 fields, but line 1 has 2", "name,mass\na,12\nb,1,234\n")
    refuses("line 4 has 1 field, but line 1 has 2", "name,mass\na,12\nb,13\nc\n")
    refuses("may be one number or two", "1,5\n2,25\n", { columns = { 1 } })
    refuses('give decimal = "."', "mass\n1.25\n", { decimal = "," })
    refuses("skip = 2", "a,b\nc,d\nname,mass\ne,f\n")
    refuses("skip = 1", "Survey,of 2024\nname,mass\na,1\n", { columns = { 2 } })
    refuses("UTF-16", "\255\254m\0a\0")
    refuses('line 5, column "mass": "heavy"', 'name,mass\r\n"a\r\nb",1\r\n\r\nc,heavy\r\n')
    refuses('"12kg"', "12kg\n13\n", { columns = { 1 }, header = false })
    refuses('"0x10"', "mass\n0x10\n")
    refuses("too large", "mass\n1e999\n")
    refuses('"mass" may be column 1 or 2', "Mass,MASS\n1,2\n")
    refuses('it has "a", "b"', "a,b\n1,2\n")
    refuses("truncated", "mass,a,b\n1,2,3\n4,5,6\n7,8")
    refuses("never closes", 'mass,a\n1,"b')
    refuses(
      "line 2 has a field past the limit of 1 MiB",
      "mass,a\n1," .. ("x"):rep(2 ^ 20 + 1) .. "\n"
    )
  end)

  it("of other formats are refused by name", function()
    refuses("a spreadsheet (.xlsx)", "PK\3\4\20\0[Content_Types].xml")
    refuses("a spreadsheet (.xls)", "\208\207\17\224\161")
    refuses("line 2 has a NUL byte", "mass\n1\0\n")
  end)

  it("are unpacked, and refused if cut short", function()
    local path = h.path("a.csv", "mass\n" .. table.concat(bw.arange(0, 20000):totable(), "\n"))
    for _, packer in ipairs({ "gzip", "xz -0", "zstd" }) do
      local packed = h.output_of(packer .. " <" .. path)
      assert.equal(19999 * 10000, read(packed).mass:sum())
      refuses("truncated or damaged", packed:sub(1, -200))
    end
    h.same({ 1, 2 }, read(h.output_of("echo 1 | gzip; echo 2 | gzip"), { columns = { 1 } })[1])
    h.same({}, read(h.output_of("gzip"), { columns = { 1 } })[1])
  end)

  it("are refused if gzip's checksum is wrong, in any member", function()
    -- Level 0 of deflate stores text as it is, so the damage can be one wrong digit.
    local function member(text, damaged_text)
      local trailer = h.output_of("gzip <" .. h.path("a", text)):sub(-8)
      local stored_block = string.char(1, #text, 0, 255 - #text, 255) .. (damaged_text or text)
      return "\31\139\8" .. ("\0"):rep(7) .. stored_block .. trailer
    end
    local first, second, padding = member("mass\n1\n"), member("2\n"), ("\0"):rep(500)
    h.same({ 1, 2 }, read(first .. second .. padding).mass)
    h.same({ 1 }, read(h.output_of("gzip <" .. h.path("a", first))).mass)
    refuses("damaged: incorrect data check", member("mass\n1\n", "mass\n7\n") .. second)
    refuses("damaged: incorrect data check", first .. member("2\n", "7\n"))
    refuses("damaged: incorrect header check", first .. "?" .. second:sub(2))
    refuses("damaged: it ends too soon", first .. second:sub(1, -2))
  end)

  it("may have rows longer than a piece, and very many columns", function()
    local long = "2" .. ("," .. ("x"):rep(2 ^ 20 - 1)):rep(3)
    h.same({ 1, 2, 3 }, read("mass,a,b,c\n1,,,\n" .. long .. "\n3,,,\n").mass)
    local row = table.concat(bw.arange(0, 9000):totable(), ",") .. "\n"
    h.same({ 8999, 8999 }, bw.read_csv(h.path("a.csv", row .. row))[9000])
  end)

  it("refuse a row that is just past 64 MiB, however long the header is", function()
    local header = "mass," .. ("n"):rep(2 ^ 19) .. "\n"
    refuses("line 2 is longer than the limit of 64 MiB", header .. "1" .. (","):rep(2 ^ 26) .. "\n")
  end)

  it("stream, with every digit and line number right across pieces", function()
    local x, lines = bw.random(1):normal(250000), { "mass,note" }
    for i, value in ipairs(x:totable()) do
      lines[i + 1] = ('%.17g,"a,b"'):format(value)
    end
    local content, pieces = table.concat(lines, "\r\n"), {}
    for chunk in bw.csv_chunks(h.path("a.csv", content), { columns = { "mass" } }) do
      pieces[#pieces + 1] = chunk.mass
    end
    assert.is_true(#pieces > 1 and bw.concat(pieces):bytes() == x:bytes())
    h.same(x:slice(1, -2, -1):totable(), read(content, { skip = 249999, columns = { 1 } })[1])
    refuses("line 250002,", content .. "\r\nx,y")
  end)

  it("give the same numbers and lines on any threads, whatever quoted fields hold", function()
    local pick, lines, expected, line = h.picker(1), { "mass,note" }, {}, 2
    for i = 1, 200000 do
      local text = ("%." .. pick(0, 12) .. "f"):format(pick(-1e6, 1e6) / 7)
      local inner_lines = i > 100000 and pick(0, 3) or 0
      lines[i + 1] = text .. ',"' .. ("\n7,x"):rep(inner_lines) .. '"'
      expected[i], line = tonumber(text), line + 1 + inner_lines
    end
    local content = table.concat(lines, "\n")
    h.in_every_setting(function()
      assert.is_true(read(content).mass:eq(expected):min())
      refuses(("line %d,"):format(line), content .. "\nx,y\n" .. content)
    end)
  end)

  it("are read the same in a locale with a decimal comma #process", function()
    local folder = h.path("locales")
    h.output_of(("mkdir %s && localedef -i de_DE -f UTF-8 %s/de_DE.UTF-8"):format(folder, folder))
    local code = ('assert(os.setlocale("de_DE.UTF-8")) print(bw.read_csv(%q)[1][1] * 2)'):format(
      h.path("a.csv", "1.5\n")
    )
    assert.equal("3\n", h.output_of_lua(code, "LOCPATH=" .. folder))
  end)
end)
