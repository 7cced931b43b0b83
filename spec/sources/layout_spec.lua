-- How a CSV file is read when nothing is said about it.
local bw = require("binwise")
local frames = require("spec.support.frames")
local h = require("spec.support.helpers")

local scan, shown = frames.scan, frames.shown

local function reads(cases)
  for _, case in ipairs(cases) do
    it(case[1], function()
      local f = scan(case[2], case.options)
      assert.equal(case[3], shown(f))
      local notes = table.concat(f:notes(), "\n")
      if case.note then return assert.matches(case.note, notes, 1, true) end
      assert.equal("", notes)
    end)
  end
end

-- Each is refused, and the advice is in the message and gives that frame.
local function settled(cases)
  for _, case in ipairs(cases) do
    it(case[1], function()
      h.refuses(case[3], function() return shown(scan(case[2])) end)
      local options = assert(loadstring("return { " .. case[3] .. " }"))()
      assert.equal(case[4], shown(scan(case[2], options)))
    end)
  end
end

local GUESS = "line 1 is taken for a header"

-- stylua: ignore start
describe("the header of a CSV file may have", function()
  reads({
    { "filled columns with no name", "a,b,,\nx,1,2,3\n", "a:category{x} b:number{1} 3:number{2} 4:number{3}" },
    { "empty columns with no name", "a,,\n1,,\n2,,\n", "a:number{1,2}", note = GUESS },
    { "a name twice", "a,a\n1,2\n", "a:number{1} 2:number{2}" },
    { "a name that is another's position", ",1,x\na,5,6\n", "1_:category{a} 1:number{5} x:number{6}", note = GUESS },
    { "a year", "state,2022\nA,1.5\nB,2.5\n", "state:category{A,B} 2022:number{1.5,2.5}", note = GUESS },
    { "a name that starts with a digit", "k,2018 Margin\nA,42%\n", "k:category{A} 2018 Margin:number{42}" },
    { "dates", "land,1/22/20\nA,5\nB,7\n", "land:category{A,B} 1/22/20:number{5,7}" },
    { "pandas's numbers", ",0,1\n0,1.5,2.5\n", "1_:number{0} 0:number{1.5} 1:number{2.5}", note = GUESS },
    { "them and no index", "0,1\n1.5,2.5\n", "0:number{1.5} 1:number{2.5}", note = GUESS },
    { "rising numbers", '"","1.5","2.5"\n"9",0,1\n', "1:number{9} 1.5:number{0} 2.5:number{1}", note = GUESS },
    { "no name for R's names of rows", '"x" "y"\n"a" 1 2\n"b" 3 4\n', "1:category{a,b} x:number{1,3} y:number{2,4}" },
    { "one column of text below it", "city\nOslo\nRome\nOslo\n", "city:category{Oslo,Rome,Oslo}", note = GUESS },
    { "a name that is also a value", "y,k,m,n\ny,a,b,1\n", "y:category{y} k:category{a} m:category{b} n:number{1}", note = GUESS },
    { "a padded title above it", "Survey,,\nyear,a,b\n2020,1,2\n2021,3,4\n", "year:number{2020,2021} a:number{1,3} b:number{2,4}" },
    { "units below it", "time,temp\ns,degC\n1,20.5\n", "time:number{1} temp:number{20.5}", note = "line 2 is taken for units" },
    { "one unit in brackets", "k,m\n,[kg]\na,2\n", "k:category{a} m:number{2}", note = "units" },
  })
end)

describe("the first row of a CSV file is values if it has", function()
  reads({
    { "numbers", "1.5,a\n2,b\n", "1:number{1.5,2} 2:category{a,b}" },
    { "a missing number", "a,NA\nb,1\n", "1:category{a,b} 2:number{nan,1}" },
    { "text that recurs", "b\na\nb\n", "1:category{b,a,b}" },
    { "a year among years", "a,1990\nb,2000\n", "1:category{a,b} 2:number{1990,2000}" },
  })
end)

