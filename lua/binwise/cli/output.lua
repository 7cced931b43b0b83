-- A result, printed or written in the formats asked for.
local console = require("binwise.cli.console")
local files = require("binwise.io.files")
local mpi = require("binwise.mpi")

local output = {}

---Each makes a result in its format: a string, or a frame to save. Text may print itself instead.
---@alias binwise.Formats table<string, fun(): string|binwise.Frame|nil>

---Whether the command prints or writes only these formats.
---@param given table the command's arguments
---@param formats string separated by spaces
---@return boolean
function output.is_only(given, formats)
  local function is_listed(format) return (formats .. " "):find(format .. " ", 1, true) ~= nil end
  return (given.quiet or is_listed(given.format))
    and (not given.output or is_listed(given.output_format))
end

local function emit(result, format, path)
  if type(result) == "string" then
    return path and files.replace(path, result) or not path and console.print(result)
  end
  console.end_progress()
  if result then result:save(path or io.stdout, { format = format, printable = true }) end
end

---Under MPI, the first rank alone does this.
---@param formats binwise.Formats
---@param given table
---@param remarks? fun(): string[] for standard error
function output.deliver(formats, given, remarks)
  if given.mpi and mpi.rank() > 0 then return end
  if given.output then emit(formats[given.output_format](), given.output_format, given.output) end
  if not given.quiet then emit(formats[given.format](), given.format) end
  for _, remark in ipairs(remarks and remarks() or {}) do
    console.complain(remark)
  end
end

return output
