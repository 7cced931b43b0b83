local bw = require("binwise")
local errors = require("binwise.errors")
local h = require("spec.support.helpers")
local json = require("binwise.io.json")

describe("JSON", function()
  it(
    "keeps long integers, Python's words for numbers, and strings that look like either",
    function()
      local text =
        '\239\187\191[9007199254740993,-Infinity, Infinity,NaN,"NaN\\"[\\\\",0.30000000000000004,"\\u00e9"]'
      local decoded = json.decode(text)
      assert.equal(
        '{9007199254740993,-inf,inf,nan,NaN"[\\,0.30000000000000004,é}',
        h.show(decoded)
      )
      assert.equal("number", type(decoded[4]))
      assert.equal("nan", h.show(json.decode("NaN")))
    end
  )

  local decode = errors.public("decode", json.decode)

  it("is refused just past each limit on its parts", function()
    local usual = json.LIMITS
    finally(function() json.LIMITS = usual end)
    assert.equal(1, #decode(("["):rep(64) .. ("]"):rep(64)))
    h.refuses("past the limit of 64 levels", decode, ("["):rep(65) .. ("]"):rep(65))
    json.LIMITS = { array_length = 3, containers = 4 }
    assert.equal(3, #decode("[[1,2,3],[4,5,6],[7,8,9]]"))
    h.refuses("an array past the limit of 3 values", decode, "[1,[2],3,4]")
    h.refuses("past the limit of 4 arrays, objects and strings", decode, '[[],{},[""]]')
  end)

  it("is refused unless it is valid", function()
    for _, text in ipairs({
      "",
      "[1 2]",
      "[1,]",
      "[01]",
      "[1.]",
      "[nul]",
      "{a:1}",
      "[1]]",
      '["\255"]',
      "[1e400]",
      "[1] // a",
      "1 2",
      '"a" 1',
    }) do
      h.refuses("this is not valid JSON", decode, text)
    end
  end)

  it("reads back any text that it has written", function()
    local text = '\0\1\t\n"\\/\127\194\133é'
    local written = json.encode({ [text] = { text } }, {})
    assert.same({ [text] = { text } }, json.decode(written))
    assert.is_nil(written:find("[%z\1\127\133]"))
  end)

  it("is refused once 1 GiB of it has come with no end", function()
    local given, blanks = 0, {}
    local function read(_, bytes)
      given, blanks[bytes] = given + bytes, blanks[bytes] or (" "):rep(bytes)
      return blanks[bytes]
    end
    h.refuses("past the limit of 1 GiB", bw.load_histogram, { read = read })
    assert.is_true(given > 2 ^ 30 and given < 2 ^ 30 + 2 ^ 20)
  end)

  it("is refused unread in a file of over 2 GiB", function()
    local path = h.path("long.json", (" "):rep(2 ^ 20))
    h.output_of("truncate -s 2G " .. path)
    h.refuses("past the limit of 2 GiB", bw.load_histogram, path)
    h.refuses("Is a directory", bw.load_histogram, "spec")
  end)
end)

-- keys.lua says why.
describe("`next` and `pairs` #process", function()
  it("are not called where they could be compiled, by JSON or argparse", function()
    local output = h.output_of_lua([[
      local callers = {}
      for _, name in ipairs({ "next", "pairs" }) do
        local builtin = _G[name]
        _G[name] = function(...)
          local file = debug.getinfo(2, "S").source:match("[%w_]+%.lua$")
          callers[file .. (jit.status() and " compiling" or " interpreted")] = true
          return builtin(...)
        end
      end
      bw.deserialize(bw.accumulator(bw.axis.category({ "a" })):serialize())
      local arguments = require("binwise.cli.arguments")
      arguments.parse({ "hist", "a.csv" })
      assert(not pcall(arguments.parse, { "hist", "--binz" }) and jit.status())
      package.loaded.argparse, package.path = nil, ""
      assert(not pcall(arguments.parse, { "hist" }) and jit.status())
      print(table.concat(require("binwise.keys").names(callers), "\n"))]])
    assert.matches("argparse.lua interpreted", output, 1, true)
    assert.is_nil(
      output:match("%a*json[%a_]*%.lua compiling") or output:match("argparse.lua compiling")
    )
  end)
end)
