-- Writing zip archives, true and false.
local bw = require("binwise")
local h = require("spec.support.helpers")

local zip = {}

local UTF8_NAMES = 2 ^ 11

local function u16(number) return bw.tensor({ number }, "uint16"):bytes() end
local function u32(number) return bw.tensor({ number }, "uint32"):bytes() end

local function packed_by(command, content)
  return h.output_of(command .. " <" .. h.path("a", content))
end

-- gzip's header has 10 bytes, and its trailer is the checksum and the size.
local function deflated(content) return packed_by("gzip -n", content):sub(11, -9) end
local function checksum(content) return packed_by("gzip -n", content):sub(-8, -5) end

-- A .lzma file has 5 bytes of properties, and 8 of size that a zip archive leaves out.
local function lzma(content)
  local alone = packed_by("xz -0 --format=lzma", content)
  return "\9\4" .. u16(5) .. alone:sub(1, 5) .. alone:sub(14)
end

zip.METHODS = {
  { name = "stored", code = 0, pack = tostring },
  { name = "deflate", code = 8, pack = deflated },
  { name = "bzip2", code = 12, pack = function(content) return packed_by("bzip2", content) end },
  { name = "LZMA", code = 14, pack = lzma },
  {
    name = "zstd",
    code = 93,
    pack = function(content) return packed_by("zstd --no-check", content) end,
  },
  {
    name = "xz",
    code = 95,
    pack = function(content) return packed_by("xz -0 -C none", content) end,
  },
}

--- The bytes of an archive. A member is { name, content }, and may have a `method`, and a `size` or
--- `checksum` to claim.
function zip.of(members, comment)
  local body, directory = "", ""
  for _, member in ipairs(members) do
    local name, content, method = member[1], member[2], member.method or zip.METHODS[1]
    local packed, flags = method.pack(content), name:find("[\128-\255]") and UTF8_NAMES or 0
    local facts = table.concat({
      u16(63) .. u16(flags) .. u16(method.code) .. u32(0), -- the last is the time
      member.checksum or checksum(content),
      u32(#packed) .. u32(member.size or #content) .. u16(#name) .. u16(0),
    })
    directory = directory .. "PK\1\2" .. u16(63) .. facts .. ("\0"):rep(10) .. u32(#body) .. name
    body = body .. "PK\3\4" .. facts .. name .. packed
  end
  local where = u16(#members):rep(2) .. u32(#directory) .. u32(#body)
  return body
    .. directory
    .. "PK\5\6"
    .. u32(0)
    .. where
    .. u16(#(comment or ""))
    .. (comment or "")
end

return zip
