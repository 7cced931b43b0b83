local bw = require("binwise")
local h = require("spec.support.helpers")

local same, refuses, nan = h.same, h.refuses, 0 / 0

local VARIABLES = {
  x = bw.tensor({ 3 }),
  small = bw.tensor({ 3 }, "float32"),
  id = bw.tensor({ h.int64(2 ^ 60, 1) }),
  n = 2,
  ["a b"] = bw.tensor({ 4 }),
  ["tick`"] = 5,
  ["größe"] = 6,
  word = "b",
}

local function value_of(text, variables) return bw.expr(text, variables or VARIABLES):eval() end

describe("the text of an expression", function()
  it("groups as Lua does", function()
    -- stylua: ignore
    for _, text in ipairs({
      "-x^2", "2^-x", "2^x^n", "x - n - 1", "x / n / 4", "x % n * 10", "-x % 5", "1 + x * n ^ 2",
      "- -x", "x > 1 and n > 2 or x == 3", "not (x > 1) or not true", "0x10 + 1e-1 + .5 + 3. + x",
      "(x + 1) * (n - 4) >= -8", "'a' .. 1 == \"a1\" and x ~= 2", "0x1p-2 * x", "'\\65\\x42\\n' < 'B'",
    }) do
      local want = assert(loadstring("local x, n = 3, 2 return " .. text))()
      assert.equal(want, value_of(text):item(), text)
    end
  end)

  it("adds !=, //, in, backticks and pi", function()
    same({ true }, value_of("x != 2 and x in (1, n + 1) and not (x in ())"))
    same({ -2 }, value_of("-x // n"))
    same({ 15 }, value_of("`a b` + `tick``` + größe"))
    assert.equal(math.pi, value_of("pi"):item())
    assert.equal(3, value_of("pi", { pi = 3 }):item())
  end)

  it("gives constants the dtype of what they meet, and keeps long integers", function()
    same({ 4.5 }, value_of("small * (1 / 2) * sqrt(9) * cos(0)"), "float32")
    same({ true }, value_of("id == 1152921504606846977 and id ~= 1152921504606846976"))
    same({ 1 }, value_of("id - (1152921504606846975 + 1)"), "int64")
    same({ 3 }, value_of("cast(x + 0.5, 'uint8')"), "uint8")
    same({ 2 }, value_of("clamp(x, 0, n)"))
  end)

  it("says where it is wrong, and what to write", function()
    for text, advice in pairs({
      ["x = 3"] = "write == to compare\n  x = 3\n    ^",
      ["x > 1 && x < 5"] = "write and",
      ["x > 1 || x < 5"] = "write or",
      ["!x"] = "write not",
      ["x ** 2"] = "write ^",
      ["x --1"] = "there are no comments",
      ["1 < x < 5"] = "write a < b and b < c\n  1 < x < 5\n        ^",
      ["1 + Smal"] = 'unknown name "Smal"; there are small, ',
      ["a + 1"] = "there are `a b`, ",
      ["x n"] = "between backticks",
      ["x not in (1)"] = "write not (x in (a, b))",
      ["not x > 1"] = "not takes bools, got float64; write not (a < b)",
      ["x and true"] = "and takes bools",
      ["min(x, 1)"] = 'unknown function "min"; there are minimum, minute',
      ["sqrt(x, 1)"] = "sqrt takes 1 argument, got 2",
      ["x +"] = "a value is missing at the end\n  x +\n     ^",
      ["(x"] = ") is missing at the end",
      [""] = "a value is missing",
      ["1.2.3"] = '"1.2.3" is not a number',
      ["'abc"] = "no closing '",
      ["'\\d'"] = "unknown escape",
      ["`abc"] = "no closing `",
      ["word + 1"] = "must be numbers, got the text",
      ["x == word"] = "text and a number cannot be compared",
      ["größe\27[2J"] = "größe\239\191\189[2J\n       ^",
    }) do
      refuses(advice, bw.expr, text, VARIABLES)
    end
  end)

  it("is refused past its limits, and taken up to them", function()
    local function nested(depth) return ("("):rep(depth) .. "x" .. (")"):rep(depth) end
    same({ 3 }, value_of(nested(200)))
    same({ 30003 }, value_of(("x+"):rep(10000) .. "x"))
    same({ 3 }, value_of("x" .. (" "):rep(65535)))
    refuses("nesting must not pass 200", value_of, nested(201))
    refuses("nesting must not pass 200", value_of, ("x^"):rep(5000) .. "x")
    refuses("nesting must not pass 200", value_of, ("- "):rep(5000) .. "x")
    refuses("at most 10,000 operations", value_of, ("x+"):rep(10001) .. "x")
    refuses("at most 64 KiB", value_of, "x" .. (" "):rep(65536))
  end)

  it("gives an expression or a clear error, whatever it holds, and never runs", function()
    -- stylua: ignore
    local pieces = {
      "x", "small", "id", "n", "word", "kind", "`a b`", "pi", "0", "1", "2.5", "1e400", "0x", "9223372036854775808",
      "true", "false", "nil", "'b'", '"', "'", "`", "\\", "(", ")", "(", ")", ",", "+", "-", "*", "/", "//", "%", "^",
      "..", "==", "~=", "<", ">=", " and ", " or ", " not ", " in ", "sqrt(", "where(", "clamp(", "bin(", "cast(",
      "missing(", "minimum(", "gt(", "'int8'", "trap()", "os.exit()", "function() end", "[[", "{}", "#", "=", ";", "\0",
      "\255", "\n", "%s", " ",
    }
    local whole = {
      "where(x > n, word, 'c') .. kind == 'bb'",
      "clamp(-id // 3, 0, n) in (1, 2.5)",
      "bin(small ^ 2, 0.1) > 1 and not missing(kind)",
    }
    local pick, made, was_run = h.picker(5), 0, false
    local variables = setmetatable({ kind = bw.categorical({ "b" }) }, { __index = VARIABLES })
    _G.trap = function() was_run = true end
    finally(function() _G.trap = nil end)
    for round = 1, 20 * (tonumber(os.getenv("BINWISE_FUZZ_ROUNDS")) or 250) do
      local text = round % 2 == 0 and pick(whole) or ""
      for _ = 1, text == "" and pick(1, 6) or pick(1, 2) do
        local at = pick(0, #text)
        text = text:sub(1, at) .. pick(pieces) .. text:sub(at + pick({ 1, 1, 2, 3 }))
      end
      local succeeded, problem = pcall(value_of, text, variables)
      assert.is_true(succeeded or h.is_clear_error(problem), succeeded or text .. ": " .. problem)
      made = made + (succeeded and 1 or 0)
    end
    assert.is_true(made > 100 and not was_run)
  end)
end)

describe("categories in an expression #device", function()
  local function categorical(codes, values) return bw.categorical(h.T(codes, "int32"), values) end
  local variables = {
    route = categorical({ 0, 1, 2, -1 }, { "/b", "/a", "/B" }),
    other = categorical({ 1, 1, 0, -1 }, { "/C", "/b" }),
    status = categorical({ 1, 0, -1, 0 }, { 200, 500 }),
  }
  local function texts_of(text)
    local found, texts = value_of(text, variables), {}
    for k, code in ipairs(found.codes:totable()) do
      texts[k] = found.values[code + 1] or false
    end
    return texts
  end

  it("compare by their bytes, and a missing one equals nothing", function()
    for text, want in pairs({
      ["route == '/a'"] = { false, true, false, false },
      ["'/a' ~= route"] = { true, false, true, true },
      ["route == '/z'"] = { false, false, false, false },
      ["route in ('/a', '/B')"] = { false, true, true, false },
      ["route < '/b'"] = { false, true, true, false },
      ["route == other"] = { true, false, false, false },
      ["route >= other"] = { true, false, false, false },
      ["missing(route)"] = { false, false, false, true },
      ["status >= 500"] = { true, false, false, false },
    }) do
      same(want, value_of(text, variables), "bool", text)
    end
    same({ 501, 201, nan, 201 }, value_of("status + 1", variables))
  end)

  it("are joined and chosen", function()
    assert.same({ "GET /b", "GET /a", "GET /B", false }, texts_of("'GET ' .. route"))
    assert.same({ "/b/b", "/a/b", "/B/C", false }, texts_of("route .. other"))
    assert.same({ "error", "/a", "/B", false }, texts_of("where(status == 500, 'error', route)"))
    assert.equal("category", bw.lazy(variables.route):dtype())
  end)

  it("fill a category axis, and nothing that takes numbers", function()
    local e = bw.expr("route .. '!'", variables)
    local a = bw.accumulator(bw.axis.category({}, { grow = true })):fill(e, { where = e:ne("/b!") })
    assert.same({ { "/a!", "/B!" }, 1 }, { a:categories(), a:nans() })
    refuses("must be numbers", bw.histogram, e)
    refuses("must be numbers", e.sum, e)
    refuses("must be numbers", e.sort, e)
    refuses("takes numbers, got categories", a.fill, bw.accumulator(bw.axis.integer(0, 3)), e)
  end)
end)
