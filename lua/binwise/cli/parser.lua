-- The commands and their options, with the text of --help.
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
  agg = {
    "binwise agg log.csv --where 'status >= 500' --by route --top 10",
    "binwise agg log.csv --by route --by 'hour(time)' --agg 'quantile(ms, 0.99) as p99'",
    "binwise agg log.csv --by route --by status --wide",
  },
  rows = { "binwise rows log.csv --sort ms --top 10" },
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
  if word:find(",") then return numbers_in(word) end
  if word:find("^%a+$") and word ~= "ids" and word ~= "values" then return word end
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

-- A frame calls its second column #2.
local function expression(word) return word:find("^%d+$") and "#" .. word or word end

local function column_name(word) return "`" .. word:gsub("`", "``") .. "`" end

local function without_blanks(word) return word:match("%S.*") or "" end

-- Options that commands share

-- argparse would let a second value take the place of the first.
local function once(command, flags, argument, summary, default)
  return command:option(flags, summary, default)({ argname = argument, overwrite = false })
end

local function repeated(command, flags, argument, summary)
  return command:option(flags, summary)({ argname = argument, count = "*" })
end

local function add_columns(command, summary)
  repeated(
    command,
    "-c --column",
    "EXPR",
    "A name, a position from 1, or an expression. " .. summary
  ):convert(expression)
  repeated(command, "--column-named", "NAME", "As --column, for a name that is all digits.")
    :convert(column_name)
    :target("column")
end

local function add_groups(command)
  repeated(command, "--by", "EXPR", "One result for each value of this. It may be repeated."):convert(
    expression
  )
  command:flag("--by-file", "One result for each file.")
end

local function add_input_options(command)
  local files =
    "CSV, a log, JSON Lines, Parquet, Arrow or .npy, compressed or not. Standard input is -, and the default."
  command:argument("files", files):args("*"):argname("FILE")
  repeated(command, "--where", "EXPR", "Only the rows where this is true. It may be repeated.")
  once(
    command,
    "--delimiter",
    "CHAR",
    "Between fields: a character, \\t, or blanks. Found by default."
  )
  once(command, "--decimal", "CHAR", "The decimal mark."):choices({ ".", "," })
  once(command, "--thousands", "CHAR", "The mark that parts thousands.")
  command:flag("--no-quote", "Quotes are plain text.")
  once(command, "--encoding", "NAME", "Such as windows-1252. UTF-8 by default.")
  once(command, "--time-format", "FORMAT", "How times are written, as in %d/%m/%Y.")
  once(command, "--log-format", "FORMAT", "A log's format, as nginx has it.")
  once(command, "--skip", "N", "Lines to pass over first."):convert(whole)
  once(command, "--skip-last", "[N]", "Lines to leave out at the end; 1 without N."):convert(whole)
  command:flag("--header", "The first row names the columns.")
  command:flag("--no-header", "The first row is data.")
  repeated(
    command,
    "--na",
    "TEXT",
    "A field that means missing, beside an empty one, and NA or null among numbers."
  )
  command:flag("--skip-bad", "Pass over rows that cannot be read, and say how many.")
  command:flag("--mpi", "Share the files among the ranks of mpirun.")
end

local function add_counting_options(command, range_summary)
  add_columns(command, "A second one makes it 2-D.")
  add_groups(command)
  add_input_options(command)
  once(command, "-w --weights", "EXPR", "The weight of each row."):convert(expression)
  once(command, "--mean", "EXPR", "The mean of this in each bin."):convert(expression)
  once(command, "--device", "NAME", "cpu, cuda or cuda:N.", "cpu")
  repeated(command, "-r --range", nil, range_summary)
    :args(2)
    :argname({ "LO", "HI" })
    :convert(without_blanks)
end

local function add_text_option(command)
  repeated(command, "--text", "NAME", "Take this column as text, though it has numbers.")
end

local function add_top_option(command, summary)
  once(command, "--top", "N", summary or "Show only the most frequent values."):convert(top_count)
end

local function add_sorting_options(command, argument, summary)
  once(command, "--sort", argument, summary):convert(argument == "EXPR" and expression or tostring)
  command:flag("--ascending", "Put the least first.")
  add_top_option(command, "Only so many of the first rows.")
end

local function add_output_options(command)
  once(command, "--title", "TEXT", "A title for the picture.")
  once(command, "-f --format", nil, "What to print."):choices({ "text", "json", "csv", "svg" })
  once(command, "-o --output", "FILE", "Write a file, in the format of its ending.")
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
  local bins =
    "A count (10), edges as 0,1,10, nice, or an estimator such as auto. Once, or once an axis."
  repeated(hist, "-b --bins", "N", bins):convert(count_edges_or_rule)
  repeated(hist, "--width", "W", "Bins at multiples of this."):convert(width)
  once(hist, "--every", "PERIOD", "The first column is times, in bins such as hour or '5 minutes'.")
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
  add_columns(stats, "All by default.")
  add_groups(stats)
  add_input_options(stats)
  add_text_option(stats)
  once(stats, "--quantiles", "Q,...", "From 0 to 1.", "0.5,0.9,0.99"):convert(quantiles)
  add_output_options(stats)
end

local function describe_agg(agg)
  local aggregates =
    "count(), or count, sum, mean, std, var, min, max, median or distinct of an expression, quantile(x, q) or corr(x, y)."
  repeated(agg, "-a --agg", "AGGREGATE", aggregates .. " Once for each; count() by default.")
  add_groups(agg)
  add_sorting_options(
    agg,
    "NAME",
    "Put the greatest of this column first. With --top, the first aggregate by default."
  )
  agg:flag("--wide", "Spread the last key over columns.")
  add_input_options(agg)
  add_text_option(agg)
  add_output_options(agg)
end

local function describe_rows(rows)
  add_columns(rows, "All by default.")
  add_sorting_options(rows, "EXPR", "Put the greatest of this first.")
  add_input_options(rows)
  add_text_option(rows)
  add_output_options(rows)
end

local function describe_saved(command)
  once(command, "--name", "NAME", "Which, in a file of several histograms.")
  add_top_option(command)
  add_histogram_options(command)
end

local function describe_metrics(metrics)
  metrics:argument("file", "The file that the server gave to binwise.metrics."):argname("FILE")
  once(metrics, "--name", "NAME", "Which metric. Text shows all by default.")
  once(metrics, "--by", "LABEL", "One result for each value of this label.")
  repeated(metrics, "--where", "LABEL=VALUE", "Only the series that have this value."):convert(
    label_and_value
  )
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
    examples("hist", "count", "stats", "agg", "rows", "merge", "show", "metrics")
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
  describe_agg(command("agg", "Give counts, sums, quantiles and more for each group."))
  describe_rows(command("rows", "Give the rows themselves."))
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
  describe_metrics(command("metrics", "Show what a server has recorded."))
  command("info", "Say what this build and machine offer.")
  return parser
end
