-- The command line: parsing it, and checking that its options go together.
local bw = require("binwise")
local errors = require("binwise.errors")
local make_parser = require("binwise.cli.parser")
local process = require("binwise.cli.process")

local fail, show = errors.fail, errors.show
local arguments = {}

local function flag(option) return "--" .. option:gsub("_", "-") end

local function is_given(given, option)
  local value = given[option]
  return value ~= nil and not (type(value) == "table" and #value == 0)
end

local EXCLUSIVE = {
  { "header", "no_header" },
  { "bins", "width" },
  { "mean", "density" },
  { "values", "range" },
  { "top", "range" },
}
local DEPENDENT = {
  { "weights", "column" },
  { "mean", "column" },
  { "quiet", "output" },
  { "wide", "by" },
}

local function check_pairs(given)
  for _, pair in ipairs(EXCLUSIVE) do
    if is_given(given, pair[1]) and is_given(given, pair[2]) then
      fail("%s and %s exclude each other", flag(pair[1]), flag(pair[2]))
    end
  end
  for _, pair in ipairs(DEPENDENT) do
    if is_given(given, pair[1]) and not is_given(given, pair[2]) then
      fail("%s needs %s too", flag(pair[1]), flag(pair[2]))
    end
  end
  if given.ascending and not given.sort and (given.command == "rows" or given.wide) then
    fail("--ascending needs --sort too")
  end
end

-- The library checks the other options, on a file with nothing in it.
local function check_reading(given)
  local options = require("binwise.cli.input").options(given)
  local nothing = bw.scan({ read = function() end }, options)
  if not given.range then return end
  local axes = math.max(#given.column, 1)
  if axes > 2 then fail("--column can be given at most twice, got %d", axes) end
  if #given.by > (given.by_file and 1 or 0) and #given.column == 0 then
    fail("--by needs --column too")
  end
  for _, option in ipairs({ "bins", "width", "range" }) do
    local count = #(given[option] or {})
    if option ~= "range" and given.every and count >= axes then
      fail("--every leaves nothing for --%s to decide", option)
    end
    if count > axes then fail("--%s was given %d times for %d column(s)", option, count, axes) end
  end
  if given.log_y and axes == 1 then given.log_counts = true end -- which is what its y axis shows
  nothing:histogram(
    { "x", axes > 1 and "y" or nil },
    require("binwise.cli.counts").bin_options(given)
  )
end

local function check_files(given)
  if #given.files == 0 then
    if process.is_terminal(process.STDIN) then
      fail("give a FILE, or pipe one in; see binwise --help")
    end
    given.files[1] = "-"
  end
  local pipes = 0
  for _, path in ipairs(given.files) do
    if path == "-" then pipes = pipes + 1 end
  end
  if pipes > (given.mpi and 0 or 1) then
    fail("standard input can be read only once, and not with --mpi")
  end
end

local function check_output(given)
  given.output_format = given.output and given.output:lower():match("%.(%a+)$")
  local endings = (given.agg or given.command == "rows") and ".json, .jsonl, .parquet, .csv or .svg"
    or ".json, .csv or .svg"
  if given.output and not endings:find("%." .. (given.output_format or "?") .. "%f[%A]") then
    fail("--output must end in %s, got %s", endings, show(given.output))
  end
  if given.density and (given.format == "json" or given.output_format == "json") then
    fail("--density does not go with JSON, which keeps counts; give it to binwise show later")
  end
  -- A running total may be merged into itself, as nothing of it is lost.
  local inputs = given.command == "metrics" and { given.file } or given.where and given.files
  local target = inputs and given.output and process.real_path(given.output)
  for _, path in ipairs(target and inputs or {}) do
    if process.real_path(path == "-" and "/dev/stdin" or path) == target then
      fail("--output %s is also the input, which would be lost", show(given.output))
    end
  end
end

local NUMBERS_AFTER =
  { ["--range"] = 2, ["-r"] = 2, ["--bins"] = 1, ["-b"] = 1, ["--skip"] = 1, ["--width"] = 1 }

-- argparse takes -5 for an option. After a space it is a number again, and after = it is text.
local function protect_values(words)
  local protected, numbers_due = {}, 0
  for i, word in ipairs(words) do
    if protected[#protected] == "--na" and words[i - 1] == "--na" then
      protected[#protected] = "--na=" .. word
    elseif word == "--skip-last" and not (words[i + 1] or ""):find("^%d+$") then
      protected[#protected + 1] = "--skip-last=1"
    else
      local is_negative = numbers_due > 0 and (word:find("^%-[%d.]") or word:find("^%-inf"))
      protected[#protected + 1] = is_negative and " " .. word or word
    end
    numbers_due = NUMBERS_AFTER[word] or numbers_due - 1
  end
  return protected
end

-- argparse loops with `pairs`, which must never be compiled: see keys.lua.
local function without_compiling(body)
  local was_compiling = jit.status()
  jit.off()
  local succeeded, first, second = pcall(body)
  if was_compiling then jit.on() end
  if not succeeded then error(first, 0) end
  return first, second
end

---@param words string[]
---@return table<string, any>
function arguments.parse(words)
  if words[1] == "--version" then return { command = "version" } end
  local help
  local function on_help(text) help = help or text end
  local parsed, given = without_compiling(
    function() return make_parser(on_help):pparse(protect_values(words)) end
  )
  if help then return { command = "help", help = help } end
  if not parsed then fail("%s; see binwise --help", given:gsub("\n", "; ")) end
  if given.command == "info" then return given end

  if given.command == "show" then given.files = { given.file } end
  given.format = given.format or "text"
  if given.by_file then table.insert(given.by, 1, "#file") end
  check_pairs(given)
  if given.na then check_reading(given) end
  if given.files then check_files(given) end
  check_output(given)
  return given
end

return arguments
