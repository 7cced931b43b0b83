-- The commands and their options, with the text of --help.
local bin_widths = require("binwise.bin_widths")
local errors = require("binwise.errors")

local fail, show = errors.fail, errors.show

local EXAMPLES = {
  hist = {
    "binwise hist data.csv --column mass --bins nice --by species",
    "binwise hist log.csv.gz --column time --every hour --mean ms",
    "binwise hist latency.npy --log --output latency.svg",
    "binwise hist data.csv --column x --column y --output map.svg",
    "seq 1000 | binwise hist --bins 20 --range 0 100 --format csv",
    "mpirun -n 4 binwise hist --mpi shard*.csv --column mass",
  },
  count = {
    "binwise count log.csv --column path --top 10",
    "binwise count routes.csv --column expert --range 0 64",
  },
  stats = {
    "binwise stats data.csv",
    "binwise stats log.csv --column ms --by path --quantiles 0.5,0.999",
  },
  merge = { "binwise merge monday.json tuesday.json --output week.json" },
  show = { "binwise show week.json --log-counts" },
  metrics = {
    "binwise metrics /run/nginx.metrics",
    "binwise metrics nginx.metrics --name http_request_seconds --by route --where status=200",
  },
  info = { "binwise info" },
}

local function examples(...)
  local lines = { "Examples:" }
  for _, name in ipairs({ ... }) do
    lines[#lines + 1] = table.concat(EXAMPLES[name], "\n   ")
  end
  return table.concat(lines, "\n   ")
end

-- Each of these reads an option's word, or returns nil and why it cannot.

local function refused(format, word) return nil, format:format(show((word:gsub("^ ", "")))) end

local function whole(word)
  if word:find("^%d+$") then return tonumber(word) end
  return refused("%s is not a whole number, 0 or more", word)
end

local function top_count(word)
  if word:find("^0*[1-9]%d*$") then return tonumber(word) end
  return refused("--top takes a whole number, 1 or more; got %s", word)
end

local function width(word)
  local number = tonumber(word)
  if number and number > 0 and number < math.huge then return number end
  return refused("--width takes a finite number above 0; got %s", word)
end

local function numbers_in(word)
  local numbers = {}
  for part in (word .. ","):gmatch("(.-),") do
    numbers[#numbers + 1] = tonumber(part) or (0 / 0)
  end
  return numbers
end

local function count_edges_or_rule(word)
  if word:find("^%d+$") then return tonumber(word) end
  if word == "nice" or bin_widths[word] then return word end
  if word:find(",") then return numbers_in(word) end
  return refused(
    "--bins takes a count, edges such as 0,1,10, nice, or an estimator such as auto; got %s",
    word
  )
end

local function quantiles(word)
  local shares, is_listed = numbers_in(word), {}
  for _, share in ipairs(shares) do
    if not (share >= 0 and share <= 1) or is_listed[share] then
      return refused(
        "--quantiles takes different numbers from 0 to 1, such as 0.5,0.99; got %s",
        word
      )
    end
    is_listed[share] = true
  end
  return shares
end

local function label_and_value(word)
  local label, value = word:match("^([^=]+)=(.*)$")
  if label then return { label = label, value = value } end
  return refused("--where takes LABEL=VALUE, such as status=200; got %s", word)
end

local function name_or_position(word) return word:find("^%d+$") and tonumber(word) or word end

-- Options that commands share

local function add_column_option(command, flags, summary)
  return command:option(flags, summary):argname("NAME"):convert(name_or_position)
end

local function add_input_options(command, column_summary)
  command
    :argument(
      "files",
      "CSV, a log, JSON Lines, Parquet, Arrow or .npy, compressed or not. Standard input is -, and the default."
    )
    :args("*")
    :argname("FILE")
  add_column_option(command, "-c --column", "A name, or a position from 1. " .. column_summary):count(
    "*"
  )
  command
    :option("--column-named", "As --column, for a name that is all digits.")
    :argname("NAME")
    :count("*")
    :target("column")
  add_column_option(command, "--by", "One result for each value of this column.")
  command:flag("--by-file", "One result for each file.")
  command
    :option("--delimiter", "Between cells: a character, \\t, or blanks. Found by default.")
    :argname("CHAR")
  command:option("--decimal", "The decimal mark."):choices({ ".", "," })
  command:option("--thousands", "The mark that parts thousands."):argname("CHAR")
  command:flag("--no-quote", "Quotes are plain text.")
  command:option("--encoding", "Such as windows-1252. UTF-8 by default."):argname("NAME")
  command:option("--time-format", "How times are written, as in %d/%m/%Y."):argname("FORMAT")
  command:option("--log-format", "A log's format, as nginx has it."):argname("FORMAT")
  command:option("--skip", "Lines to pass over first."):argname("N"):convert(whole)
  command
    :option("--skip-last", "Lines to leave out at the end; 1 without N.")
    :argname("[N]")
    :convert(whole)
  command:flag("--header", "The first row names the columns.")
  command:flag("--no-header", "The first row is data.")
  command
    :option("--na", "A cell that means missing, beside an empty one, and NA or null among numbers.")
    :argname("TEXT")
    :count("*")
  command:flag("--skip-bad", "Pass over rows that cannot be read, and say how many.")
  command:flag("--mpi", "Share the files among the ranks of mpirun.")
end

local function add_counting_options(command, range_summary)
  add_input_options(command, "A second one makes it 2-D.")
  add_column_option(command, "-w --weights", "The column of weights.")
  add_column_option(command, "--mean", "The mean of this column in each bin.")
  command:option("--device", "cpu, cuda or cuda:N.", "cpu"):argname("NAME")
  command:option("-r --range", range_summary):args(2):argname({ "LO", "HI" }):count("*")
end

local function add_text_option(command)
  add_column_option(command, "--text", "Take this column as text, though it has numbers."):count(
    "*"
  )
end

local function add_top_option(command)
  command:option("--top", "Show only the most frequent values."):argname("N"):convert(top_count)
end

local function add_output_options(command)
  command:option("--title", "A title for the picture."):argname("TEXT")
  command:option("-f --format", "What to print."):choices({ "text", "json", "csv", "svg" })
  command:option("-o --output", "Write a .json, .csv or .svg file."):argname("FILE")
  command:flag("-q --quiet", "With --output, print nothing.")
end

local function add_histogram_options(command)
  command:flag("--density", "Show densities in place of counts.")
  command:flag("--log-counts", "Draw counts on a log scale.")
  add_output_options(command)
end

-- The commands

local function describe_hist(hist)
  add_counting_options(hist, "The data's by default. Once, or once an axis.")
  hist
    :option(
      "-b --bins",
      "A count (10), edges as 0,1,10, nice, or an estimator such as auto. Once, or once an axis."
    )
    :argname("N")
    :count("*")
    :convert(count_edges_or_rule)
  hist:option("--width", "Bins at multiples of this."):argname("W"):count("*"):convert(width)
  hist
    :option("--every", "The first column is times, in bins of this unit.")
    :choices({ "minute", "hour", "day", "week", "month", "year" })
  hist:flag("--log", "Bins of equal ratio.")
  hist:flag("--log-x", "The same for the first column alone.")
  hist:flag("--log-y", "The same for the second; without one, --log-counts.")
  add_histogram_options(hist)
end

local function describe_count(count)
  add_counting_options(count, "The ids LO to HI - 1; the data's by default.")
  count:flag("--values", "Count only the integers that occur, most frequent first.")
  add_text_option(count)
  add_top_option(count)
  add_histogram_options(count)
end

local function describe_stats(stats)
  add_input_options(stats, "All by default.")
  add_text_option(stats)
  stats:option("--quantiles", "From 0 to 1.", "0.5,0.9,0.99"):argname("Q,..."):convert(quantiles)
  add_output_options(stats)
end

local function describe_saved(command)
  command:option("--name", "Which, in a file of several histograms."):argname("NAME")
  add_top_option(command)
  add_histogram_options(command)
end

local function describe_metrics(metrics)
  metrics:argument("file", "The file that the server gave to binwise.metrics."):argname("FILE")
  metrics:option("--name", "Which histogram. Text shows all by default."):argname("NAME")
  metrics:option("--by", "One result for each value of this label."):argname("LABEL")
  metrics
    :option("--where", "Only the series that have this value.")
    :argname("LABEL=VALUE")
    :count("*")
    :convert(label_and_value)
  metrics:flag("--log-counts", "Draw counts on a log scale.")
  add_output_options(metrics)
end

---@param on_help fun(help: string) is called for --help, after which parsing goes on
---@return any # argparse's parser
return function(on_help)
  local found, argparse = pcall(require, "argparse")
  if not found then
    fail("the command needs argparse: install lua-argparse with apt, or argparse with luarocks")
  end
  local parser = argparse(
    "binwise",
    "Exact, fast histograms of files.",
    examples("hist", "count", "stats", "merge", "show", "metrics")
  )
  -- argparse's own action would print the help and exit, without looking whether it was written.
  local function with_help(described)
    return described:add_help({ action = function() on_help(described:get_help() .. "\n") end })
  end
  with_help(parser):command_target("command")
  parser:flag("--version", "Print the version.")
  local function command(name, summary)
    return with_help(parser:command(name, summary, examples(name)))
  end

  describe_hist(command("hist", "Count numbers or times in bins."))
  describe_count(command("count", "Count each text value, or integer id."))
  describe_stats(command("stats", "Describe each column."))
  local merge, shown =
    command("merge", "Add up saved histograms."),
    command("show", "Draw or convert a saved histogram.")
  merge:argument("files", "UHI JSON with equal axes."):args("+"):argname("FILE")
  shown
    :argument("file", "UHI JSON. Standard input is -, and the default.")
    :args("?")
    :argname("FILE")
  describe_saved(merge)
  describe_saved(shown)
  describe_metrics(command("metrics", "Draw what a server has recorded."))
  command("info", "Say what this build and machine offer.")
  return parser
end
