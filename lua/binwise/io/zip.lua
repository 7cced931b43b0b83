-- The members of a zip archive, each as a source.
local ffi = require("ffi")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local make = require("binwise.tensor.make")
local optional = require("binwise.optional")

local fail = errors.fail
local zip = {}

local PIECE_BYTES, LONGEST_IN_MEMORY = 2 ^ 22, 2 ^ 32

---@class binwise.ZipMember
---@field name string byte for byte as the archive has it
---@field size integer that it claims to unpack to
---@field open fun(): binwise.Source which serves until another member is opened

local function checked(archive, result)
  if result < 0 then fail("%s", ffi.string(optional.zip().bw_zip_problem(archive))) end
  return tonumber(result) --[[@as integer]]
end

local function open_member(archive, number, member)
  local library = optional.zip()
  local source = files.open_unpacked(
    errors.show(member.name),
    member.size,
    function(into, bytes) return checked(archive, library.bw_zip_read(archive, into, bytes)) end
  )
  source:guarded(function() return checked(archive, library.bw_zip_choose(archive, number)) end)
  return source
end

local function members_of(archive)
  local library, members, name = optional.zip(), {}, ffi.new("const char *[1]")
  for number = 0, checked(archive, library.bw_zip_count(archive)) - 1 do
    local member = { size = checked(archive, library.bw_zip_describe(archive, number, name)) }
    member.name = ffi.string(name[0])
    member.open = function() return open_member(archive, number, member) end
    members[number + 1] = member
  end
  return members
end

-- The directory is at the end of an archive, so one that comes through a pipe must be held whole.
local function read_whole(source)
  local pieces, size = {}, 0
  repeat
    local piece = make.zeros(PIECE_BYTES, "uint8")
    local got = source:read_into(piece:data(), PIECE_BYTES)
    pieces[#pieces + 1], size = piece, size + got
    if size > LONGEST_IN_MEMORY then
      fail("an archive from a pipe or an open file is past the limit of 4 GiB; give its path")
    end
  until got < PIECE_BYTES
  local whole = make.zeros(size, "uint8")
  for i, piece in ipairs(pieces) do
    local offset = (i - 1) * PIECE_BYTES
    ffi.copy(whole:data() + offset, piece:data(), math.min(PIECE_BYTES, size - offset))
    piece:release()
  end
  return whole
end

---Runs `body` while the archive is open.
---@generic T
---@param source binwise.Source of which nothing has been read
---@param body fun(members: binwise.ZipMember[], archive_bytes: integer): T
---@return T
function zip.reading(source, body)
  local library, size = optional.zip(), source:size()
  local whole = not size and read_whole(source)
  local archive = whole and library.bw_zip_of_bytes(whole:data(), #whole)
    or library.bw_zip_of_path(source.name)
  if archive == nil then fail("out of memory") end
  local succeeded, result = pcall(function() return body(members_of(archive), size or #whole) end)
  library.bw_zip_close(archive)
  if whole then whole:release() end
  if not succeeded then error(result, 0) end
  return result
end

return zip