describe("a column of a CSV file", function()
  reads({
    { "is text for one word among numbers", "s,v\n1,5\n2,6\n16a,7\n", "s:category{1,2,16a} v:number{5,6,7}", note = "line 4 has no number" },
    { "is text for a list", 'ids,x\n"1,2,3",1\n"4,5",2\n', "ids:category{1,2,3,4,5} x:number{1,2}" },
    { "is text for pairs among decimal points", 'ids,x\n"4,5",1.5\n', "ids:category{4,5} x:number{1.5}" },
    { "is text for a code", "zip\n00501\n501\n", "zip:category{00501,501}" },
    { "keeps NA as text", "k,v\nNA,NA\nNan,#N/A\n,1\nEU,null\n", "k:category{NA,Nan,false,EU} v:number{nan,nan,1,nan}" },
    { "loses it by na", "k,v\nNA,1\nEU,2\n", "k:category{false,EU} v:number{1,2}", options = { na = { "NA" } } },
    { "is int64 past 2^53", "id\n9007199254740993\n1\n", "id:int64{9007199254740993,1}" },
    { "is then exact with missing values", "id,k\n9007199254740993,a\n,b\n", "id:int64{9007199254740993,false} k:category{a,b}" },
    { "is text past int64", "id\n18446744073709551615\n", "id:category{18446744073709551615}" },
    { "has thousands", 'k,v\nB,987\nA,"12,345"\n', "k:category{B,A} v:number{987,12345}" },
    { "has both marks", "k;v\nA;1.234,50\nB;7,25\n", "k:category{A,B} v:number{1234.5,7.25}" },
    { "takes its marks from the others", "a;b\n1.234;0,5\n", "a:number{1234} b:number{0.5}" },
    { "has Swiss and French thousands", "a;b\n1'234.5;1\226\128\175234\n", "a:number{1234.5} b:number{1234}" },
    { "has money and shares", 'v\n"$1,200.50"\n($30.50)\n-€2\n3 €\n12%\n4.5-\n', "v:number{1200.5,-30.5,-2,3,12,-4.5}" },
    { "is text for groups that are not of three", 'v,x\n"1,23,4",1\n"0,123.5",2\n', "v:category{1,23,4,0,123.5} x:number{1,2}" },
    { "has times", "t\n13-Mar-24\n1/13/69\n", "t:time{1710288000,-30499200}" },
    { "is text for dates in no known order", "t,x\n01/02/2015,1\n", "t:category{01/02/2015} x:number{1}", note = "the day or the month" },
    { "is text for versions", "v,x\n1.2.10,1\n", "v:category{1.2.10} x:number{1}" },
  })
end)

describe("the rows of a CSV file may have", function()
  reads({
    { "a lone quote between tabs", 't\tn\n"Heroes\t1\nvinyl 12"\t3\n', 't:category{"Heroes,vinyl 12"} n:number{1,3}' },
    { "quoted words between tabs", 't\tn\n"Odd" songs\t1\n"a ""b"""\t2\n', 't:category{"Odd" songs,a "b"} n:number{1,2}' },
    { "a quoted line end between tabs", 't\tn\n"a\nb"\t1\n', "t:category{a\nb} n:number{1}" },
    { "quotes that are text", 't,n\n"a",1\n"b,2\n', 't:category{"a","b} n:number{1,2}', options = { quote = false } },
    { "one semicolon", "tag\nred\nblue\nred\nred;blue\n", "tag:category{red,blue,red,red;blue}", note = GUESS },
    { "a number after a word", "room\nRoom 1\nRoom 2\n", "room:category{Room 1,Room 2}", note = GUESS },
    { "fewer empty fields at the end", "a,b,c\n1,\n2,3,4\n", "a:number{1,2} b:number{nan,3} c:number{nan,4}" },
    { "another encoding", "k,v\nM\252ller,1\n", "k:category{Müller} v:number{1}", options = { encoding = "windows-1252" } },
    { "totals", "y,n\n2020,1.1\n2021,2.2\nTotal,3.3\n\n", h.show("y:number{2020,2021} n:number") .. h.show({ 1.1, 2.2 }), note = "is a total" },
    { "a total that is one value of many", "k,n\nTotal,5\nA,1\nTotal,9\n", "k:category{Total,A,Total} n:number{5,1,9}" },
  })
end)

