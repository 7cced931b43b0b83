-- The command line.
local errors = require("binwise.errors")

local fail, show = errors.fail, errors.show
local arguments = {}

local EXAMPLES = {
  hist = {
    "binwise hist data.csv --column mass --bins 20 --range 0 100",
    "binwise hist latency.npy --log --output latency.svg",
    "binwise hist data.csv --column x --column y --output map.svg",
    "seq 1000 | binwise hist - --format csv",
    "mpirun -n 4 binwise hist --mpi shard*.csv --column mass",
  },
  count = { "binwise count routes.csv --column expert --range 0 64" },
  merge = { "binwise merge monday.json tuesday.json --output week.json" },
  show = { "binwise show week.json --log-counts" },
  info = { "binwise info" },
}

local function examples(...)
  local lines = { "Examples:" }
  for _, name in ipairs({ ... }) do
    lines[#lines + 1] = table.concat(EXAMPLES[name], "\n   ")
  end
  return table.concat(lines, "\n   ")
end

local function finite(word)
  local number = tonumber(word)
  if number and math.abs(number) < math.huge then return number end
  return nil, ("%s is not a finite number"):format(show(word))
end

local function whole(word)
  if word:find("^%d+$") then return tonumber(word) end
  return nil, ("%s is not a whole number, 0 or more"):format(show(word:gsub("^ ", "")))
end

local function count_or_edges(word)
  if word:find("^%d+$") then return tonumber(word) end
  local edges = {}
  for part in (word .. ","):gmatch("(.-),") do
    edges[#edges + 1] = tonumber(part) or (0 / 0)
  end
  if #edges > 1 then return edges end
  return nil,
    ("--bins takes a count, or edges such as 0,1,10; got %s"):format(show(word:gsub("^ ", "")))
end

local function name_or_position(word) return word:find("^%d+$") and tonumber(word) or word end

local function add_input_options(command)
  command
    :argument("files", "CSV, TSV, .npy, or one number a line; - is standard input.")
    :args("+")
    :argname("FILE")
  command
    :option("-c --column", "A name, or a position from 1. A second one makes it 2-D.")
    :argname("NAME")
    :count("*")
    :convert(name_or_position)
  command
    :option("--column-named", "As --column, for a name that is all digits.")
    :argname("NAME")
    :count("*")
    :target("column")
  command:option("-w --weights", "The column of weights."):argname("NAME"):convert(name_or_position)
  command:option("--delimiter", "Between cells; \\t is a tab. Found by default."):argname("CHAR")
  command:option("--decimal", "The decimal mark."):choices({ ".", "," })
  command:option("--skip", "Lines to pass over first."):argname("N"):convert(whole)
  command:flag("--header", "The first row names the columns.")
  command:flag("--no-header", "The first row is data.")
  command:option("--device", "cpu, cuda or cuda:N.", "cpu"):argname("NAME")
  command:flag("--mpi", "Share the files among the ranks of mpirun.")
end

local function add_output_options(command)
  command:flag("--density", "Show densities in place of counts.")
  command:flag("--log-counts", "Draw counts on a log scale.")
  command:option("--title", "A title for the picture."):argname("TEXT")
  command
    :option("-f --format", "What to print; json is UHI.")
    :choices({ "text", "json", "csv", "svg" })
  command:option("-o --output", "Write a .json, .csv or .svg file."):argname("FILE")
end

local function make_parser()
  local found, argparse = pcall(require, "argparse")
  if not found then
    fail("the command needs argparse: install lua-argparse with apt, or argparse with luarocks")
  end
  local parser = argparse(
    "binwise",
    "Exact, fast histograms of files.",
    examples("hist", "count", "merge", "show")
  )
  parser:command_target("command")
  local function command(name, summary) return parser:command(name, summary, examples(name)) end

  local hist = command("hist", "Count values in bins.")
  add_input_options(hist)
  hist
    :option("-b --bins", "A count (10), or edges as 0,1,10. Once, or once an axis.")
    :argname("N")
    :count("*")
    :convert(count_or_edges)
  hist
    :option("-r --range", "The data's by default. Once, or once an axis.")
    :args(2)
    :argname({ "LO", "HI" })
    :count("*")
    :convert(finite)
  hist:flag("--log", "Bins of equal ratio.")
  add_output_options(hist)

  local count = command("count", "Count integer ids.")
  add_input_options(count)
  count
    :option("-r --range", "The ids LO to HI - 1; the data's by default.")
    :args(2)
    :argname({ "LO", "HI" })
    :count("*")
    :convert(finite)
  add_output_options(count)

  local merge, shown =
    command("merge", "Add up saved histograms."),
    command("show", "Draw or convert a saved histogram.")
  merge:argument("files", "UHI JSON with equal axes."):args("+"):argname("FILE")
  shown:argument("file", "UHI JSON; - is standard input."):argname("FILE")
  for _, reader in ipairs({ merge, shown }) do
    reader:option("--name", "Which, in a file of several histograms."):argname("NAME")
    add_output_options(reader)
  end

  command("info", "Say what this build and machine offer.")
  return parser
end

local function check_together(given)
  local axes = math.max(#(given.column or {}), 1)
  if axes > 2 then fail("--column can be given at most twice, got %d", axes) end
  for _, option in ipairs({ "bins", "range" }) do
    if #(given[option] or {}) > axes then
      fail("--%s was given %d times for %d column(s)", option, #given[option], axes)
    end
  end
  if given.header and given.no_header then fail("--header and --no-header exclude each other") end
  if given.weights and #given.column == 0 then fail("--weights needs --column too") end
  given.output_format = given.output and given.output:lower():match("%.(%a+)$")
  if given.output and not ({ json = true, csv = true, svg = true })[given.output_format] then
    fail("--output must end in .json, .csv or .svg, got %s", show(given.output))
  end
  if given.density and (given.format == "json" or given.output_format == "json") then
    fail("--density does not go with JSON, which keeps counts; give it to binwise show later")
  end
  local pipes = 0
  for _, path in ipairs(given.files or {}) do
    if path == "-" then pipes = pipes + 1 end
  end
  if pipes > (given.mpi and 0 or 1) then
    fail("standard input can be read only once, and not with --mpi")
  end
end

local NUMBERS_AFTER = { ["--range"] = 2, ["-r"] = 2, ["--bins"] = 1, ["-b"] = 1, ["--skip"] = 1 }

---@param words string[]
---@return table<string, any>
function arguments.parse(words)
  -- argparse takes -5 for an option. After a space it is a number again.
  local spaced, numbers_due = {}, 0
  for i, word in ipairs(words) do
    spaced[i] = numbers_due > 0 and (word:find("^%-[%d.]") or word:find("^%-inf")) and " " .. word
      or word
    numbers_due = NUMBERS_AFTER[word] or numbers_due - 1
  end
  local was_compiling = jit.status()
  jit.off() -- argparse loops with `pairs`: see keys.lua
  local parsed, given = make_parser():pparse(spaced)
  if was_compiling then jit.on() end
  if not parsed then fail("%s; see binwise --help", given:gsub("\n", "; ")) end
  check_together(given)
  return given
end

return arguments
