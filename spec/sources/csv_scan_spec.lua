-- libcsv is the reader of record, so the scan in front of it must never change what is read. Nor may
-- the threads, or whether the text comes from a file.
local Dictionary = require("binwise.sources.dictionary")
local bw = require("binwise")
local csv_rows = require("binwise.sources.csv.rows")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local frames = require("spec.support.frames")
local h = require("spec.support.helpers")
local optional = require("binwise.optional")
local sample = require("binwise.sources.text.sample")
local source_options = require("binwise.sources.options")
local text_source = require("binwise.sources.text")

local ROUNDS = tonumber(os.getenv("BINWISE_FUZZ_ROUNDS")) or 400
local NUMBERS = { "1", "-2.5", '"3e2"', " 4 ", '" 5"', "", "NA", '""', "0.12345678901234567" }
local ODD = { '"', '""', "\n", "\r", "\r\n", " ", "\t", ",", ";", "x", '"a"b', ' "a" ', '27" tv' }
local QUOTINGS = { "BW_CSV_QUOTES", "BW_CSV_QUOTES", "BW_CSV_PLAIN_QUOTES", "BW_CSV_NO_QUOTES" }

local function random_field(pick, is_number, delimiter)
  local padding = ("w"):rep(pick(0, 3) == 0 and pick(0, 140) or pick(0, 9)) -- to meet every end of a block
  local field = is_number and pick(NUMBERS)
    or pick({
      padding,
      '"' .. padding .. '"',
      '"' .. padding .. delimiter .. '"',
      '"a""' .. padding .. '"',
    })
  if pick(1, 25) > 1 then return field end
  local at = pick(0, #field)
  return field:sub(1, at) .. pick(ODD) .. field:sub(at + 1)
end

-- No quotes, and seldom an outer blank, so that the scan often finds a window bare.
local function bare_field(pick, is_number, delimiter)
  local word = ("w"):rep(pick(0, 3) == 0 and pick(0, 70) or pick(0, 9))
  local field = pick(is_number and { "1", "-2.5", "", "NA" } or { word, word, "a b" .. word })
  if pick(1, 100) > 1 then return field end
  local odd = pick({ " ", "\t", "\n", "\r", delimiter })
  return pick({ odd .. field, field .. odd })
end

local function random_file(pick, rows, make_field)
  local layout =
    { delimiter = pick({ ",", ";", "\t", " ", "blanks" }), fields = pick(1, 6), chosen = {} }
  local lines, line_end = {}, pick({ "\n", "\r\n", "\r" })
  for row = 1, rows do
    local fields = {}
    local delimiter = layout.delimiter == "blanks" and pick({ " ", "  ", "\t", " \t " })
      or layout.delimiter
    for field = 1, layout.fields + (pick(1, 20) == 1 and 1 or 0) do
      fields[field] = make_field(pick, field % 2 == 1, delimiter)
    end
    lines[row] = table.concat(fields, delimiter)
  end
  for i = 1, pick(1, 3) do
    layout.chosen[i] = pick(1, layout.fields)
  end
  layout.quoting, layout.has_tail = pick(QUOTINGS), layout.delimiter == "blanks" and pick(0, 1) == 1
  return table.concat(lines, line_end) .. pick({ "", line_end }), layout
end

local function open(file, layout, skip_bad, avoids_scan)
  local options, c_layout =
    source_options.check({ skip_bad = skip_bad }), csv_rows.layout_for_c(layout)
  c_layout.fields, c_layout.least_fields = layout.fields, layout.fields
  c_layout.has_tail, c_layout.avoids_scan = layout.has_tail, avoids_scan
  return text_source(sample.take(files.open(file), options), options, {
    splitter = optional.rows().bw_csv_splitter(),
    layout = function() return { c_layout } end,
    width = layout.fields,
    style = ".",
    explain_count = function(line, count) return ("line %d has %d fields"):format(line, count) end,
  })
end

-- All that comes of reading a file: types, values, categories, skipped rows and any error.
local function outcome(file, layout, skip_bad, avoids_scan)
  local source, wanted, seen = open(file, layout, skip_bad, avoids_scan), {}, {}
  for i, field in ipairs(layout.chosen) do
    local dictionary = field % 2 == 0 and Dictionary.new() or nil
    wanted[i] =
      { position = field, type = dictionary and "category" or "number", dictionary = dictionary }
    seen[i] = {}
  end
  local _, problem = pcall(function()
    for batch in source:read(wanted) do
      for i, values in ipairs(batch) do
        table.insert(seen[i], values:bytes())
      end
    end
  end)
  for i, column in ipairs(wanted) do
    seen[i] = table.concat(seen[i])
      .. table.concat(column.dictionary and column.dictionary:values() or {}, "\0")
  end
  problem = problem and errors.reason(problem):match(": (.*)")
  return { table.concat(seen), source.types, source.skipped_rows, source.first_skipped, problem }
end

describe("the vector scan", function()
  it("reads what libcsv alone does", function()
    local pick, path, bytes = h.picker(1), h.path("a.csv"), 0
    for round = 1, 2 * ROUNDS do
      local content, layout =
        random_file(pick, pick(1, 60), round <= ROUNDS and random_field or bare_field)
      h.write(path, content)
      local skip_bad = round % 4 > 0
      local expected = outcome(path, layout, skip_bad, true)
      assert.same(expected, outcome(path, layout, skip_bad, false), content)
      assert.is_nil((expected[5] or ""):find("%.lua:"))
      bytes = bytes + #expected[1]
    end
    assert.is_true(bytes > 100 * ROUNDS)
  end)

  it("reads on any threads, from a file or a pipe, what libcsv does on one", function()
    local pick, threads = h.picker(2), bw.threads()
    finally(function() bw.set_threads(threads) end)
    for round = 1, 7 do
      local content, layout = random_file(pick, 3000, round <= 5 and random_field or bare_field)
      content = (content .. "\n"):rep(math.ceil(5e6 / #content))
      local path = h.path("a.csv", content)
      bw.set_threads(1)
      local expected = outcome(path, layout, true, true)
      bw.set_threads(3)
      assert.is_true(#expected[1] > 1e4)
      assert.same(expected, outcome(path, layout, true, false))
      assert.same(expected, outcome(frames.stream_of(content), layout, true, false))
    end
  end)
end)

describe("short numbers", function()
  it("are read as long ones are", function()
    local pick, short, long = h.picker(3), { "x" }, { "x" }
    for i = 2, 20000 do
      local digits = ("%d"):format(pick(0, 99999999)):sub(1, pick(1, 8))
      local point = pick(0, #digits + 2)
      local text = point <= #digits and digits:sub(1, point) .. "." .. digits:sub(point + 1)
        or digits
      local sign = pick({ "", "-" })
      short[i], long[i] = sign .. text, sign .. "000000000" .. text
    end
    local function bytes(lines) return bw.read_csv(h.path("a", table.concat(lines, "\n"))).x:bytes() end
    assert.is_true(bytes(short) == bytes(long))
    for _, text in ipairs({ ".", "-", "-.", "1.2.3", "1:2", "1/2", "--1", "1\176", "1 2" }) do
      for before = 2, 7 do -- to be in each lane of a vector, and in none
        local rows = ("1,1\n"):rep(before) .. text .. ",3\n" .. ("2,2\n"):rep(before - 2)
        h.refuses("is not a number", bw.read_csv, h.path("a", "x,y\n" .. rows))
      end
    end
  end)
end)
