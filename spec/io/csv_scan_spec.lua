-- libcsv is the reader of record, so the scan in front of it must never change what is read.
local Dictionary = require("binwise.io.csv.dictionary")
local Reader = require("binwise.io.csv.reader")
local bw = require("binwise")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local h = require("spec.support.helpers")

local ROUNDS = tonumber(os.getenv("BINWISE_FUZZ_ROUNDS")) or 300
local NUMBERS = { "1", "-2.5", '"3e2"', " 4 ", '" 5"', "", "NA", '""', "0.12345678901234567" }
local ODD = { '"', '""', "\n", "\r", "\r\n", " ", "\t", ",", ";", "x", '"a"b', ' "a" ', '27" tv' }

local function random_cell(pick, is_number, delimiter)
  local padding = ("w"):rep(pick(0, 3) == 0 and pick(0, 140) or pick(0, 9)) -- to meet every end of a block
  local cell = is_number and pick(NUMBERS)
    or pick({
      padding,
      '"' .. padding .. '"',
      '"' .. padding .. delimiter .. '"',
      '"a""' .. padding .. '"',
    })
  if pick(1, 25) > 1 then return cell end
  local at = pick(0, #cell)
  return cell:sub(1, at) .. pick(ODD) .. cell:sub(at + 1)
end

local function random_file(pick, rows)
  local layout = { delimiter = pick({ ",", ";", "\t", " " }), cells = pick(1, 6), chosen = {} }
  local lines, line_end = {}, pick({ "\n", "\r\n", "\r" })
  for row = 1, rows do
    local cells = {}
    for cell = 1, layout.cells do
      cells[cell] = random_cell(pick, cell % 2 == 1, layout.delimiter)
    end
    lines[row] = table.concat(cells, layout.delimiter)
  end
  for i = 1, pick(1, 3) do
    layout.chosen[i] = pick(1, layout.cells)
  end
  layout.least_cells, layout.has_tail, layout.decimal = layout.cells, false, "."
  layout.line, layout.rows = 1, { { line = 1 } }
  return table.concat(lines, line_end) .. pick({ "", line_end }), layout
end

-- All that comes of reading a file: values, categories, skipped rows, lines and any error.
local function outcome(path, layout, skips_bad_rows, avoids_scan)
  layout.request = { columns = {}, skips_bad_rows = skips_bad_rows }
  for i, cell in ipairs(layout.chosen) do
    layout.request.columns[i] =
      { type = cell % 2 == 1 and "number" or "category", dictionary = Dictionary.new(1e6, 1e9) }
  end
  local source, seen = files.open(path), {}
  local reader = Reader.new(source, layout)
  reader.format.avoids_scan = avoids_scan
  local _, problem = pcall(function()
    for block in reader.next_block, reader do
      seen[#seen + 1] = block:bytes()
    end
  end)
  source:close()
  for _, column in ipairs(layout.request.columns) do
    seen[#seen + 1] = table.concat(column.dictionary:values(), "\0")
  end
  return {
    table.concat(seen),
    reader.skipped_rows,
    reader.first_skipped,
    reader.line,
    problem and errors.reason(problem),
  }
end

describe("the vector scan", function()
  it("reads what libcsv alone does", function()
    local pick, path, bytes = h.picker(1), h.path("a.csv"), 0
    for round = 1, ROUNDS do
      local content, layout = random_file(pick, pick(1, 60))
      h.write(path, content)
      local skips_bad_rows = round % 4 > 0
      local expected = outcome(path, layout, skips_bad_rows, true)
      assert.same(expected, outcome(path, layout, skips_bad_rows, false), content)
      assert.is_nil((expected[5] or ""):find("%.lua:"))
      bytes = bytes + #expected[1]
    end
    assert.is_true(bytes > 200 * ROUNDS)
  end)

  it("reads on any threads what libcsv does on one", function()
    local pick, threads = h.picker(2), bw.threads()
    finally(function() bw.set_threads(threads) end)
    for _ = 1, 4 do
      local content, layout = random_file(pick, 6000)
      local path = h.path("a.csv", content)
      bw.set_threads(1)
      local expected = outcome(path, layout, true, true)
      bw.set_threads(3)
      assert.same(expected, outcome(path, layout, true, false))
    end
  end)
end)
