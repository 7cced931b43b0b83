-- The options of bw.scan as the command's flags, in both directions.
local source_options = require("binwise.sources.options")

local function quoted(word)
  if word:find("^[%w_.,:/@+-]+$") then return word end
  return "'" .. word:gsub("%c", "?"):gsub("'", "'\\''") .. "'"
end

local function flag_for_type(command, type, column)
  if type == "category" then
    return command == "hist" and "it to binwise count" or "--text " .. quoted(column)
  end
  if type == "time" and command == "hist" then return "--every" end
  return type == "time" and "it to binwise hist --every" or "binwise count --values"
end

---@return binwise.Spell
local function as_flags(command)
  return function(option, value, column)
    if option == "types" then return flag_for_type(command, value, column) end
    local name = option:gsub("_", "-")
    if type(value) == "boolean" then return (value and "--" or "--no-") .. name end
    return ("--%s %s"):format(name, quoted(tostring(value)))
  end
end

---@param given table the command's arguments
---@return binwise.ReadingOptions
return function(given)
  local options = {}
  for _, name in ipairs(source_options.NAMES) do
    options[name] = given[name]
    if given["no_" .. name] then options[name] = false end
  end
  options.delimiter =
    source_options.delimiter("--delimiter", given.delimiter == "\\t" and "\t" or given.delimiter)
  source_options.time_format("--time-format", given.time_format)
  local checked = source_options.check(options, as_flags(given.command))
  checked.is_one_of_many = #given.files > 1
  return checked
end
