local ffi = require("ffi")
local bw = require("binwise")
local errors = require("binwise.errors")
local frames = require("spec.support.frames")
local h = require("spec.support.helpers")
local json = require("binwise.io.json")
local text = require("binwise.text")
local writers = require("binwise.io.writers")

local NAN, INFINITY = 0 / 0, math.huge
local JANUARY_31 = 1422698400 -- of 2015, at 10:00

local function floats(values) return { values = bw.tensor(values, "float64") } end

local function coded(codes, texts)
  return { values = bw.tensor(codes, "int32"), dictionary = bw.axis.category(texts) }
end

-- The path of a file that has had one write for each array of columns.
local function saved(format, names, types, batches, options)
  local path = h.path("rows." .. format)
  local writer = writers.open(path, format, names, types, options)
  for _, columns in ipairs(batches) do
    writer:write(columns, #columns[1].values)
  end
  writer:finish()
  return path
end

-- The lines that one column gives, with no header.
local function lines_of(format, column_type, column, options)
  options = options or {}
  options.header = false
  local lines = {}
  local path = saved(format, { "x" }, { column_type }, { { column } }, options)
  for line in h.read(path):gmatch("(.-)\n") do
    lines[#lines + 1] = line:match('^{"x":(.*)}$') or line
  end
  return lines
end

local function text_lines(format, texts, options)
  return lines_of(format, "category", coded(bw.arange(0, #texts), texts), options)
end

local function fails(words, call, ...)
  local succeeded, problem = pcall(call, ...)
  assert.is_false(succeeded)
  assert.equal(words, errors.reason(problem))
end

local NAMES = { "x", "id", "ok", "at", "city" }
local TYPES = { "number", "int64", "bool", "time", "category" }
local BATCHES = {
  {
    floats({ 1.5, 1e20 }),
    { values = bw.tensor({ h.int64(2 ^ 53, 1), 7 }), missing = bw.tensor({ false, true }) },
    floats({ 1, NAN }),
    floats({ JANUARY_31, NAN }),
    coded({ 1, -1 }, { "unused", 'a "b", c' }),
  },
  {
    floats({ NAN }),
    { values = bw.tensor({ h.int64(-2 ^ 63) }) },
    floats({ 0 }),
    floats({ -0.75 }),
    coded({ 0 }, { "東京" }),
  },
}

describe("a writer", function()
  local OBJECTS = {
    [[{"x":1.5,"id":9007199254740993,"ok":true,"at":"2015-01-31T10:00:00Z","city":"a \"b\", c"}]],
    [[{"x":1e+20,"id":null,"ok":null,"at":null,"city":null}]],
    [[{"x":null,"id":-9223372036854775808,"ok":false,"at":"1969-12-31T23:59:59.25Z","city":"東京"}]],
  }

  it(
    "writes every type as CSV",
    function()
      assert.equal(
        'x,id,ok,at,city\n1.5,9007199254740993,true,2015-01-31T10:00:00Z,"a ""b"", c"\n1e+20,,,,\n'
          .. ",-9223372036854775808,false,1969-12-31T23:59:59.25Z,東京\n",
        h.read(saved("csv", NAMES, TYPES, BATCHES))
      )
    end
  )

  it("writes every type as JSON, with an object on each line", function()
    local lines, array = saved("jsonl", NAMES, TYPES, BATCHES), saved("json", NAMES, TYPES, BATCHES)
    assert.equal(table.concat(OBJECTS, "\n") .. "\n", h.read(lines))
    assert.equal("[\n" .. table.concat(OBJECTS, ",\n") .. "\n]\n", h.read(array))
  end)

  it("makes a whole file of no rows", function()
    for format, expected in pairs({ csv = "x\n", jsonl = "", json = "[]\n" }) do
      assert.equal(expected, h.read(saved(format, { "x" }, { "number" }, {})))
      assert.equal(expected, h.read(saved(format, { "x" }, { "number" }, { { floats({}) } })))
    end
  end)

  it("treats names as text", function()
    local names, types = { '=a,"b"', "" }, { "number", "number" }
    local batches = { { floats({ 1 }), floats({ 2 }) } }
    assert.equal('"\'=a,""b""",""\n1,2\n', h.read(saved("csv", names, types, batches)))
    assert.equal('{"=a,\\"b\\"":1,"":2}\n', h.read(saved("jsonl", names, types, batches)))
  end)

  it(
    "never leaves a blank line in CSV",
    function() assert.same({ '""', '""' }, lines_of("csv", "category", coded({ -1, 0 }, { "" }))) end
  )

  it("writes numbers as errors.plain does", function()
    local pick, word = h.picker(1), ffi.new("union { uint16_t parts[4]; double real; }")
    local numbers = { 0, -1 / INFINITY, INFINITY, 2 ^ 53 + 2, 2 ^ 52 - 0.5, 0.1 + 0.2 }
    local function add_with_neighbours(number)
      for _, factor in ipairs({ 1, 1 - 2 ^ -53, -1 - 2 ^ -52 }) do
        table.insert(numbers, number * factor)
      end
    end
    for power = -1074, 1023 do
      add_with_neighbours(2 ^ power)
    end
    for power = -323, 308 do
      add_with_neighbours(tonumber("1e" .. power))
    end
    for _ = 1, 10000 do
      local finite_top = pick(0, 0x7fef) + 0x8000 * pick(0, 1)
      word.parts = { pick(0, 0xffff), pick(0, 0xffff), pick(0, 0xffff), finite_top }
      table.insert(numbers, word.real)
      table.insert(numbers, math.ldexp(math.frexp(word.real), pick(-20, 64)))
      table.insert(numbers, (pick(0, 1e6) * 10 ^ pick(0, 10) + pick(0, 999)) / 10 ^ pick(0, 9))
    end
    local lines = lines_of("csv", "number", floats(numbers))
    for i, number in ipairs(numbers) do
      if lines[i] ~= errors.plain(number) then assert.equal(errors.plain(number), lines[i]) end
    end
  end)

  it(
    "writes infinities as numbers that JSON allows",
    function()
      assert.same(
        { "1e999", "-1e999" },
        lines_of("jsonl", "number", floats({ INFINITY, -INFINITY }))
      )
    end
  )

  it("writes times to the microsecond, or as dates, in the years 0 to 9999", function()
    local year_0, year_10000 = -62167219200, 253402300800
    local times = floats({
      JANUARY_31 + 1e-6,
      951868799.9999999,
      year_0,
      year_10000 - 1,
      year_0 - 1,
      year_10000,
    })
    assert.same({
      "2015-01-31T10:00:00.000001Z",
      "2000-02-29T23:59:59.999999Z",
      "0000-01-01T00:00:00Z",
      "9999-12-31T23:59:59Z",
      "-62167219201",
      "253402300800",
    }, lines_of("csv", "time", times))
    assert.same(
      { '"2015-01-31"', '"1969-12-31"', "1e999" },
      lines_of("jsonl", "time", floats({ JANUARY_31, -1, INFINITY }), { as_dates = true })
    )
  end)

  it("writes text that is never a formula in CSV, and as json.encode does in JSON", function()
    local function as_cell(value)
      local is_number = value:find("^[-+][%d.][%d.eE+-]*$") and tonumber(value)
      local is_formula = value:find("^[=+@\t\r-]") and not is_number
      local cell = (is_formula and "'" or "") .. text.printable(value)
      return cell:find('[",]') and '"' .. cell:gsub('"', '""') .. '"' or cell
    end
    local pieces = { '"', ",", "\\", "=", "@", "\t", "\r", "\n", "\0", "\127", " ", "é", "\u{85}" }
    local signs, digits = { "-", "+" }, { "1", "0", ".", "e", "E", "-", "+" }
    local pick, texts, seen = h.picker(2), {}, {}
    for _, more in ipairs({ "\u{202e}", "\128", "\226\130", "\255", "a", "-" }) do
      table.insert(pieces, more)
    end
    for i = 1, 3000 do
      local made = pick(i % 2 == 0 and pieces or signs)
      for _ = 1, pick(0, 5) do
        made = made .. pick(i % 2 == 0 and pieces or digits)
      end
      if not seen[made] then table.insert(texts, made) end
      seen[made] = true
    end
    local csv, strings = text_lines("csv", texts, { printable = true }), text_lines("jsonl", texts)
    for i, made in ipairs(texts) do
      assert.same({ as_cell(made), json.encode(made, {}) }, { csv[i], strings[i] })
    end
  end)

  it(
    "keeps every byte in CSV that need not be printable, in quotes if a reader needs them",
    function()
      local texts = { "caf\233", "a\r\nb", "a;b", " a ", "-1.5" }
      local path = saved("csv", { "x" }, { "category" }, { { coded({ 0, 1, 2, 3, 4 }, texts) } })
      assert.equal('x\ncaf\233\n"a\r\nb"\n"a;b"\n" a "\n-1.5\n', h.read(path))
    end
  )

  it("has room for long text that is all escapes", function()
    local long, escaped = ("\1"):rep(3e5), '"' .. ("\\u0001"):rep(3e5) .. '"'
    local lines = lines_of("jsonl", "category", coded({ 0, 1, 0, 0 }, { long, "a" }))
    assert.same({ escaped, '"a"', escaped, escaped }, lines)
  end)

  it("writes to an open file in order, and leaves it open", function()
    local path = h.path("out")
    local file = assert(io.open(path, "w"))
    file:write("before\n")
    local writer = writers.open(file, "csv", { "x" }, { "number" })
    writer:write({ floats({ 1 }) }, 1)
    writer:finish()
    assert.equal("before\nx\n1\n", h.read(path))
    writer = writers.open(file, "csv", { "x" }, { "number" })
    assert.is_true(file:close())
    fails("the file has been closed", writer.finish, writer)
  end)

  it("says why standard output cannot be written #process", function()
    local script = h.path(
      "full.lua",
      [[local writer = require("binwise.io.writers").open(io.stdout, "csv", { "x" }, { "number" })
      io.stderr:write(tostring(select(2, pcall(writer.finish, writer))))]]
    )
    local _, complaint = h.shell("luajit " .. script .. " >/dev/full")
    assert.equal("cannot write to standard output: No space left on device", complaint)
  end)

  it("refuses a column that C could not read", function()
    local function write(column_type, column)
      writers.open(h.path("a"), "csv", { "x" }, { column_type }):write({ column }, 2)
    end
    fails('column "x" must have 2 values of type number', write, "number", floats({ 1 }))
    fails('column "x" must have 2 values of type int64', write, "int64", floats({ 1, 2 }))
    fails(
      'column "x" has a code that stands for no text',
      write,
      "category",
      coded({ 0, 1 }, { "a" })
    )
  end)
end)

for _, format in ipairs({ "csv", "jsonl", "json", "parquet" }) do
  describe("a writer of " .. format .. (format == "parquet" and " #arrow" or ""), function()
    local function open(path) return writers.open(path, format, { "x" }, { "number" }) end

    it("gives bw.scan every type back", function()
      local f = bw.scan(saved(format, NAMES, TYPES, BATCHES), { types = { ok = "bool" } })
      assert.equal(
        "x:number{1.5,1e+20,nan} id:int64{9007199254740993,false,-9223372036854775808}"
          .. ' ok:bool{1,nan,0} at:time{1422698400,nan,-0.75} city:category{a "b", c,false,東京}',
        frames.shown(f)
      )
    end)

    it("keeps the order of many rows, whatever the writes and their dictionaries", function()
      local x, batches = bw.arange(0, 150000), {}
      for i, ends in ipairs({ { 1, 1 }, { 2, 140000 }, { 140001, 150000 } }) do
        local some = x:slice(1, ends[1], ends[2])
        local texts = i % 2 == 0 and { "odd", "even" } or { "even", "odd" }
        batches[i] = { floats(some / 7), coded((some + i + 1) % 2, texts) }
      end
      local path = saved(format, { "x", "parity" }, { "number", "category" }, batches)
      local columns = bw.scan(path):collect()
      assert.same({ "even", "odd" }, columns.parity.values)
      assert.is_true(columns.x:eq(x / 7):all() and columns.parity.codes:eq(x % 2):all())
    end)

    it("leaves the old file whole, and nothing else, until it has finished", function()
      local path = h.path("kept", "old")
      local writer = open(path)
      writer:write({ floats({ 1, 2 }) }, 2)
      assert.equal("old", h.read(path))
      writer:abandon()
      writer:abandon()
      fails("the writer has been finished or abandoned", writer.finish, writer)
      assert.same(
        { "old", "kept\n" },
        { h.read(path), h.output_of("ls -A " .. path:match("^.*/")) }
      )
    end)

    it("says that the disk is full, and cannot be finished then", function()
      local writer = open("/dev/full")
      local column = floats(bw.arange(0, 1e4))
      fails(
        "cannot write /dev/full: No space left on device",
        writer.write,
        writer,
        { column },
        1e4
      )
      fails("the writer has been finished or abandoned", writer.finish, writer)
      writer:abandon()
    end)
  end)
end

describe("a writer of Parquet #arrow", function()
  it("keeps the names and types of no rows", function()
    local f = bw.scan(saved("parquet", NAMES, TYPES, {}))
    assert.same({ NAMES, TYPES, 0 }, { f:names(), f:types(), f:count() })
  end)

  it("gathers small writes and cuts large ones, and writes only the text that is used", function()
    local texts, batches = { "caf\233" }, {}
    for i = 2, 20000 do
      texts[i] = "unused " .. i
    end
    local small = { coded(bw.zeros(1024), texts) }
    for i = 1, 128 do
      batches[i] = small
    end
    batches[129] = { coded(bw.zeros(2e5), texts) }
    local path = saved("parquet", { "x" }, { "category" }, batches)
    local script = "import sys, pyarrow.parquet as pq; f = pq.ParquetFile(sys.argv[1]); "
      .. "print([f.metadata.row_group(k).num_rows for k in range(f.num_row_groups)], "
      .. "ascii(f.read()[0].unique().to_pylist()))"
    assert.equal(
      "[131072, 131072, 68928] ['caf\\ufffd']\n",
      h.output_of(("LD_PRELOAD= python3 -c %s %s"):format(h.quote(script), path))
    )
    assert.is_true(#h.read(path) < 5000)
  end)

  it("has checksums, which show a changed byte", function()
    local path = saved("parquet", { "x" }, { "number" }, { { floats(bw.arange(1, 1000):sqrt()) } })
    local bytes = h.read(path)
    h.write(path, bytes:sub(1, 1999) .. string.char(255 - bytes:byte(2000)) .. bytes:sub(2001))
    h.refuses("checksum", function() bw.scan(path):collect() end)
  end)

  it("gives no footer to an open file that it abandons", function()
    local path = h.path("out")
    local file = assert(io.open(path, "w"))
    local writer = writers.open(file, "parquet", { "x" }, { "number" })
    writer:write({ floats({ 1 }) }, 1)
    writer:abandon()
    file:close()
    assert.equal("PAR1", h.read(path))
  end)
end)
