-- Text is read as codes in order of first appearance, whatever its length and the threads.
local Dictionary = require("binwise.sources.dictionary")
local bw = require("binwise")
local files = require("binwise.io.files")
local h = require("spec.support.helpers")
local source_options = require("binwise.sources.options")
local sources = require("binwise.sources")

-- The codes of the first column, beside a column of numbers.
local function codes_of(lines, dictionary, type, options)
  local path = h.path("a.csv", "key,x\n" .. table.concat(lines, "\n"))
  local source = assert(sources.open(files.open(path), source_options.check(options or {})))
  local codes = {}
  local key = { position = 1, type = type or "category", dictionary = dictionary }
  for batch in source:read({ key, { position = 2, type = "number" } }) do
    for _, code in ipairs(batch[1]:totable()) do
      codes[#codes + 1] = code
    end
  end
  return codes
end

local function check(keys, dictionary, most_values, type)
  local lines, expected, values, code_of = {}, {}, {}, { [""] = -1 }
  for i, key in ipairs(keys) do
    if not code_of[key] and #values < (most_values or math.huge) then
      code_of[key], values[#values + 1] = #values, key
    end
    lines[i], expected[i] = key .. ",1.5", code_of[key] or #values
  end
  assert.is_true(
    table.concat(expected, " ") == table.concat(codes_of(lines, dictionary, type), " ")
  )
  assert.is_true(table.concat(values, " ") == table.concat(dictionary:values(), " "))
end

describe("a column with a dictionary", function()
  it("tells apart texts of any length that differ in one byte", function()
    local keys = {}
    for _ = 1, 2 do
      for length = 0, 50 do
        for at = 1, length + 1 do
          keys[#keys + 1] = (("a"):rep(at - 1) .. "b" .. ("a"):rep(length)):sub(1, length)
        end
      end
    end
    local dictionary = Dictionary.new()
    check(keys, dictionary)
    for code, value in ipairs(dictionary:values()) do
      assert.equal(code - 1, dictionary:add(value))
    end
  end)

  it("tells a text from the same with NULs after it", function()
    local dictionary = Dictionary.new()
    for code = 0, 40 do
      assert.equal(code, dictionary:add(("\0"):rep(code)))
      assert.equal(("\0"):rep(code), dictionary:values()[code + 1])
    end
  end)

  it("numbers many values in order of first appearance, on any threads", function()
    local pick, threads, keys = h.picker(1), bw.threads(), {}
    finally(function() bw.set_threads(threads) end)
    for i = 1, 250000 do
      keys[i] =
        pick({ "%d", "user%d", "a/long/shared/prefix/%d", "%d/a/long/shared/suffix", "" }):format(
          pick(1, 30000)
        )
    end
    for _, count in ipairs({ 1, 3 }) do
      bw.set_threads(count)
      check(keys, Dictionary.new())
    end
  end)

  it("takes integers, small and large", function()
    local pick, keys = h.picker(2), {}
    for i = 1, 50000 do
      keys[i] = pick(1, 20) == 1 and "" or pick(-2000, 2000) * pick({ 1, 2 ^ 32 })
    end
    check(keys, Dictionary.new(), nil, "int64")
  end)

  it("fills up at exactly its limit of values", function()
    local pick, keys = h.picker(3), {}
    for i = 1, 30000 do
      keys[i] = ("key%05d"):format(pick(1, 1000))
    end
    for _, most in ipairs({ 1, 255, 700, 999, 1000 }) do
      local usual = bw.max_bins()
      bw.set_max_bins(most)
      local dictionary = Dictionary.new()
      bw.set_max_bins(usual)
      check(keys, dictionary, most)
      assert.equal(most < 1000, dictionary:is_full())
    end
  end)

  it("gets no value from a row that is skipped", function()
    local long, dictionary = ("x"):rep(20), Dictionary.new()
    local lines = { "a,1", long .. "b,?", long .. "c,3", "d,?", "a,5", "e,6" }
    assert.same({ 0, 1, 0, 2 }, codes_of(lines, dictionary, "category", { skip_bad = true }))
    assert.same({ "a", long .. "c", "e" }, dictionary:values())
  end)
end)
