-- The chosen columns of many files, in pieces, as often as the command needs them.
local bw = require("binwise")
local console = require("binwise.cli.console")
local errors = require("binwise.errors")
local files = require("binwise.io.files")
local spool = require("binwise.cli.spool")

local fail = errors.fail
local input = {}

local NPY_MAGIC = "\147NUMPY"
-- Past this, files are read again rather than fill the temporary folder.
local MOST_SPOOLED_BY_CHOICE = 2 ^ 30

---A reader that shows its progress. `head` is its first bytes; `size` is nil for a pipe.
---@param path string
---@return table
function input.open(path)
  local file = path == "-" and io.stdin or files.open_path(path)
  local reader = {
    name = path == "-" and "standard input" or path,
    size = path ~= "-" and file:seek("end") or nil,
  }
  if reader.size then file:seek("set") end
  reader.head = file:read(#NPY_MAGIC) or ""
  local unread, done = reader.head, 0

  local function describe()
    local share = (reader.size or 0) > 0 and (" (%d%%)"):format(100 * done / reader.size) or ""
    return ("%d MB%s of %s"):format(done / 1e6, share, reader.name)
  end

  function reader.read(_, bytes)
    local piece, failure = file:read(math.max(bytes - #unread, 0))
    if failure then return nil, failure end
    piece = piece or ""
    if unread ~= "" then
      piece, unread = unread:sub(1, bytes) .. piece, unread:sub(bytes + 1)
    end
    done = done + #piece
    console.progress(describe)
    return piece
  end

  function reader.seek(_, whence, offset) return file:seek(whence, offset) end

  function reader.close() return path == "-" or file:close() end

  return reader
end

local function is_npy(reader) return reader.head == NPY_MAGIC or reader.name:find("%.npy$") end

local function chunks_of(reader, given)
  local columns = { unpack(given.column) }
  columns[#columns + 1] = given.weights
  if #columns == 0 then columns = nil end
  if is_npy(reader) then return bw.npy_chunks(reader, { columns = columns }) end
  local header = given.header
  if given.no_header then header = false end
  local delimiter = given.delimiter == "\\t" and "\t" or given.delimiter
  return bw.csv_chunks(reader, {
    columns = columns,
    delimiter = delimiter,
    decimal = given.decimal,
    header = header,
    skip = given.skip,
  })
end

---Calls `visit` with each piece of a file: a tensor for each column, and then any weights.
---@param reader table from `input.open`
---@param given table the command's arguments
---@param visit fun(chunk: binwise.Tensor[], name: string)
function input.read(reader, given, visit)
  for chunk in chunks_of(reader, given) do
    if #given.column == 0 and #chunk > 1 then
      fail("%s has %d columns; choose one with --column", reader.name, #chunk)
    end
    visit(chunk, reader.name)
  end
  reader.close()
end

---As `input.read`, but returns a function that visits the same pieces again. They are kept in a
---temporary file: a pipe cannot be read twice, and text would be slow to.
---@param path string
---@param given table
---@param visit fun(chunk: binwise.Tensor[], name: string)
---@return fun(visit: fun(chunk: binwise.Tensor[], name: string))
function input.read_first_time(path, given, visit)
  local reader = input.open(path)
  local first, is_kept = spool.size(), not (reader.size and is_npy(reader))
  input.read(reader, given, function(chunk, name)
    visit(chunk, name)
    if not is_kept then return end
    local written, problem = spool.write(chunk, reader.size and MOST_SPOOLED_BY_CHOICE)
    if not (written or reader.size) then
      fail("cannot keep %s in a temporary file: %s; with --range none is needed", name, problem)
    end
    is_kept = written
  end)
  if not is_kept then
    return function(again) input.read(input.open(path), given, again) end
  end
  local last = spool.size()
  return function(again)
    for chunk in spool.chunks(first, last) do
      again(chunk, reader.name)
    end
  end
end

return input