describe("split evidence is refused, with advice that settles it:", function()
  settled({
    { "a word among the numbers of line 1", "GET,timeout\nGET,12\nPUT,7\n", "header = false", "1:category{GET,GET,PUT} 2:category{timeout,12,7}" },
    { "an amount above numbers", "12kg\n13\n", "header = true", "12kg:number{13}" },
    { "points between semicolons", "k;v\nA;12.345\nB;987\n", 'thousands = "."', "k:category{A,B} v:number{12345,987}" },
    { "commas between tabs", "k\tv\nA\t1,500\n", 'decimal = ","', "k:category{A} v:number{1.5}" },
    { "a total that is no sum", "k,n\nA,1\nB,2\nTotal,9\n", "skip_last = 1", "k:category{A,B} n:number{1,2}" },
    { "a last row that only looks like one", "k,n\nA,1\nTotal Recall,9\n", "skip_last = 0", "k:category{A,Total Recall} n:number{1,9}" },
    { "a note at the end", "k,n\nA,1\nB,2\nSource: none\n", "skip_last = 1", "k:category{A,B} n:number{1,2}" },
    { "a title above no header", "Title\n1.5,2\n3,4\n5,6\n", "skip = 1", "1:number{1.5,3,5} 2:number{2,4,6}" },
    { "UTF-16", "\255\254x\0\n\0" .. "1\0", 'encoding = "UTF-16"', "x:number{1}" },
    { "a stray quote", 'k,n\nz,0\n"a"b,1\n', "quote = false", 'k:category{z,"a"b} n:number{0,1}' },
  })
end)
-- stylua: ignore end

describe("a CSV file", function()
  local LONG = "k,n\n" .. ("a long name to fill the sample,1\n"):rep(1e5)

  it("is read one way, whatever is asked of it", function()
    local path = h.path("a.csv", "name,2019,2020\na,1,2\nb,4,5\n")
    h.same({ 1, 4 }, bw.read_csv(path, { columns = { 2 } })[1])
    h.same({ 1, 4 }, bw.read_csv(path, { columns = { "2019" } })[1])
    h.same({ 1, 4 }, bw.csv_chunks(path, { columns = { 2 } })()[1])
    h.same({ 1, 4 }, bw.scan(path):collect()["2019"])
  end)

  it("has its totals checked, however long it is, unless it is a pipe", function()
    assert.equal(1e5, scan(LONG .. "Total,100000\n"):count())
    h.refuses('column "n" adds up to 100000', function() scan(LONG .. "Total,7\n"):count() end)
    local piped = bw.scan(frames.stream_of(LONG .. "Total,100000\n\n"))
    h.refuses("cannot be checked", piped.count, piped)
    for lines, rows in pairs({ [0] = 100001, [1] = 1e5, [3000] = 97001, [2e5] = 0 }) do
      for _, file in ipairs({ h.path("a", LONG .. "Total,7"), frames.stream_of(LONG .. "Total,7") }) do
        assert.equal(rows, bw.scan(file, { skip_last = lines }):count())
      end
    end
  end)

  it("names the line of a field past the sample that does not fit its type", function()
    local f = scan(LONG .. "b,oops\n")
    h.refuses('line 100002, column "n": "oops" is not a number; give na = { "oops" }', f.collect, f)
    f = scan(LONG .. "b,9007199254740993\n")
    h.refuses('types = { ["n"] = "int64" } keeps such values apart', f.collect, f)
    h.refuses("float64 cannot hold", bw.read_csv, h.path("a", "id\n9007199254740993\n"))
  end)

  it("is refused where it is not in its encoding", function()
    h.refuses('line 2 is not in the encoding "ASCII"', scan, "a\n\255\n", { encoding = "ASCII" })
    h.refuses("not in the encoding", scan, "x\0\n", { encoding = "UTF-16LE" })
    h.refuses("iconv does not know", scan, "a\n", { encoding = "none" })
    local wide = ("x\n" .. ("1\n"):rep(1e5)):gsub(".", "%0\0")
    assert.equal(1e5, scan(wide, { encoding = "UTF-16LE" }):count())
  end)

  it("may have a first row that is longer than the sample, up to a limit on columns", function()
    local names = {}
    for i = 1, 2000 do
      names[i] = ("g"):rep(1500) .. i
    end
    local f = scan(table.concat(names, ",") .. "\n" .. ("1,"):rep(1999) .. "7\n")
    h.same({ 7 }, f:select(names[2000]):collect()[names[2000]])
    h.refuses("1048577 columns, past the limit", scan, ("1,"):rep(2 ^ 20) .. "1\n")
  end)
end)
