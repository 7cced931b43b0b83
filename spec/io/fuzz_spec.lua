-- Damaged files give a result or a clear error. BINWISE_FUZZ_ROUNDS makes the run longer.
local bw = require("binwise")
local h = require("spec.support.helpers")
local safetensors = require("spec.support.safetensors")

local ROUNDS = tonumber(os.getenv("BINWISE_FUZZ_ROUNDS")) or 1500
-- stylua: ignore
local PIECES = {
  '"', ",", ";", "\n", "\r", "\0", "\255", "-", "1e999", "99999999999999999999", "0", "[", "]", "{",
  "}", "null", "true", "[]", "{}", '"x"', "(", "\\", " ", "NaN",
}

local function damaged(pick, content)
  for _ = 1, pick(1, 3) do
    local at, kind = pick(1, #content + 1), pick(1, 8)
    local first, last = content:find("[%w.]+", at)
    if kind == 1 then
      content = content:sub(1, at)
    elseif kind <= 5 and first then
      content = content:sub(1, first - 1) .. pick(PIECES) .. content:sub(last + 1)
    else
      content = content:sub(1, at - 1)
        .. pick({ "", pick(PIECES), string.char(pick(0, 255)) })
        .. content:sub(at + pick(0, 2))
    end
  end
  return content
end

local function fuzz(content, load)
  local pick, loaded = h.picker(#content), 0
  for _ = 1, ROUNDS do
    local bytes, position = damaged(pick, content), 1
    local succeeded, message = pcall(load, {
      read = function(_, count)
        position = position + count
        return bytes:sub(position - count, position - 1)
      end,
    })
    loaded = loaded + (succeeded and 1 or 0)
    if not succeeded then assert.is_true(h.is_clear_error(message), message .. "\n" .. bytes) end
  end
  assert.is_true(loaded > 0 and loaded < ROUNDS)
end

describe("damaged", function()
  it("CSV", function()
    fuzz(
      'a,"b c",d\r\n1,2.5,"x,""y"\r\n,NA,z\r\n\r\n3,-4e2,w',
      function(reader) return bw.read_csv(reader, { columns = { "b c", 1 } }) end
    )
    fuzz("1;2,5\n3;4\n", function(reader) return bw.read_csv(reader, { decimal = "," }) end)
    local typed = { types = { day = "time", k = "category", n = "int64" }, na = { "-" } }
    fuzz(
      '# a b\n\nday  n k\n31/01/2015 1 "a b"\n  -  2 c d\n',
      function(reader) return bw.read_csv(reader, typed) end
    )
  end)

  local function collect(options)
    return function(reader) return bw.scan(reader, options):collect() end
  end

  it("CSV of every type", function()
    fuzz(
      "Title\nday;v;n\n;[kg];\n13-Mar-24 10:00 PM;(1.234,50 €);1\n1/13/24;7%;2\nTotal;-1.227,5;3\n",
      collect()
    )
    fuzz(
      "t\n01/31/2015 10:00:00.25 PM +01:00\n",
      collect({ time_format = "%m/%d/%Y %I:%M:%S.%f %p %z", types = { t = "time" } })
    )
  end)

  it("logs", function()
    local line =
      '::1 - a [05/Jan/2024:10:00:00 -0700] "GET /a HTTP/1.1" 200 5 "-" "b \\"c" rt=0.1 u="x y" z\n'
    fuzz(line:rep(3), collect())
    fuzz("[a] GET / 1\n[b] - 2\n", collect({ log_format = "[$host] $request $status" }))
  end)

  it("JSON rows", function()
    local row = '{"a":{"b":1.5,"c":[1,{"d":"x"}]},"e":"\\u00e9","f":true}'
    fuzz(row .. "\n" .. row:gsub("\\", "") .. "\n", collect())
    fuzz("[\n" .. row .. ",\n" .. row .. "\n]", collect())
  end)

  it(".npy", function()
    local path = h.path("a.npy")
    bw.save_npy(path, bw.ones({ 2, 3 }, "int16"))
    fuzz(h.read(path), bw.load_npy)
    fuzz(h.read(path), function(reader) return bw.npy_chunks(reader, { columns = { 2 } })() end)
  end)

  it(".safetensors", function()
    local content =
      safetensors.of({ a = bw.ones({ 2, 3 }, "int16"), b = bw.ones(1), c = bw.zeros(0) })
    local function load(reader)
      for _, t in pairs((bw.load_safetensors(reader))) do
        t:clone() -- which reads all of it
      end
    end
    fuzz(content, load)
    -- Again with a true length before the damaged header, so that more of them are parsed.
    local header, data = content:match("^........(.*} *)(.*)$")
    fuzz(header, function(reader) load(h.path("a", safetensors.raw(reader:read(1e4), data))) end)
  end)

  it(".npz", function()
    fuzz(h.read("spec/fixtures/stored.npz"), bw.load_npz)
    fuzz(h.read("spec/fixtures/compressed.npz"), bw.load_npz)
  end)

  it("UHI JSON", function()
    fuzz(h.read("spec/fixtures/format1.json"), bw.load_histogram)
    local kinds = bw.axis.category({ "a" }, { grow = true, name = "kind" })
    fuzz(bw.profile(kinds, bw.axis.step(1)):add("a", 2, 3):serialize(), bw.load_histogram)
    fuzz(
      bw.sketch({ relative_error = 0.5 }):fill({ -1, 0, 3, 0 / 0 }):serialize(),
      bw.load_histogram
    )
    fuzz(
      '{"a":{"uhi_schema":1,"axes":[{"type":"regular","lower":0,"upper":1,"bins":2,"underflow":true}],"storage":{"type":"int","index":[[0,2]],"values":[1,2]}}}',
      bw.load_histogram
    )
  end)
end)
