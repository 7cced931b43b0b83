-- The frame of the command's files.
local bw = require("binwise")
local console = require("binwise.cli.console")

local input = {}

-- How messages write an option of the library

local function quoted(word)
  if word:find("^[%w_.,:/@+-]+$") then return word end
  return "'" .. word:gsub("\t", "\\t"):gsub("%c", "?"):gsub("'", "'\\''") .. "'"
end

local function flag_for_type(command, type, column)
  local is_table = command == "agg" or command == "rows"
  if type == "category" or is_table and type ~= "time" then
    return command == "hist" and "it to binwise count" or "--text " .. quoted(column)
  end
  if type ~= "time" then return "binwise count --values" end
  if is_table then return quoted(("time(`%s`)"):format(column:gsub("`", "``"))) end
  return command == "hist" and "--every" or "it to binwise hist --every"
end

local function as_flags(command)
  return function(option, value, column)
    if option == "types" then return flag_for_type(command, value, column) end
    if option == "bins" and value then
      return value == "values" and "--values" or "it to binwise hist"
    end
    local name = option:gsub("_", "-")
    if value == nil or type(value) == "boolean" then
      return (value == false and "--no-" or "--") .. name
    end
    return ("--%s %s"):format(name, quoted(tostring(value)))
  end
end

-- The frame

local SAME_NAMES =
  "na time_format log_format decimal thousands encoding skip skip_last skip_bad header"

---@param given table the command's arguments
---@return binwise.FrameOptions
function input.options(given)
  local options = { spell = as_flags(given.command), types = {} }
  for name in SAME_NAMES:gmatch("%S+") do
    options[name] = given[name]
  end
  options.delimiter = given.delimiter == "\\t" and "\t" or given.delimiter
  if given.no_header then options.header = false end
  if given.no_quote then options.quote = false end
  for _, name in ipairs(given.text or {}) do
    options.types[name:find("^%d+$") and tonumber(name) or name] = "category"
  end
  return options
end

---@param path string
---@return string|file*
function input.path_or_stdin(path) return path == "-" and io.stdin or path end

---The rows that the command is about.
---@param given table
---@param has_one_column? boolean
---@return binwise.Frame
function input.frame(given, has_one_column)
  local paths, options = {}, input.options(given)
  for k, path in ipairs(given.files) do
    paths[k] = input.path_or_stdin(path)
  end
  options.mpi, options.one_column = given.mpi, has_one_column
  options.keep_open, options.progress = true, console.progress
  local f = bw.scan(paths, options)
  for _, condition in ipairs(given.where) do
    f = f:where(condition)
  end
  return f
end

---What there is to say of the reading. Whoever names a column knows that the file has a header.
---@param f binwise.Frame
---@param given table
---@param typed_columns? string[] those whose types decide the answer; all by default
---@return string[]
function input.remarks(f, given, typed_columns)
  local names_any = #given.where > 0
  for _, texts in ipairs({ given.column or {}, given.by or {}, { given.mean }, { given.weights } }) do
    for _, text in ipairs(texts) do
      names_any = names_any or not text:find("^#")
    end
  end
  return f:notes({ columns = typed_columns, header = not names_any })
end

return input
